package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/reasoning/reasoning/llm"
)

// A Budget limits a run and all that is nested in it. A zero field inherits: a
// task's from its Engine, a nested run's from the run around it, and otherwise
// it takes its default. A negative field is unlimited, within the run around it.
type Budget struct {
	// MaxCalls limits model calls, and is never exceeded. A call counts once,
	// however often the client retries it. If the limit is above one, the last
	// call is kept for the final answer. Default 200.
	MaxCalls int
	// MaxTokens limits input and output tokens together. The calls in flight can
	// exceed it. Where a server reports no usage, four bytes count as a token.
	// Default 2,000,000.
	MaxTokens int
	// MaxCost is like MaxTokens, in the currency of Engine.Prices. A call to a
	// model without a price is refused. Default: none.
	MaxCost float64
	// Timeout limits the whole run. Default 30 minutes.
	Timeout time.Duration
	// MaxParallel limits the model calls in flight. Default 16.
	MaxParallel int
}

var defaultBudget = Budget{MaxCalls: 200, MaxTokens: 2_000_000, Timeout: 30 * time.Minute, MaxParallel: 16}

func (b Budget) or(d Budget) Budget {
	return Budget{cmp.Or(b.MaxCalls, d.MaxCalls), cmp.Or(b.MaxTokens, d.MaxTokens), cmp.Or(b.MaxCost, d.MaxCost),
		cmp.Or(b.Timeout, d.Timeout), cmp.Or(b.MaxParallel, d.MaxParallel)}
}

// half halves each limit of what [Run.Remaining] returned.
func (b Budget) half() Budget {
	return Budget{b.MaxCalls / 2, b.MaxTokens / 2, b.MaxCost / 2, b.Timeout / 2, 0}
}

func (b Budget) validate() error {
	if math.IsNaN(b.MaxCost) {
		return errors.New("reasoning: Budget.MaxCost is NaN; use 0 for no cap")
	}
	return nil
}

// A Price is what a million tokens cost, in a currency of your choice.
type Price struct {
	Input, Output float64
	// CachedInput is for input that the server had cached. Default: Input.
	CachedInput float64
}

func (p Price) of(u llm.Usage) float64 {
	cached := min(u.CachedTokens, u.InputTokens)
	return (float64(u.InputTokens-cached)*p.Input + float64(cached)*cmp.Or(p.CachedInput, p.Input) + float64(u.OutputTokens)*p.Output) / 1e6
}

func (r *Run) price(model string, enginesOwn bool) (Price, bool) {
	prices := r.session.engine.Prices
	if p, ok := prices[model]; ok && model != "" {
		return p, true
	}
	p, ok := prices[""]
	return p, ok && enginesOwn
}

type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("%v: the time limit of %v was reached; raise Budget.Timeout", ErrBudget, time.Duration(e))
}

func (timeoutError) Unwrap() []error { return []error{ErrBudget, context.DeadlineExceeded} }

// A ledger counts spending against one Budget. A call must fit every ledger up
// the chain of parents.
type ledger struct {
	parent   *ledger
	limit    Budget // where a field is not above zero, this ledger sets no limit
	keepsOne bool
	slots    *semaphore.Weighted

	calls, tokens int
	cost          float64
}

func newLedger(parent *ledger, limit Budget) *ledger {
	l := &ledger{parent: parent, limit: limit}
	if limit.MaxParallel > 0 {
		l.slots = semaphore.NewWeighted(int64(limit.MaxParallel))
	}
	return l
}

func (l *ledger) callsLeft(final bool) int {
	if l.keepsOne && !final {
		return l.limit.MaxCalls - l.calls - 1
	}
	return l.limit.MaxCalls - l.calls
}

// spent returns the error for the first limit that is reached. The caller holds
// the lock.
func (r *Run) spent(final bool) error {
	for l := r.ledger; l != nil; l = l.parent {
		switch b := l.limit; {
		case b.MaxCalls > 0 && l.callsLeft(final && l == r.session.ledger) <= 0:
			return fmt.Errorf("%w: the limit of %d calls, the last of which is kept for a final answer, was reached; raise Budget.MaxCalls", ErrBudget, b.MaxCalls)
		case b.MaxTokens > 0 && l.tokens >= b.MaxTokens:
			return fmt.Errorf("%w: the limit of %d tokens was reached; raise Budget.MaxTokens", ErrBudget, b.MaxTokens)
		case b.MaxCost > 0 && l.cost >= b.MaxCost:
			return fmt.Errorf("%w: the cost limit of %g was reached; raise Budget.MaxCost", ErrBudget, b.MaxCost)
		}
	}
	return nil
}

