package openai_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	goopenai "github.com/sashabaranov/go-openai"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/openai"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type reply = testkit.Reply

const key = "secret-key-123"

var (
	hello = reply{Body: `{"choices":[{"message":{"content":"hello"},"finish_reason":"stop"}]}`}
	// The properties are not in alphabetical order.
	schema = json.RawMessage(`{"type":"object","properties":{"reasoning":{"type":"string"},"answer":{"type":"string"}},"required":["reasoning","answer"],"additionalProperties":false}`)
	stock  = []llm.ToolSpec{{Name: "stock"}}
)

// start returns a client whose requests all reach a loopback server.
func start(t *testing.T, cfg openai.Config, replies ...reply) (*openai.Client, *testkit.Server) {
	t.Helper()
	srv := testkit.StartServer(t, replies...)
	if cfg.BaseURL == "" && cfg.ClientConfig == nil {
		cfg.BaseURL, cfg.APIKey = srv.URL, key
	}
	if cfg.Model == "" {
		cfg.Model = "m"
	}
	cfg.HTTPClient = &http.Client{Transport: srv}
	cfg.Retry.BaseDelay, cfg.Retry.MaxDelay = testkit.QuickRetry.BaseDelay, testkit.QuickRetry.MaxDelay
	return openai.New(cfg), srv
}

func hi(req llm.Request) llm.Request {
	if req.Messages == nil {
		req.Messages = []llm.Message{llm.User("hi")}
	}
	return req
}

