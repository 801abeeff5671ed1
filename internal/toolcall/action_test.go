package toolcall

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
)

// FuzzParse starts from every beginning of some replies, as a token limit leaves them.
func FuzzParse(f *testing.F) {
	for _, reply := range []string{
		"```\nThought: a. Action: add(a=1, 'b')\n```", "Action: add\nAction Input: 1, \"x\"", "Action: Finish[3]\nObservation: 4",
		`<tool_call>{"function":{"name":"add","arguments":"{\"a\":1}"}}`, "Ok\n{\"tool\":\"now\"}", "**Final Answer**: 3\nResult: 4", "add[\"a\": 1]",
	} {
		for n := range len(reply) + 1 {
			f.Add(reply[:n])
		}
	}
	tools := []llm.ToolSpec{{Name: "now"}, {Name: "add", Parameters: []byte(`{"properties":{"a":{"type":"integer"},"b":{"type":"string"}},"required":["a"]}`)}}
	f.Fuzz(func(t *testing.T, text string) {
		reply := Parse(text, tools)
		require.False(t, reply.Call != nil && reply.Final != "", "both a call and an answer")
	})
}
