package reasoning

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/reasoning/reasoning/internal/chain"
)

// ifHard runs a second strategy if the first one's reply shows difficulty.
type ifHard struct{ first, then Strategy }

func (s ifHard) Name() string { return s.first.Name() }

func (ifHard) Transparent() bool { return true }

func (s ifHard) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	first, err := run.WithDrafts().Delegate(ctx, s.first, task)
	if err != nil {
		return first, err
	}
	difficulty := chain.Difficulty(first.Working)
	// A model that thinks has spent more on a hard problem by itself.
	isRepeatable := task.checkRepeatable() == nil
	if difficulty == "" || run.HasThought() || !isRepeatable {
		return first, nil
	}

	run.Notef("the first attempt %s, so it is checked", difficulty)
	checked, err := run.WithLastCall().Delegate(ctx, startingWith(s.then, s.first, first), task)
	switch {
	case err == nil:
		return checked, nil
	case ctx.Err() != nil:
		return first, err
	}
	run.Notef("the check came to nothing, so the first attempt stands")
	if run.outermost {
		run.session.nameStrategy(s.first.Name())
	}
	return first, nil
}

// startingWith returns then, with an attempt that has been made as its first sample, if
// it is a vote whose Mix starts with the strategy of that attempt.
func startingWith(then, attempted Strategy, result Result) Strategy {
	vote, isVote := then.(SelfConsistency)
	if !isVote || len(vote.Mix) == 0 || vote.Mix[0] == nil || vote.Mix[0].Name() != attempted.Name() {
		return then
	}
	vote.Mix = slices.Clone(vote.Mix)
	vote.Mix[0] = &headStart{Strategy: vote.Mix[0], result: result}
	return vote
}

// A headStart is a strategy whose first attempt has been made.
type headStart struct {
	Strategy
	result Result
	used   atomic.Bool
}

func (*headStart) Transparent() bool { return true }

func (h *headStart) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	if h.used.Swap(true) {
		return run.Delegate(ctx, h.Strategy, task)
	}
	run.Notef("the first attempt counts as this sample")
	return h.result, nil
}