func TestRequestBody(t *testing.T) {
	png := []byte("\x89PNG\r\n\x1a\n")
	for _, tt := range []struct {
		name string
		cfg  openai.Config
		req  llm.Request
		want map[string]string // "" is absent
	}{
		{name: "only what is set", req: llm.Request{Label: "cot"}, want: map[string]string{
			"messages": `[{"role":"user","content":"hi"}]`, "temperature": "", "top_p": "", "seed": "", "n": "", "stop": "", "tools": "",
			"max_tokens": "", "max_completion_tokens": "", "stream_options": "", "parallel_tool_calls": "", "tool_choice": "", "label": ""}},
		{name: "zeros are sent", req: llm.Request{Temperature: new(0.0), TopP: new(0.0), Seed: new(int64(0))},
			want: map[string]string{"temperature": "0", "top_p": "0", "seed": "0"}},
		{name: "temperature is exact", req: llm.Request{Temperature: new(0.7)}, want: map[string]string{"temperature": "0.7"}},
		{name: "max_tokens for most", req: llm.Request{MaxTokens: 9}, want: map[string]string{"max_tokens": "9", "max_completion_tokens": ""}},
		{name: "max_completion_tokens for OpenAI", cfg: openai.Config{BaseURL: "https://api.openai.com/v1"}, req: llm.Request{MaxTokens: 9},
			want: map[string]string{"max_tokens": "", "max_completion_tokens": "9"}},
		{name: "token field by configuration", cfg: openai.Config{BaseURL: "https://api.openai.com/v1", MaxTokensField: "max_tokens"},
			req: llm.Request{MaxTokens: 9}, want: map[string]string{"max_tokens": "9", "max_completion_tokens": ""}},
		{name: "a reasoning model gets past the validator", req: llm.Request{Model: "gpt-5-chat-latest", MaxTokens: 9, Temperature: new(0.7), TopP: new(0.5)},
			want: map[string]string{"max_completion_tokens": "9", "max_tokens": "", "temperature": "0.7"}},
		{name: "a local model with such a name", req: llm.Request{Model: "o1-local:7b", MaxTokens: 9, Temperature: new(0.7)},
			want: map[string]string{"max_tokens": "9", "temperature": "0.7"}},
		{name: "tools on chat at effort none", req: llm.Request{Model: "gpt-6-sol", Tools: stock, Effort: llm.EffortNone},
			want: map[string]string{"reasoning_effort": `"none"`, "input": ""}},
		{name: "empty content, arguments and parameters", req: llm.Request{Tools: stock, Messages: []llm.Message{
			{Role: llm.RoleAssistant, ToolCalls: []llm.ToolCall{{ID: "1", Name: "stock"}}}, {Role: llm.RoleTool, ToolCallID: "1"}}},
			want: map[string]string{
				"messages": `[{"role":"assistant","content":"","tool_calls":[{"id":"1","type":"function","function":{"name":"stock","arguments":"{}"}}]},{"role":"tool","content":"","tool_call_id":"1"}]`,
				"tools":    `[{"function":{"name":"stock","parameters":{"type":"object","properties":{}}},"type":"function"}]`}},
		{name: "schema keeps its order beside extra fields", cfg: openai.Config{Extra: map[string]any{"top_k": 5, "seed": nil}},
			req: llm.Request{Schema: schema, Seed: new(int64(1))}, want: map[string]string{"top_k": "5", "seed": "",
				"response_format": `{"type":"json_schema","json_schema":{"name":"reply","schema":` + string(schema) + `,"strict":true}}`}},
		{name: "an open schema is not strict", req: llm.Request{Schema: json.RawMessage(`{"type":"object","title":"x"}`)},
			want: map[string]string{"response_format": `{"type":"json_schema","json_schema":{"name":"reply","schema":{"type":"object","title":"x"},"strict":false}}`}},
		{name: "any object is JSON mode, which needs the word", req: llm.Request{Schema: json.RawMessage(`{"type":"object"}`)},
			want: map[string]string{"response_format": `{"type":"json_object"}`,
				"messages": `[{"role":"system","content":"Reply with only JSON that fits this JSON Schema: {\"type\":\"object\"}"},{"role":"user","content":"hi"}]`}},
		{name: "DeepSeek takes json_object", cfg: openai.Config{BaseURL: "https://api.deepseek.com"}, req: llm.Request{Schema: json.RawMessage(`{}`)},
			want: map[string]string{"response_format": `{"type":"json_object"}`,
				"messages": `[{"role":"system","content":"Reply with only JSON that fits this JSON Schema: {}"},{"role":"user","content":"hi"}]`}},
		{name: "Anthropic ignores a schema", cfg: openai.Config{BaseURL: "https://api.anthropic.com/v1"},
			req:  llm.Request{Schema: json.RawMessage(`{}`), Messages: []llm.Message{llm.System("s"), llm.User("hi")}},
			want: map[string]string{"messages": `[{"role":"system","content":"s\n\nReply with only JSON that fits this JSON Schema: {}"},{"role":"user","content":"hi"}]`}},
		{name: "usage is asked for on streams", req: llm.Request{OnDelta: func(llm.Delta) {}},
			want: map[string]string{"stream": "true", "stream_options": `{"include_usage":true}`}},
		{name: "four stops, none blank", req: llm.Request{Stop: []string{"\n", "1", "2", "3", "4", "5"}}, want: map[string]string{"stop": `["1","2","3","4"]`}},
		{name: "images", req: llm.Request{Messages: []llm.Message{llm.User("see", llm.Image{Data: png}, llm.Image{URL: "https://example.com/a.png"})}},
			want: map[string]string{"messages": `[{"role":"user","content":[{"type":"text","text":"see"},` +
				`{"type":"image_url","image_url":{"url":"data:image/png;base64,iVBORw0KGgo="}},{"type":"image_url","image_url":{"url":"https://example.com/a.png"}}]}]`}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			client, srv := start(t, tt.cfg, hello)
			_, err := client.Generate(t.Context(), hi(tt.req))
			require.NoError(t, err)
			require.Len(t, srv.Requests(), 1)
			for field, want := range tt.want {
				assert.Equal(t, want, srv.Requests()[0].Field(field), field)
			}
		})
	}
}

