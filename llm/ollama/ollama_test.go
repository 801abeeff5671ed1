package ollama_test

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/ollama"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type reply = testkit.Reply

const done = `{"message":{"content":""},"done":true,"done_reason":"stop","prompt_eval_count":7,"eval_count":3}`

// call makes one call, which reaches a loopback server whatever cfg says.
func call(t *testing.T, cfg ollama.Config, req llm.Request, replies ...reply) (llm.Response, []testkit.Request, error) {
	t.Helper()
	srv := testkit.StartServer(t, replies...)
	cfg.Model, cfg.Retry, cfg.HTTPClient = "m", testkit.QuickRetry, &http.Client{Transport: srv}
	if req.Messages == nil {
		req.Messages = []llm.Message{llm.User("hi")}
	}
	resp, err := ollama.New(cfg).Generate(t.Context(), req)
	return resp, srv.Requests(), err
}

func TestRequestBody(t *testing.T) {
	tool := func(schema string) llm.Request {
		return llm.Request{Tools: []llm.ToolSpec{{Name: "f", Parameters: json.RawMessage(schema)}}}
	}
	tools := func(schema string) map[string]string {
		return map[string]string{"tools": `[{"type":"function","function":{"name":"f","parameters":` + schema + `}}]`}
	}
	const plainSchema = `{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"string"}}}`
	for _, tt := range []struct {
		name string
		cfg  ollama.Config
		req  llm.Request
		want map[string]string
	}{
		{name: "nothing is cut or penalised in silence", want: map[string]string{
			"truncate": "false", "shift": "", "stream": "false", "options": `{"repeat_penalty":1}`, "think": "", "format": "", "keep_alive": ""}},
		{name: "options", cfg: ollama.Config{ContextSize: 8192, KeepAlive: time.Hour, Options: map[string]any{"repeat_penalty": nil, "top_k": 5, "temperature": 1}},
			req: llm.Request{Temperature: new(0.0), Seed: new(int64(0)), MaxTokens: 9, Stop: []string{"x"}, OnDelta: func(llm.Delta) {}},
			want: map[string]string{"stream": "true", "keep_alive": `"1h0m0s"`,
				"options": `{"num_ctx":8192,"num_predict":9,"seed":0,"stop":["x"],"temperature":0,"top_k":5}`}},
		{name: "no thinking", req: llm.Request{Effort: llm.EffortNone}, want: map[string]string{"think": "false"}},
		{name: "an effort", req: llm.Request{Effort: llm.EffortHigh}, want: map[string]string{"think": `"high"`}},
		{name: "a schema keeps its order", req: llm.Request{Schema: json.RawMessage(plainSchema)}, want: map[string]string{"format": plainSchema}},
		{name: "a tool loop", req: llm.Request{Messages: []llm.Message{
			{Role: llm.RoleAssistant, Thinking: "hm", ToolCalls: []llm.ToolCall{{ID: "1", Name: "f"}, {ID: "2", Name: "g", Arguments: "{x"}}},
			{Role: llm.RoleTool, ToolCallID: "1"}}},
			want: map[string]string{"messages": `[{"role":"assistant","content":"","thinking":"hm","tool_calls":[{"id":"1","function":{"name":"f","arguments":{}}},` +
				`{"id":"2","function":{"name":"g","arguments":{"arguments":"{x"}}}]},{"role":"tool","content":"","tool_name":"f","tool_call_id":"1"}]`}},
		{name: "images", req: llm.Request{Messages: []llm.Message{llm.User("see", llm.Image{Data: []byte("a")}, llm.Image{URL: "data:image/png;base64,Yg=="})}},
			want: map[string]string{"messages": `[{"role":"user","content":"see","images":["YQ==","Yg=="]}]`}},
		{name: "a plain tool", req: tool(plainSchema), want: tools(plainSchema)},
		{name: "keywords that Ollama drops", req: tool(`{"properties":{"n":{"$ref":"#/$defs/n"}},"$defs":{"n":{"type":"integer","description":"count","minimum":1,"default":2}}}`),
			want: tools(`{"properties":{"n":{"default":2,"description":"count (default: 2, minimum: 1)","minimum":1,"type":"integer"}}}`)},
		{name: "a recursive tool", req: tool(`{"properties":{"kid":{"$ref":"#"}}}`),
			want: tools(`{"properties":{"kid":{"properties":{"kid":{"type":"object"}}}}}`)},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, got, err := call(t, tt.cfg, tt.req, reply{Body: done})
			require.NoError(t, err)
			for field, want := range tt.want {
				assert.Equal(t, want, got[len(got)-1].Field(field), field)
			}
		})
	}
}

