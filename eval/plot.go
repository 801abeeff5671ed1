package eval

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/reasoning/reasoning/internal/chart"
	"github.com/reasoning/reasoning/internal/textutil"
)

// A figure is a plot as the page shows it.
type figure struct {
	ID, Title string
	SVG       template.HTML
	Legend    []legendEntry
}

type legendEntry struct{ Name, Colour string }

func (r *Report) costFigure() figure {
	by, expense := r.expense()
	p := chart.Accuracy(by + " for one question")
	most := 0.0
	for _, s := range r.Strategies {
		most = max(most, expense(s))
	}
	p.X.Max = cmp.Or(most, 1) * 1.25 // room for a label
	p.X.Tick.Marker = plot.DefaultTicks{}

	labels := &plotter.Labels{Offset: vg.Point{X: 10, Y: -3}}
	for i, s := range r.Strategies {
		at, colour := plotter.XY{X: expense(s), Y: s.Accuracy}, chart.Colour(i)
		p.Add(chart.Line(plotter.XYs{{X: at.X, Y: s.Interval.Low}, {X: at.X, Y: s.Interval.High}}, colour), chart.Dot(at, colour, 4))
		if s.Strategy == r.Recommendation.Strategy {
			p.Add(chart.Ring(at, colour))
		}
		style := p.X.Tick.Label
		style.Color, style.XAlign, style.YAlign = colour, draw.XLeft, draw.YBottom
		labels.XYs = append(labels.XYs, clearOf(labels.XYs, at, p.X.Max))
		labels.Labels = append(labels.Labels, textutil.Line(s.Strategy, 20))
		labels.TextStyle = append(labels.TextStyle, style)
	}
	p.Add(labels)
	return figure{ID: "cost", Title: "Accuracy against " + by, SVG: chart.SVG(p)}
}

// clearOf moves a label toward the middle until it covers none that has been placed.
func clearOf(placed plotter.XYs, at plotter.XY, width float64) plotter.XY {
	const height = 0.05
	shift := math.Copysign(height, 0.5-at.Y)
	covers := func(other plotter.XY) bool {
		return math.Abs(other.X-at.X) < width/5 && math.Abs(other.Y-at.Y) < 0.9*height
	}
	for slices.ContainsFunc(placed, covers) {
		at.Y += shift
	}
	return at
}

// confidenceFigures have no legend if no strategy gave a confidence.
func (r *Report) confidenceFigures() (calibration, coverage figure) {
	byConfidence := chart.Accuracy("confidence")
	diagonal := chart.Line(plotter.XYs{{X: 0, Y: 0}, {X: 1, Y: 1}}, chart.Faint)
	diagonal.Dashes = []vg.Length{3}
	byConfidence.Add(diagonal)
	byCoverage := chart.Accuracy("questions kept, as the least confidence falls")

	var legend []legendEntry
	for i, s := range r.Strategies {
		c := chart.Colour(i)
		for _, reliability := range s.Confidence {
			var bins, kept plotter.XYs
			for _, bin := range reliability.Bins {
				at := plotter.XY{X: bin.Confidence, Y: bin.Accuracy}
				bins = append(bins, at)
				byConfidence.Add(chart.Dot(at, c, 1.5+5*math.Sqrt(share(bin.Questions, reliability.Questions))))
			}
			for _, threshold := range reliability.Thresholds {
				at := plotter.XY{X: threshold.Coverage, Y: threshold.Accuracy}
				kept = append(kept, at)
				byCoverage.Add(chart.Dot(at, c, 2.5))
			}
			byConfidence.Add(chart.Line(bins, c))
			byCoverage.Add(chart.Line(kept, c))
			legend = append(legend, legendEntry{
				Name:   s.Strategy + ", from " + string(reliability.Basis),
				Colour: fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B),
			})
		}
	}
	calibration = figure{ID: "calibration", Title: "Calibration", SVG: chart.SVG(byConfidence), Legend: legend}
	coverage = figure{ID: "coverage", Title: "Accuracy against coverage", SVG: chart.SVG(byCoverage), Legend: legend}
	return calibration, coverage
}
