package gateway_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/gateway"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	completions = "/v1/chat/completions"
	responses   = "/v1/responses"
	anthropic   = "/v1/messages"
	input       = `"input": "A box holds 17 eggs. How many are in 5 boxes?"`
	question    = `"messages": [{"role": "user", "content": "A box holds 17 eggs. How many are in 5 boxes?"}]`
)

var worked = llmtest.Text("17 * 5 = 85.\nThe answer is 85.").Usage(llm.Usage{InputTokens: 10, OutputTokens: 4})

func handler(model llm.LLM) *gateway.Handler {
	return &gateway.Handler{Engine: &reasoning.Engine{LLM: model}}
}

func send(h http.Handler, method, path, body string, header ...string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, path, strings.NewReader(body))
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	h.ServeHTTP(w, r)
	return w
}

func post(h http.Handler, path, body string, header ...string) *httptest.ResponseRecorder {
	return send(h, http.MethodPost, path, body, header...)
}

// at follows a path such as "choices.0.message" through JSON, and returns nil if it leads nowhere.
func at(text, path string) (v any) {
	_ = json.Unmarshal([]byte(strings.TrimPrefix(text, "data: ")), &v)
	for step := range strings.SplitSeq(path, ".") {
		object, _ := v.(map[string]any)
		if list, ok := v.([]any); ok && len(list) > int(step[0]-'0') {
			v = list[step[0]-'0']
		} else {
			v = object[step]
		}
	}
	return v
}

func joined(chunks []string, path string) (text string) {
	for _, chunk := range chunks {
		piece, _ := at(chunk, path).(string)
		text += piece
	}
	return text
}

func chunksOf(t *testing.T, w *httptest.ResponseRecorder) []string {
	end := map[string]string{"text/event-stream": "\n\n", "application/x-ndjson": "\n"}[w.Header().Get("Content-Type")]
	body, ended := strings.CutSuffix(w.Body.String(), end)
	require.True(t, ended && end != "", w.Body.String())
	return strings.Split(body, end)
}

func TestOpenAIReply(t *testing.T) {
	w := post(handler(llmtest.New(t).Always("*", worked)), completions, `{"model": "m+consistency", `+question+`}`)
	require.Equal(t, http.StatusOK, w.Code, w.Body.String())
	for path, want := range map[string]any{
		"object": "chat.completion", "model": "m+consistency", "choices.0.message.content": "The answer is 85.", "choices.0.finish_reason": "stop",
		"usage.prompt_tokens": 30.0, "usage.total_tokens": 42.0, "reasoning.strategy": "consistency", "reasoning.answer": "85",
		"reasoning.confidence.basis": "votes", "reasoning.usage.calls": 3.0, "reasoning.trace": nil,
	} {
		assert.Equal(t, want, at(w.Body.String(), path), path)
	}
	assert.Contains(t, at(w.Body.String(), "choices.0.message.reasoning_content"), "17 * 5 = 85.")
	assert.Contains(t, w.Body.String(), `"refusal":null`)
	assert.NotContains(t, w.Body.String(), `"error"`)
	assert.Equal(t, "1.00 from votes", w.Header().Get("X-Reasoning-Confidence"))
}

func TestOpenAIStream(t *testing.T) {
	h := handler(llmtest.New(t).Always("*", worked))
	h.AllowTrace = true
	chunks := chunksOf(t, post(h, completions, `{"model": "m--cot", "stream": true, `+question+`}`, "X-Reasoning-Trace", "true"))
	last := len(chunks) - 2
	assert.Equal(t, "data: [DONE]", chunks[last+1])
	assert.Equal(t, "assistant", joined(chunks, "choices.0.delta.role"))
	assert.Equal(t, "The answer is 85.", joined(chunks, "choices.0.delta.content"))
	assert.Contains(t, joined(chunks, "choices.0.delta.reasoning_content"), "17 * 5 = 85.")
	assert.Equal(t, "stop", joined(chunks, "choices.0.finish_reason"))
	assert.Equal(t, strings.Repeat(at(chunks[0], "id").(string), last+1), joined(chunks, "id"))
	assert.Equal(t, "reasoning-trace", at(chunks[last], "reasoning.trace.format"))
	assert.NotContains(t, strings.Join(chunks, ""), `"choices":[]`)

	chunks = chunksOf(t, post(h, completions, `{"model": "m+cot", "stream": true, "stream_options": {"include_usage": true}, `+question+`}`))
	assert.Equal(t, []any{}, at(chunks[len(chunks)-2], "choices"))
	assert.Equal(t, 4.0, at(chunks[len(chunks)-2], "usage.completion_tokens"))
}