func TestAddressAndKey(t *testing.T) {
	for _, tt := range []struct {
		name                   string
		cfg                    openai.Config
		address, header, value string
	}{
		{"no key, no header", openai.Config{BaseURL: "localhost:8000"}, "http://localhost:8000/v1/chat/completions", "Authorization", ""},
		{"a pasted key", openai.Config{BaseURL: "https://openrouter.ai/api/v1/", APIKey: " k \n"}, "https://openrouter.ai/api/v1/chat/completions", "Authorization", "Bearer k"},
		{"a pasted endpoint", openai.Config{BaseURL: "example.com/v1/chat/completions?x=1"}, "https://example.com/v1/chat/completions?x=1", "Authorization", ""},
		{"Azure v1", openai.Config{BaseURL: "https://n.openai.azure.com", APIKey: "k"}, "https://n.openai.azure.com/openai/v1/chat/completions", "Authorization", "Bearer k"},
		{"Azure's older API", openai.Config{ClientConfig: new(goopenai.DefaultAzureConfig("k", "https://n.openai.azure.com"))},
			"https://n.openai.azure.com/openai/deployments/m/chat/completions?api-version=2023-05-15", "Api-Key", "k"},
		{"go-openai's Anthropic configuration", openai.Config{ClientConfig: new(goopenai.DefaultAnthropicConfig("k", ""))},
			"https://api.anthropic.com/v1/chat/completions", "Authorization", "Bearer k"},
		{"a hand-built configuration", openai.Config{ClientConfig: &goopenai.ClientConfig{}, APIKey: "k"}, "https://api.openai.com/v1/chat/completions", "Authorization", "Bearer k"},
		{"extra headers", openai.Config{BaseURL: "https://api.anthropic.com", Header: http.Header{"anthropic-workspace-id": {"w"}}},
			"https://api.anthropic.com/v1/chat/completions", "Anthropic-Workspace-Id", "w"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			client, srv := start(t, tt.cfg, hello)
			_, err := client.Generate(t.Context(), hi(llm.Request{}))
			require.NoError(t, err)
			got := srv.Requests()[0].Header
			assert.Equal(t, tt.address, got.Get("X-Address"))
			assert.Equal(t, tt.value, got.Get(tt.header))
		})
	}
}

func TestUsersOwnConfigurationIsUsedAndLeftAlone(t *testing.T) {
	srv := testkit.StartServer(t, hello)
	own, mine := goopenai.DefaultConfig("k"), &http.Client{Transport: srv}
	own.HTTPClient = mine
	_, err := openai.New(openai.Config{ClientConfig: &own, Model: "m"}).Generate(t.Context(), hi(llm.Request{}))
	require.NoError(t, err)
	assert.Len(t, srv.Requests(), 1)
	assert.Same(t, mine, own.HTTPClient)
}

func TestRefusedBeforeSending(t *testing.T) {
	for _, tt := range []struct {
		want string
		kind error
		cfg  openai.Config
		req  llm.Request
	}{
		{"no messages", llm.ErrBadRequest, openai.Config{}, llm.Request{Messages: []llm.Message{}}},
		{"bad tool name", llm.ErrBadRequest, openai.Config{}, llm.Request{Tools: []llm.ToolSpec{{Name: "a b"}}}},
		{"Schema is not valid", llm.ErrBadRequest, openai.Config{}, llm.Request{Schema: []byte("{")}},
		{"Temperature", llm.ErrBadRequest, openai.Config{}, llm.Request{Temperature: new(-1.0)}},
		{"BaseURL", llm.ErrBadRequest, openai.Config{BaseURL: "ftp://x"}, llm.Request{}},
		{"Config.API", llm.ErrBadRequest, openai.Config{API: "x"}, llm.Request{}},
		{"Config.Extra", llm.ErrBadRequest, openai.Config{Extra: map[string]any{"f": func() {}}}, llm.Request{}},
		{"not a chat model", llm.ErrUnknownModel, openai.Config{Model: "davinci"}, llm.Request{}},
		{"user message", llm.ErrUnsupported, openai.Config{}, llm.Request{Messages: []llm.Message{{Role: llm.RoleTool, Images: []llm.Image{{URL: "u"}}}}}},
	} {
		t.Run(tt.want, func(t *testing.T) {
			client, srv := start(t, tt.cfg, hello)
			_, err := client.Generate(t.Context(), hi(tt.req))
			require.ErrorIs(t, err, tt.kind)
			require.ErrorContains(t, err, tt.want)
			assert.Empty(t, srv.Requests())
		})
	}
}

