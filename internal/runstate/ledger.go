package runstate

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Limits are those of a [Ledger]. A field that is not above zero sets none.
type Limits struct {
	Calls, Tokens, Parallel, ToolCalls int
	Cost                               float64
}

// A LimitError says which limit was reached, and how to raise it.
type LimitError string

func (e LimitError) Error() string { return string(e) }

func limitError(format string, limit any) error { return LimitError(fmt.Sprintf(format, limit)) }

// A Ledger counts spending against limits. A call must fit the ledger and all its parents.
// It is safe for concurrent use.
//
// A ledger can reserve its last call for a final answer. The methods that take a reserve count
// the call of that one ledger as available, and with nil count none.
type Ledger struct {
	parent       *Ledger
	limits       Limits
	reservesCall bool
	slots        *semaphore.Weighted

	mu                       *sync.Mutex // is shared with the parents, and guards the rest
	calls, toolCalls, tokens int
	cost                     float64
}

// NewLedger returns a ledger within parent, which may be nil.
func NewLedger(parent *Ledger, limits Limits, reservesCall bool) *Ledger {
	l := &Ledger{parent: parent, limits: limits, reservesCall: reservesCall}
	if parent != nil {
		l.mu = parent.mu
	} else {
		l.mu = new(sync.Mutex)
	}
	if limits.Parallel > 0 {
		l.slots = semaphore.NewWeighted(int64(limits.Parallel))
	}
	return l
}

// BeginCall waits for a parallel slot and counts one call. Its error is a [LimitError], or that
// of ctx. After a nil one, call [Ledger.EndCall].
//
// Slots are always taken from the inside out, and held only during a call, so waiting cannot deadlock.
func (l *Ledger) BeginCall(ctx context.Context, reserve *Ledger) error {
	for at := l; at != nil; at = at.parent {
		err := ctx.Err()
		if err == nil && at.slots != nil {
			err = at.slots.Acquire(ctx, 1)
		}
		if err != nil {
			l.releaseUpTo(at)
			return err
		}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.check(reserve); err != nil {
		l.EndCall()
		return err
	}
	for at := l; at != nil; at = at.parent {
		at.calls++
	}
	return nil
}

// EndCall frees the slots of a call.
func (l *Ledger) EndCall() { l.releaseUpTo(nil) }

func (l *Ledger) releaseUpTo(end *Ledger) {
	for at := l; at != end; at = at.parent {
		if at.slots != nil {
			at.slots.Release(1)
		}
	}
}

// Charge adds what a call has used.
func (l *Ledger) Charge(tokens int, cost float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for at := l; at != nil; at = at.parent {
		at.tokens += tokens
		at.cost += cost
	}
}

// CountToolCall counts one call to a tool, or returns a [LimitError].
func (l *Ledger) CountToolCall() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for at := l; at != nil; at = at.parent {
		if limit := at.limits.ToolCalls; limit > 0 && at.toolCalls >= limit {
			return limitError("the limit of %d tool calls was reached; raise Budget.MaxToolCalls", limit)
		}
	}
	for at := l; at != nil; at = at.parent {
		at.toolCalls++
	}
	return nil
}

// ReservesCall reports whether l itself reserves its last call.
func (l *Ledger) ReservesCall() bool { return l.reservesCall }

// LimitsCost reports whether l or a parent has a limit on cost, and so needs prices.
func (l *Ledger) LimitsCost() bool {
	return l != nil && (l.limits.Cost > 0 || l.parent.LimitsCost())
}

// Remaining returns what is left, with -1 for what is unlimited, and whether a call can still be made.
func (l *Ledger) Remaining(reserve *Ledger) (left Limits, canCall bool) {
	left = Limits{Calls: -1, Tokens: -1, Parallel: -1, ToolCalls: -1, Cost: -1}
	l.mu.Lock()
	defer l.mu.Unlock()
	for at := l; at != nil; at = at.parent {
		tighten(&left.Calls, at.limits.Calls, at.callsLeft(reserve))
		tighten(&left.Tokens, at.limits.Tokens, at.limits.Tokens-at.tokens)
		tighten(&left.Cost, at.limits.Cost, at.limits.Cost-at.cost)
		tighten(&left.Parallel, at.limits.Parallel, at.limits.Parallel)
		tighten(&left.ToolCalls, at.limits.ToolCalls, at.limits.ToolCalls-at.toolCalls)
	}
	return left, l.check(reserve) == nil
}

// tighten lowers *least, where negative is unlimited, to what is left of a limit, if there is one.
func tighten[T int | float64](least *T, limit, left T) {
	if limit > 0 && (*least < 0 || left < *least) {
		*least = max(0, left)
	}
}

func (l *Ledger) callsLeft(reserve *Ledger) int {
	if l.reservesCall && l != reserve {
		return l.limits.Calls - l.calls - 1
	}
	return l.limits.Calls - l.calls
}

// check returns the error for the first limit that forbids a call. The caller holds the lock.
func (l *Ledger) check(reserve *Ledger) error {
	for at := l; at != nil; at = at.parent {
		switch limits := at.limits; {
		case limits.Calls == 1 && at.callsLeft(reserve) <= 0:
			return LimitError("the limit of 1 call was reached; raise Budget.MaxCalls")
		case limits.Calls > 0 && at.callsLeft(reserve) <= 0:
			return limitError("the limit of %d calls, the last of which is kept for a final answer, was reached; "+
				"raise Budget.MaxCalls", limits.Calls)
		case limits.Tokens > 0 && at.tokens >= limits.Tokens:
			return limitError("the limit of %d tokens was reached; raise Budget.MaxTokens", limits.Tokens)
		case limits.Cost > 0 && at.cost >= limits.Cost:
			return limitError("the cost limit of %g was reached; raise Budget.MaxCost", limits.Cost)
		}
	}
	return nil
}
