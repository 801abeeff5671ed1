package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/llm/openai"
)

// list returns n items with commas between them. Each # in item becomes its number.
func list(n int, item string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}

func TestARequestBeyondALimitIsRefused(t *testing.T) {
	h := handler(llmtest.New(t))
	h.MaxBodyBytes = 2 << 20
	many := strings.Repeat("{},", 150_000) + "{}"
	call := `{"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": "` + strings.Repeat("x", 1<<20) + `"}}]}`
	for _, tt := range []struct {
		path, members string
		status        int
		says          string
	}{
		{anthropic, `"messages": [{"role": "user", "content": [` + many + `]}]`, 413, "250000 parts"},
		{"/api/chat", `"messages": [` + many + `]`, 413, "250000 parts"},
		{responses, `"input": [{"type": "reasoning", "encrypted_content": "` + sealed(`{"message": [`+many+`]}`) + `"}]`, 413, "250000 parts"},
		{completions, `"tools": ` + strings.Repeat("[", 201), 400, "200 deep"},
		{completions, `"stop": [` + list(257, `"#"`) + `], ` + question, 400, "256 stop strings"},
		{completions, `"stop": "` + strings.Repeat("x", 1025) + `", ` + question, 400, "1024 bytes"},
		{completions, `"messages": [` + call + `,` + list(3, `{"role": "tool", "tool_call_id": "1"}`) + `]`, 400, "one result"},
	} {
		w := post(h, tt.path, `{"model": "m", `+tt.members+`}`)
		assert.Equal(t, tt.status, w.Code, tt.says)
		assert.Contains(t, w.Body.String(), tt.says)
	}
}

func TestTextIsNotCountedAsParts(t *testing.T) {
	h := handler(llmtest.New(t, worked))
	h.MaxParts = 10
	text := strings.Repeat(`[{\",\\`, 300)
	assert.Equal(t, http.StatusOK, post(h, completions, `{"model": "m", "messages": [{"role": "user", "content": "`+text+`"}]}`).Code)
}

// instantServer answers in memory, so that a benchmark includes the adapter and no network.
type instantServer struct{}

func (instantServer) RoundTrip(r *http.Request) (*http.Response, error) {
	_, err := io.Copy(io.Discard, r.Body)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(upstreamReply.Body))}, err
}

// BenchmarkRequestSize is of a request with a strategy, and with 100, 1,000 or 10,000 of
// something. The work is linear if ns/item does not grow.
func BenchmarkRequestSize(b *testing.B) {
	const (
		words    = "Some words, of about the length of a short line in a chat."
		user     = `{"role": "user", "content": "How many eggs are in 5 boxes of 17?"}`
		turns    = `{"role": "user", "content": "` + words + `"}, {"role": "assistant", "content": "` + words + `"}`
		schema   = `{"type": "object", "properties": {"item": {"type": "string"}}}`
		function = `"name": "f#", "parameters": ` + schema
	)
	h := handler(openai.New(openai.Config{HTTPClient: &http.Client{Transport: instantServer{}}}))
	for _, tt := range []struct{ path, of, members, item string }{
		{completions, "messages", `"messages": [%s, ` + user + `]`, turns},
		{completions, "parts", `"messages": [{"role": "user", "content": [%s]}]`, `{"type": "text", "text": "` + words + `"}`},
		{completions, "tools", `"tools": [%s], ` + question, `{"type": "function", "function": {` + function + `}}`},
		{responses, "messages", `"input": [%s, ` + user + `]`, turns},
		{responses, "parts", `"input": [{"type": "reasoning", "summary": [%s]}, ` + user + `]`, `{"text": "` + words + `"}`},
		{responses, "tools", `"tools": [%s], ` + input, `{"type": "function", ` + function + `}`},
		{anthropic, "messages", `"messages": [%s, ` + user + `]`, turns},
		{anthropic, "parts", `"messages": [{"role": "assistant", "content": [%s]}, ` + user + `]`, `{"type": "thinking", "thinking": "` + words + `"}`},
		{anthropic, "tools", `"tools": [%s], ` + question, `{"name": "f#", "input_schema": ` + schema + `}`},
		{"/api/chat", "messages", `"messages": [%s, ` + user + `]`, turns},
		{"/api/chat", "parts", `"messages": [{"role": "assistant", "tool_calls": [%s]}, ` + user + `]`, `{"function": {"name": "f#", "arguments": {}}}`},
		{"/api/chat", "tools", `"tools": [%s], ` + question, `{"type": "function", "function": {` + function + `}}`},
	} {
		for _, n := range []int{100, 1000, 10_000} {
			body := `{"model": "m+cot", "stream": false, ` + fmt.Sprintf(tt.members, list(n, tt.item)) + `}`
			b.Run(fmt.Sprintf("%s/%s=%d", tt.path[1:], tt.of, n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					w := post(h, tt.path, body)
					require.Equal(b, http.StatusOK, w.Code, w.Body)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/item")
			})
		}
	}
}
