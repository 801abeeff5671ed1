package reasoning

import (
	"cmp"
	"context"
	"sync"
)

// contestedWidth is how many samples a rolling vote keeps in flight once two have disagreed.
const contestedWidth = 6

// roll counts samples as they finish, until no more are wanted. Its error is why it had to end sooner.
func (s sampler) roll(ctx context.Context, run *Run) error {
	var mu sync.Mutex // guards the slice, but not the samples in it
	var samples []*sample
	at := func(i int) *sample {
		mu.Lock()
		defer mu.Unlock()
		return samples[i]
	}
	inFlight := 0
	plan := func(n int) int {
		mu.Lock()
		defer mu.Unlock()
		for range n {
			samples = append(samples, &sample{turn: s.poll.kinds.next(), hasFallback: len(s.poll.tally.Votes) > 0})
		}
		inFlight += n
		return n
	}

	var interruption error
	draw := func(ctx context.Context, run *Run, i int) {
		one := at(i)
		if one.hasFallback {
			run = run.WithLastCall()
		}
		s.draw(ctx, run, one)
	}
	count := func(i int) (more int, stop bool) {
		inFlight--
		interruption = cmp.Or(interruption, s.add(ctx, run, *at(i)))
		s.poll.count()
		switch {
		case s.wanted() <= 0:
			return 0, true
		case interruption != nil:
			return 0, false
		}
		return plan(s.toStart(ctx, run, inFlight)), false
	}
	if err := run.Race(ctx, "sample", plan(s.toStart(ctx, run, 0)), draw, count); err != nil {
		return err
	}
	return s.unlessNeedless(ctx, interruption)
}

// toStart returns how many samples to start beside those that are in flight.
func (s sampler) toStart(ctx context.Context, run *Run, inFlight int) int {
	p := s.poll
	_, second := topTwo(p.tally)
	width := s.wanted()
	switch {
	case s.Waves != nil && width >= s.limit-p.drawn: // the rule wants them all
	case second > 0 && !p.isFree():
		width = min(contestedWidth, s.limit-p.drawn)
	case inFlight > 0 && p.abstentions+p.failures == 0:
		return 0 // all is going as the wave was planned
	}
	n := width - inFlight
	if left, _ := run.Remaining(ctx); len(p.tally.Votes) == 0 && left.MaxCalls > 0 {
		n = min(n, left.MaxCalls)
	}
	return max(0, n)
}
