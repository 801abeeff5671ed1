package reasoning_test

import (
	"context"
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
		assert.Equal(t, []any{want, want, "85", true, reasoning.StopBudget}, []any{len(fake.Requests()), trace.Usage.Calls, trace.Answer, trace.Partial, trace.Stop})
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
		assert.Equal(t, []any{30 * time.Minute, reasoning.StopBudget, 1}, []any{trace.Duration, trace.Stop, trace.Usage.Calls})

		solve(t, fake, Task{Budget: Budget{Timeout: -1}})

		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		trace, err = (&Engine{LLM: fake}).Solve(ctx, Task{Question: eggs, Strategy: greedy(40)})
		require.ErrorIs(t, err, context.Canceled)
		require.NotErrorIs(t, err, reasoning.ErrBudget)
		assert.Equal(t, []any{time.Second, reasoning.StopCancelled, 16}, []any{trace.Duration, trace.Stop, trace.Usage.Calls})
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
		assert.Equal(t, []int{want, 9 - want, -1}, []int{trace.Usage.Calls, left.MaxCalls, left.MaxTokens})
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
	assert.Equal(t, []any{4, "85"}, []any{trace.Usage.Calls, trace.Answer})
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
