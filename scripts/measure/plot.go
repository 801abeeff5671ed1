package main

import (
	"bytes"
	"fmt"
	"math"
)

// plot draws accuracy against calls and against tokens, as SVG.
func plot(rules []rule, scores []score) []byte {
	var b bytes.Buffer
	b.WriteString(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 380" font-family="sans-serif" font-size="13">` + "\n" +
		`<title>Accuracy against cost for three ways to stop a vote</title><rect width="900" height="380" fill="white"/>` + "\n")
	low, high := math.Inf(1), math.Inf(-1)
	for _, s := range scores {
		low, high = min(low, math.Floor(s.accuracy)), max(high, math.Floor(s.accuracy)+1)
	}
	y := func(accuracy float64) float64 { return 320 - 270*(accuracy-low)/(high-low) }
	families := [][2]string{{fixed, "#777777"}, {adaptive, "#d55e00"}, {early, "#0072b2"}}
	for i, f := range families {
		fmt.Fprintf(&b, `<text x="%d" y="24" fill="%s">● %s</text>`+"\n", []int{260, 350, 540}[i], f[1], f[0])
	}
	for panel, axis := range []struct {
		title string
		of    func(score) float64
	}{
		{"Mean calls (log scale)", func(s score) float64 { return s.calls }},
		{"Mean output tokens, thousands (log scale)", func(s score) float64 { return max(s.tokens/1000, 0.001) }},
	} {
		left, least, most := 60+450*float64(panel), math.Inf(1), 0.0
		for _, s := range scores {
			least, most = min(least, axis.of(s)/1.2), max(most, axis.of(s)*1.2)
		}
		x := func(v float64) float64 { return left + 370*math.Log(v/least)/math.Log(most/least) }
		for a := low; a <= high; a += math.Ceil((high - low) / 10) {
			fmt.Fprintf(&b, `<path d="M%.0f %.1fh370" stroke="#ddd"/><text x="%.0f" y="%.1f" text-anchor="end">%.0f%%</text>`+"\n", left, y(a), left-6, y(a)+4, a)
		}
		for _, tick := range []float64{1, 2, 5, 10, 20, 50, 100, 200, 500} {
			if tick >= least && tick <= most {
				fmt.Fprintf(&b, `<text x="%.1f" y="340" text-anchor="middle">%g</text>`+"\n", x(tick), tick)
			}
		}
		fmt.Fprintf(&b, `<text x="%.0f" y="365" text-anchor="middle">%s</text>`+"\n", left+185, axis.title)
		for _, f := range families {
			points := ""
			for i, r := range rules {
				if r.family == f[0] {
					px, py := x(axis.of(scores[i])), y(scores[i].accuracy)
					points += fmt.Sprintf("%.1f,%.1f ", px, py)
					fmt.Fprintf(&b, `<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`, px, py, f[1])
				}
			}
			fmt.Fprintf(&b, "\n"+`<polyline points="%s" fill="none" stroke="%s" stroke-width="1.5"/>`+"\n", points, f[1])
		}
	}
	return append(b.Bytes(), "</svg>\n"...)
}
