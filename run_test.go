package reasoning_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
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

// greedy calls until it may not, in n branches.
func greedy(n int) custom {
	return func(ctx context.Context, run *Run, _ Task) (Result, error) {
		return Result{}, run.Each(ctx, "b", n, func(ctx context.Context, run *Run, _ int) error {
			for {
				if err := call(ctx, run, ""); err != nil {
					return err
				}
			}
		})
	}
}

func TestCallsAreNeverOvershotAndTheLastGivesAnAnswer(t *testing.T) {
	for limit, want := range map[int]int{2: 2, 7: 7, 0: 200} {
		fake := llmtest.New(t).On("final", answer("85")).Always("b", text("17 * 5 = 85"))
		trace, err := try(t, fake, Task{Strategy: greedy(20), Budget: Budget{MaxCalls: limit}})
		require.ErrorIs(t, err, reasoning.ErrBudget)
		assert.Len(t, fake.Requests(), want)
		assert.Equal(t, want, trace.Usage.Calls)
		assert.Equal(t, "85", trace.Answer)
		assert.True(t, trace.Partial)
		assert.Equal(t, reasoning.StopBudget, trace.Stop)
		assert.Contains(t, prompt(fake, want-1), "17 * 5 = 85", "the last call sees the work so far")
	}
}

func TestOneCallIsEnoughForAChain(t *testing.T) {
	for _, limit := range []int{1, 2} {
		fake := llmtest.New(t, answer("fine"))
		solve(t, fake, Task{Budget: Budget{MaxCalls: limit}})
		assert.Equal(t, []string{"cot"}, fake.Labels())
	}
}

func TestTokensAndCost(t *testing.T) {
	used := text("x").Usage(llm.Usage{InputTokens: 80, CachedTokens: 50, OutputTokens: 20})
	silent := text(strings.Repeat("x", 400)).Usage(llm.Usage{})
	for _, tt := range []struct {
		name   string
		reply  llmtest.Reply
		budget Budget
		want   reasoning.Usage
	}{
		{"tokens", used, Budget{MaxTokens: 250, MaxParallel: 1}, reasoning.Usage{Calls: 3, InputTokens: 240, CachedTokens: 150, OutputTokens: 60, Cost: 3 * 135}},
		{"cost", used, Budget{MaxCost: 200, MaxParallel: 1}, reasoning.Usage{Calls: 2, InputTokens: 160, CachedTokens: 100, OutputTokens: 40, Cost: 2 * 135}},
		{"unreported usage still counts", silent, Budget{MaxTokens: 250, MaxParallel: 1}, reasoning.Usage{Calls: 3, Unreported: 3}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			engine := &Engine{LLM: llmtest.New(t).Always("b", tt.reply), Prices: map[string]reasoning.Price{"": {Input: 1e6, CachedInput: 1e5, Output: 5e6}}}
			trace, err := engine.Solve(t.Context(), Task{Question: eggs, Strategy: greedy(9), Budget: tt.budget})
			require.ErrorIs(t, err, reasoning.ErrBudget)
			assert.Equal(t, tt.want, trace.Usage)
		})
	}
}

func TestAnotherModelNeedsItsOwnPrice(t *testing.T) {
	engine := &Engine{LLM: llmtest.New(t, answer("85").Usage(llm.Usage{OutputTokens: 2})), Budget: Budget{MaxCost: 9},
		Prices: map[string]reasoning.Price{"": {Output: 1}, "big": {Output: 1e6}}}
	trace, err := engine.Solve(t.Context(), Task{Question: eggs, Strategy: reasoning.Using{Model: "big"}})
	require.NoError(t, err)
	assert.Equal(t, 2.0, trace.Usage.Cost)
	_, err = engine.Solve(t.Context(), Task{Question: eggs, Strategy: reasoning.Using{Model: "huge"}})
	require.ErrorContains(t, err, `price for model "huge"`)
}

func TestTimeoutAndCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := llmtest.New(t).Always("*", answer("85").After(24*time.Hour))
		trace, err := try(t, fake, Task{})
		require.ErrorIs(t, err, reasoning.ErrBudget)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, 30*time.Minute, trace.Duration)
		assert.Equal(t, reasoning.StopBudget, trace.Stop)
		assert.Equal(t, 1, trace.Usage.Calls)

		solve(t, fake, Task{Budget: Budget{Timeout: -1}})

		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		trace, err = (&Engine{LLM: fake}).Solve(ctx, Task{Question: eggs, Strategy: greedy(40)})
		require.ErrorIs(t, err, context.Canceled)
		require.NotErrorIs(t, err, reasoning.ErrBudget)
		assert.Equal(t, time.Second, trace.Duration)
		assert.Equal(t, reasoning.StopCancelled, trace.Stop)
		assert.Equal(t, 16, trace.Usage.Calls)
	})
}

func TestNestedBranchesShareTheSlotsWithoutDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tree := custom(func(ctx context.Context, run *Run, _ Task) (Result, error) {
			return Result{Answer: "85"}, run.Each(ctx, "a", 3, func(ctx context.Context, run *Run, _ int) error {
				return run.Each(ctx, "b", 4, func(ctx context.Context, run *Run, _ int) error { return call(ctx, run, "") })
			})
		})
		for slots, want := range map[int]time.Duration{1: 12, 4: 3, -1: 1} {
			trace := solve(t, llmtest.New(t).Always("*", text("").After(time.Second)), Task{Strategy: tree, Budget: Budget{MaxParallel: slots}})
			assert.Equal(t, want.Nanoseconds(), int64(trace.Duration.Seconds()))
		}
	})
}

func TestANestedBudgetIsWithinTheOuter(t *testing.T) {
	for inner, want := range map[int]int{3: 3, 50: 9, -1: 9} {
		var left Budget
		trace := solve(t, llmtest.New(t).Always("*", text("")), Task{Budget: Budget{MaxCalls: 10, MaxTokens: -1},
			Strategy: custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
				task.Budget.MaxCalls = inner
				_, err := run.Solve(ctx, greedy(2), task)
				assert.ErrorIs(t, err, reasoning.ErrBudget)
				left, _ = run.Remaining(ctx)
				return Result{Answer: "85"}, nil
			})})
		assert.Equal(t, want, trace.Usage.Calls)
		assert.Equal(t, 9-want, left.MaxCalls)
		assert.Equal(t, -1, left.MaxTokens)
	}
}

func TestAnEngineInAToolSpendsTheOuterBudget(t *testing.T) {
	innerFake := llmtest.New(t).Always("*", text("more"))
	tool := reasoning.NewTool("ask", "", func(ctx context.Context, _ struct{}) (string, error) {
		_, err := (&Engine{LLM: innerFake}).Solve(ctx, Task{Question: "q", Strategy: greedy(1)})
		return "", err
	})
	trace, err := try(t, llmtest.New(t, answer("85")), Task{Tools: []reasoning.Tool{tool}, Budget: Budget{MaxCalls: 4, MaxParallel: 1},
		Strategy: custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
			if _, err := run.RunTool(ctx, task, llm.ToolCall{Name: "ask"}); err != nil {
				return Result{}, err
			}
			return Result{}, call(ctx, run, "")
		})})
	require.ErrorIs(t, err, reasoning.ErrBudget)
	assert.Equal(t, 4, trace.Usage.Calls)
	assert.Equal(t, "85", trace.Answer)
	assert.Equal(t, "custom/tool/engine/custom/b[0]", innerFake.Labels()[0])
}

func TestAnEngineBehindTheModelIsOneCall(t *testing.T) {
	inner := &Engine{LLM: llmtest.New(t, answer("85"))}
	trace := solve(t, llm.Func(func(ctx context.Context, _ llm.Request) (llm.Response, error) {
		trace, err := inner.Ask(ctx, eggs)
		return llm.Response{Message: llm.Assistant(trace.Text)}, err
	}), Task{Budget: Budget{MaxCalls: 1, MaxParallel: 1}})
	assert.Equal(t, 1, trace.Usage.Calls)
}
