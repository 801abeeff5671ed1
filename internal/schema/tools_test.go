package schema_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// BenchmarkManyTools times a run that calls the last of its tools, each of which has a schema of its own.
func BenchmarkManyTools(b *testing.B) {
	for _, n := range []int{100, 1000, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			tools := make([]reasoning.Tool, n)
			for i := range tools {
				tools[i] = reasoning.Tool{
					Name: fmt.Sprint("stock_", i), Description: "Counts an item.", ReadOnly: true,
					Parameters: fmt.Appendf(nil, `{"type":"object","properties":{"item":{"type":"string","description":"in store %d"}}}`, i),
					Func:       func(context.Context, json.RawMessage) (string, error) { return "4", nil },
				}
			}
			engine := &reasoning.Engine{LLM: llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
				reply := llm.Assistant("The answer is 4.")
				if req.Messages[len(req.Messages)-1].Role != llm.RoleTool {
					reply = llm.Assistant("")
					reply.ToolCalls = []llm.ToolCall{{ID: "1", Name: tools[n-1].Name, Arguments: `{"item":"nut"}`}}
				}
				return llm.Response{Message: reply, Finish: llm.FinishStop}, nil
			})}
			solve := func() {
				trace, err := engine.Solve(b.Context(), reasoning.Task{Question: "How many nuts are there?", Tools: tools})
				require.NoError(b, err)
				require.Equal(b, "4", trace.Answer)
			}
			solve() // the first run compiles each schema
			b.ReportAllocs()
			for b.Loop() {
				solve()
			}
		})
	}
}
