package reasoning_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// A workload is a task of some size, and an Engine whose model takes no time over it.
type workload struct {
	task   Task
	engine Engine
	reply  func(llm.Request) llm.Message
}

func always(reply string) func(llm.Request) llm.Message {
	return func(llm.Request) llm.Message { return llm.Assistant(reply) }
}

// toolRounds has n rounds, with results of the given size.
func toolRounds(n, size int) workload {
	result := strings.Repeat("4", size)
	tool := reasoning.NewTool("stock", "", func(context.Context, item) (string, error) { return result, nil })
	return workload{
		task: Task{Strategy: ReAct{MaxSteps: n + 1}, Tools: []Tool{tool}},
		reply: func(req llm.Request) llm.Message {
			round := len(req.Messages) / 2
			if round == n {
				return llm.Assistant("The answer is 85.")
			}
			return llm.Message{ToolCalls: []llm.ToolCall{{ID: "c", Name: "stock", Arguments: fmt.Sprintf(`{"item":"%d"}`, round)}}}
		},
	}
}

func vote(n int, waves reasoning.WaveRule) workload {
	return workload{
		task: Task{Strategy: reasoning.SelfConsistency{MaxSamples: n, Waves: waves}},
		reply: func(req llm.Request) llm.Message {
			return llm.Assistant(fmt.Sprintf("17 * 5 = 85.\nIn lot %d, the answer is %d.", *req.Seed, 85+*req.Seed%3))
		},
	}
}

var workloads = map[string]func(n int) workload{
	"tool rounds": func(n int) workload { return toolRounds(n, 1) },
	"samples":     func(n int) workload { return vote(n, reasoning.AllSamples) },
	"vote waves":  func(n int) workload { return vote(n, func(Tally, int) int { return 1 }) },
	"journal entries": func(n int) workload {
		w := toolRounds(n, 1)
		w.engine.Journal = func(_ context.Context, entry *reasoning.Trace) error {
			_, err := json.Marshal(entry)
			return err
		}
		return w
	},
	"system messages": func(n int) workload {
		w := workload{task: Task{Strategy: reasoning.Direct{}}, reply: always("85")}
		for i := range 10 * n {
			w.task.History = append(w.task.History, llm.System(fmt.Sprint("Rule ", i, " is to count with care.")))
		}
		return w
	},
	"thought lines": func(n int) workload {
		reply := strings.Repeat("Thought: I count the eggs in the next box.\n", 25*n) + "Final Answer: 85"
		return workload{task: Task{Strategy: inText}, reply: always(reply)}
	},
	"chain steps": func(n int) workload {
		var reply strings.Builder
		for i := range 100 * n {
			fmt.Fprintf(&reply, "Step %d: The next box makes it %d + 17 = %d eggs.\n", i+1, 17*i, 17*i+17)
		}
		return workload{task: Task{Strategy: reasoning.CoT{}}, reply: always(reply.String() + "The answer is 85.")}
	},
}

func (w workload) run(tb testing.TB) {
	w.task.Question, w.task.Budget = eggs, Budget{MaxCalls: -1, MaxTokens: -1}
	w.engine.LLM = llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		return llm.Response{Message: w.reply(req), Usage: llm.Usage{InputTokens: 1}}, nil
	})
	_, err := w.engine.Solve(tb.Context(), w.task)
	require.NoError(tb, err)
}

func TestMemoryGrowsLinearly(t *testing.T) {
	allocated := func(w workload) float64 {
		var before, after runtime.MemStats
		w.run(t)
		runtime.ReadMemStats(&before)
		w.run(t)
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	for name, of := range workloads {
		assert.Less(t, allocated(of(200))/allocated(of(20)), 15.0, name)
	}
}

func BenchmarkScaling(b *testing.B) {
	measure := func(name string, of func(n int) workload) {
		for _, n := range []int{100, 1000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				w := of(n)
				b.ReportAllocs()
				for b.Loop() {
					w.run(b)
				}
			})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(workloads)) {
		measure(name, workloads[name])
	}
	// Once old results shrink, each request needs a list of messages of its own.
	measure("tool rounds that shrink", func(n int) workload {
		w := toolRounds(n, 2000)
		loop := w.task.Strategy.(ReAct)
		loop.MaxContextBytes = 128 << 10
		w.task.Strategy = loop
		return w
	})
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
