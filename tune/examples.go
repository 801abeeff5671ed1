package tune

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
)

const (
	// maxExampleBytes keeps a long row from filling the prompt.
	maxExampleBytes = 3000
	// maxWorked is how many rows the model is asked to work out, for examples.
	maxWorked = 60
)

// checkEmbeddings finds a mistake in the Engine's Embeddings before the first trial is paid for.
func (s *search) checkEmbeddings(ctx context.Context) error {
	if s.Engine.Embeddings == nil {
		return nil
	}
	engine := reasoning.Engine{LLM: s.Engine.LLM, Embeddings: s.Engine.Embeddings, NearestExamples: 1}
	example := reasoning.Example{Question: "Does it work?", Answer: "yes"}
	_, err := engine.Solve(ctx, reasoning.Task{Question: example.Question, Examples: []reasoning.Example{example}, Strategy: noCall})
	return err
}

// tryExamples shows the model the labelled rows that are nearest to each question.
func (s *search) tryExamples(ctx context.Context) error {
	examples := slices.Concat(s.Engine.Examples, examplesOf(s.splits.Train))
	return s.tryShowing(ctx, nearestExamples, examples, s.ExampleCounts)
}

const nearestExamples = "nearest examples"

func examplesOf(rows []eval.Question) (examples []reasoning.Example) {
	for _, q := range exampleRows(rows) {
		examples = append(examples, reasoning.Example{Question: q.Text, Answer: q.Answer})
	}
	return examples
}

// tryWorkedExamples shows it its own right solutions to such rows, if it writes any.
func (s *search) tryWorkedExamples(ctx context.Context) error {
	rows := exampleRows(s.splits.Train)
	rows = rows[:min(len(rows), maxWorked)]
	showsWork := slices.ContainsFunc(s.untuned.results, func(r eval.Result) bool { return r.Working != "" })
	if !showsWork || len(rows) == 0 || len(s.ExampleCounts) == 0 {
		return nil
	}
	if err := s.afford(len(rows) + len(s.splits.Validation)); err != nil {
		return err
	}
	results, err := s.measure(ctx, "solutions for examples", s.untuned, rows)
	if err != nil {
		return err
	}
	var examples []reasoning.Example
	for i, r := range results {
		if isRight(r) && r.Working != "" && len(r.Working) <= maxExampleBytes && reasoning.CheckArithmetic(r.Working) == nil {
			examples = append(examples, reasoning.Example{Question: rows[i].Text, Steps: strings.Split(r.Working, "\n"), Answer: rows[i].Answer})
		}
	}
	return s.tryShowing(ctx, "worked examples", examples, []int{2, 4})
}

// exampleRows returns the distinct rows that make sense by themselves.
func exampleRows(rows []eval.Question) []eval.Question {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(rows), func(q eval.Question) bool {
		needsMore := q.Document != "" || len(q.Passages) > 0 || len(q.History) > 1 || q.Calls != nil
		isRepeat := seen[identityOf(&q)]
		seen[identityOf(&q)] = true
		return needsMore || isRepeat || q.Answer == "" || q.Pattern != nil || len(q.Text)+len(q.Answer) > maxExampleBytes
	})
}

// tryShowing tries each count of the examples, until one does no better than that before it.
func (s *search) tryShowing(ctx context.Context, kind string, examples []reasoning.Example, counts []int) error {
	if len(examples) == 0 {
		return nil
	}
	before := -1
	for _, count := range counts {
		c := s.best
		c.showsRows = kind == nearestExamples
		c.tuning.Examples, c.tuning.NearestExamples = examples, min(count, len(examples))
		c, err := s.try(ctx, fmt.Sprint(c.tuning.NearestExamples, " ", kind), c)
		right := countRight(c.results)
		isDropped := len(c.results) < len(s.splits.Validation)
		if err != nil || isDropped || right <= before || count >= len(examples) || s.isPerfect() {
			return err
		}
		before = right
	}
	return nil
}

// noCall answers without a model, so that a run only checks its Engine's settings.
var noCall = reasoning.StrategyFunc("check", func(context.Context, *reasoning.Run, reasoning.Task) (reasoning.Result, error) {
	return reasoning.Result{Text: "yes", Answer: "yes"}, nil
})
