package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
)

// BestOf makes several attempts, and returns the one with the highest score
// (Cobbe et al. 2021). It suits replies that can be checked but not voted on, such as code.
//
// The attempts are scored by Score, or else by Task.Verify, or else by a model, as in
// [Judged]. One that fails Verify is never the best. With Verify alone, the first that
// passes ends the search: attempts are made in waves of 1, 2, 4 and so on, so that an
// easy task takes one. Otherwise all are made at once.
type BestOf struct {
	// Of is the strategy to attempt. Default: [Bare] for a free reply with no Format, and
	// otherwise [CoT], or [ReAct] if the task has tools.
	Of Strategy
	// N is the most attempts. Default 4.
	N int
	// Score says how good a result is, on any scale on which higher is better. It may be
	// called concurrently. An error rules the attempt out. A score is not a confidence, so
	// the result keeps its own.
	Score func(ctx context.Context, result Result) (float64, error)
}

// Name returns "bestof".
func (BestOf) Name() string { return "bestof" }

// Solve implements [Strategy].
func (b BestOf) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, b.solve)
}

// A candidate is one attempt.
type candidate struct {
	Result
	err   error
	score float64 // minus infinity if it has none
}

func (b BestOf) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	b.N = cmp.Or(b.N, 4)
	if b.N < 1 || b.N > 10_000 {
		return Result{}, fmt.Errorf("reasoning: BestOf has N %d; use 1 to 10000", b.N)
	}
	if err := run.Compete(task); err != nil {
		return Result{}, err
	}
	b.Of = b.strategyFor(run.Class(), task)
	stopsOnPass := b.Score == nil && task.Verify != nil
	wave := b.N
	if stopsOnPass {
		wave = 1
	}

	var all []candidate
	for len(all) < b.N {
		latest := b.attempt(ctx, run, task, min(wave, b.N-len(all)))
		all = append(all, latest...)
		for _, c := range latest {
			refused := errors.Is(c.err, ErrBudget) && ctx.Err() == nil
			if best := bestOf(all); run.Futile(ctx, c.err) && (!refused || all[best].err != nil) {
				return all[best].Result, c.err
			}
		}
		if all[bestOf(all)].err == nil {
			break
		}
		run = run.WithLastCall()
		wave *= 2
	}
	best := bestOf(all)
	if all[best].err == nil {
		run.Notef("attempt %d of %d is the best", best+1, len(all))
	}
	return all[best].Result, all[best].err
}

func (b BestOf) strategyFor(class Class, task Task) Strategy {
	of := Strategy(CoT{})
	if class.FreeReply && task.Format.IsZero() {
		of = Bare{}
	}
	of = cmp.Or(b.Of, reActOr(task, of))
	if b.Score == nil && task.Verify == nil && b.N > 1 {
		return Judged{Of: of}
	}
	return of
}

// attempt makes n attempts at once, and scores them.
func (b BestOf) attempt(ctx context.Context, run *Run, task Task, n int) []candidate {
	candidates := make([]candidate, n)
	_ = run.WithSampling().Each(ctx, "attempt", n, func(ctx context.Context, run *Run, i int) error {
		c := &candidates[i] // which keeps the error
		c.score = math.Inf(-1)
		c.Result, c.err = run.Solve(ctx, b.Of, task)
		switch {
		case c.err == nil && b.Score != nil:
			b.score(ctx, run, c)
		case c.err == nil && c.Confidence.Basis == BasisJudge:
			c.score = c.Confidence.Value
		}
		return c.err
	})
	return candidates
}

func (b BestOf) score(ctx context.Context, run *Run, c *candidate) {
	score, err := b.Score(ctx, c.Result)
	if err == nil && math.IsNaN(score) {
		err = errors.New("the score is not a number")
	}
	if err != nil {
		c.Stop, c.err = StopError, fmt.Errorf("reasoning: BestOf.Score: %w", err)
		return
	}
	c.score = score
	run.Note(Step{Name: "score", Text: fmt.Sprint(score)})
}

// bestOf returns the place of the first candidate that none beats.
func bestOf(candidates []candidate) int {
	best := 0
	for i, c := range candidates {
		byStanding := cmp.Compare(c.standing(), candidates[best].standing())
		byScore := cmp.Compare(c.score, candidates[best].score)
		if cmp.Or(byStanding, byScore) > 0 {
			best = i
		}
	}
	return best
}

// standing ranks a success above a reply that failed its check, and that above none.
func (c candidate) standing() int {
	switch {
	case c.err == nil:
		return 2
	case c.Answer != "" || c.Text != "":
		return 1
	}
	return 0
}
