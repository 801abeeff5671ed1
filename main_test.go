package reasoning_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	Run    = reasoning.Run
	Task   = reasoning.Task
	Result = reasoning.Result
	Engine = reasoning.Engine
	Budget = reasoning.Budget
)

var (
	answer = llmtest.Answer
	text   = llmtest.Text
)

const eggs = "A box holds 17 eggs. How many are in 5 boxes?"

// custom is a strategy made of a function.
type custom func(ctx context.Context, run *Run, task Task) (Result, error)

func (custom) Name() string { return "custom" }
func (f custom) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return f(ctx, run, task)
}

func call(ctx context.Context, run *Run, name string) error {
	_, err := run.Generate(ctx, llm.Request{Label: name, Messages: []llm.Message{llm.User("go on")}})
	return err
}

// solve solves the egg question, unless the task has another, and needs success.
func solve(t *testing.T, model llm.LLM, task Task) *reasoning.Trace {
	t.Helper()
	trace, err := try(t, model, task)
	require.NoError(t, err, trace)
	require.False(t, trace.Partial)
	return trace
}

func try(t *testing.T, model llm.LLM, task Task) (*reasoning.Trace, error) {
	t.Helper()
	if task.Question == "" {
		task.Question = eggs
	}
	return (&Engine{LLM: model}).Solve(t.Context(), task)
}

// prompt returns the last message of the fake's request number i.
func prompt(fake *llmtest.Fake, i int) string {
	messages := fake.Requests()[i].Messages
	return messages[len(messages)-1].Content
}

// stepsOf returns the steps of one kind.
func stepsOf(trace *reasoning.Trace, kind reasoning.StepKind) (steps []reasoning.Step) {
	for step := range trace.All() {
		if step.Kind == kind {
			steps = append(steps, step)
		}
	}
	return steps
}

// timeless clears the times in a trace.
func timeless(trace *reasoning.Trace) *reasoning.Trace {
	var strip func([]reasoning.Step)
	strip = func(steps []reasoning.Step) {
		for i := range steps {
			steps[i].Start, steps[i].Duration = time.Time{}, 0
			strip(steps[i].Steps)
		}
	}
	trace.Start, trace.Duration = time.Time{}, 0
	strip(trace.Steps)
	return trace
}
