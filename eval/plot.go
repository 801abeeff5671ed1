package eval

import (
	"bytes"
	"cmp"
	"fmt"
	"html/template"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/reasoning/reasoning/internal/textutil"
)

// A figure is a plot as the page shows it.
type figure struct {
	ID, Title string
	SVG       template.HTML
	Legend    []legendEntry
}

type legendEntry struct{ Name, Colour string }

// These colours can be read on a light page and on a dark one.
var (
	ink     = color.RGBA{R: 0x7f, G: 0x87, B: 0x94, A: 0xff}
	faint   = color.NRGBA{R: 0x7f, G: 0x87, B: 0x94, A: 0x50}
	palette = []color.RGBA{
		{R: 0x2f, G: 0x74, B: 0xd0, A: 0xff}, {R: 0xd9, G: 0x73, B: 0x0d, A: 0xff},
		{R: 0x1f, G: 0x9d, B: 0x6b, A: 0xff}, {R: 0xb8, G: 0x4f, B: 0xa8, A: 0xff},
		{R: 0xd0, G: 0x45, B: 0x3f, A: 0xff}, {R: 0x8f, G: 0x84, B: 0x20, A: 0xff},
		{R: 0x1a, G: 0x9b, B: 0xb0, A: 0xff}, ink,
	}
	percentTicks = plot.ConstantTicks{
		{Value: 0, Label: "0%"}, {Value: 0.25, Label: "25%"}, {Value: 0.5, Label: "50%"},
		{Value: 0.75, Label: "75%"}, {Value: 1, Label: "100%"},
	}
)

func colourOf(strategy int) color.RGBA { return palette[strategy%len(palette)] }

// accuracyPlot returns an empty plot of accuracy against a share.
func accuracyPlot(xLabel string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.X.Label.Text, p.Y.Label.Text = xLabel, "accuracy"
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Min, axis.Max = 0, 1
		axis.Tick.Marker = percentTicks
		axis.Color, axis.Tick.Color = ink, ink
		axis.Label.TextStyle.Color, axis.Tick.Label.Color = ink, ink
		axis.Label.TextStyle.Font.Variant, axis.Tick.Label.Font.Variant = "Sans", "Sans"
	}
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: faint, Width: 0.5}})
	return p
}

func line(points plotter.XYs, c color.Color) *plotter.Line {
	return &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: c, Width: 1.2}}
}

func dot(at plotter.XY, c color.Color, radius float64) *plotter.Scatter {
	style := draw.GlyphStyle{Color: c, Radius: vg.Points(radius), Shape: draw.CircleGlyph{}}
	return &plotter.Scatter{XYs: plotter.XYs{at}, GlyphStyle: style}
}

// svg draws p for a page. The library escapes the text in it.
func svg(p *plot.Plot) template.HTML {
	canvas := vgsvg.New(400, 250)
	p.Draw(draw.New(canvas))
	var b bytes.Buffer
	_, _ = canvas.WriteTo(&b) // it writes to memory
	_, element, _ := bytes.Cut(b.Bytes(), []byte("<svg"))
	return template.HTML("<svg" + string(element))
}

func (r *Report) costFigure() figure {
	by, expense := r.expense()
	p := accuracyPlot(by + " for one question")
	most := 0.0
	for _, s := range r.Strategies {
		most = max(most, expense(s))
	}
	p.X.Max = cmp.Or(most, 1) * 1.25 // room for a label
	p.X.Tick.Marker = plot.DefaultTicks{}

	labels := &plotter.Labels{Offset: vg.Point{X: 10, Y: -3}}
	for i, s := range r.Strategies {
		at, colour := plotter.XY{X: expense(s), Y: s.Accuracy}, colourOf(i)
		p.Add(line(plotter.XYs{{X: at.X, Y: s.Interval.Low}, {X: at.X, Y: s.Interval.High}}, colour), dot(at, colour, 4))
		if s.Strategy == r.Recommendation.Strategy {
			ring := dot(at, colour, 7)
			ring.Shape = draw.RingGlyph{}
			p.Add(ring)
		}
		style := p.X.Tick.Label
		style.Color, style.XAlign, style.YAlign = colour, draw.XLeft, draw.YBottom
		labels.XYs = append(labels.XYs, clearOf(labels.XYs, at, p.X.Max))
		labels.Labels = append(labels.Labels, textutil.Line(s.Strategy, 20))
		labels.TextStyle = append(labels.TextStyle, style)
	}
	p.Add(labels)
	return figure{ID: "cost", Title: "Accuracy against " + by, SVG: svg(p)}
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
	byConfidence := accuracyPlot("confidence")
	diagonal := line(plotter.XYs{{X: 0, Y: 0}, {X: 1, Y: 1}}, faint)
	diagonal.Dashes = []vg.Length{3}
	byConfidence.Add(diagonal)
	byCoverage := accuracyPlot("questions kept, as the least confidence falls")

	var legend []legendEntry
	for i, s := range r.Strategies {
		c := colourOf(i)
		for _, reliability := range s.Confidence {
			var bins, kept plotter.XYs
			for _, bin := range reliability.Bins {
				at := plotter.XY{X: bin.Confidence, Y: bin.Accuracy}
				bins = append(bins, at)
				byConfidence.Add(dot(at, c, 1.5+5*math.Sqrt(share(bin.Questions, reliability.Questions))))
			}
			for _, threshold := range reliability.Thresholds {
				at := plotter.XY{X: threshold.Coverage, Y: threshold.Accuracy}
				kept = append(kept, at)
				byCoverage.Add(dot(at, c, 2.5))
			}
			byConfidence.Add(line(bins, c))
			byCoverage.Add(line(kept, c))
			legend = append(legend, legendEntry{
				Name:   s.Strategy + ", from " + string(reliability.Basis),
				Colour: fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B),
			})
		}
	}
	calibration = figure{ID: "calibration", Title: "Calibration", SVG: svg(byConfidence), Legend: legend}
	coverage = figure{ID: "coverage", Title: "Accuracy against coverage", SVG: svg(byCoverage), Legend: legend}
	return calibration, coverage
}