// Remaining returns what is left of the budget, without the call that is kept
// back, and whether there is anything. An unlimited field is negative.
func (r *Run) Remaining(ctx context.Context) (left Budget, ok bool) {
	left = Budget{-1, -1, -1, -1, -1}
	if deadline, ok := ctx.Deadline(); ok {
		left.Timeout = max(0, time.Until(deadline))
	}
	r.session.tree.Lock()
	defer r.session.tree.Unlock()
	for l := r.ledger; l != nil; l = l.parent {
		tighten(&left.MaxCalls, l.limit.MaxCalls, l.callsLeft(false))
		tighten(&left.MaxTokens, l.limit.MaxTokens, l.limit.MaxTokens-l.tokens)
		tighten(&left.MaxCost, l.limit.MaxCost, l.limit.MaxCost-l.cost)
		tighten(&left.MaxParallel, l.limit.MaxParallel, l.limit.MaxParallel)
	}
	return left, ctx.Err() == nil && r.spent(false) == nil
}

func tighten[T int | float64](least *T, limit, left T) {
	if limit > 0 && (*least < 0 || left < *least) {
		*least = max(0, left)
	}
}

func (r *Run) canConclude(ctx context.Context) bool {
	r.session.tree.Lock()
	defer r.session.tree.Unlock()
	return ctx.Err() == nil && r.ledger.keepsOne && r.spent(true) == nil
}

// admit waits for a parallel slot and books one call. Slots are always taken
// from the inside out, and held only during a call, so waiting cannot deadlock.
func (r *Run) admit(ctx context.Context, final, priced bool, model string) (release func(), err error) {
	var upTo *ledger // slots are held in the ledgers before it
	release = func() {
		for l := r.ledger; l != upTo; l = l.parent {
			if l.slots != nil {
				l.slots.Release(1)
			}
		}
	}
	for upTo = r.ledger; upTo != nil; upTo = upTo.parent {
		if upTo.limit.MaxCost > 0 && !priced {
			release()
			return nil, fmt.Errorf("reasoning: Budget.MaxCost needs a price for model %q; add it to Engine.Prices", model)
		}
		if ctx.Err() != nil || upTo.slots != nil && upTo.slots.Acquire(ctx, 1) != nil {
			release()
			return nil, ended(ctx)
		}
	}
	r.session.tree.Lock()
	defer r.session.tree.Unlock()
	if err := r.spent(final); err != nil {
		release()
		return nil, err
	}
	for l := r.ledger; l != nil; l = l.parent {
		l.calls++
	}
	return release, nil
}

// charge books a finished call in the ledgers, and in its step and those above.
func (r *Run) charge(req llm.Request, resp llm.Response, err error, price Price, priced bool) Usage {
	u := resp.Usage
	u.InputTokens, u.OutputTokens = max(0, u.InputTokens), max(0, u.OutputTokens)
	usage := Usage{Calls: 1, InputTokens: u.InputTokens, OutputTokens: u.OutputTokens, CachedTokens: u.CachedTokens, ThinkingTokens: u.ThinkingTokens}
	if !priced {
		price, usage.Unpriced = Price{}, 1
	}
	usage.Cost = price.of(u)
	if !u.Known() {
		usage.Unreported = 1
		if err == nil {
			u = estimate(req, resp) // for the limits only: the trace shows no invented count
		}
	}
	r.session.tree.Lock()
	defer r.session.tree.Unlock()
	for l := r.ledger; l != nil; l = l.parent {
		l.tokens += u.InputTokens + u.OutputTokens
		l.cost += price.of(u)
	}
	for n := r.node; n != nil; n = n.parent {
		n.Usage = n.Usage.Add(usage)
	}
	return usage
}

func estimate(req llm.Request, resp llm.Response) llm.Usage {
	size := func(m llm.Message) int {
		n := len(m.Content) + len(m.Thinking)
		for _, call := range m.ToolCalls {
			n += len(call.Name) + len(call.Arguments)
		}
		return n/4 + 1
	}
	u := llm.Usage{OutputTokens: size(resp.Message)}
	for _, m := range req.Messages {
		u.InputTokens += size(m)
	}
	return u
}
