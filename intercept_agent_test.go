package reasoning_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestAnAgentsOwnLoopGetsTheStrategyOnceItCallsNoMore(t *testing.T) {
	used := llm.Usage{InputTokens: 10}
	fake := llmtest.New(t, llmtest.Call("stock", `{}`), llmtest.Text("About 7.").Usage(used)).On("sample[*]",
		llmtest.Answer("8").Usage(used), llmtest.Answer("8").Usage(used), llmtest.Answer("8").Usage(used))
	engine := &reasoning.Engine{LLM: fake, ReasonAfterTools: true}
	shown := ""
	req := llm.Request{
		Model:    "m+consistency",
		Messages: []llm.Message{llm.User("How many crates of 5 are in stock?")},
		Tools:    []llm.ToolSpec{{Name: "stock"}},
		OnDelta:  func(d llm.Delta) { shown += d.Content },
	}
	first, trace, err := engine.Respond(t.Context(), req)
	require.NoError(t, err)
	assert.Nil(t, trace)
	require.Len(t, first.Message.ToolCalls, 1)

	result := llm.Message{Role: llm.RoleTool, ToolCallID: first.Message.ToolCalls[0].ID, Content: "40 items"}
	req.Messages = append(req.Messages, first.Message, result)
	final, trace, err := engine.Respond(t.Context(), req)
	require.NoError(t, err)
	assert.Equal(t, []any{"8", 40, final.Message.Content}, []any{trace.Answer, final.Usage.InputTokens, shown})
	sample := fake.Requests()[4]
	assert.Empty(t, sample.Tools)
	assert.Regexp(t, "40 items", sample.Messages)
}
