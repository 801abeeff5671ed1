package openai_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/openai"
)

const (
	thought  = `{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"hm"}],"encrypted_content":"sealed"}`
	called   = `{"status":"completed","output":[` + thought + `,{"type":"function_call","id":"fc_1","call_id":"c1","name":"stock","arguments":"{}"}]}`
	said     = `"output":[{"type":"message","content":[{"type":"output_text","text":"four END more"}]}]`
	answered = `{"status":"completed","error":null,` + said + `,"usage":{"input_tokens":7,"output_tokens":3,"output_tokens_details":{"reasoning_tokens":2}}}`
)

func TestWhichCallsUseResponses(t *testing.T) {
	for _, tt := range []struct {
		name string
		cfg  openai.Config
		req  llm.Request
		path string
	}{
		{"tools on a model that needs it", openai.Config{Model: "gpt-6-astra"}, llm.Request{Tools: stock}, "/v1/responses"},
		{"tools while it thinks", openai.Config{Model: "gpt-6-sol"}, llm.Request{Tools: stock}, "/v1/responses"},
		{"no tools", openai.Config{Model: "gpt-6-astra"}, llm.Request{}, "/v1/chat/completions"},
		{"forced on", openai.Config{API: openai.APIResponses}, llm.Request{}, "/v1/responses"},
		{"forced off", openai.Config{Model: "gpt-6-astra", API: openai.APIChat}, llm.Request{Tools: stock}, "/v1/chat/completions"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			client, srv := start(t, tt.cfg, map[string]reply{"/v1/responses": {Body: answered}, "/v1/chat/completions": hello}[tt.path])
			_, err := client.Generate(t.Context(), hi(tt.req))
			require.NoError(t, err)
			assert.Equal(t, tt.path, srv.Requests()[0].URL.Path)
		})
	}
}

func TestResponsesToolLoop(t *testing.T) {
	client, srv := start(t, openai.Config{Model: "my-deployment", Extra: map[string]any{"user": "u"}},
		refusal("Function tools are not supported in /v1/chat/completions. Please use /v1/responses instead."), reply{Body: called}, reply{Body: answered})
	req := llm.Request{Tools: stock, Schema: schema, Temperature: new(0.0), Seed: new(int64(1)), Stop: []string{" END"}, MaxTokens: 99, Effort: llm.EffortLow,
		Messages: []llm.Message{llm.User("hi", llm.Image{URL: "https://example.com/a.png"})}}
	resp, err := client.Generate(t.Context(), req)
	require.NoError(t, err)
	assert.Equal(t, []llm.ToolCall{{ID: "c1", Name: "stock", Arguments: "{}"}}, resp.Message.ToolCalls)
	assert.Equal(t, "hm", resp.Message.Thinking)
	assert.Equal(t, llm.FinishToolCalls, resp.Finish)

	req.Messages = append(req.Messages, resp.Message, llm.Message{Role: llm.RoleTool, ToolCallID: "c1"})
	resp, err = client.Generate(t.Context(), req)
	require.NoError(t, err)
	assert.Equal(t, "four", resp.Message.Content)
	assert.Equal(t, llm.Usage{InputTokens: 7, OutputTokens: 3, ThinkingTokens: 2, Reported: true}, resp.Usage)
	assert.Contains(t, resp.Warnings[0], "seed")

	require.Len(t, srv.Requests(), 3)
	for field, want := range map[string]string{
		"input": `[{"role":"user","content":[{"type":"input_text","text":"hi"},{"type":"input_image","image_url":"https://example.com/a.png"}]},` + thought +
			`,{"type":"function_call","call_id":"c1","name":"stock","arguments":"{}"},{"type":"function_call_output","call_id":"c1","output":""}]`,
		"text":  `{"format":{"type":"json_schema","name":"reply","schema":` + string(schema) + `,"strict":true}}`,
		"tools": `[{"name":"stock","parameters":{"type":"object","properties":{}},"strict":false,"type":"function"}]`,
		"store": "false", "include": `["reasoning.encrypted_content"]`, "temperature": "0", "max_output_tokens": "99",
		"reasoning": `{"effort":"low","summary":"auto"}`, "user": `"u"`, "stop": "", "seed": "",
	} {
		assert.Equal(t, want, srv.Requests()[2].Field(field), field)
	}
}

func TestResponsesEndings(t *testing.T) {
	const piece = `{"type":"response.output_text.delta","delta":"four END more"}`
	for _, tt := range []struct {
		name, body string
		finish     llm.Finish
		err        error
	}{
		{"streamed", "event: x\n" + sse(piece, `{"type":"response.completed","response":`+answered+`}`), llm.FinishStop, nil},
		{"not streamed", answered, llm.FinishStop, nil},
		{"cut off", `{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},` + said + `}`, llm.FinishLength, nil},
		{"filtered", `{"status":"incomplete","incomplete_details":{"reason":"content_filter"},` + said + `}`, llm.FinishFiltered, nil},
		{"broken off", sse(piece), "", llm.ErrUnavailable},
		{"failed", sse(`{"type":"response.failed","response":{"status":"failed","error":{"code":"rate_limit_exceeded","message":"x"}}}`), "", llm.ErrRateLimit},
		{"an error event", sse(`{"type":"error","code":"context_length_exceeded","message":"x"}`), "", llm.ErrContextOverflow},
	} {
		t.Run(tt.name, func(t *testing.T) {
			client, _ := start(t, openai.Config{API: openai.APIResponses}, reply{Body: tt.body})
			streamed := ""
			resp, err := client.Generate(t.Context(), hi(llm.Request{OnDelta: func(d llm.Delta) { streamed += d.Content }}))
			require.ErrorIs(t, err, tt.err)
			assert.Equal(t, tt.finish, resp.Finish)
			if err == nil {
				assert.Equal(t, "four END more", streamed)
				assert.Equal(t, streamed, resp.Message.Content)
			}
		})
	}
}
