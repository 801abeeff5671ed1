package main

import (
	"bytes"
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

var families = []struct {
	name   string
	colour color.Color
}{
	{fixed, color.Gray{Y: 0x77}},
	{adaptive, color.RGBA{R: 0xd5, G: 0x5e, A: 0xff}},
	{early, color.RGBA{G: 0x72, B: 0xb2, A: 0xff}},
	{leading, color.RGBA{G: 0x9e, B: 0x73, A: 0xff}},
}

// plotRules draws accuracy against calls and against tokens, as SVG.
func plotRules(rules []rule, scores []score) []byte {
	panels := []*plot.Plot{
		panel("Mean calls", rules, scores, func(s score) float64 { return s.calls }),
		panel("Mean output tokens, thousands", rules, scores, func(s score) float64 { return max(s.tokens/1000, 0.001) }),
	}
	canvas := vgsvg.New(680, 280)
	area := draw.New(canvas)
	area.SetColor(color.White) // the page may be dark
	area.Fill(area.Path())
	layout := draw.Tiles{Rows: 1, Cols: len(panels), PadX: 20, PadTop: 10, PadBottom: 6, PadLeft: 6, PadRight: 10}
	tiles := plot.Align([][]*plot.Plot{panels}, layout, area)
	for i, p := range panels {
		p.Draw(tiles[0][i])
	}
	var b bytes.Buffer
	_, _ = canvas.WriteTo(&b) // it writes to memory
	return b.Bytes()
}

func panel(title string, rules []rule, scores []score, cost func(score) float64) *plot.Plot {
	p := plot.New()
	p.Y.Label.Text = "Accuracy, %"
	p.X.Label.Text = title + " (log scale)"
	p.X.Scale = plot.LogScale{}
	var ticks plot.ConstantTicks
	for _, value := range []float64{1, 2, 5, 10, 20, 50, 100, 200, 500} {
		ticks = append(ticks, plot.Tick{Value: value, Label: fmt.Sprint(value)})
	}
	p.X.Tick.Marker = ticks
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: color.Gray{Y: 0xdd}, Width: 0.5}})
	for _, family := range families {
		var points plotter.XYs
		for i, r := range rules {
			if r.family == family.name {
				points = append(points, plotter.XY{X: cost(scores[i]), Y: scores[i].accuracy})
			}
		}
		line := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: family.colour, Width: 1.2}}
		dots := &plotter.Scatter{XYs: points}
		dots.GlyphStyle = draw.GlyphStyle{Color: family.colour, Radius: 2.5, Shape: draw.CircleGlyph{}}
		p.Add(line, dots)
		p.Legend.Add(family.name, line, dots)
	}
	p.X.Min /= 1.2
	p.X.Max *= 1.2
	p.Y.Min, p.Y.Max = math.Floor(p.Y.Min), math.Ceil(p.Y.Max)
	p.Legend.Left, p.Legend.XOffs, p.Legend.Padding = true, 110, 3
	return p
}
