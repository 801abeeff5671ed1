package textutil

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning/llm"
)

func TestNormalize(t *testing.T) {
	raw := llm.Response{Message: llm.Message{Content: "<think>hm</think>4\xff STOP 5", Provider: []byte(`{ "a": 1 }`)}, Finish: llm.FinishLength}
	want := llm.Message{Role: llm.RoleAssistant, Content: "4\uFFFD ", Thinking: "hm", Provider: []byte(`{"a":1}`)}
	assert.Equal(t, llm.Response{Message: want, Finish: llm.FinishStop}, NormalizeReply(raw, &llm.Request{Stop: []string{"STOP"}}))

	calls := []llm.ToolCall{{Name: "f", Arguments: "\xff"}}
	assert.Equal(t, llm.FinishToolCalls, NormalizeReply(llm.Response{Message: llm.Message{ToolCalls: calls}}, &llm.Request{}).Finish)
	assert.Equal(t, "\xff", calls[0].Arguments, "the model's own slice is left alone")
}

func TestCutAtStop(t *testing.T) {
	text, stopped := CutAtStop("a.b;c", []string{";", "", "."})
	assert.Equal(t, "a", text)
	assert.True(t, stopped)
	text, stopped = CutAtStop("abc", []string{""})
	assert.Equal(t, "abc", text)
	assert.False(t, stopped)
}

func TestAsTurn(t *testing.T) {
	assert.Equal(t, llm.Message{Content: "-"}, AsTurn(llm.Message{Content: " ", ToolCalls: []llm.ToolCall{{Name: "f"}}}, "-"))
}

func TestEstimateTokens(t *testing.T) {
	assert.Equal(t, 3+2, EstimateTokens(llm.User("12345678"), llm.Message{ToolCalls: []llm.ToolCall{{Name: "ab", Arguments: "{}"}}}))
}
