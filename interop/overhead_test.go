package interop

import (
	"context"
	"testing"
	"time"

	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// Both libraries get the same work from a model that takes no time: three rounds with
// one call to a typed tool, and then an answer.

const (
	sumQuestion = "What is the sum of 1, 2, 3 and 4?"
	sumReply    = "The sum is 10."
)

var sumCalls = []string{`{"a":1,"b":2}`, `{"a":3,"b":3}`, `{"a":6,"b":4}`}

type addends struct {
	A int `json:"a"`
	B int `json:"b"`
}

func add(_ context.Context, in addends) (int, error) { return in.A + in.B, nil }

func ourModel(_ context.Context, req llm.Request) (llm.Response, error) {
	reply := llm.Assistant(sumReply)
	if round := len(req.Messages) / 2; round < len(sumCalls) {
		reply.Content, reply.ToolCalls = "", []llm.ToolCall{{ID: "call", Name: "add", Arguments: sumCalls[round]}}
	}
	return llm.Response{Message: reply, Usage: llm.Usage{InputTokens: 1, OutputTokens: 1}}, nil
}

// ours makes a new Engine for each run, and has the whole trace. The timeout is that of
// the run and of each call to the tool; eino has neither.
func ours(tb testing.TB, timeout time.Duration) func() {
	tools := []reasoning.Tool{reasoning.NewTool("add", "Adds two numbers.", add)}
	tools[0].Timeout = timeout
	return func() {
		engine := &reasoning.Engine{LLM: llm.Func(ourModel), Budget: reasoning.Budget{Timeout: timeout}}
		trace, err := engine.Solve(context.Background(), reasoning.Task{Question: sumQuestion, Tools: tools, Strategy: reasoning.ReAct{}})
		if err != nil || trace.Text != sumReply || trace.Steps[0].Steps[5].Text != "10" {
			tb.Fatal(trace)
		}
	}
}

type einoModel struct{ model.ToolCallingChatModel }

func (m einoModel) WithTools([]*schema.ToolInfo) (model.ToolCallingChatModel, error) { return m, nil }

func (einoModel) Generate(_ context.Context, messages []*schema.Message, _ ...model.Option) (*schema.Message, error) {
	if round := len(messages) / 2; round < len(sumCalls) {
		return schema.AssistantMessage("", []schema.ToolCall{{ID: "call", Function: schema.FunctionCall{Name: "add", Arguments: sumCalls[round]}}}), nil
	}
	return schema.AssistantMessage(sumReply, nil), nil
}

// eino builds its agent once, outside the measurement.
func eino(tb testing.TB) func() {
	adder, err := utils.InferTool("add", "Adds two numbers.", add)
	require.NoError(tb, err)
	agent, err := react.NewAgent(context.Background(), &react.AgentConfig{ToolCallingModel: einoModel{}, ToolsConfig: compose.ToolsNodeConfig{Tools: []tool.BaseTool{adder}}})
	require.NoError(tb, err)
	return func() {
		reply, err := agent.Generate(context.Background(), []*schema.Message{schema.UserMessage(sumQuestion)})
		if err != nil || reply.Content != sumReply {
			tb.Fatal(reply, err)
		}
	}
}

func TestAllocations(t *testing.T) {
	assert.LessOrEqual(t, testing.AllocsPerRun(100, ours(t, 0)), 200.0)
}

func BenchmarkToolLoop(b *testing.B) {
	measure := func(name string, run func()) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				run()
			}
		})
	}
	measure("reasoning", ours(b, 0))
	measure("reasoning-no-timeouts", ours(b, -1))
	measure("eino", eino(b))
}
