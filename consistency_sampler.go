package reasoning

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/reasoning/reasoning/internal/runstate"
)

const (
	// patience is how many samples may come to nothing before a vote gives up.
	// With Verify and a MaxSamples of the user's, it goes on to that.
	patience = 9
	// freeSamples is how many free replies a model picks from.
	freeSamples = 5
)

// A sampler draws the samples of one vote, and adds them to its poll.
type sampler struct {
	SelfConsistency
	poll  *poll
	limit int
}

// drawWaves draws waves until no more are wanted. Its error is why it had to end sooner.
func (s sampler) drawWaves(ctx context.Context, run *Run) error {
	var interruption error
	for {
		n := s.wanted()
		if n <= 0 || interruption != nil {
			return s.unlessNeedless(ctx, interruption)
		}
		interruption = s.drawWave(ctx, run, n)
	}
}

// unlessNeedless drops an error that only says that the budget refused samples which were not needed.
func (s sampler) unlessNeedless(ctx context.Context, interruption error) error {
	if s.wanted() <= 0 && errors.Is(interruption, ErrBudget) && ctx.Err() == nil {
		return nil
	}
	return interruption
}

// wanted returns how many more samples to draw now.
func (s sampler) wanted() int { return min(s.nextWave(), s.limit-s.poll.drawn) }

func (s sampler) nextWave() int {
	p := s.poll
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
	return max(s.byRule(), s.Quorum-lead)
}

func (s sampler) byRule() int {
	p := s.poll
	tally := p.tally
	tally.Abstentions -= p.setAside
	if s.Waves != nil {
		return s.Waves(tally, s.limit)
	}
	if p.kinds.areUnlike() && p.drawn < 2 {
		return 2 - p.drawn
	}
	tally.Votes = slices.Clone(tally.Votes)
	extra := 0
	for i := range tally.Votes {
		if p.unlikeAgreeOn(i) {
			tally.Votes[i].Count++
			extra++
		}
	}
	return untilAhead(tally, s.limit+extra)
}

// drawWave adds n samples. If the budget has fewer calls, those go first: once they have
// given an answer, the call that it keeps back can be a sample too.
func (s sampler) drawWave(ctx context.Context, run *Run, n int) error {
	if left, _ := run.Remaining(ctx); len(s.poll.tally.Votes) == 0 && left.MaxCalls > 0 && left.MaxCalls < n {
		if err := s.drawAtOnce(ctx, run, left.MaxCalls); err != nil {
			return err
		}
		n -= left.MaxCalls
	}
	if len(s.poll.tally.Votes) > 0 {
		run = run.WithLastCall()
	}
	return s.drawAtOnce(ctx, run, n)
}

// drawAtOnce adds n samples. Its error is one that further samples would share.
func (s sampler) drawAtOnce(ctx context.Context, run *Run, n int) error {
	samples := make([]sample, n)
	for i := range samples {
		samples[i].turn = s.poll.kinds.next()
	}
	_ = run.Each(ctx, "sample", n, func(ctx context.Context, run *Run, i int) error {
		s.draw(ctx, run, &samples[i]) // which keeps the error
		return samples[i].err
	})
	var interruption error
	for _, one := range samples {
		interruption = cmp.Or(interruption, s.add(ctx, run, one))
	}
	s.poll.count()
	return interruption
}

// draw makes the attempt whose turn a sample is.
func (s sampler) draw(ctx context.Context, run *Run, one *sample) {
	if s.First != nil {
		if one.number == 0 {
			run.Notef("the first attempt counts as this sample")
			one.Result = *s.First
			return
		}
		ctx = runstate.WithFirstBranchSkipped(ctx)
	}
	task := s.poll.task
	task.Reasks = cmp.Or(task.Reasks, -1) // another sample is worth more than a mended one
	settings := CallSettings{}
	if len(s.Temperatures) > 0 {
		settings.Temperature = &s.Temperatures[one.number%len(s.Temperatures)]
	}
	if !one.isFirstOfMix || settings.Temperature != nil {
		run, settings.Seed = run.WithSampling(), &s.Seed
	}
	one.Result, one.err = run.With(settings).Solve(ctx, one.strategy, task)
	one.tokens = run.Usage().OutputTokens
}

// add puts a sample in the poll, and returns its error if further samples would share that.
func (s sampler) add(ctx context.Context, run *Run, one sample) error {
	futile := run.Futile(ctx, one.err)
	if refused := futile && errors.Is(one.err, ErrBudget) && ctx.Err() == nil; !refused {
		s.poll.add(one)
	}
	if futile {
		return one.err
	}
	return nil
}
