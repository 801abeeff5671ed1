package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
)

type reply struct {
	Format, Text, Gold string
	Options            int
	Right              *bool
}

func (r reply) check() error {
	if r.Right == nil || r.Format != "" && r.Format != "number" && (r.Format != "choice" || r.Options < 1 || r.Options > 26) {
		return errors.New(`it needs "right", and a "format" of "", "number", or "choice" with "options"`)
	}
	return nil
}

func (r reply) format() reasoning.Format {
	switch r.Format {
	case "number":
		return reasoning.Number
	case "choice":
		return reasoning.OneOf(strings.Split("ABCDEFGHIJKLMNOPQRSTUVWXYZ"[:r.Options], "")...)
	}
	return reasoning.Format{}
}

// solveWith runs a chain of thought on a model that says text.
func solveWith(question, text string, format reasoning.Format) (*reasoning.Trace, error) {
	engine := &reasoning.Engine{LLM: llmtest.New(nil, llmtest.Text(text))}
	return engine.Solve(context.Background(), reasoning.Task{Question: question, Format: format, Strategy: reasoning.CoT{}, Reasks: -1})
}

func measureReplies(w io.Writer, o options) error {
	paths, _ := filepath.Glob(filepath.Join(o.dir, "replies", "*.jsonl*")) // the pattern is valid
	if len(paths) == 0 {
		return fmt.Errorf("there is no replies/*.jsonl in %s; see docs/corpus.md for the layout", o.dir)
	}
	var credited []string
	header(w, "File", "Right replies read as the gold", "Others credited", "MB/s")
	for _, path := range paths {
		name, _, _ := strings.Cut(filepath.Base(path), ".jsonl")
		rows, err := load[reply](o.dir, "replies/"+name)
		if err != nil {
			return err
		}
		same, all := map[bool]int{}, map[bool]int{}
		for _, r := range rows {
			all[*r.Right]++
			if trace, err := solveWith("?", r.Text, r.format()); err == nil && reasoning.SameAnswer(trace.Answer, r.Gold, r.format()) {
				if same[*r.Right]++; !*r.Right {
					credited = append(credited, fmt.Sprintf("%s: gold %q, reply %q", name, r.Gold, r.Text))
				}
			}
		}
		fmt.Fprintf(w, "| %s | %s | %s | %.0f |\n", name, percent(same[true], all[true]), percent(same[false], all[false]), speed(rows))
	}
	if o.credited {
		fmt.Fprintf(w, "\n%s\n", strings.Join(credited, "\n"))
	}
	return nil
}

// speed returns the median of five passes of ExtractAnswer and SameAnswer, in MB/s.
func speed(rows []reply) float64 {
	formats, size := make([]reasoning.Format, len(rows)), 0
	for i, r := range rows {
		formats[i], size = r.format(), size+len(r.Text)
	}
	speeds := make([]float64, 5)
	for pass := range speeds {
		start := time.Now()
		for i, r := range rows {
			got, _ := reasoning.ExtractAnswer(r.Text, formats[i])
			reasoning.SameAnswer(got, r.Gold, formats[i])
		}
		speeds[pass] = float64(size) / 1e6 / time.Since(start).Seconds()
	}
	slices.Sort(speeds)
	return speeds[2]
}
