package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/reasoning/reasoning/llm"
)

// A Budget limits a run and all that is nested in it. A zero field inherits: a
// task's from its Engine, a nested run's from the run around it, and otherwise
// it takes its default. A negative field is unlimited, within the run around it.
type Budget struct {
	// MaxCalls limits model calls, and is never exceeded. A call counts once,
	// however often the client retries it. If the limit is above one, the last
	// call is kept for the final answer, until there is one. Default 200.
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
	// MaxToolCalls limits calls to tools, and is never exceeded. Default: five for
	// each of MaxCalls and at least 1000, and none if MaxCalls is unlimited.
	MaxToolCalls int `json:",omitempty"`
}

// or returns b with the fields that it leaves zero taken from other.
func (b Budget) or(other Budget) Budget {
	return Budget{
		MaxCalls:     cmp.Or(b.MaxCalls, other.MaxCalls),
		MaxTokens:    cmp.Or(b.MaxTokens, other.MaxTokens),
		MaxCost:      cmp.Or(b.MaxCost, other.MaxCost),
		Timeout:      cmp.Or(b.Timeout, other.Timeout),
		MaxParallel:  cmp.Or(b.MaxParallel, other.MaxParallel),
		MaxToolCalls: cmp.Or(b.MaxToolCalls, other.MaxToolCalls),
	}
}

func (b Budget) withDefaults() Budget {
	b = b.or(Budget{MaxCalls: 200, MaxTokens: 2_000_000, Timeout: 30 * time.Minute, MaxParallel: 16})
	if b.MaxToolCalls == 0 && b.MaxCalls > 0 {
		b.MaxToolCalls = max(1000, 5*min(b.MaxCalls, math.MaxInt/5))
	}
	return b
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
	// CacheWrite is for input that it puts in its cache. Default: Input.
	CacheWrite float64 `json:",omitempty"`
}

func (p Price) of(u llm.Usage) float64 {
	cached := min(u.CachedTokens, u.InputTokens)
	written := min(u.CacheWriteTokens, u.InputTokens-cached)
	input := float64(u.InputTokens-cached-written) * p.Input
	input += float64(cached) * cmp.Or(p.CachedInput, p.Input)
	input += float64(written) * cmp.Or(p.CacheWrite, p.Input)
	return (input + float64(u.OutputTokens)*p.Output) / 1e6
}

type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("%v: the time limit of %v was reached; raise Budget.Timeout", ErrBudget, time.Duration(e))
}

func (timeoutError) Unwrap() []error { return []error{ErrBudget, context.DeadlineExceeded} }
