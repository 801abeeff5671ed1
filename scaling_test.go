package reasoning_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// workloads return a task of size n, and a model that takes no time over it.
var workloads = []struct {
	name string
	of   func(n int) (Task, func(llm.Request) llm.Message)
}{
	{"steps", func(n int) (Task, func(llm.Request) llm.Message) {
		return Task{Strategy: ReAct{MaxSteps: n + 1}, Tools: []Tool{stock(nil)}}, func(req llm.Request) llm.Message {
			if round := len(req.Messages) / 2; round < n {
				return llm.Message{ToolCalls: []llm.ToolCall{{ID: "c", Name: "stock", Arguments: fmt.Sprintf(`{"item":"%d"}`, round)}}}
			}
			return llm.Assistant("The answer is 85.")
		}
	}},
	{"samples", func(n int) (Task, func(llm.Request) llm.Message) {
		return Task{Strategy: reasoning.SelfConsistency{MaxSamples: n, Waves: reasoning.AllSamples}}, func(req llm.Request) llm.Message {
			return llm.Assistant(fmt.Sprintf("17 * 5 = 85.\nIn lot %d, the answer is %d.", *req.Seed, 85+*req.Seed%3))
		}
	}},
	{"reply", func(n int) (Task, func(llm.Request) llm.Message) {
		var reply strings.Builder
		for i := range 10 * n {
			fmt.Fprintf(&reply, "Step %d: The next box makes it %d + 17 = %d eggs.\n", i+1, 17*i, 17*i+17)
		}
		reply.WriteString("The answer is 85.")
		return Task{Strategy: reasoning.CoT{}}, func(llm.Request) llm.Message { return llm.Assistant(reply.String()) }
	}},
}

func workload(tb testing.TB, i, n int) func() {
	task, reply := workloads[i].of(n)
	task.Question, task.Budget = eggs, Budget{MaxCalls: -1, MaxTokens: -1}
	engine := &Engine{LLM: llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		return llm.Response{Message: reply(req), Usage: llm.Usage{InputTokens: 1}}, nil
	})}
	return func() {
		_, err := engine.Solve(tb.Context(), task)
		require.NoError(tb, err)
	}
}

func TestMemoryGrowsLinearly(t *testing.T) {
	allocated := func(run func()) float64 {
		var before, after runtime.MemStats
		run()
		runtime.ReadMemStats(&before)
		run()
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	for i, w := range workloads {
		assert.Less(t, allocated(workload(t, i, 200))/allocated(workload(t, i, 20)), 20.0, w.name)
	}
}

func BenchmarkScaling(b *testing.B) {
	for i, w := range workloads {
		for _, n := range []int{10, 100, 1000} {
			b.Run(fmt.Sprint(w.name, "/", n), func(b *testing.B) {
				run := workload(b, i, n)
				b.ReportAllocs()
				for b.Loop() {
					run()
				}
			})
		}
	}
}

func TestAVoteAmongVeryManyAnswers(t *testing.T) {
	model := llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		var i int
		_, _ = fmt.Sscanf(req.Label, "consistency/sample[%d]", &i)
		return llm.Response{Message: llm.Assistant(fmt.Sprint("The answer is ", min(i, 97)))}, nil
	})
	trace := solve(t, model, Task{Format: number, Strategy: reasoning.SelfConsistency{MaxSamples: 100, Waves: reasoning.AllSamples}})
	assert.Equal(t, reasoning.Vote{Answer: "97", Count: 3}, trace.Votes[0])
}
