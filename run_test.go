package reasoning_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

var busy = custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
	err := errors.Join(call(ctx, run, ""), call(ctx, run, ""), call(ctx, run, "plan a/b"), call(ctx, run, "plan a/b"))
	for range 2 {
		err = errors.Join(err, run.With(reasoning.CallSettings{Seed: new(int64(1))}).Each(ctx, "part", 2, func(ctx context.Context, run *Run, _ int) error {
			_, err := run.Solve(ctx, reasoning.CoT{}, task)
			return errors.Join(err, call(ctx, run, ""))
		}))
	}
	return Result{Answer: "85"}, err
})

func TestLabels(t *testing.T) {
	fake := llmtest.New(t).Always("*", answer("85"))
	solve(t, fake, Task{Strategy: busy})
	assert.Equal(t, []string{"custom", "custom/call#2", "custom/plan_a_b", "custom/plan_a_b#2",
		"custom/part[0]/cot", "custom/part[0]", "custom/part[1]/cot", "custom/part[1]",
		"custom/part[2]/cot", "custom/part[2]", "custom/part[3]/cot", "custom/part[3]"}, fake.Labels())
	seeds := map[int64]bool{}
	for _, req := range fake.Requests()[4:] {
		seeds[*req.Seed] = true
	}
	assert.Len(t, seeds, 8, "each call has a seed of its own")
	assert.Nil(t, fake.Requests()[0].Seed)
}

func TestTheSameRepliesGiveTheSameTrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		var first *reasoning.Trace
		for range 30 {
			fake := llmtest.New(t)
			for i := range 4 {
				fake.Always(fmt.Sprintf("part[%d]", i), answer("85").Usage(llm.Usage{InputTokens: 7 * i * i, OutputTokens: 1}).After(time.Duration(rng.IntN(1000))))
			}
			engine := &Engine{LLM: fake.Always("*", answer("1")), Prices: map[string]reasoning.Price{"": {Input: 0.1, Output: 0.7}}}
			trace, err := engine.Solve(t.Context(), Task{Question: eggs, Strategy: busy})
			require.NoError(t, err)
			if first == nil {
				first = timeless(trace)
			}
			require.Equal(t, first, timeless(trace))
		}
	})
}

func TestEachKeepsSiblingsAndRaisesPanicsInTheCaller(t *testing.T) {
	fake := llmtest.New(t, llmtest.Fail(llm.ErrQuota), text("b"), llmtest.Fail(llm.ErrAuth))
	trace, err := try(t, fake, Task{Strategy: custom(func(ctx context.Context, run *Run, _ Task) (Result, error) {
		return Result{}, run.Each(ctx, "b", 3, func(ctx context.Context, run *Run, _ int) error { return call(ctx, run, "") })
	})})
	require.ErrorIs(t, err, llm.ErrQuota)
	require.ErrorIs(t, err, llm.ErrAuth)
	assert.Equal(t, "b", stepsOf(trace, reasoning.StepCall)[1].Text)

	task := Task{Question: eggs, Strategy: custom(func(ctx context.Context, run *Run, _ Task) (Result, error) {
		return Result{}, run.Each(ctx, "b", 3, func(context.Context, *Run, int) error { panic("boom") })
	})}
	assert.Panics(t, func() { _, _ = try(t, fake, task) })
	assert.Panics(t, func() {
		for _, err := range (&Engine{LLM: fake}).Stream(t.Context(), task) {
			require.NoError(t, err)
		}
	})
}

func TestEngineSettingsReachTheRequest(t *testing.T) {
	for temperature, want := range map[float64]*float64{0: new(0.0), 0.6: new(0.6), -1: nil} {
		fake := llmtest.New(t, answer("85"))
		_, err := (&Engine{LLM: fake, Temperature: temperature, MaxReplyTokens: 99}).Ask(t.Context(), eggs)
		require.NoError(t, err)
		assert.Equal(t, want, fake.Requests()[0].Temperature)
		assert.Equal(t, 99, fake.Requests()[0].MaxTokens)
		assert.Nil(t, fake.Requests()[0].OnDelta, "nobody listens")
	}
}

func TestInlineThinkingIsKeptApart(t *testing.T) {
	trace := solve(t, llmtest.New(t, text("<think>The answer is 1?</think>85")), Task{})
	assert.Equal(t, "85", trace.Text)
	assert.Equal(t, "The answer is 1?", stepsOf(trace, reasoning.StepCall)[0].Thinking)
}
