package mcp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const usualFrame = `{"jsonrpc":"2.0","id":%[1]s,%[2]s}`

func TestWhatIsNoMessageIsSkipped(t *testing.T) {
	for name, frame := range map[string]string{
		"a log line":        "DEBUG: calling\n\n" + usualFrame,
		"a log in JSON":     `{"id":%[1]s,"error":"none"}` + "\n[1]\n" + usualFrame,
		"an open brace":     "{\n" + usualFrame,
		"no line end":       "{50%%}\r" + usualFrame,
		"an indented reply": "{\n  \"jsonrpc\": \"2.0\",\n  \"id\": %[1]s,\n  %[2]s\n}",
	} {
		server := returning(`{"content":[{"type":"text","text":"ok"}]}`)
		server.Frame = frame
		got, err := server.start(t)[0].Func(t.Context(), []byte("{}"))
		require.NoError(t, err, name)
		assert.Equal(t, "ok", got, name)
	}
}

func TestAReplyThatCannotBeReadFailsOnlyItsCall(t *testing.T) {
	for _, frame := range []string{usualFrame, `{%[2]s,"jsonrpc":"2.0","id":%[1]s}`} {
		tools := script{Pages: listOf(`{"name":"huge"}`, `{"name":"broken"}`, `{"name":"echo"}`), Frame: frame, Replies: map[string]string{
			"huge":   `"result":{"id":1,"text":"#HUGE"}`,
			"broken": `"result":{"mean":NaN,"id":1}`,
		}}.start(t)
		_, err := tools[0].Func(t.Context(), []byte("{}"))
		require.ErrorContains(t, err, "over 64 MiB")
		_, err = tools[1].Func(t.Context(), []byte("{}"))
		require.ErrorContains(t, err, "not valid")
		_, err = tools[2].Func(t.Context(), []byte("{}"))
		require.NoError(t, err)
	}
}