func TestOllamaReplies(t *testing.T) {
	h := handler(llmtest.New(t).Always("*", worked))
	for path, fields := range map[string][2]string{"/api/chat": {"message.content", "message.thinking"}, "/api/generate": {"response", "thinking"}} {
		for _, extra := range []string{"", `"stream": false,`, `"think": false,`, `"think": true, "format": "", "options": null, "keep_alive": "5m",`} {
			w := post(h, path, `{"model": "m+cot:latest", "prompt": "17 times 5?", `+extra+question+`}`)
			chunks := strings.Split(strings.TrimSuffix(w.Body.String(), "\n"), "\n")
			assert.Equal(t, extra == `"stream": false,`, len(chunks) == 1, extra)
			assert.Equal(t, "The answer is 85.", joined(chunks, fields[0]), extra)
			assert.Equal(t, extra == `"think": false,`, joined(chunks, fields[1]) == "", extra)
			last := chunks[len(chunks)-1]
			assert.Equal(t, true, at(last, "done"))
			assert.Equal(t, "stop", at(last, "done_reason"))
			assert.Equal(t, 4.0, at(last, "eval_count"))
			assert.Equal(t, "cot", at(last, "reasoning.strategy"))
		}
	}
}

func TestLoadingRunsNothing(t *testing.T) {
	h := handler(llmtest.New(t))
	assert.Equal(t, "load", at(post(h, "/api/generate", `{"model": "m+tot", "prompt": ""}`).Body.String(), "done_reason"))
	assert.Equal(t, "unload", at(post(h, "/api/chat", `{"model": "m+tot", "messages": null, "keep_alive": 0}`).Body.String(), "done_reason"))
}

func TestRequestsPassThroughWhole(t *testing.T) {
	reply := llmtest.Call("f", `{"x":1}`)
	want := llm.Request{Model: "m", Temperature: new(0.0), TopP: new(0.5), Seed: new(int64(7)), MaxTokens: 9, Stop: []string{"x"}, Effort: llm.EffortLow,
		Schema: json.RawMessage(`{"type":"object"}`), Options: map[string]any{"frequency_penalty": json.RawMessage("0.2")},
		Tools: []llm.ToolSpec{{Name: "f", Description: "d", Parameters: json.RawMessage(`{"b":1,"a":2}`), Strict: true}},
		Messages: []llm.Message{llm.System("s"), llm.User("q", llm.Image{Data: []byte("hi")}),
			{Role: llm.RoleAssistant, Thinking: "t", ToolCalls: []llm.ToolCall{{ID: "call_2_0", Name: "f", Arguments: "{}"}}}, {Role: llm.RoleTool, Content: "4", ToolCallID: "call_2_0"}}}
	const tools = `"tools": [{"type": "function", "function": {"name": "f", "description": "d", "parameters": {"b":1,"a":2}, "strict": true}}]`

	fake := llmtest.New(t, reply)
	w := post(handler(fake), "/api/chat", `{"model": "m+tot", "stream": false, "format": "json", "think": "low", `+tools+`,
		"options": {"temperature": 0, "top_p": 0.5, "seed": 7, "num_predict": 9, "stop": ["x"], "frequency_penalty": 0.2},
		"messages": [{"role": "system", "content": "s"}, {"role": "user", "content": "q", "images": ["aGk="]},
			{"role": "assistant", "thinking": "t", "tool_calls": [{"function": {"name": "f", "arguments": {}}}]}, {"role": "tool", "tool_name": "f", "content": "4"}]}`)
	assert.Equal(t, []llm.Request{want}, fake.Requests())
	assert.Equal(t, 1.0, at(w.Body.String(), "message.tool_calls.0.function.arguments.x"))

	fake = llmtest.New(t, reply)
	w = post(handler(fake), completions, `{"model": "m+tot", "stream": true, "response_format": {"type": "json_object"}, "reasoning_effort": "low", `+tools+`, "user": null,
		"temperature": 0, "top_p": 0.5, "seed": 7, "max_completion_tokens": 9, "stop": "x", "frequency_penalty": 0.2, "tool_choice": {"type": "function", "function": {"name": "f"}},
		"messages": [{"role": "developer", "content": "s"}, {"role": "user", "content": [{"type": "text", "text": "q"}, {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}]},
			{"role": "assistant", "content": null, "reasoning_content": "t", "tool_calls": [{"id": "call_2_0", "function": {"name": "f", "arguments": "{}"}}]},
			{"role": "tool", "tool_call_id": "call_2_0", "content": "4"}]}`)
	got := fake.Requests()[0]
	got.OnDelta, want.ToolChoice, want.Messages[1].Images = nil, "f", []llm.Image{{URL: "https://example.com/a.png"}}
	assert.Equal(t, want, got)
	chunks := chunksOf(t, w)
	assert.Equal(t, `{"x":1}`, joined(chunks, "choices.0.delta.tool_calls.0.function.arguments"))
	assert.Equal(t, 0.0, at(chunks[0], "choices.0.delta.tool_calls.0.index"))
	assert.Equal(t, "tool_calls", joined(chunks, "choices.0.finish_reason"))
}

