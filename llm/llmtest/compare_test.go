package llmtest_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// olderRecording has one call, in a file of other prompts than today's.
func olderRecording(t *testing.T, req llm.Request) *llmtest.Recording {
	rec, older := &llmtest.Recording{}, &llmtest.Recording{}
	_, err := rec.Record(llmtest.New(t, llmtest.Text("Yes."))).Generate(t.Context(), req)
	require.NoError(t, err)
	data, err := json.Marshal(rec)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(bytes.Replace(data, []byte(`"prompts":"`), []byte(`"prompts":"0`), 1), older))
	return older
}

func TestAnOlderCallIsFoundOnlyIfTheUsersPartIsTheSame(t *testing.T) {
	says := func(messages ...llm.Message) llm.Request { return llm.Request{Messages: messages} }
	asks := func(text string) llm.Request { return says(llm.User(text)) }
	calls := func(arguments, result string) llm.Request {
		call := llm.Message{Role: llm.RoleAssistant, ToolCalls: []llm.ToolCall{{Name: "pay", Arguments: arguments}}}
		return says(llm.User("Pay."), call, llm.Message{Role: llm.RoleTool, Content: result})
	}
	offers := func(schema string) llm.Request {
		req := asks("Pay.")
		req.Tools = []llm.ToolSpec{{Name: "pay", Parameters: []byte(`{"properties":{"n":` + schema + `}}`)}}
		return req
	}
	chat := func(first string) llm.Request {
		return says(append([]llm.Message{llm.User(first)}, slices.Repeat([]llm.Message{llm.Assistant("So."), llm.User("And?")}, 2)...)...)
	}
	for name, tt := range map[string]struct {
		was, is llm.Request
		replays bool
	}{
		"the library's words": {asks("Why?\n\nPonder it."), asks("Why?\n\nThink step by step."), true},
		"a derived keyword":   {offers(`{"type":"integer"}`), offers(`{"type":"integer","minimum":0}`), true},
		"escapes":             {calls("{}", `"a\u0026b"`), calls("{}", `"a&b"`), true},
		"broken arguments":    {calls("{", "Error: no"), calls("{}", "Error: pay did not run, because of its arguments: {"), true},
		"indentation":         {asks("if x:\n  a()"), asks("if x:\na()"), false},
		"one of two lines":    {asks("5\n5\n7"), asks("5\n7"), false},
		"a role":              {says(llm.System("Be kind."), llm.User("Why?")), asks("Be kind.\nWhy?"), false},
		"arguments":           {calls(`{"n":1}`, "ok"), calls(`{"n":2}`, "ok"), false},
		"a result":            {calls("{}", "Error: no"), calls("{}", "Error: yes"), false},
		"a type":              {offers(`{"type":"integer"}`), offers(`{"type":"string"}`), false},
		"an early turn":       {chat("I am Ann. Think step by step."), chat("I am Bob. Think step by step."), false},
	} {
		_, err := olderRecording(t, tt.was).Generate(t.Context(), tt.is)
		assert.Equal(t, tt.replays, err == nil, "%s: %v", name, err)
	}
}
