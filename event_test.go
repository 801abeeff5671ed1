package reasoning_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestDraftsAreToldApartFromTheFinalText(t *testing.T) {
	nested := custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
		return run.Solve(ctx, reasoning.Direct{}, task)
	})
	whole := llmtest.Func(func(context.Context, llm.Request) (llm.Response, error) {
		return llm.Response{Message: llm.Assistant("It is 85.")}, nil
	})
	for _, tt := range []struct {
		name            string
		strategy        reasoning.Strategy
		reply           llmtest.Reply
		draft, thinking string
		text            []string
	}{
		{"direct streams its text", reasoning.Direct{}, text(" It  is 85. \n").Thinking("hm"), "", "hm", []string{"It", "  is", " 85."}},
		{"a model that does not stream", reasoning.Direct{}, whole, "", "", []string{"It is 85."}},
		{"inline thinking", reasoning.Direct{}, text("<think>a b</think> 85"), "<think>a b</think>", "", []string{"85"}},
		{"working is a draft", reasoning.CoT{}, answer("85", "add"), "Step 1: add\nFinal answer: ", "", []string{"85"}},
		{"so is a nested direct", nested, text("It is 85."), "It is 85.", "", []string{"It is 85."}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			handled, open := 0, 0
			engine := &Engine{LLM: llmtest.New(t, tt.reply), OnEvent: func(reasoning.Event) { handled++ }}
			var events []reasoning.Event
			var pieces []string
			joined := map[reasoning.EventKind]string{}
			for event, err := range engine.Stream(t.Context(), Task{Question: eggs, Strategy: tt.strategy}) {
				require.NoError(t, err)
				events, joined[event.Kind] = append(events, event), joined[event.Kind]+event.Text
				switch {
				case event.Kind == reasoning.EventText:
					pieces = append(pieces, event.Text)
				case event.Kind == reasoning.EventStart:
					open++
				case event.Kind == reasoning.EventStep && event.Step.Kind != reasoning.StepThought && event.Step.Kind != reasoning.StepNote:
					open--
				}
			}
			assert.Equal(t, tt.text, pieces)
			assert.Equal(t, tt.draft, joined[reasoning.EventDraft])
			assert.Equal(t, tt.thinking, joined[reasoning.EventThinking])
			assert.Equal(t, joined[reasoning.EventText], events[len(events)-1].Trace.Text)
			assert.Len(t, events, handled)
			assert.Zero(t, open, "every step that starts, ends")
		})
	}
}

func TestOnlyTheLastEventHasTheError(t *testing.T) {
	var errs []error
	var last reasoning.Event
	for event, err := range (&Engine{LLM: llmtest.New(t, text("17 times").Fail(llm.ErrUnavailable))}).Stream(t.Context(), Task{Question: eggs}) {
		if last = event; err != nil {
			errs = append(errs, err)
		}
	}
	require.Len(t, errs, 1)
	require.ErrorIs(t, errs[0], llm.ErrUnavailable)
	assert.True(t, last.Trace.Partial)
}

// A goroutine left behind would deadlock the bubble.
func TestBreakCancelsTheRunAtAnyEvent(t *testing.T) {
	for stopAt := range 40 {
		synctest.Test(t, func(t *testing.T) {
			fake := llmtest.New(t).Always("*", text("a b c").After(time.Second))
			seen, stoppedAt := 0, time.Time{}
			for _, err := range (&Engine{LLM: fake}).Stream(t.Context(), Task{Question: eggs, Strategy: greedy(3)}) {
				require.NoError(t, err)
				if seen++; seen > stopAt {
					stoppedAt = time.Now()
					break
				}
			}
			assert.Zero(t, time.Since(stoppedAt))
			calls := len(fake.Requests())
			time.Sleep(time.Hour)
			assert.Len(t, fake.Requests(), calls)
		})
	}
}

func TestASlowReaderDoesNotMakeTheRunLate(t *testing.T) {
	for _, strategy := range []reasoning.Strategy{reasoning.Direct{}, reasoning.SelfConsistency{Waves: reasoning.AllSamples}} {
		synctest.Test(t, func(t *testing.T) {
			const timeout, perEvent = 10 * time.Second, 3 * time.Second
			engine := &Engine{LLM: llmtest.New(t).Always("*", text("One two three four five six.")), Budget: Budget{Timeout: timeout}}
			start := time.Now()
			for event, err := range engine.Stream(t.Context(), Task{Question: eggs, Strategy: strategy}) {
				if event.Kind == reasoning.EventDone {
					require.ErrorIs(t, err, reasoning.ErrBudget)
					assert.Equal(t, timeout, event.Trace.Duration)
					assert.LessOrEqual(t, time.Since(start), timeout+2*perEvent)
				}
				time.Sleep(perEvent)
			}
		})
	}
}

func TestASlowReaderDoesNotMakeANestedRunLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timed := custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
			task.Budget.Timeout = 2 * time.Second
			start := time.Now()
			_, err := run.Solve(ctx, reasoning.CoT{}, task)
			assert.ErrorIs(t, err, reasoning.ErrBudget)
			assert.Equal(t, task.Budget.Timeout, time.Since(start))
			return Result{Answer: "85"}, nil
		})
		engine := &Engine{LLM: llmtest.New(t).Always("*", text("One two three four five six."))}
		for _, err := range engine.Stream(t.Context(), Task{Question: eggs, Strategy: timed}) {
			require.NoError(t, err)
			time.Sleep(900 * time.Millisecond)
		}
	})
}
