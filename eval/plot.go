package eval

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// A plot is laid out in the units of its SVG. Its upright axis is always accuracy.
type plot struct {
	ID, Title, XLabel string
	XTicks, YTicks    []tick
	Diagonal          bool
	Series            []series
}

type tick struct {
	At    float64
	Label string
}

type series struct {
	Name   string
	Colour int
	Points []point
}

// A point may have a whisker from Low to High, and a label at LabelY.
type point struct {
	X, Y, Radius, Low, High, LabelY float64
	Label, Tip                      string
	Marked                          bool
}

// The frame that report.html draws.
const plotLeft, plotRight, plotTop, plotBottom = 50, 500, 15, 275

func plotX(p float64) float64 { return math.Round(plotLeft + p*(plotRight-plotLeft)) }
func plotY(p float64) float64 { return math.Round(plotBottom - p*(plotBottom-plotTop)) }

func percentTicks(place func(float64) float64) (ticks []tick) {
	for i := range 5 {
		ticks = append(ticks, tick{place(float64(i) / 4), percent(float64(i) / 4)})
	}
	return ticks
}

func (r *Report) costPlot() plot {
	by, expense := r.expense()
	p := plot{ID: "cost", Title: "Accuracy against " + by, XLabel: by + " for one question", YTicks: percentTicks(plotY)}
	most := 0.0
	for _, s := range r.Strategies {
		most = max(most, expense(s))
	}
	most = cmp.Or(most, 1) * 1.25 // room for a label
	step := math.Pow(10, math.Floor(math.Log10(most/5)))
	for _, factor := range []float64{2, 2.5, 2} {
		if most/step > 6 {
			step *= factor
		}
	}
	for x := 0.0; x <= most; x += step {
		short, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", x), 64) // it was just written as one
		p.XTicks = append(p.XTicks, tick{plotX(x / most), strconv.FormatFloat(short, 'f', -1, 64)})
	}
	var placed []point
	for i, s := range r.Strategies {
		pt := point{X: plotX(expense(s) / most), Y: plotY(s.Accuracy), Radius: 5, Low: plotY(s.Interval.Low), High: plotY(s.Interval.High),
			Label: s.Strategy, Marked: s.Strategy == r.Recommendation.Strategy, Tip: fmt.Sprintf("%s: %s at %.4g", s.Strategy, percent(s.Accuracy), expense(s))}
		shift := math.Copysign(14, s.Accuracy-0.5) // toward the middle
		for pt.LabelY = pt.Y; slices.ContainsFunc(placed, func(o point) bool { return math.Abs(o.X-pt.X) < 85 && math.Abs(o.LabelY-pt.LabelY) < 13 }); {
			pt.LabelY += shift
		}
		placed = append(placed, pt)
		p.Series = append(p.Series, series{Colour: i % 8, Points: []point{pt}})
	}
	return p
}

func (r *Report) confidencePlots() (calibration, coverage plot) {
	calibration = plot{ID: "calibration", Title: "Calibration", XLabel: "confidence", XTicks: percentTicks(plotX), YTicks: percentTicks(plotY), Diagonal: true}
	coverage = plot{ID: "coverage", Title: "Accuracy against coverage", XLabel: "questions kept, as the least confidence falls", XTicks: calibration.XTicks, YTicks: calibration.YTicks}
	for i, s := range r.Strategies {
		for _, rel := range s.Confidence {
			bins := series{Name: s.Strategy + ", from " + string(rel.Basis), Colour: i % 8}
			kept := bins
			for _, b := range rel.Bins {
				bins.Points = append(bins.Points, point{X: plotX(b.Confidence), Y: plotY(b.Accuracy), Radius: math.Round(2 + 7*math.Sqrt(share(b.Questions, rel.Questions))),
					Tip: fmt.Sprintf("%s: %d at about %.2f, %s right", bins.Name, b.Questions, b.Confidence, percent(b.Accuracy))})
			}
			for _, t := range rel.Thresholds {
				kept.Points = append(kept.Points, point{X: plotX(t.Coverage), Y: plotY(t.Accuracy), Radius: 3,
					Tip: fmt.Sprintf("%s: at %.1f or more, %s kept and %s right", bins.Name, t.MinConfidence, percent(t.Coverage), percent(t.Accuracy))})
			}
			calibration.Series, coverage.Series = append(calibration.Series, bins), append(coverage.Series, kept)
		}
	}
	return calibration, coverage
}