func TestAPartialReplyIsA200(t *testing.T) {
	h := handler(llmtest.New(t).Always("*", worked))
	h.Engine.Budget.MaxCalls = 2
	w := post(h, completions, `{"model": "m+consistency", `+question+`}`)
	assert.Equal(t, 200, w.Code)
	assert.Equal(t, "length", at(w.Body.String(), "choices.0.finish_reason"))
	assert.Equal(t, "The answer is 85.", at(w.Body.String(), "choices.0.message.content"))
	assert.Equal(t, "length", at(post(h, "/api/chat", `{"model": "m+consistency", "stream": false, `+question+`}`).Body.String(), "done_reason"))
}

func TestErrorsHaveTheirStatuses(t *testing.T) {
	for status, reply := range map[int]llmtest.Reply{
		422: llmtest.Text(""), 404: llmtest.Fail(llm.ErrUnknownModel), 400: llmtest.Fail(llm.ErrContextOverflow),
		429: llmtest.Fail(llm.ErrRateLimit), 502: llmtest.Fail(&llm.Error{Kind: llm.ErrAuth, Status: 401}),
	} {
		h := handler(llmtest.New(t).Always("*", reply))
		for _, stream := range []string{"true", "false"} {
			body := `{"model": "m+cot", "stream": ` + stream + `, ` + question + `}`
			w := post(h, completions, body)
			assert.Equal(t, status, w.Code)
			assert.Equal(t, "false", w.Header().Get("X-Should-Retry"))
			assert.NotEmpty(t, at(w.Body.String(), "error.message"))
			w = post(h, "/api/chat", body)
			assert.Equal(t, status, w.Code)
			assert.IsType(t, "", at(w.Body.String(), "error"))
		}
	}
}

func TestAnErrorAfterOutputEndsTheStream(t *testing.T) {
	h := handler(llmtest.New(t).Always("*", llmtest.Text("First we").Fail(llm.ErrUnavailable)))
	for _, path := range []string{completions, "/api/chat"} {
		chunks := chunksOf(t, post(h, path, `{"model": "m+cot", "stream": true, `+question+`}`))
		assert.Regexp(t, `^(data: )?\{"error":`, chunks[len(chunks)-1])
	}
}

func TestBadRequestsCostNothing(t *testing.T) {
	h := handler(llmtest.New(t))
	for body, want := range map[string]string{
		`{`: "not valid JSON", `[]`: "cannot be a JSON array", `{"model": "m"}`: "messages is missing",
		`{"temperature": "hot", ` + question + `}`:                                                "cannot be a JSON string",
		`{"temperature": -1, ` + question + `}`:                                                   "cannot be negative",
		`{"n": 50, ` + question + `}`:                                                             "cannot honour n",
		`{"service_tier": "priority", ` + question + `}`:                                          "could raise the cost",
		`{"Best_Of": 50, ` + question + `}`:                                                       "could raise the cost",
		`{"messages": [{"role": "king"}]}`:                                                        "message 0 needs the role",
		`{"messages": [{"role": "user", "content": [{"type": "input_audio"}]}]}`:                  "neither text nor image_url",
		`{"model": "m+cot", "messages": [{"role": "user", "content": " "}]}`:                      "the question is empty",
		`{"response_format": {"type": "json_schema"}, ` + question + `}`:                          "with a schema",
		`{"tools": [{"type": "web_search"}], "messages": [{"role": "user", "content": "Hello"}]}`: "of the type function",
	} {
		w := post(h, completions, body)
		assert.Equal(t, http.StatusBadRequest, w.Code, body)
		assert.Contains(t, at(w.Body.String(), "error.message"), want)
	}
	assert.Equal(t, http.StatusBadRequest, post(h, "/api/generate", `{"prompt": "x", "raw": true}`).Code)
	assert.Equal(t, http.StatusBadRequest, post(h, "/api/generate", `{"prompt": "x", "options": {"n": 50}}`).Code)
	assert.Equal(t, http.StatusNotFound, post(h, "/api/create", `{}`).Code)
	assert.Equal(t, http.StatusMethodNotAllowed, send(h, http.MethodGet, "/api/chat", "").Code)
}

func TestASlowRunIsKeptAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := handler(llmtest.New(t).Always("*", worked.After(35*time.Second)))
		chunks := chunksOf(t, post(h, "/api/chat", `{"model": "m+cot", `+question+`}`))
		for _, chunk := range chunks[:3] {
			assert.Equal(t, map[string]any{"role": "assistant", "content": ""}, at(chunk, "message"))
		}
		assert.NotEmpty(t, at(chunks[3], "message.thinking"))
	})
}

type lister struct{ llm.LLM }

func (lister) Models(context.Context) ([]string, error) { return []string{"a:latest", "org/m:1b"}, nil }

func TestModelsAreListedAndDescribed(t *testing.T) {
	h := handler(lister{llmtest.New(t)})
	tags := send(h, http.MethodGet, "/api/tags", "").Body.String()
	assert.Contains(t, tags, `"name":"org/m:1b+cot"`)
	assert.Len(t, at(tags, "models.0.digest"), 64)
	assert.Contains(t, send(h, http.MethodGet, "/v1/models", "").Body.String(), `"id":"a:latest+tot"`)
	assert.Equal(t, "org/m:1b+cot", at(send(h, http.MethodGet, "/v1/models/org/m:1b+cot", "").Body.String(), "id"))
	for _, body := range []string{`{"model": "org/m:1b+cot"}`, `{"name": "a+cot:latest"}`} {
		assert.Contains(t, at(post(h, "/api/show", body).Body.String(), "capabilities"), "thinking")
	}
	for _, path := range []string{"/api/show", "/api/pull", "/api/chat"} {
		w := post(h, path, `{"model": "a+cto", `+question+`}`)
		assert.Equal(t, http.StatusNotFound, w.Code)
		assert.Contains(t, at(w.Body.String(), "error"), "consistency, cot")
	}
	assert.Equal(t, "Ollama is running", send(h, http.MethodGet, "/", "").Body.String())
	assert.Equal(t, http.StatusOK, send(h, http.MethodHead, "/api/tags", "").Code)
	assert.Regexp(t, `^\d+\.\d+\.\d+$`, at(send(h, http.MethodGet, "/api/version", "").Body.String(), "version"))
	assert.JSONEq(t, `{"models": []}`, send(h, http.MethodGet, "/api/ps", "").Body.String())
}

func TestTheLogHoldsNoPrompt(t *testing.T) {
	var log strings.Builder
	h := handler(llmtest.New(t, worked, llmtest.Fail(&llm.Error{Kind: llm.ErrBadRequest, Message: "what eggs?"})))
	h.Logger, h.APIKey = slog.New(slog.NewJSONHandler(&log, nil)), "eggs-key"
	for range 2 {
		post(h, completions, `{"model": "m+cot", `+question+`}`, "Authorization", "Bearer eggs-key")
	}
	send(h, http.MethodGet, "/eggs", "")
	assert.Contains(t, log.String(), `"status":200`)
	assert.Contains(t, log.String(), `"strategy":"cot"`)
	assert.Contains(t, log.String(), `"error":"bad_request"`)
	assert.NotRegexp(t, "eggs|answer is", log.String())
}

func FuzzRequests(f *testing.F) {
	f.Add(`{"model": "m+cot", "stream": true, "stop": ["8"], "format": {"$ref": "#/$defs/a", "$defs": {"a": {}}}, "prompt": "x", ` + question + `}`)
	f.Add(`{"model": "m", "think": "low", "tool_choice": "none", "tools": [{"function": {"name": "f"}}], "options": {"seed": -1}, "response_format": {"type": "json_object"},
		"messages": [{"role": "assistant", "tool_calls": [{"function": {"name": "f"}}]}, {"role": "tool", "content": [{"type": "text"}]}]}`)
	f.Add(`{"model": "m+cot", "stream": true, "input": [{"type": "reasoning", "encrypted_content": "x"}, {"type": "function_call_output"}]}`)
	f.Add(`{"model": "m", "system": [], "messages": [{"role": "user", "content": [{"type": "tool_result", "content": [{"type": "image"}]}]}]}`)
	h := handler(llm.Func(func(context.Context, llm.Request) (llm.Response, error) {
		return llm.Response{Message: llm.Assistant(`{"reasoning": "r", "answer": {"a": 85}}`)}, nil
	}))
	f.Fuzz(func(t *testing.T, body string) {
		for _, path := range []string{completions, responses, anthropic, "/api/chat", "/api/generate", "/api/show"} {
			w := post(h, path, body)
			text, _ := io.ReadAll(w.Body)
			require.NotEmpty(t, text)
			for line := range strings.Lines(string(text)) {
				line = strings.TrimSpace(strings.TrimPrefix(line, "data: "))
				assert.True(t, line == "" || line == "[DONE]" || strings.HasPrefix(line, "event: ") || json.Valid([]byte(line)), line)
			}
		}
	})
}
