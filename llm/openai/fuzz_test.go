package openai

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

func FuzzReply(f *testing.F) {
	f.Add(`data: {"choices":[{"delta":{"content":"a","tool_calls":[{"index":0,"function":{"name":"f"}}]},"finish_reason":"stop"}]}`)
	f.Add(`{"status":"completed","output":[{"type":"message","content":[{"text":"a"}]}]}`)
	f.Add("error: {}\n\ndata:\ndata: [DONE]")
	f.Fuzz(func(t *testing.T, body string) {
		chat := &chatReply{text: wire.NewText(llm.Request{})}
		if chat.read(strings.NewReader(body)) == nil {
			require.True(t, chat.chosen, "a success needs a choice")
		}
		resp := &responseReply{text: wire.NewText(llm.Request{})}
		if resp.read(strings.NewReader(body)) == nil {
			require.NotEmpty(t, resp.reason)
		}
	})
}