func refusal(message string) reply {
	body, _ := json.Marshal(map[string]any{"error": map[string]string{"message": message}})
	return reply{Status: 400, Body: string(body)}
}

func TestAdaptsAndRemembers(t *testing.T) {
	loop := []llm.Message{llm.User("hi"), {Role: llm.RoleAssistant, ToolCalls: []llm.ToolCall{{ID: "1", Name: "stock"}}}}
	for _, tt := range []struct {
		says        []string
		req         llm.Request
		field, want string
		warns       bool
	}{
		{[]string{"Unsupported value: 'temperature' does not support 0 with this model."}, llm.Request{Temperature: new(0.0)}, "temperature", "", true},
		{[]string{"Unsupported parameter: 'top_p'"}, llm.Request{TopP: new(0.5)}, "top_p", "", true},
		{[]string{"Unsupported parameter: 'stop' is not supported"}, llm.Request{Stop: []string{"x"}}, "stop", "", false},
		{[]string{"'max_tokens' is not supported. Use 'max_completion_tokens' instead."}, llm.Request{MaxTokens: 9}, "max_completion_tokens", "9", false},
		{[]string{"Unrecognized request argument: max_completion_tokens"}, llm.Request{Model: "o3", MaxTokens: 9}, "max_tokens", "9", false},
		{[]string{`Invalid JSON payload received. Unknown name "seed"`}, llm.Request{Seed: new(int64(1))}, "seed", "", true},
		{[]string{`"m" does not support thinking`}, llm.Request{Effort: llm.EffortLow}, "reasoning_effort", "", true},
		{[]string{"unknown field stream_options"}, llm.Request{OnDelta: func(llm.Delta) {}}, "stream_options", "", false},
		{[]string{"This response_format type is unavailable now"}, llm.Request{Schema: schema}, "response_format", `{"type":"json_object"}`, true},
		{[]string{"no response_format", "no response_format"}, llm.Request{Schema: schema}, "response_format", "", true},
		{[]string{"The reasoning_content in the thinking mode must be passed back"}, llm.Request{Messages: loop}, "messages", `"reasoning_content":""`, false},
		{[]string{"Function call is missing a thought_signature"}, llm.Request{Messages: loop}, "messages", "skip_thought_signature_validator", false},
	} {
		t.Run(tt.says[0], func(t *testing.T) {
			var replies []reply
			for _, s := range tt.says {
				replies = append(replies, refusal(s))
			}
			hooked := 0
			client, srv := start(t, openai.Config{Retry: llm.Retry{BeforeAttempt: func(context.Context, llm.Request, int) error {
				hooked++
				return nil
			}}}, append(replies, hello)...)
			for range 2 {
				resp, err := client.Generate(t.Context(), hi(tt.req))
				require.NoError(t, err)
				assert.Equal(t, tt.warns, len(resp.Warnings) > 0)
			}
			require.Len(t, srv.Requests(), len(tt.says)+2, "the second call needs one request")
			assert.Equal(t, len(tt.says)+2, hooked, "the rate limiter sees every request")
			got := srv.Requests()[len(tt.says)+1].Field(tt.field)
			assert.Contains(t, got, tt.want)
			assert.Equal(t, tt.want == "", got == "")
		})
	}
}

