package reasoning

import (
	"context"
	"slices"

	"github.com/reasoning/reasoning/internal/reply"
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
	difficulty := s.difficultyOf(first.Working)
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

// difficultyOf says how a working shows that it is worth checking, or returns "" if it does not.
func (s ifHard) difficultyOf(working string) string {
	// Checking every long chain pays only with a full language; docs/figures.md has the trial.
	if reply.HasManySteps(working) && !checksByArithmetic(s.then) {
		return "takes many steps"
	}
	return reply.FirstFlaw(working)
}

// checksByArithmetic reports whether s is a vote with a Program that has no Evaluator.
func checksByArithmetic(s Strategy) bool {
	vote, isVote := s.(SelfConsistency)
	return isVote && slices.ContainsFunc(vote.Mix, isOnlyArithmetic)
}

// startingWith returns then, with an attempt that has been made as its first sample, if
// it is a vote whose Mix starts with the strategy of that attempt.
func startingWith(then, attempted Strategy, result Result) Strategy {
	vote, isVote := then.(SelfConsistency)
	if !isVote || len(vote.Mix) == 0 || vote.Mix[0] == nil || vote.Mix[0].Name() != attempted.Name() {
		return then
	}
	vote.First = &result
	return vote
}
