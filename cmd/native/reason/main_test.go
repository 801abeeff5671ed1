package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/testkit"
)

func TestEachProtocolAnswers(t *testing.T) {
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "not-for-this-server")
	t.Setenv("GOOGLE_API_KEY", "not-for-this-server")
	for protocol, body := range map[string]string{
		"anthropic": `{"type":"message","content":[{"type":"text","text":"The answer is 85."}],"stop_reason":"end_turn"}`,
		"gemini":    `{"candidates":[{"content":{"parts":[{"text":"The answer is 85."}]},"finishReason":"STOP"}]}`,
	} {
		event := "data: " + body + "\n\n"
		if protocol == "anthropic" {
			event = "event: message_start\ndata: " + `{"type":"message_start","message":` + body + "}\n\n"
		}
		srv := testkit.StartServer(t, testkit.Reply{Body: event})
		var out, problems strings.Builder
		args := []string{"ask", "--protocol", protocol, "--base-url", srv.URL, "--model", "m", "How many eggs are in 5 boxes of 17?"}
		require.Zero(t, app.Run(t.Context(), args, strings.NewReader(""), &out, &problems), problems.String())
		assert.Contains(t, out.String(), "85")
		assert.NotRegexp(t, "not-for-this-server", srv.Requests()[0].Header)
	}
}
