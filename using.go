package reasoning

import (
	"context"

	"github.com/reasoning/reasoning/llm"
)

// Using runs a strategy on another model. It adds nothing to labels, and goes by
// the name of the strategy that it wraps.
type Using struct {
	// LLM is another client. Default: the one in use.
	LLM llm.LLM
	// Model is another model of that client. Default: the client's own.
	Model string
	// Effort says how long a thinking model should think. Default: that in use.
	Effort llm.Effort
	// Of is the strategy to run. Default: [Auto].
	Of Strategy
}

// Name returns the name of u.Of.
func (u Using) Name() string {
	if u.Of == nil {
		return Auto{}.Name()
	}
	return u.Of.Name()
}

// Transparent returns true: Using adds nothing to labels.
func (Using) Transparent() bool { return true }

// Solve implements [Strategy].
func (u Using) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, u.solve)
}

func (u Using) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.With(CallSettings{LLM: u.LLM, Model: u.Model, Effort: u.Effort}).Delegate(ctx, u.Of, task)
}
