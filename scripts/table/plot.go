package main

import (
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/reasoning/reasoning/eval"
)

var plotted = []string{"bare", "auto", "careful", "consistency", "think", "thinking"}

var (
	grey = color.Gray{Y: 0x77}
	blue = color.RGBA{G: 0x72, B: 0xb2, A: 0xff}
)

// writePlot draws accuracy against tokens, with the line from the bare call to always thinking.
func writePlot(path string, report *eval.Report) error {
	var ends, others plotter.XYs
	var named plotter.XYLabels
	for _, caption := range captions {
		s := report.Summary(caption.strategy)
		if s.Questions == 0 || !slices.Contains(plotted, s.Strategy) {
			continue
		}
		point := plotter.XY{X: float64(s.Usage.InputTokens+s.Usage.OutputTokens) / float64(s.Questions), Y: 100 * s.Accuracy}
		if s.Strategy == "bare" || s.Strategy == "thinking" {
			ends = append(ends, point)
		} else {
			others = append(others, point)
		}
		named.XYs = append(named.XYs, point)
		named.Labels = append(named.Labels, strings.TrimSuffix(caption.text, "†"))
	}
	labels, err := plotter.NewLabels(named)
	if err != nil {
		return err
	}
	labels.Offset = vg.Point{X: 6, Y: -7}

	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = "Tokens for one question, in and out", "Accuracy, %"
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: color.Gray{Y: 0xdd}, Width: 0.5}})
	p.Add(&plotter.Line{XYs: ends, LineStyle: draw.LineStyle{Color: grey, Width: 1, Dashes: []vg.Length{4, 3}}})
	p.Add(dots(ends, grey), dots(others, blue), labels)
	p.X.Min, p.X.Max = 0, 1.25*p.X.Max // with room for the labels in a wider font
	p.Y.Min, p.Y.Max = 5*math.Floor(p.Y.Min/5)-5, 5*math.Ceil(p.Y.Max/5)+5
	return p.Save(520, 280, path)
}

func dots(points plotter.XYs, colour color.Color) *plotter.Scatter {
	return &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: colour, Radius: 3.5, Shape: draw.CircleGlyph{}}}
}
