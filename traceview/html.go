// Package traceview draws a trace as an HTML page or a Mermaid diagram.
//
//	err := traceview.WriteHTML(file, trace)
//	fmt.Println(traceview.Mermaid(trace))
package traceview

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/files"
	"github.com/reasoning/reasoning/internal/textutil"
)

//go:embed trace.html
var text string

var tracePage = files.NewPage(text, template.FuncMap{
	"line": textutil.Line, "text": textutil.Escape,
	"took": func(d time.Duration) time.Duration {
		return d.Round(min(100*time.Millisecond, max(time.Millisecond, d/100).Truncate(time.Millisecond))).Round(time.Millisecond)
	},
	"glimpses": glimpses, "bars": bars, "moves": moves, "headline": headline,
})

// WriteHTML writes a page with the searches, votes and tool loops of t at the top, and every
// step below them.
func WriteHTML(w io.Writer, t *reasoning.Trace) error { return tracePage.Execute(w, t) }

// A glimpse is a step that has a picture of its own.
type glimpse struct {
	Picture string
	reasoning.Step
}

// maxGlimpses keeps the top of the page short when every sample of a vote has a loop.
const maxGlimpses = 6

func glimpses(t *reasoning.Trace) (all []glimpse) {
	plans := map[string]int{}
	for s := range t.All() {
		switch {
		case s.Kind == reasoning.StepTodo && plans[s.Label] > 0: // the latest list counts
			all[plans[s.Label]-1].Step = s
		case len(all) == maxGlimpses:
		case s.Kind == reasoning.StepTodo:
			all = append(all, glimpse{"plan", s})
			plans[s.Label] = len(all)
		case s.Kind == reasoning.StepTree:
			all = append(all, glimpse{"search", s})
		case s.Kind != reasoning.StepStrategy:
		case s.Samples() > 0 && slices.ContainsFunc(s.Steps, func(kid reasoning.Step) bool { return kid.Kind == reasoning.StepBranch }):
			all = append(all, glimpse{"vote", s})
		case slices.ContainsFunc(moves(s), func(m reasoning.Step) bool { return m.Kind == reasoning.StepTool }):
			all = append(all, glimpse{"loop", s})
		}
	}
	return all
}

type bar struct {
	Label, Class   string
	Count, Percent int
}

func bars(t reasoning.Tally) []bar {
	var all []bar
	for i, v := range t.Votes {
		all = append(all, bar{Label: v.Answer, Count: v.Count, Class: map[bool]string{true: "won"}[i == 0]})
	}
	all = append(all, bar{Label: "no answer", Class: "none", Count: t.Abstentions}, bar{Label: "failed", Class: "none", Count: t.Failures})
	for i := range all {
		all[i].Percent = 100 * all[i].Count / max(1, t.Samples())
	}
	return slices.DeleteFunc(all, func(b bar) bool { return b.Count <= 0 })
}

// moves returns the thoughts and tool calls of a strategy, without those of nested ones.
func moves(s reasoning.Step) (all []reasoning.Step) {
	for _, kid := range s.Steps {
		switch kid.Kind {
		case reasoning.StepTool, reasoning.StepThought:
			all = append(all, kid)
		case reasoning.StepBranch:
			all = append(all, moves(kid)...)
		}
	}
	return all
}

// headline is a step's line, with only the last segment of its label.
func headline(s reasoning.Step) string {
	s.Label = s.Label[strings.LastIndexByte(s.Label, '/')+1:]
	return s.String()
}
