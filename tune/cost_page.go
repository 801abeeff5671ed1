package tune

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/reasoning/reasoning/internal/chart"
	"github.com/reasoning/reasoning/internal/files"
)

//go:embed cost.html
var costText string

var costPage = files.NewPage(costText, nil)

// WriteHTML writes the report as one page that needs no other file, with a plot of every candidate.
func (r *CostReport) WriteHTML(w io.Writer) error {
	sentences := r.sentences()
	return costPage.Execute(w, map[string]any{
		"Model": r.strongName(), "Lead": sentences[0], "Sentences": sentences[1:], "Plot": r.plot(), "Table": r.table(),
	})
}

func (r *CostReport) measure() string {
	if r.rule.Unlabelled {
		return "agreement"
	}
	return "accuracy"
}

func (r *CostReport) plot() template.HTML {
	if len(r.Candidates) == 0 {
		return ""
	}
	first := r.Candidates[0]
	strong := plotter.XY{X: 1, Y: first.Accuracy + first.Loss}
	p := chart.Accuracy("cost, as a share of the strong model's")
	p.Y.Label.Text, p.Y.Tick.Marker = r.measure(), plot.DefaultTicks{}
	p.Y.Min, p.Y.Max = strong.Y, strong.Y
	limit := strong.Y - r.rule.MaxLoss
	p.Add(chart.Line(plotter.XYs{{X: 0, Y: limit}, {X: 1, Y: limit}}, chart.Ink))
	for _, c := range r.Candidates {
		colour := chart.Ink
		if c.IsSafe {
			colour = chart.Colour(2)
		}
		p.Add(chart.Dot(plotter.XY{X: 1 - c.Saving, Y: c.Accuracy}, colour, 1.5))
	}
	p.Add(chart.Dot(strong, chart.Colour(0), 4))
	if at := slices.IndexFunc(r.Candidates, func(c PlanScore) bool { return c.IsSafe }); r.Test != nil {
		p.Add(chart.Ring(plotter.XY{X: 1 - r.Candidates[at].Saving, Y: r.Candidates[at].Accuracy}, chart.Colour(1)))
	}
	return chart.SVG(p)
}

// table has one plan of each family: its cheapest safe one, or else its cheapest.
func (r *CostReport) table() [][]string {
	shown := map[int]int{}
	for i, c := range r.Candidates {
		if at, isShown := shown[c.family]; !isShown || c.IsSafe && !r.Candidates[at].IsSafe {
			shown[c.family] = i
		}
	}
	rows := [][]string{{"plan", "saving", r.measure(), "points", "by the first stage", "wait", "safe"}}
	for i, c := range r.Candidates {
		if shown[c.family] == i {
			rows = append(rows, []string{
				c.Plan.String(), fmt.Sprintf("%.0f%%", 100*c.Saving), fmt.Sprintf("%.1f%%", 100*c.Accuracy), fmt.Sprintf("%+.1f", points(c.Loss)),
				fmt.Sprintf("%.0f%%", 100*c.ByFirst), c.Wait.Round(time.Millisecond).String(), map[bool]string{true: "yes", false: "no"}[c.IsSafe],
			})
		}
	}
	return rows
}
