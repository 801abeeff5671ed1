package reasoning

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// This file counts a run's spending.

// A ledger counts spending against one Budget. A call must fit every ledger up
// the chain of parents.
type ledger struct {
	parent   *ledger
	limit    Budget // where a field is not above zero, this ledger sets no limit
	keepsOne bool
	slots    *semaphore.Weighted

	calls, toolCalls, tokens int
	cost                     float64
}

func newLedger(parent *ledger, limit Budget) *ledger {
	l := &ledger{parent: parent, limit: limit}
	if limit.MaxParallel > 0 {
		l.slots = semaphore.NewWeighted(int64(limit.MaxParallel))
	}
	return l
}

// limitTo gives r, which must be a copy, a budget within its present one.
func (r *Run) limitTo(ctx context.Context, limit Budget) (context.Context, context.CancelFunc) {
	if limit != (Budget{}) {
		r.ledger = newLedger(r.ledger, limit)
	}
	ctx, cancel := withTimeLimit(ctx, limit.Timeout)
	if limit.Timeout > 0 {
		r.limits = ctx
	}
	return ctx, cancel
}

func withTimeLimit(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout <= 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, timeout, timeoutError(timeout))
}

// callsLeft returns how many calls for a purpose r may yet make, as far as l is
// concerned. The caller holds the lock.
func (r *Run) callsLeft(l *ledger, why purpose) int {
	left := l.limit.MaxCalls - l.calls
	entitled := r.lastCall == lastCallForAny || r.lastCall == lastCallForConclusion && why != forWorking
	if l.keepsOne && (!entitled || l != r.session.ledger) {
		return left - 1
	}
	return left
}

// spent returns the error for the first limit that keeps r from calling the model. The
// caller holds the lock.
func (r *Run) spent(why purpose) error {
	for l := r.ledger; l != nil; l = l.parent {
		switch limit := l.limit; {
		case limit.MaxCalls == 1 && r.callsLeft(l, why) <= 0:
			return fmt.Errorf("%w: the limit of 1 call was reached; raise Budget.MaxCalls", ErrBudget)
		case limit.MaxCalls > 0 && r.callsLeft(l, why) <= 0:
			return fmt.Errorf("%w: the limit of %d calls, the last of which is kept for a final answer, was reached; "+
				"raise Budget.MaxCalls", ErrBudget, limit.MaxCalls)
		case limit.MaxTokens > 0 && l.tokens >= limit.MaxTokens:
			return fmt.Errorf("%w: the limit of %d tokens was reached; raise Budget.MaxTokens",
				ErrBudget, limit.MaxTokens)
		case limit.MaxCost > 0 && l.cost >= limit.MaxCost:
			return fmt.Errorf("%w: the cost limit of %g was reached; raise Budget.MaxCost", ErrBudget, limit.MaxCost)
		}
	}
	return nil
}

// Remaining returns what is left of the budget, without the call that is kept
// back, and whether the model can still be called. An unlimited field is negative.
func (r *Run) Remaining(ctx context.Context) (left Budget, ok bool) {
	left = Budget{MaxCalls: -1, MaxTokens: -1, MaxCost: -1, Timeout: -1, MaxParallel: -1, MaxToolCalls: -1}
	if deadline, ok := ctx.Deadline(); ok {
		left.Timeout = max(0, time.Until(deadline))
	}
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	for l := r.ledger; l != nil; l = l.parent {
		tighten(&left.MaxCalls, l.limit.MaxCalls, r.callsLeft(l, forWorking))
		tighten(&left.MaxTokens, l.limit.MaxTokens, l.limit.MaxTokens-l.tokens)
		tighten(&left.MaxCost, l.limit.MaxCost, l.limit.MaxCost-l.cost)
		tighten(&left.MaxParallel, l.limit.MaxParallel, l.limit.MaxParallel)
		tighten(&left.MaxToolCalls, l.limit.MaxToolCalls, l.limit.MaxToolCalls-l.toolCalls)
	}
	return left, ctx.Err() == nil && r.spent(forWorking) == nil
}

