package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/internal/prompt"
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
	// MaxSamples is the most samples to draw. Default 40, of which the default
	// Waves use about 6.
	MaxSamples int
	// Waves sizes the waves, and ends them. Default: UntilSettled(0). [AllSamples] draws them all.
	Waves WaveRule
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

const (
	// patience is how many samples may come to nothing before a vote gives up.
	// With Verify and a MaxSamples of the user's, it goes on to that.
	patience = 9
	// freeSamples is how many free replies a model picks from.
	freeSamples = 5
)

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
	words, err := prompt.From(run).With(prompt.Own{Name: "consistency.pick", Template: s.PickTemplate})
	if err != nil {
		return Result{}, err
	}
	if err := run.Compete(task); err != nil {
		return Result{}, err
	}

	p := newPoll(task, run.Class(), s.PreferShort)
	err = s.sampleUntilSettled(ctx, run, p, limit)
	result, tally := p.winner, p.tally
	if tally.Samples() > 0 {
		run.Note(Step{Name: "votes", Text: describeTally(tally)})
	}
	switch {
	case err != nil:
	case len(p.answered) > 0 && s.Aggregate != nil:
		result, err = s.Aggregate(ctx, run, task, p.answered)
	case p.isFree():
		return s.pick(ctx, run, words, p)
	case len(tally.Votes) == 0:
		result, err = p.explainNoVotes()
	case tally.Votes[0].Count < s.Quorum:
		votes := plain.Count(tally.Votes[0].Count, "vote")
		err = fmt.Errorf("%w: the winner has %s, and the quorum is %d", ErrUnsure, votes, s.Quorum)
	}
	result.Tally = tally
	return result, err
}

// sampleUntilSettled draws waves until no more are wanted. Its error is why it had to end sooner.
func (s SelfConsistency) sampleUntilSettled(ctx context.Context, run *Run, p *poll, limit int) error {
	var interruption error
	for {
		n := min(s.nextWave(p, limit), limit-p.drawn)
		switch {
		case n <= 0 && errors.Is(interruption, ErrBudget) && ctx.Err() == nil:
			return nil // the samples that the budget refused were not needed
		case n <= 0 || interruption != nil:
			return interruption
		}
		interruption = s.drawWave(ctx, run, p, n)
	}
}

func (s SelfConsistency) nextWave(p *poll, limit int) int {
	lead, _ := topTwo(p.tally)
	verified := p.task.Verify != nil
	persists := verified && s.MaxSamples != 0
	switch {
	case p.isFree() && s.Waves == nil:
		return freeSamples - p.drawn
	case verified && lead >= max(1, s.Quorum):
		return 0
	case lead == 0 && p.drawn >= patience && !p.isFree() && !persists:
		return 0
	}
	rule := s.Waves
	if rule == nil {
		rule = UntilSettled(0)
	}
	return max(rule(p.tally, limit), s.Quorum-lead)
}

// drawWave adds n samples. If the budget has fewer calls, those go first: once they have
// given an answer, the call that it keeps back can be a sample too.
func (s SelfConsistency) drawWave(ctx context.Context, run *Run, p *poll, n int) error {
	if left, _ := run.Remaining(ctx); len(p.tally.Votes) == 0 && left.MaxCalls > 0 && left.MaxCalls < n {
		if err := s.draw(ctx, run, p, left.MaxCalls); err != nil {
			return err
		}
		n -= left.MaxCalls
	}
	if len(p.tally.Votes) > 0 {
		run = run.WithLastCall()
	}
	return s.draw(ctx, run, p, n)
}

// draw adds n samples, drawn at once. Its error is one that further samples would share.
func (s SelfConsistency) draw(ctx context.Context, run *Run, p *poll, n int) error {
	task := p.task
	task.Reasks = cmp.Or(task.Reasks, -1) // another sample is worth more than a mended one
	of := cmp.Or(s.Of, ReActIfNeeded(task, CoT{}))
	samples := make([]sample, n)
	_ = run.WithSampling().Each(ctx, "sample", n, func(ctx context.Context, run *Run, i int) error {
		own := &samples[i] // which keeps the error
		own.Result, own.err = run.With(s.settingsFor(p.drawn+i)).Solve(ctx, of, task)
		own.tokens = run.Usage().OutputTokens
		return own.err
	})

	var interruption error
	for _, one := range samples {
		futile := run.Futile(ctx, one.err)
		if futile {
			interruption = cmp.Or(interruption, one.err)
		}
		if refused := futile && errors.Is(one.err, ErrBudget) && ctx.Err() == nil; !refused {
			p.add(one)
		}
	}
	p.count()
	return interruption
}

func (s SelfConsistency) settingsFor(sample int) CallSettings {
	settings := CallSettings{Seed: &s.Seed}
	if len(s.Temperatures) > 0 {
		settings.Temperature = &s.Temperatures[sample%len(s.Temperatures)]
	}
	return settings
}
