package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/gateway"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/llm/openai"
)

// This file is for /v1/responses and /v1/messages. Module interop calls them with the official clients.

var questions = map[string]string{completions: question, responses: input, anthropic: question}

func TestAVoteInEachProtocol(t *testing.T) {
	h := handler(llmtest.New(t).Always("*", worked))
	for path, fields := range map[string]map[string]any{
		responses: {"object": "response", "status": "completed", "output.0.type": "reasoning", "output.1.content.0.text": "The answer is 85."},
		anthropic: {"type": "message", "stop_reason": "end_turn", "content.0.text": "The answer is 85."},
	} {
		w := post(h, path, `{"model": "m+consistency", `+questions[path]+`}`)
		fields["usage.input_tokens"], fields["usage.output_tokens"] = 30.0, 12.0
		for field, want := range fields {
			assert.Equal(t, want, at(w.Body.String(), field), "%s in %s", field, w.Body)
		}
		assert.Equal(t, "1.00 from votes", w.Header().Get("X-Reasoning-Confidence"))
	}
}

func TestWhatCannotBeHonouredIsRefusedByName(t *testing.T) {
	h := handler(llmtest.New(t))
	for _, tt := range []struct{ path, members, name string }{
		{responses, `"previous_response_id": "resp_1", ` + input, "previous_response_id"},
		{responses, `"store": true, ` + input, "store"},
		{responses, `"background": true, ` + input, "background"},
		{responses, `"tools": [{"type": "web_search"}], ` + input, "web_search"},
		{responses, `"input": [{"type": "item_reference"}]`, "item_reference"},
		{responses, `"input": [{"role": "user", "content": [{"type": "input_file"}]}]`, "input_file"},
		{anthropic, `"mcp_servers": [{}], ` + question, "mcp_servers"},
		{anthropic, `"tools": [{"type": "bash_20250124"}], ` + question, "bash_20250124"},
		{anthropic, `"messages": [{"role": "user", "content": [{"type": "document"}]}]`, "document"},
	} {
		w := post(h, tt.path, `{"model": "m+cot", `+tt.members+`}`)
		assert.Equal(t, http.StatusBadRequest, w.Code, tt.name)
		assert.Contains(t, at(w.Body.String(), "error.message"), tt.name)
	}
	assert.Contains(t, send(h, http.MethodGet, responses+"/resp_1", "").Body.String(), "stores no responses")
}

func TestTheGuardsAndLimitsCoverEachProtocol(t *testing.T) {
	for path, limit := range map[string]string{responses: "max_output_tokens", anthropic: "max_tokens"} {
		fake := llmtest.New(t).Always("*", worked)
		h := handler(fake)
		h.APIKey, h.MaxBodyBytes, h.Models, h.Engine.MaxReplyTokens = "k", 500, []string{"m"}, 50
		body := `{"model": "m+cot", "` + limit + `": 9999, ` + questions[path] + `}`
		assert.Equal(t, http.StatusUnauthorized, post(h, path, body, "X-Api-Key", "wrong").Code)
		assert.Equal(t, http.StatusForbidden, post(h, path, body, "X-Api-Key", "k", "Origin", "https://page.example").Code)
		assert.Equal(t, http.StatusRequestEntityTooLarge, post(h, path, strings.Repeat(" ", 500)+body, "X-Api-Key", "k").Code)
		assert.Equal(t, http.StatusNotFound, post(h, path, strings.Replace(body, "m+", "dear+", 1), "X-Api-Key", "k").Code)
		assert.Equal(t, http.StatusOK, post(h, path, body, "X-Api-Key", "k").Code)
		require.Len(t, fake.Requests(), 1)
		assert.Equal(t, 50, fake.Requests()[0].MaxTokens)
	}
}

func TestAnErrorAfterOutputEndsTheseStreamsToo(t *testing.T) {
	for path, want := range map[string]string{responses: "event: response.failed", anthropic: "event: error"} {
		h := handler(llmtest.New(t, llmtest.Text("First we").Fail(llm.ErrUnavailable)))
		chunks := chunksOf(t, post(h, path, `{"model": "m", "stream": true, `+questions[path]+`}`))
		assert.Contains(t, strings.Join(chunks[len(chunks)-2:], "\n"), want)
	}
}