func TestAddress(t *testing.T) {
	for base, want := range map[string]string{
		"": "http://localhost:11434", "gpu-box": "http://gpu-box:11434", "0.0.0.0:8080": "http://localhost:8080", ":8080": "http://localhost:8080",
		"[::1]": "http://[::1]:11434", "https://example.com/": "https://example.com", "http://h:1/v1": "http://h:1", "http://h/ollama/api": "http://h/ollama",
	} {
		_, got, err := call(t, ollama.Config{BaseURL: base}, llm.Request{}, reply{Body: done})
		require.NoError(t, err, base)
		assert.Equal(t, want+"/api/chat", got[0].Header.Get("X-Address"))
	}
}

func TestReplies(t *testing.T) {
	used := llm.Usage{InputTokens: 7, OutputTokens: 3, Reported: true}
	for _, tt := range []struct {
		name, body, content, thinking, call string
		finish                              llm.Finish
		usage                               llm.Usage
	}{
		{name: "a stream", body: `{"message":{"thinking":"hm"}}` + "\n" + `{"message":{"content":"a"}}` + "\n" + done, content: "a", thinking: "hm", usage: used},
		{name: "inline thinking", body: `{"message":{"content":"<think>hm</think>a"}}` + done, content: "a", thinking: "hm", usage: used},
		{name: "calls end with stop", body: `{"message":{"tool_calls":[{"function":{"name":"f","arguments":{"x":1}}}]}}` + done, call: `f{"x":1}`, finish: llm.FinishToolCalls, usage: used},
		{name: "length", body: `{"message":{"content":"a"},"done":true,"done_reason":"length"}`, content: "a", finish: llm.FinishLength},
		{name: "no reason", body: `{"message":{"content":"a"},"done":true}`, content: "a"},
		{name: "a repeating model is cut off", body: `{"message":{"content":"aaaa"},"done":false}`, content: "aaaa", finish: llm.FinishLength},
	} {
		t.Run(tt.name, func(t *testing.T) {
			streamed := ""
			resp, _, err := call(t, ollama.Config{}, llm.Request{OnDelta: func(d llm.Delta) { streamed += d.Content }}, reply{Body: tt.body})
			require.NoError(t, err)
			assert.Equal(t, tt.content, resp.Message.Content)
			assert.Equal(t, tt.content, streamed)
			assert.Equal(t, tt.thinking, resp.Message.Thinking)
			assert.Equal(t, cmp.Or(tt.finish, llm.FinishStop), resp.Finish)
			assert.Equal(t, tt.usage, resp.Usage)
			if tt.call != "" {
				assert.Equal(t, tt.call, resp.Message.ToolCalls[0].Name+resp.Message.ToolCalls[0].Arguments)
				assert.NotEmpty(t, resp.Message.ToolCalls[0].ID)
			}
		})
	}
}