// tighten lowers *least, where negative is unlimited, to what is left of a limit, if there is one.
func tighten[T int | float64](least *T, limit, left T) {
	if limit > 0 && (*least < 0 || left < *least) {
		*least = max(0, left)
	}
}

// hasKeptCall reports whether a call was kept back, and can still be made.
func (r *Run) hasKeptCall(ctx context.Context) bool {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	return ctx.Err() == nil && r.ledger.keepsOne && r.spent(forAnswer) == nil
}

// A booking is a call that has been counted, and holds its parallel slots.
type booking struct {
	run  *Run
	held int // in this many ledgers, from the run's own outwards
}

// bookCall waits for a parallel slot and counts one call. Slots are always taken
// from the inside out, and held only during a call, so waiting cannot deadlock.
func (r *Run) bookCall(ctx context.Context, why purpose, to *target) (booking, error) {
	b := booking{run: r}
	err := b.takeSlots(ctx, to)
	if err == nil {
		err = r.countCall(why)
	}
	if err != nil {
		b.releaseSlots()
	}
	return b, err
}

func (b *booking) takeSlots(ctx context.Context, to *target) error {
	for l := b.run.ledger; l != nil; l = l.parent {
		if l.limit.MaxCost > 0 && !to.priced {
			return errNoPrice(to.name)
		}
		if ctx.Err() != nil {
			return contextError(ctx)
		}
		if l.slots != nil && l.slots.Acquire(ctx, 1) != nil {
			return contextError(ctx)
		}
		b.held++
	}
	return nil
}

func errNoPrice(model string) error {
	return fmt.Errorf("reasoning: Budget.MaxCost needs a price for model %q; add it to Engine.Prices", model)
}

// releaseSlots does nothing the second time.
func (b *booking) releaseSlots() {
	for l := b.run.ledger; b.held > 0; l = l.parent {
		if l.slots != nil {
			l.slots.Release(1)
		}
		b.held--
	}
}

func (r *Run) countCall(why purpose) error {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	if err := r.spent(why); err != nil {
		return err
	}
	for l := r.ledger; l != nil; l = l.parent {
		l.calls++
	}
	return nil
}

func (r *Run) countToolCall() error {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	for l := r.ledger; l != nil; l = l.parent {
		if limit := l.limit.MaxToolCalls; limit > 0 && l.toolCalls >= limit {
			return fmt.Errorf("%w: the limit of %d tool calls was reached; raise Budget.MaxToolCalls", ErrBudget, limit)
		}
	}
	for l := r.ledger; l != nil; l = l.parent {
		l.toolCalls++
	}
	return nil
}

// charge books a finished call in the ledgers, and in its step and those above.
func (r *Run) charge(req *llm.Request, resp *llm.Response, err error, to *target) Usage {
	tokens := resp.Usage
	tokens.InputTokens = max(0, tokens.InputTokens)
	tokens.OutputTokens = max(0, tokens.OutputTokens)
	usage := Usage{
		Calls:            1,
		InputTokens:      tokens.InputTokens,
		OutputTokens:     tokens.OutputTokens,
		CachedTokens:     tokens.CachedTokens,
		CacheWriteTokens: tokens.CacheWriteTokens,
		ThinkingTokens:   tokens.ThinkingTokens,
		Cost:             to.price.of(tokens),
	}
	if !to.priced {
		usage.Unpriced = 1
	}
	if !tokens.Known() {
		usage.Unreported = 1
	}
	if !tokens.Known() && err == nil { // for the limits only: the trace shows no invented count
		tokens = llm.Usage{
			InputTokens:  textutil.EstimateTokens(req.Messages...),
			OutputTokens: textutil.EstimateTokens(resp.Message),
		}
	}
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	for l := r.ledger; l != nil; l = l.parent {
		l.tokens += tokens.InputTokens + tokens.OutputTokens
		l.cost += to.price.of(tokens)
	}
	r.node.addUsage(usage)
	return usage
}