func TestWhatIsNotRemembered(t *testing.T) {
	t.Run("a value out of range is an error", func(t *testing.T) {
		client, srv := start(t, openai.Config{}, refusal("temperature must be between 0 and 2"), hello)
		_, err := client.Generate(t.Context(), hi(llm.Request{Temperature: new(9.0)}))
		require.ErrorIs(t, err, llm.ErrBadRequest)
		assert.Len(t, srv.Requests(), 1)
	})
	t.Run("a change that did not help", func(t *testing.T) {
		client, srv := start(t, openai.Config{}, refusal("unknown field seed"), refusal("unknown field seed"), hello)
		req := hi(llm.Request{Seed: new(int64(1))})
		_, err := client.Generate(t.Context(), req)
		require.Error(t, err)
		_, err = client.Generate(t.Context(), req)
		require.NoError(t, err)
		assert.Equal(t, "1", srv.Requests()[2].Field("seed"))
	})
	t.Run("one model's quirk for another", func(t *testing.T) {
		client, srv := start(t, openai.Config{}, refusal("unknown field seed"), hello)
		for _, model := range []string{"a", "b"} {
			_, err := client.Generate(t.Context(), hi(llm.Request{Model: model, Seed: new(int64(1))}))
			require.NoError(t, err)
		}
		assert.Equal(t, "1", srv.Requests()[2].Field("seed"))
	})
	t.Run("a schema that cannot be strict", func(t *testing.T) {
		client, srv := start(t, openai.Config{}, refusal("Invalid schema for response_format 'reply'"), hello)
		for _, schema := range []json.RawMessage{schema, otherSchema} {
			_, err := client.Generate(t.Context(), hi(llm.Request{Schema: schema}))
			require.NoError(t, err)
		}
		assert.Contains(t, srv.Requests()[1].Body, `"strict":false`)
		assert.Contains(t, srv.Requests()[2].Body, `"strict":true`)
	})
}

func TestPayloadsGoBackToTheirServerOnly(t *testing.T) {
	call := `"tool_calls":[{"id":"1","function":{"name":"stock","arguments":"{}"}%s}]`
	for _, tt := range []struct{ name, message, want string }{
		{"DeepSeek", `"reasoning_content":"hm",` + fmt.Sprintf(call, ""), `"reasoning_content":"hm"`},
		{"DeepSeek with no thoughts", `"reasoning_content":"",` + fmt.Sprintf(call, ""), `"reasoning_content":""`},
		{"Ollama and vLLM", `"reasoning":"hm",` + fmt.Sprintf(call, ""), `"reasoning":"hm"`},
		{"OpenRouter", `"reasoning":"hm","reasoning_details":[{"type":"reasoning.encrypted","data":"x"}],` + fmt.Sprintf(call, ""), `"reasoning_details":[{"type":"reasoning.encrypted","data":"x"}]`},
		{"Gemini", fmt.Sprintf(call, `,"extra_content":{"google":{"thought_signature":"sig"}}`), `"extra_content":{"google":{"thought_signature":"sig"}}`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			client, srv := start(t, openai.Config{}, reply{Body: `{"choices":[{"message":{` + tt.message + `},"finish_reason":"tool_calls"}]}`})
			resp, err := client.Generate(t.Context(), hi(llm.Request{Tools: stock}))
			require.NoError(t, err)
			var kept llm.Message // as if from a stored chat
			data, _ := json.Marshal(resp.Message)
			require.NoError(t, json.Unmarshal(data, &kept))

			next := llm.Request{Tools: stock, Messages: []llm.Message{llm.User("hi"), kept}}
			_, err = client.Generate(t.Context(), next)
			require.NoError(t, err)
			assert.Contains(t, srv.Requests()[1].Body, tt.want)

			other, otherSrv := start(t, openai.Config{}, hello)
			_, err = other.Generate(t.Context(), next)
			require.NoError(t, err)
			field, _, _ := strings.Cut(tt.want, ":")
			assert.NotContains(t, otherSrv.Requests()[0].Body, field)
		})
	}
}

func TestPrintingShowsNoKey(t *testing.T) {
	cfg := openai.Config{APIKey: key, Model: "m"}
	assert.NotContains(t, fmt.Sprintf("%v %+v %#v %+v %#v", cfg, cfg, cfg, openai.New(cfg), openai.New(cfg)), key)
}

