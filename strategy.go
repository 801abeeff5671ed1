package reasoning

import (
	"context"
	"strings"

	"github.com/reasoning/reasoning/llm"
)

// A Strategy says how to think about a task. It must be safe for concurrent
// use, which a value that Solve does not modify is.
type Strategy interface {
	// Name is the strategy's segment in labels, and its name in the trace.
	Name() string
	// Solve works on task through run. The Result counts beside an error too, as
	// the best so far. To nest a strategy, call [Run.Solve] and not this method.
	Solve(ctx context.Context, run *Run, task Task) (Result, error)
}

// A Result is what a strategy came to. One of Answer and Text is enough: the Run
// fills in the other, and checks the answer against the task's Format.
type Result struct {
	// Answer is the short value that can be compared and voted on. A long free
	// reply has none here, and so gets no vote; in the Trace it stands in for one.
	Answer string
	// Text is the final reply for a person.
	Text string
	// Working is the written reasoning that led to the answer, if there is any.
	Working string
	// Confidence is how sure the strategy is, if it has evidence.
	Confidence Confidence
	// Tally is the vote that the result came from, if any.
	Tally
	// Stop says why the strategy ended. Default: what follows from its error.
	Stop StopReason

	verdict *verdict // what Task.Verify said of it
}

// written returns the working and the reply together, for a judge to read.
func (r Result) written() string {
	if strings.Contains(r.Text, r.Working) {
		return r.Text
	}
	if r.Text == r.Answer {
		return r.Working + "\nAnswer: " + r.Text
	}
	return r.Working + "\n" + r.Text
}

// A stage is a part of a strategy that gets a step, or a budget, of its own.
type stage struct {
	name  string
	solve func(context.Context, *Run, Task) (Result, error)
}

func (s stage) Name() string { return s.name }

func (s stage) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return s.solve(ctx, run, task)
}

// Auto is the strategy "auto": it classifies the task and follows the Engine's
// routes, as happens when no strategy is given.
type Auto struct{}

// Name returns "auto".
func (Auto) Name() string { return "auto" }

// Solve implements [Strategy].
func (Auto) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Solve(ctx, nil, task)
}

// Using runs a strategy on another model. It adds nothing to labels, and goes by
// the name of the strategy that it wraps.
type Using struct {
	// LLM is another client. Default: the one in use.
	LLM llm.LLM
	// Model is another model of that client. Default: the client's own.
	Model string
	// Effort says how long a thinking model should think. Default: its own.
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

// Solve implements [Strategy].
func (u Using) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.With(u.settings()).Solve(ctx, u.Of, task)
}

func (u Using) settings() CallSettings {
	return CallSettings{LLM: u.LLM, Model: u.Model, Effort: u.Effort}
}
