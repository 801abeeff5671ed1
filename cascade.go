package reasoning

import (
	"cmp"
	"context"
	"errors"
)

// Cascade tries cheap stages first, and goes on to a dearer strategy or model only
// when a stage is unsure (Chen et al. 2023, FrugalGPT; Yue et al. 2024).
//
// A stage is sure if its result passes Task.Verify. Without one, it is sampled a
// few times, unless it is a vote itself, and is sure if all the samples agree. A
// stage that fails is unsure. The last stage runs once, and its word stands.
type Cascade struct {
	// Stages are tried in order. Use [Using] for another model.
	Stages []Strategy
	// Samples is how many samples must agree. Default 3.
	Samples int
	// Sure, if set, replaces the sampling: each stage runs once, and Sure judges
	// its result.
	Sure func(Result) bool
}

// Name returns "cascade".
func (Cascade) Name() string { return "cascade" }

// Solve implements [Strategy].
func (c Cascade) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, c.solve)
}

func (c Cascade) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	if len(c.Stages) == 0 || c.Samples < 0 || c.Samples == 1 {
		return Result{}, errors.New("reasoning: a Cascade needs Stages, cheapest first, and at least 2 Samples")
	}
	if err := run.Compete(task); err != nil {
		return Result{}, err
	}
	var best Result // of the latest stage that had an answer
	for i, stage := range c.Stages {
		last := i == len(c.Stages)-1
		if !last && c.needsSamples(task, stage) {
			stage = c.sampled(stage)
		}
		solve := run.Solve
		if last || isVote(stage) { // a vote spends the call that is kept back only once it has an answer
			solve = run.Delegate
		}
		result, err := solve(ctx, stage, task)
		if err == nil && (last || c.sure(task, result)) {
			return result, nil
		}
		if result.Answer != "" || err == nil || best.Text == "" {
			best = result
		}
		if last || run.Halted(ctx, err) {
			return endedAs(best, result), err
		}
		if best.Answer != "" {
			run = run.WithLastCall()
		}
		run.Notef("stage %d is unsure, so stage %d takes over", i+1, i+2)
	}
	return best, nil
}

// needsSamples reports whether only agreement can tell if a stage is sure.
func (c Cascade) needsSamples(task Task, stage Strategy) bool {
	return c.Sure == nil && task.Verify == nil && !isVote(stage)
}

func (c Cascade) sampled(stage Strategy) Strategy {
	return SelfConsistency{Of: cmp.Or(stage, Strategy(Auto{})), MaxSamples: cmp.Or(c.Samples, 3), Waves: AllSamples}
}

// endedAs returns best with the way in which the last stage ended.
func endedAs(best, last Result) Result {
	best.Stop = last.Stop
	if last.Stop == StopQuestion || last.Stop == StopDontKnow {
		best.Text = last.Text
	}
	return best
}

func (c Cascade) sure(task Task, r Result) bool {
	if c.Sure != nil {
		return c.Sure(r)
	}
	return task.Verify != nil || r.Confidence.Value == 1 && r.Confidence.Basis != BasisStructure
}

func isVote(s Strategy) bool {
	switch s := s.(type) {
	case SelfConsistency, *SelfConsistency:
		return true
	case Using:
		return isVote(s.Of)
	case *Using:
		return isVote(s.Of)
	}
	return false
}
