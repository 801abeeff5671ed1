package openai_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/openai"
)

// This file is for what one vendor or another does in a way of its own.

const (
	atGemini     = "https://generativelanguage.googleapis.com/v1beta/openai"
	atAnthropic  = "https://api.anthropic.com/v1"
	atDeepSeek   = "https://api.deepseek.com"
	atOpenRouter = "https://openrouter.ai/api/v1"
)

func objection(status int, message string) reply {
	text, _ := json.Marshal(message)
	return reply{Status: status, Body: `{"error":{"message":` + string(text) + `}}`}
}

func eventStream(events ...string) reply {
	return reply{Body: "data: " + strings.Join(events, "\n\ndata: ") + "\n\n"}
}

func TestCommentaryIsNotTheReply(t *testing.T) {
	item := func(phase string) string {
		return `{"type":"message","role":"assistant","phase":"` + phase + `","content":[{"type":"output_text","text":"36"}]}`
	}
	whole := `{"status":"completed","output":[` + item("commentary") + `,` + item("final_answer") + `]}`
	const delta = `{"type":"response.output_text.delta","delta":"36"}`
	streamed := eventStream(`{"type":"response.output_item.added","item":`+item("commentary")+`}`, delta,
		`{"type":"response.output_item.added","item":`+item("final_answer")+`}`, delta, `{"type":"response.completed","response":`+whole+`}`)
	client, srv := start(t, openai.Config{API: openai.APIResponses}, reply{Body: whole}, streamed)

	resp, err := client.Generate(t.Context(), hi(llm.Request{}))
	require.NoError(t, err)
	assert.Equal(t, "36", resp.Message.Content)

	shown := ""
	chat := []llm.Message{llm.User("hi"), resp.Message, llm.User("again")}
	resp, err = client.Generate(t.Context(), llm.Request{Messages: chat, OnDelta: func(d llm.Delta) { shown += d.Content }})
	require.NoError(t, err)
	assert.Equal(t, "36", resp.Message.Content)
	assert.Equal(t, "36", shown)
	assert.Regexp(t, `"phase":"commentary".*"phase":"final_answer"`, srv.Requests()[1].Field("input"))
}

func TestAReasonWithADetailIsNoNormalStop(t *testing.T) {
	for reason, want := range map[string]llm.Finish{
		"content_filter: RECITATION": llm.FinishFiltered, "function_call_filter: MALFORMED_FUNCTION_CALL": llm.FinishLength, "STOP": llm.FinishStop,
	} {
		client, _ := start(t, openai.Config{}, reply{Body: `{"choices":[{"message":{"content":"It was the"},"finish_reason":"` + reason + `"}]}`})
		resp, err := client.Generate(t.Context(), hi(llm.Request{}))
		require.NoError(t, err)
		assert.Equal(t, want, resp.Finish, reason)
	}
}

func TestErrorsThatARetryCannotMend(t *testing.T) {
	for _, tt := range []struct {
		reply reply
		want  error
		says  string
	}{
		{objection(500, "Context size has been exceeded."), llm.ErrContextOverflow, ""},
		{objection(500, "context shift is disabled"), llm.ErrContextOverflow, ""},
		{objection(400, "prompt too long; exceeded max context length by 12 tokens"), llm.ErrContextOverflow, ""},
		{objection(400, "litellm.ContextWindowExceededError: too much"), llm.ErrContextOverflow, ""},
		{objection(400, "The prompt (length 9000) is longer than the maximum model length of 8192."), llm.ErrContextOverflow, ""},
		{objection(429, "Request too large for m on tokens per min (TPM): Limit 30000, Requested 45000."), llm.ErrContextOverflow, "limit on tokens"},
		{objection(403, "m requires moderation on OpenAI. Your input was flagged"), llm.ErrBadRequest, "change the input"},
		{objection(400, "API key not valid. Please pass a valid API key."), llm.ErrAuth, ""},
		{reply{Status: 400, Body: `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"prompt is too long\"}}"}}}`},
			llm.ErrContextOverflow, "Provider returned error: prompt is too long"},
	} {
		client, srv := start(t, openai.Config{}, tt.reply)
		_, err := client.Generate(t.Context(), hi(llm.Request{}))
		require.ErrorIs(t, err, tt.want, tt.reply.Body)
		require.ErrorContains(t, err, tt.says)
		assert.Len(t, srv.Requests(), 1, tt.reply.Body)
	}
}

func TestFragmentsOfSignedThinkingGoBackWhole(t *testing.T) {
	fragment := func(members string) string {
		return `{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","index":0,` + members + `}]}}]}`
	}
	client, srv := start(t, openai.Config{BaseURL: atOpenRouter}, eventStream(fragment(`"text":"Let me "`), fragment(`"text":"see."`),
		fragment(`"signature":"sig"`), `{"choices":[{"delta":{"content":"Yes"},"finish_reason":"stop"}]}`, "[DONE]"), hello)
	resp, err := client.Generate(t.Context(), hi(llm.Request{OnDelta: func(llm.Delta) {}}))
	require.NoError(t, err)
	_, err = client.Generate(t.Context(), llm.Request{Messages: []llm.Message{llm.User("hi"), resp.Message, llm.User("so?")}})
	require.NoError(t, err)
	assert.Contains(t, srv.Requests()[1].Body, `"reasoning_details":[{"type":"reasoning.text","index":0,"text":"Let me see.","signature":"sig"}]`)
}

