package reasoning

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reasoning/reasoning/llm"
)

// ThinkIfNeeded is a cascade for a model that can think, which is slow and dear. It makes
// unlike attempts without thinking, and accepts the first answer that two agree on. If none
// agree, the model thinks. With Task.Verify, one attempt that passes is enough.
//
// If the model thinks though it is told not to, its first reply stands. If it does not
// think when it is told to, a vote decides. A free reply has nothing to agree on, and a task
// with side effects cannot be repeated: these get one attempt, at the Engine's effort.
type ThinkIfNeeded struct {
	// Of makes the first attempt, and the one that thinks. Default: [CoT], or [ReAct] if
	// the task has tools.
	Of Strategy
	// Check takes turns with Of, unless the task has tools. Default: [Program].
	Check Strategy
	// Attempts is the most that are made without thinking. Default 5. With 2, the least,
	// any disagreement is enough to think.
	Attempts int
	// Then takes over if no two agree. Default: Of, with thinking. For a larger model, or a
	// certain effort, give a [Using].
	Then Strategy
}

// Name returns "think".
func (ThinkIfNeeded) Name() string { return "think" }

// Solve implements [Strategy].
func (t ThinkIfNeeded) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, t.solve)
}

func (t ThinkIfNeeded) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	if t.Attempts < 0 || t.Attempts == 1 {
		return Result{}, fmt.Errorf("reasoning: ThinkIfNeeded has Attempts %d; give 2 or more, to agree", t.Attempts)
	}
	if run.Class().FreeReply && task.Format.IsZero() && task.Verify == nil {
		return run.Delegate(ctx, cmp.Or(t.Of, reActOr(task, Bare{})), task)
	}
	t.Of = cmp.Or(t.Of, reActOr(task, CoT{}))
	if hasSideEffects(task) {
		return run.Delegate(ctx, t.Of, task)
	}
	if err := run.Compete(task); err != nil {
		return Result{}, err
	}

	quick := run.With(CallSettings{Effort: llm.EffortNone})
	first, err := quick.Delegate(ctx, t.Of, task)
	switch {
	case run.Futile(ctx, err), err == nil && task.Verify != nil:
		return first, err
	case err == nil && run.HasThought():
		run.Notef("the model cannot stop thinking, so its first answer stands")
		return first, nil
	case err == nil:
		run = run.WithLastCall()
		voted, err := quick.WithLastCall().Solve(ctx, t.quickVote(task, first), task)
		if err == nil && len(voted.Votes) > 0 {
			return voted, nil
		}
	}

	result, err := t.escalate(ctx, run, task)
	if err != nil && result.Answer == "" && first.Answer != "" {
		first.Stop = result.Stop
		return first, err
	}
	return result, err
}

func hasSideEffects(task Task) bool {
	return !task.RepeatSideEffects && slices.ContainsFunc(task.Tools, func(t Tool) bool { return !t.ReadOnly })
}

// quickVote returns the vote that goes on from the first attempt until two agree.
func (t ThinkIfNeeded) quickVote(task Task, first Result) Strategy {
	mix := []Strategy{t.Of}
	if len(task.Tools) == 0 {
		mix = append(mix, cmp.Or(t.Check, Strategy(Program{})))
	}
	onlyForQuorum := func(Tally, int) int { return 0 }
	return SelfConsistency{Mix: mix, First: &first, MaxSamples: cmp.Or(t.Attempts, 5), Quorum: 2, Waves: onlyForQuorum}
}

func (t ThinkIfNeeded) escalate(ctx context.Context, run *Run, task Task) (Result, error) {
	run.Notef("no quick answer is confirmed, so more is spent")
	if t.Then != nil {
		return run.Delegate(ctx, t.Then, task)
	}
	thinking := run.With(CallSettings{Effort: llm.EffortOn}).WithSampling()
	result, err := thinking.Delegate(ctx, t.Of, task)
	if run.HasThought() || run.Futile(ctx, err) || err == nil && task.Verify != nil {
		return result, err
	}
	run.Notef("the model does not think, so a vote decides")
	voted, voteErr := run.Delegate(ctx, SelfConsistency{Of: t.Of, MaxSamples: 9}, task)
	if voted.Answer == "" && result.Answer != "" {
		result.Stop = voted.Stop
		return result, voteErr
	}
	return voted, voteErr
}
