package tune

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/llm"
)

// This file measures candidates.

// try measures a candidate on the validation rows, and makes it the best if it wins. One
// that is far behind after half of them gets no more. It returns c with its results.
func (s *search) try(ctx context.Context, name string, c candidate) (candidate, error) {
	rows := s.splits.Validation
	if err := s.afford(len(rows)); err != nil {
		return c, err
	}
	half := (len(rows) + 1) / 2
	var err error
	if c.results, err = s.measure(ctx, name+", first half", c, rows[:half]); err != nil {
		return c, s.unlessTooLong(name, err)
	}
	if isFarBehind(c.results, s.best.results) {
		s.note(Trial{Name: name, Right: countRight(c.results), Questions: half, Verdict: "dropped early"})
		return c, nil
	}
	rest, err := s.measure(ctx, name+", second half", c, rows[half:])
	if err != nil {
		return c, s.unlessTooLong(name, err)
	}
	c.results = append(c.results, rest...)
	s.keepIfBetter(name, c)
	return c, nil
}

func (s *search) keepIfBetter(name string, c candidate) {
	trial := Trial{Name: name, Right: countRight(c.results), Questions: len(c.results)}
	switch {
	case trial.Right <= countRight(s.best.results):
		trial.Verdict = "no better"
	case !s.Budget.covers(s.meter.total().Add(s.costOfTest(c))):
		trial.Verdict = "too costly to test within the budget"
	default:
		trial.Verdict, trial.Kept = "kept", true
		s.best = c
	}
	s.note(trial)
}

// isFarBehind reports whether results trail those of a rival by over one and a half standard errors.
func isFarBehind(results, rival []eval.Result) bool {
	won, lost := 0, 0
	for i := range results {
		switch own, other := isRight(results[i]), isRight(rival[i]); {
		case own && !other:
			won++
		case other && !own:
			lost++
		}
	}
	gap := lost - won
	return gap > 0 && 4*gap*gap > 9*(lost+won)
}

// unlessTooLong drops the error of a candidate whose prompts the model has no room for.
func (s *search) unlessTooLong(name string, err error) error {
	if !errors.Is(err, llm.ErrContextOverflow) {
		return err
	}
	s.note(Trial{Name: name, Verdict: "too long for the model"})
	return nil
}

// maxFailed is the share of runs that may end in an error twice, and then count as wrong.
const maxFailed = 0.05

// measure returns a candidate's result for each of the rows.
func (s *search) measure(ctx context.Context, name string, c candidate, rows []eval.Question) ([]eval.Result, error) {
	results := make([]eval.Result, len(rows))
	var failed []int
	for i := range rows {
		failed = append(failed, i)
	}
	for range 2 {
		asked := make([]eval.Question, len(failed))
		for i, at := range failed {
			asked[i] = rows[at]
		}
		answered, err := s.ask(ctx, name, c, asked)
		if err != nil {
			return nil, err
		}
		for i, at := range failed {
			results[at] = answered[i]
		}
		failed = slices.DeleteFunc(failed, func(at int) bool { return results[at].Outcome != eval.OutcomeError })
		if len(failed) == 0 {
			return results, nil
		}
	}
	if float64(len(failed)) > maxFailed*float64(len(rows)) {
		return nil, s.meter.orOverflow(fmt.Errorf("tune: %d of %d runs failed, the first with: %s; run it again to go on",
			len(failed), len(rows), results[failed[0]].Error))
	}
	return results, nil
}

func (s *search) ask(ctx context.Context, name string, c candidate, rows []eval.Question) ([]eval.Result, error) {
	engine := *s.Engine
	c.tuning.Apply(&engine)
	setup := s.Setup
	if vote := c.tuning.Vote; vote != nil { // stored results have this in their keys
		setup += fmt.Sprint(" with a vote of ", *vote)
	}
	ctx, stop := s.meter.watch(ctx)
	defer stop()
	done := 0
	experiment := eval.Experiment{
		Engine:      &engine,
		Strategies:  []string{c.strategy},
		Grade:       s.Grade,
		Judge:       s.Judge,
		Parallel:    s.Parallel,
		KeepReplies: true,
		Setup:       setup,
		OnResult: func(r eval.Result, trace *reasoning.Trace) {
			s.meter.addRun(r.Key+r.Strategy+r.ID, r.Usage, trace == nil)
			done++
			if s.OnProgress != nil {
				s.OnProgress(name, done, len(rows))
			}
		},
	}
	if s.Dir != "" {
		experiment.ResultsFile = filepath.Join(s.Dir, "results.jsonl")
	}
	report, err := experiment.Run(ctx, rows)
	for _, note := range report.Notes {
		if !slices.Contains(s.report.Notes, note) {
			s.report.Notes = append(s.report.Notes, note)
		}
	}
	if report.Judge != nil {
		s.meter.addCost(report.Judge.Usage)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return report.Results, s.meter.orOverflow(err)
}

func (s *search) note(trial Trial) {
	trial.Usage = s.meter.total()
	s.report.Trials = append(s.report.Trials, trial)
	if s.OnTrial != nil {
		s.OnTrial(trial)
	}
}

func isRight(r eval.Result) bool { return r.Outcome == eval.OutcomeRight }

func countRight(results []eval.Result) (n int) {
	for i := range results {
		if isRight(results[i]) {
			n++
		}
	}
	return n
}