func TestErrors(t *testing.T) {
	for _, tt := range []struct {
		reply    reply
		kind     error
		says     string
		requests int
	}{
		{reply{Status: 404, Body: `{"error":"model 'm' not found"}`}, llm.ErrUnknownModel, "ollama pull", 1},
		{reply{Status: 400, Body: `{"error":"example.com/library/m does not support tools"}`}, llm.ErrToolsUnsupported, ": m does not", 1},
		{reply{Status: 400, Body: `{"error":"the input length exceeds the context length"}`}, llm.ErrContextOverflow, "ContextSize", 1},
		{reply{Status: 500, Body: `{"error":"this model is missing data required for image input"}`}, llm.ErrUnsupported, "image", 1},
		{reply{Status: 500, Body: `{"error":"error parsing tool call: raw='{'"}`}, llm.ErrUnavailable, "parsing tool call", 1},
		{reply{Status: 503, Body: `{"error":"server busy"}`}, llm.ErrUnavailable, "busy", 3},
		{reply{Status: 500}, llm.ErrUnavailable, "HTTP 500", 3},
		{reply{Status: 401, Body: `{"error":"bad token hunter22"}`}, llm.ErrAuth, "bad token [key]", 1},
		{reply{Body: `{"message":{"content":"a"}}` + "\n" + `{"error":"runner crashed"}`}, llm.ErrUnavailable, "runner crashed", 3},
		{reply{Body: `{"message":{"content":"a"}}`, Abort: true}, llm.ErrUnavailable, "broke off", 3},
		{reply{Body: `{"message":{},"done":true,"done_reason":"load"}`}, llm.ErrUnavailable, "load", 3},
		{reply{}, llm.ErrUnavailable, "empty", 3},
		{reply{Body: `<html>`}, llm.ErrUnavailable, "BaseURL", 3},
		{reply{Body: `{"choices":[]}`}, llm.ErrUnavailable, "BaseURL", 3},
		{reply{Body: strings.Repeat(`{"message":{"content":"a"}}`, 100), Stall: true}, llm.ErrReplyTooLarge, "1000 bytes", 1},
	} {
		t.Run(tt.says, func(t *testing.T) {
			cfg := ollama.Config{MaxReplyBytes: 1000, Header: http.Header{"Authorization": {"Bearer hunter22"}}}
			_, got, err := call(t, cfg, llm.Request{}, tt.reply)
			require.ErrorIs(t, err, tt.kind)
			require.ErrorContains(t, err, tt.says)
			assert.Len(t, got, tt.requests)
		})
	}
}

func TestAnImageByURLIsRefusedAndNotDropped(t *testing.T) {
	_, got, err := call(t, ollama.Config{}, llm.Request{Messages: []llm.Message{llm.User("", llm.Image{URL: "https://example.com/a.png"})}}, reply{Body: done})
	require.ErrorIs(t, err, llm.ErrUnsupported)
	assert.Empty(t, got)
}

func TestImagesGoOnlyToAModelThatCanSee(t *testing.T) {
	req := llm.Request{Messages: []llm.Message{llm.User("", llm.Image{Data: []byte("a")})}}
	for capabilities, want := range map[string]error{`["completion"]`: llm.ErrUnsupported, `["completion","vision"]`: nil, "null": nil} {
		_, got, err := call(t, ollama.Config{}, req, reply{Body: `{"capabilities":` + capabilities + `}`}, reply{Body: done})
		require.ErrorIs(t, err, want)
		assert.Equal(t, "/api/show", got[0].URL.Path)
	}
}

func TestEffortIsDroppedForAModelThatCannotThink(t *testing.T) {
	resp, got, err := call(t, ollama.Config{}, llm.Request{Effort: llm.EffortLow},
		reply{Body: `{}`}, reply{Status: 400, Body: `{"error":"\"m\" does not support thinking"}`}, reply{Body: done})
	require.NoError(t, err)
	assert.Empty(t, got[2].Field("think"))
	assert.Len(t, resp.Warnings, 1)
}

func TestLogProbsAreDroppedForAServerThatRefusesThem(t *testing.T) {
	_, got, err := call(t, ollama.Config{}, llm.Request{LogProbs: 5}, reply{Status: 400, Body: `{"error":"no"}`}, reply{Body: done})
	require.NoError(t, err)
	assert.Empty(t, got[1].Field("logprobs"))
}

func TestUnreachable(t *testing.T) {
	srv := testkit.StartServer(t, reply{})
	srv.Close()
	_, err := ollama.New(ollama.Config{BaseURL: srv.URL, Model: "m", Retry: testkit.QuickRetry}).
		Generate(t.Context(), llm.Request{Messages: []llm.Message{llm.User("hi")}})
	require.ErrorIs(t, err, llm.ErrUnreachable)
	require.ErrorContains(t, err, "ollama serve")
}

