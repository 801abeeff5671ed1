// Package chart draws the plots of the HTML reports.
package chart

import (
	"bytes"
	"html/template"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// These colours can be read on a light page and on a dark one.
var (
	Ink     = color.RGBA{R: 0x7f, G: 0x87, B: 0x94, A: 0xff}
	Faint   = color.NRGBA{R: 0x7f, G: 0x87, B: 0x94, A: 0x50}
	palette = []color.RGBA{
		{R: 0x2f, G: 0x74, B: 0xd0, A: 0xff}, {R: 0xd9, G: 0x73, B: 0x0d, A: 0xff},
		{R: 0x1f, G: 0x9d, B: 0x6b, A: 0xff}, {R: 0xb8, G: 0x4f, B: 0xa8, A: 0xff},
		{R: 0xd0, G: 0x45, B: 0x3f, A: 0xff}, {R: 0x8f, G: 0x84, B: 0x20, A: 0xff},
		{R: 0x1a, G: 0x9b, B: 0xb0, A: 0xff}, Ink,
	}
	percentTicks = plot.ConstantTicks{
		{Value: 0, Label: "0%"}, {Value: 0.25, Label: "25%"}, {Value: 0.5, Label: "50%"},
		{Value: 0.75, Label: "75%"}, {Value: 1, Label: "100%"},
	}
)

// Colour returns that of the nth series.
func Colour(n int) color.RGBA { return palette[n%len(palette)] }

// Accuracy returns an empty plot of accuracy against a share.
func Accuracy(xLabel string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.X.Label.Text, p.Y.Label.Text = xLabel, "accuracy"
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Min, axis.Max = 0, 1
		axis.Tick.Marker = percentTicks
		axis.Color, axis.Tick.Color = Ink, Ink
		axis.Label.TextStyle.Color, axis.Tick.Label.Color = Ink, Ink
		axis.Label.TextStyle.Font.Variant, axis.Tick.Label.Font.Variant = "Sans", "Sans"
	}
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: Faint, Width: 0.5}})
	return p
}

// Line joins points.
func Line(points plotter.XYs, c color.Color) *plotter.Line {
	return &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: c, Width: 1.2}}
}

// Dot marks a point.
func Dot(at plotter.XY, c color.Color, radius float64) *plotter.Scatter {
	style := draw.GlyphStyle{Color: c, Radius: vg.Points(radius), Shape: draw.CircleGlyph{}}
	return &plotter.Scatter{XYs: plotter.XYs{at}, GlyphStyle: style}
}

// Ring goes around a [Dot].
func Ring(at plotter.XY, c color.Color) *plotter.Scatter {
	ring := Dot(at, c, 7)
	ring.Shape = draw.RingGlyph{}
	return ring
}

// SVG draws p for a page. The library escapes the text in it.
func SVG(p *plot.Plot) template.HTML {
	canvas := vgsvg.New(400, 250)
	p.Draw(draw.New(canvas))
	var b bytes.Buffer
	_, _ = canvas.WriteTo(&b) // it writes to memory
	_, element, _ := bytes.Cut(b.Bytes(), []byte("<svg"))
	return template.HTML("<svg" + string(element))
}
