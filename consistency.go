package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/textutil"
)

// SelfConsistency samples a strategy several times and takes the answer that most
// samples agree on (Wang et al. 2023). Votes are counted in code, by [SameAnswer].
// Samples are drawn in parallel waves, until more would be unlikely to matter.
//
// The confidence is the winner's share of all samples, so abstentions and failures
// lower it. With Task.Verify only samples that pass vote, and the first wave with
// one is the last. If the replies are free text that cannot be counted, a model
// picks the most consistent of five (Chen et al. 2023).
type SelfConsistency struct {
	// Of is the strategy to sample. Default: [CoT], or [ReAct] if the task has tools.
	Of Strategy
	// Mix, in place of Of, has strategies to sample in turn, such as CoT and [Program], or
	// one strategy on two models with [Using]. Attempts of two kinds are less likely to make
	// the same mistake, so the default Waves count their agreement as one more vote, and stop
	// at 2–0. The first attempt of each kind is made as if alone, and not at a temperature
	// for sampling. If that has no answer, the kind does not apply: it is not drawn again,
	// and its abstention counts against neither the confidence nor MaxSamples.
	Mix []Strategy
	// First, if set, counts as the first sample. It is what [Run.Solve] has returned
	// for the same task, by Of or the first strategy of Mix.
	First *Result
	// MaxSamples is the most samples to draw. Default 40, of which the default
	// Waves use about 6.
	MaxSamples int
	// Waves sizes the waves, and ends them. The default stops at 3–0 or at a lead of 4, and
	// at less near MaxSamples.
	// [AllSamples] draws them all.
	Waves WaveRule
	// Rolling counts each sample as it finishes, in place of waiting for its wave, and
	// cancels the rest once the vote is settled. After a disagreement it keeps six in flight.
	// That shortens the wait, for some more calls. Cancelled calls count in the usage.
	Rolling bool
	// Quorum is the fewest votes that the winner needs. Sampling goes on until it has
	// them, and otherwise ends in [ErrUnsure]. Default 1.
	Quorum int
	// Temperatures are given to the samples in turn. Default: 0.7.
	Temperatures []float64
	// Seed changes the samples' seeds, each of which is its own in any case.
	Seed int64
	// PreferShort weights each vote by the inverse of its output tokens, since a
	// model tends to go on longer when it is wrong.
	PreferShort bool
	// Aggregate, if set, makes the result from the samples that succeeded, instead
	// of the vote or the model's pick.
	Aggregate func(ctx context.Context, run *Run, task Task, samples []Result) (Result, error)
	// PickTemplate is the prompt for choosing among free replies, with {replies}
	// and {question}. It must ask for JSON with "agreeing" and "best".
	PickTemplate string
}

// Name returns "consistency".
func (SelfConsistency) Name() string { return "consistency" }

// Solve implements [Strategy].
func (s SelfConsistency) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, s.solve)
}

func (s SelfConsistency) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	limit := cmp.Or(s.MaxSamples, 40)
	if limit < 1 || limit > 10_000 || s.Quorum > limit {
		return Result{}, fmt.Errorf("reasoning: SelfConsistency has MaxSamples %d and Quorum %d; "+
			"use 1 to 10000 samples, and no more for the quorum", limit, s.Quorum)
	}
	if s.Of != nil && len(s.Mix) > 0 {
		return Result{}, errors.New("reasoning: SelfConsistency has both Of and Mix; put all the strategies in Mix")
	}
	prompts, err := prompt.From(run).With(prompt.Override{Name: "consistency.pick", Template: s.PickTemplate})
	if err != nil {
		return Result{}, err
	}
	if err := run.Compete(task); err != nil {
		return Result{}, err
	}

	p := newPoll(task, run.Class(), s.PreferShort)
	p.kinds = newRotation(s.Mix, cmp.Or(s.Of, reActOr(task, CoT{})))
	drawing := sampler{SelfConsistency: s, poll: p, limit: limit}
	if s.Rolling {
		err = drawing.roll(ctx, run)
	} else {
		err = drawing.drawWaves(ctx, run)
	}
	result, tally := p.winner, p.tally
	if tally.Samples() > 0 {
		run.Note(Step{Name: "votes", Text: describeTally(tally)})
	}
	switch {
	case err != nil:
	case len(p.answered) > 0 && s.Aggregate != nil:
		result, err = s.Aggregate(ctx, run, task, p.answered)
	case p.isFree():
		return s.pick(ctx, run, prompts, p)
	case len(tally.Votes) == 0:
		result, err = p.explainNoVotes()
	case tally.Votes[0].Count < s.Quorum:
		votes := textutil.Count(tally.Votes[0].Count, "vote")
		err = fmt.Errorf("%w: the winner has %s, and the quorum is %d", ErrUnsure, votes, s.Quorum)
	}
	result.Tally = tally
	return result, err
}