func TestOptionsAndToolChoice(t *testing.T) {
	resp, sent, err := call(t, ollama.Config{ContextSize: 50}, llm.Request{Tools: []llm.ToolSpec{{Name: "a"}, {Name: "b"}}, ToolChoice: "b", Effort: llm.EffortOn,
		MaxTokens: 5, Options: map[string]any{"num_ctx": 99, "num_predict": 500}}, reply{Body: done})
	require.NoError(t, err)
	assert.JSONEq(t, `{"num_ctx": 99, "num_predict": 5, "repeat_penalty": 1}`, sent[0].Field("options"))
	assert.Equal(t, "true", sent[0].Field("think"))
	assert.Regexp(t, `^[^,]*,"function":{"name":"b"`, sent[0].Field("tools"))
	assert.Contains(t, resp.Warnings[0], "called none")
}

func TestTheServerIsAskedOnceWhetherAModelThinks(t *testing.T) {
	srv := testkit.StartServer(t, reply{Body: `{"capabilities":["completion","thinking"]}`}, reply{Body: `{"capabilities":["completion"]}`})
	client := ollama.New(ollama.Config{Model: "m", BaseURL: srv.URL})
	for range 2 {
		assert.True(t, client.Thinks(t.Context(), ""))
		assert.False(t, client.Thinks(t.Context(), "other"))
	}
	assert.Len(t, srv.Requests(), 2)
}

func TestAModelWithoutToolsIsOfferedThemOnce(t *testing.T) {
	srv := testkit.StartServer(t, reply{Status: 400, Body: `{"error":"m does not support tools"}`}, reply{Body: done})
	client := ollama.New(ollama.Config{BaseURL: srv.URL, Model: "m"})
	req := llm.Request{Messages: []llm.Message{llm.User("hi")}, Tools: []llm.ToolSpec{{Name: "stock"}}}
	for range 2 {
		_, err := client.Generate(t.Context(), req)
		require.ErrorIs(t, err, llm.ErrToolsUnsupported)
	}
	assert.Len(t, srv.Requests(), 1)

	req.Tools = nil
	_, err := client.Generate(t.Context(), req)
	require.NoError(t, err)
}

func TestAModelThatRepeatsItselfIsCutOffAndNotRetried(t *testing.T) {
	resp, got, err := call(t, ollama.Config{}, llm.Request{}, reply{Status: 500, Body: `{"error":"prediction aborted, token repeat limit reached"}`})
	require.NoError(t, err)
	assert.Equal(t, llm.FinishLength, resp.Finish)
	assert.Len(t, got, 1)
}

func TestAReplyThatOutgrewTheContextIsNotComplete(t *testing.T) {
	for size, want := range map[int]llm.Finish{9: llm.FinishLength, 10: llm.FinishStop} {
		resp, _, err := call(t, ollama.Config{ContextSize: size}, llm.Request{}, reply{Body: done})
		require.NoError(t, err)
		assert.Equal(t, want, resp.Finish)
	}
	long := reply{Body: `{"message":{"content":"x"},"done":true,"done_reason":"stop","prompt_eval_count":4000,"eval_count":300}`}
	resp, _, err := call(t, ollama.Config{}, llm.Request{}, long, reply{Body: `{"models":[{"name":"m:latest","context_length":4096}]}`})
	require.NoError(t, err)
	assert.Equal(t, llm.FinishLength, resp.Finish)
}

func TestCachedInputIsCountedAndTheSchemaTrueIsNotSent(t *testing.T) {
	cached := reply{Body: `{"message":{"content":"{}"},"done":true,"prompt_eval_count":7,"prompt_eval_cached_count":5,"eval_count":3}`}
	resp, got, err := call(t, ollama.Config{}, llm.Request{Schema: json.RawMessage(`{"type":"object","properties":{"a":true}}`)}, cached)
	require.NoError(t, err)
	assert.Equal(t, 5, resp.Usage.CachedTokens)
	assert.JSONEq(t, `{"type":"object","properties":{"a":{}}}`, got[len(got)-1].Field("format"))
}
