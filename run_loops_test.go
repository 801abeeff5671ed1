package reasoning_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

const refrain = "Let me count the boxes once more. "

func TestALoopUpToTheLimitIsTriedOnceMoreWarmer(t *testing.T) {
	loop := text(strings.Repeat(refrain, 50)).Finish(llm.FinishLength)
	fake := llmtest.New(t, loop, answer("85"))
	assert.Equal(t, "85", solve(t, fake, Task{}).Answer)
	first, second := fake.Requests()[0], fake.Requests()[1]
	assert.Equal(t, []any{0.0, 0.7, first.Messages}, []any{*first.Temperature, *second.Temperature, second.Messages})

	_, err := try(t, llmtest.New(t, loop, loop), Task{Reasks: -1})
	require.ErrorIs(t, err, reasoning.ErrNoAnswer)
	require.ErrorContains(t, err, "repeats itself")

	_, err = try(t, llmtest.New(t, loop), Task{Reasks: -1, Budget: Budget{MaxCalls: 1}})
	require.ErrorContains(t, err, "repeats itself", "no call is left for a second try")
}

// endless streams one piece until it is stopped, and answers the call after that.
type endless struct {
	piece        llm.Delta
	calls, count int
}

func (e *endless) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	if e.calls++; e.calls > 1 {
		return llm.Response{Message: llm.Assistant("The answer is 85.")}, nil
	}
	for ; ctx.Err() == nil && e.count < 20_000; e.count++ {
		req.OnDelta(e.piece)
	}
	return llm.Response{}, ctx.Err()
}

func TestAStreamThatLoopsIsGivenUpEarly(t *testing.T) {
	listen := func(reasoning.Event) {}
	for _, piece := range []llm.Delta{{Content: refrain}, {Thinking: refrain}} {
		model, rec := &endless{piece: piece}, &llmtest.Recording{}
		for _, source := range []llm.LLM{rec.Record(model), rec} {
			trace, err := (&Engine{LLM: source, OnEvent: listen}).Ask(t.Context(), eggs)
			require.NoError(t, err)
			assert.Equal(t, []any{"85", 2}, []any{trace.Answer, trace.Usage.Calls})
		}
		assert.Less(t, model.count, 100)
	}

	model := &endless{piece: llm.Delta{Content: refrain}}
	trace, err := (&Engine{LLM: model, OnEvent: listen}).Ask(t.Context(), "Write a story.")
	require.ErrorContains(t, err, "repeats itself")
	assert.Equal(t, []any{reasoning.StopCutOff, 1}, []any{trace.Stop, model.calls}, "the reader has seen it, so nothing may follow")
	assert.Less(t, model.count, 1500)
}

func TestRepetitionThatWasAskedForIsNoLoop(t *testing.T) {
	lines := strings.Repeat("I will not talk in class.\n", 500)
	engine := &Engine{LLM: llmtest.New(t, text(lines)), OnEvent: func(reasoning.Event) {}}
	trace, err := engine.Ask(t.Context(), "Write the line I will not talk in class 500 times.")
	require.NoError(t, err)
	assert.Equal(t, strings.TrimSpace(lines), trace.Text)
}