func TestOptionsAndToolChoice(t *testing.T) {
	client, srv := start(t, openai.Config{}, reply{Status: 400, Body: `{"error":{"message":"Unrecognized request argument supplied: num_ctx"}}`}, hello)
	req := hi(llm.Request{Tools: []llm.ToolSpec{{Name: "stock", Strict: true}}, ToolChoice: "stock", Temperature: new(0.5), Effort: llm.EffortOn,
		Options: map[string]any{"top_k": 3, "num_ctx": 99, "temperature": 2, "model": "dear"}})
	resp, err := client.Generate(t.Context(), req)
	require.NoError(t, err)
	assert.Equal(t, []string{"the model does not take num_ctx, so it was left out"}, resp.Warnings)
	sent := srv.Requests()[1]
	assert.Equal(t, "3", sent.Field("top_k"))
	assert.Empty(t, sent.Field("num_ctx"))
	assert.Equal(t, "0.5", sent.Field("temperature"))
	assert.Equal(t, `"m"`, sent.Field("model"))
	assert.Equal(t, `"medium"`, sent.Field("reasoning_effort"))
	assert.JSONEq(t, `{"type": "function", "function": {"name": "stock"}}`, sent.Field("tool_choice"))
	assert.Contains(t, sent.Field("tools"), `"strict":true`)
	assert.Len(t, req.Options, 4)
}

func TestModels(t *testing.T) {
	client, srv := start(t, openai.Config{}, reply{Body: `{"data": [{"id": "a"}, {"id": "b"}]}`})
	names, err := llm.Models(t.Context(), llm.WithCache(llm.WithRetry(client, llm.Retry{}), llm.Cache{}))
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, names)
	assert.Equal(t, "/v1/models", srv.Requests()[0].URL.Path)
	assert.Equal(t, "Bearer "+key, srv.Requests()[0].Header.Get("Authorization"))
}

func TestAModelWithoutToolsIsOfferedThemOnce(t *testing.T) {
	client, srv := start(t, openai.Config{}, refusal("m does not support tools"), hello)
	for range 2 {
		_, err := client.Generate(t.Context(), hi(llm.Request{Tools: stock}))
		require.ErrorIs(t, err, llm.ErrToolsUnsupported)
	}
	assert.Len(t, srv.Requests(), 1)

	for _, other := range []llm.Request{{}, {Model: "another", Tools: stock}} {
		_, err := client.Generate(t.Context(), hi(other))
		require.NoError(t, err)
	}
}

func TestLogProbsAreNeverWhyACallFails(t *testing.T) {
	fine := reply{Body: whole(`"content":"a"`, "stop", "")}
	forbidden := reply{Status: 403, Body: `{"error":{"message":"You are not allowed to request logprobs from this model"}}`}
	for _, refused := range []reply{forbidden, refusal("Invalid request")} {
		client, server := start(t, openai.Config{}, refused, fine, fine)
		for range 2 {
			resp, err := client.Generate(t.Context(), hi(llm.Request{LogProbs: 20}))
			require.NoError(t, err)
			assert.Empty(t, resp.Warnings)
		}
		sent := server.Requests()
		require.Len(t, sent, 3)
		assert.Equal(t, "20", sent[0].Field("top_logprobs"))
		assert.Empty(t, sent[2].Field("logprobs"), "the refusal is remembered")
	}
}

func TestTheResponsesAPIGivesLogProbs(t *testing.T) {
	client, server := start(t, openai.Config{API: openai.APIResponses}, reply{Body: `{"status":"completed","output":[{"type":"message","content":` +
		`[{"type":"output_text","text":"a","logprobs":[{"token":"a","logprob":-0.5,"bytes":[97],"top_logprobs":[]}]}]}]}`})
	resp, err := client.Generate(t.Context(), hi(llm.Request{LogProbs: 3}))
	require.NoError(t, err)
	assert.Equal(t, []llm.Token{{Text: "a", LogProb: -0.5, Top: []llm.Token{}}}, resp.LogProbs)
	assert.Contains(t, server.Requests()[0].Field("include"), "message.output_text.logprobs")
}