func TestClientReasonsAtEachEndpointOfTheRequestsOwnServer(t *testing.T) {
	for path, upstream := range map[string]string{
		responses: `{"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"The answer is 85."}]}]}`,
		anthropic: `{"type":"message","content":[{"type":"text","text":"The answer is 85."}],"stop_reason":"end_turn"}`,
	} {
		server := testkit.StartServer(t, testkit.Reply{Body: upstream})
		resp, err := gateway.Client(nil).Post(server.URL+path, "application/json", strings.NewReader(`{"model": "m+consistency", `+questions[path]+`}`))
		require.NoError(t, err)
		body, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		assert.Contains(t, string(body), "The answer is 85.")
		require.Len(t, server.Requests(), 3)
		assert.Equal(t, path, server.Requests()[0].URL.Path)
		assert.Equal(t, `"m"`, server.Requests()[0].Field("model"))
	}
}

func TestClientKeepsWhatAStrategyMadeFromTheServer(t *testing.T) {
	server := testkit.StartServer(t, upstreamReply)
	client := gateway.Client(&reasoning.Engine{LLM: llmtest.New(t).Always("*", worked)})
	ask := func(path, members string) string {
		resp, err := client.Post(server.URL+path, "application/json", strings.NewReader("{"+members+"}"))
		require.NoError(t, err)
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		return string(body)
	}
	response := ask(responses, `"model": "m+cot", `+input)
	message := ask(anthropic, `"model": "m+cot", "thinking": {"type": "adaptive"}, `+question)
	items, _ := json.Marshal(at(response, "output"))
	blocks, _ := json.Marshal(at(message, "content"))
	assert.Contains(t, ask(responses, fmt.Sprintf(`"model": "m", "previous_response_id": %q, %s`, at(response, "id"), input)), "stored nowhere")

	ask(responses, `"model": "m+cot", "tools": [{"type": "web_search"}], "input": `+string(items))
	ask(anthropic, `"model": "m", "messages": [{"role": "assistant", "content": `+string(blocks)+`}]`)
	ask(responses, `"model": "m+cot", "tools": [{"type": "web_search"}], "input": "The answer is 85."`)
	require.Len(t, server.Requests(), 3)
	for _, sent := range server.Requests() {
		assert.Contains(t, sent.Body, "The answer is 85.")
		assert.NotRegexp(t, `17 \* 5|"id"`, sent.Body)
	}
}

func TestJSONModeAndAWholeNumberWithAPointPassThrough(t *testing.T) {
	server := testkit.StartServer(t, upstreamReply)
	h := handler(openaiAt(server))
	post(h, completions, `{"model": "m", "response_format": {"type": "json_object"}, `+question+`}`)
	post(h, "/api/chat", `{"model": "m", "stream": false, "options": {"num_predict": 128.0}, `+question+`}`)
	require.Len(t, server.Requests(), 2)
	assert.JSONEq(t, `{"type":"json_object"}`, server.Requests()[0].Field("response_format"))
	assert.Equal(t, "128", server.Requests()[1].Field("max_tokens"))
}

func openaiAt(server *testkit.Server) llm.LLM {
	return openai.New(openai.Config{BaseURL: server.URL, HTTPClient: server.Client()})
}

// BenchmarkAddedTime is of a request with a strategy, to a model that takes no time.
func BenchmarkAddedTime(b *testing.B) {
	model := llm.Func(func(context.Context, llm.Request) (llm.Response, error) {
		return llm.Response{Message: llm.Assistant("17 * 5 = 85.\nThe answer is 85."), Finish: llm.FinishStop}, nil
	})
	h := &gateway.Handler{Engine: &reasoning.Engine{LLM: model}}
	for path, asked := range questions {
		for _, stream := range []string{"false", "true"} {
			b.Run(strings.TrimPrefix(path, "/v1/")+"/stream="+stream, func(b *testing.B) {
				for b.Loop() {
					require.Equal(b, http.StatusOK, post(h, path, `{"model": "m+cot", "stream": `+stream+`, `+asked+`}`).Code)
				}
			})
		}
	}
}