func TestStreamedCallsWithoutIDsStayApart(t *testing.T) {
	call := func(name string) string {
		return `{"choices":[{"delta":{"tool_calls":[{"id":"","function":{"name":"` + name + `","arguments":"{}"}}]}}]}`
	}
	client, _ := start(t, openai.Config{}, eventStream(call("a"), call("b"), `{"choices":[{"delta":{},"finish_reason":"stop"}]}`, "[DONE]"))
	resp, err := client.Generate(t.Context(), hi(llm.Request{Tools: stock, OnDelta: func(llm.Delta) {}}))
	require.NoError(t, err)
	require.Len(t, resp.Message.ToolCalls, 2)
	second := resp.Message.ToolCalls[1]
	assert.Equal(t, "b", second.Name)
	assert.Equal(t, "{}", second.Arguments)
}

func TestEachVendorGetsWhatItTakes(t *testing.T) {
	closed := func(property string) json.RawMessage {
		return json.RawMessage(`{"type":"object","properties":{"a":` + property + `},"required":["a"],"additionalProperties":false}`)
	}
	for _, tt := range []struct {
		address      string
		req          llm.Request
		sent, unsent string
	}{
		{"", llm.Request{Tools: []llm.ToolSpec{{Name: "f", Parameters: json.RawMessage(`{"type":"object"}`)}}}, `"properties":{}`, "strict"},
		{atGemini, llm.Request{Schema: closed(`{"type":["string","null"]}`)}, `"json_schema"`, `["string","null"]`},
		{atAnthropic, llm.Request{Schema: closed(`{"type":"array","items":{"type":"string"},"maxItems":3}`)}, `"json_schema"`, `"maxItems":3`},
		{atDeepSeek, llm.Request{Effort: llm.EffortNone}, `"thinking":{"type":"disabled"}`, "reasoning_effort"},
		{atDeepSeek, llm.Request{Effort: llm.EffortOn}, `"thinking":{"type":"enabled"}`, "reasoning_effort"},
		{"https://api.openai.com/v1", llm.Request{Effort: llm.EffortOn}, `"reasoning_effort":"medium"`, "thinking"},
	} {
		client, srv := start(t, openai.Config{BaseURL: tt.address}, hello)
		_, err := client.Generate(t.Context(), hi(tt.req))
		require.NoError(t, err)
		assert.Contains(t, srv.Requests()[0].Body, tt.sent)
		assert.NotContains(t, srv.Requests()[0].Body, tt.unsent)
	}
	gemini, _ := start(t, openai.Config{BaseURL: atGemini}, hello)
	assert.True(t, gemini.Thinks(t.Context(), ""), "so that the Engine sends no temperature of 0")
}

func TestWhatWasRefusedOnceIsRemembered(t *testing.T) {
	for _, tt := range []struct {
		api                  openai.API
		req                  llm.Request
		refusal, field, want string
	}{
		{openai.APIChat, llm.Request{Effort: llm.EffortNone},
			"Unsupported value: 'reasoning_effort' does not support 'none' with this model. Supported values are: 'minimal', 'low', 'medium', and 'high'.",
			"reasoning_effort", `"minimal"`},
		{openai.APIChat, llm.Request{Effort: llm.EffortNone},
			"Unsupported value: 'reasoning_effort' does not support 'none' with this model. Supported values are: 'low', 'medium', and 'high'.",
			"reasoning_effort", `"low"`},
		{openai.APIChat, llm.Request{MaxTokens: 50000},
			"max_tokens is too large: 50000. This model supports at most 16384 completion tokens, whereas you provided 50000.", "max_tokens", "16384"},
		{openai.APIChat, llm.Request{Options: map[string]any{"top_k": 5}}, "Unrecognized request argument supplied: top_k", "top_k", ""},
		{openai.APIResponses, llm.Request{}, "Encrypted content is not supported with this model.", "include", ""},
	} {
		success := hello
		if tt.api == openai.APIResponses {
			success.Body = `{"status":"completed","output":[]}`
		}
		client, srv := start(t, openai.Config{API: tt.api}, objection(400, tt.refusal), success)
		for range 2 {
			_, err := client.Generate(t.Context(), hi(tt.req))
			require.NoError(t, err, tt.refusal)
		}
		sent := srv.Requests()
		require.Len(t, sent, 3)
		assert.NotEqual(t, tt.want, sent[0].Field(tt.field))
		assert.Equal(t, tt.want, sent[1].Field(tt.field), tt.refusal)
		assert.Equal(t, tt.want, sent[2].Field(tt.field), tt.refusal)
	}
}

func TestOneRefusedSchemaLeavesOthersEnforced(t *testing.T) {
	client, srv := start(t, openai.Config{}, objection(400, "response_format: For 'array' type, property 'maxItems' is not supported"), hello)
	for _, schema := range []json.RawMessage{schema, otherSchema} {
		_, err := client.Generate(t.Context(), hi(llm.Request{Schema: schema}))
		require.NoError(t, err)
	}
	assert.NotContains(t, srv.Requests()[1].Field("response_format"), "json_schema")
	assert.Contains(t, srv.Requests()[2].Field("response_format"), "json_schema")
}

func TestWritesToTheCacheAreCounted(t *testing.T) {
	client, _ := start(t, openai.Config{}, reply{Body: `{"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}],` +
		`"usage":{"prompt_tokens":100,"completion_tokens":1,"prompt_tokens_details":{"cached_tokens":20,"cache_write_tokens":70}}}`})
	resp, err := client.Generate(t.Context(), hi(llm.Request{}))
	require.NoError(t, err)
	assert.Equal(t, llm.Usage{InputTokens: 100, OutputTokens: 1, CachedTokens: 20, CacheWriteTokens: 70, Reported: true}, resp.Usage)
}
