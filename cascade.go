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
	if len(c.Stages) == 0 || c.Samples < 0 || c.Samples == 1 {
		return Result{}, errors.New("reasoning: a Cascade needs Stages, cheapest first, and at least 2 Samples")
	}
	if err := run.Compete(task); err != nil {
		return Result{}, err
	}
	var best Result // of the latest stage that had an answer
	for i, stage := range c.Stages {
		last := i == len(c.Stages)-1
		if !last && c.Sure == nil && task.Verify == nil && !votes(stage) {
			stage = SelfConsistency{Of: cmp.Or(stage, Strategy(Auto{})), MaxSamples: cmp.Or(c.Samples, 3), Waves: AllSamples}
		}
		result, err := run.Solve(ctx, stage, task)
		switch {
		case err == nil && (last || c.sure(task, result)):
			return result, nil
		case result.Answer != "" || err == nil || best.Text == "":
			best = result
		}
		if last || outOfRun(ctx, run, err) {
			if best.Stop = result.Stop; best.Stop == StopQuestion || best.Stop == StopDontKnow {
				best.Text = result.Text
			}
			return best, err
		}
		run.notef("stage %d is unsure, so stage %d takes over", i+1, i+2)
	}
	return best, nil
}

func (c Cascade) sure(task Task, r Result) bool {
	if c.Sure != nil {
		return c.Sure(r)
	}
	return task.Verify != nil || r.Confidence.Value == 1 && r.Confidence.Basis != BasisStructure
}

func votes(s Strategy) bool {
	switch s := s.(type) {
	case SelfConsistency, *SelfConsistency:
		return true
	case Using:
		return votes(s.Of)
	case *Using:
		return votes(s.Of)
	}
	return false
}
