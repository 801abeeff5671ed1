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

// This file is for a client that callers share who do not trust each other, as behind a gateway.

func verbosity(level string) llm.Request {
	return llm.Request{Options: map[string]any{"verbosity": level}}
}

func TestABadValueIsItsSendersError(t *testing.T) {
	for says, tt := range map[string]struct {
		bad, good llm.Request
		field     string
	}{
		"Invalid 'seed': integer below minimum value": {llm.Request{Seed: new(int64(-1))}, llm.Request{Seed: new(int64(7))}, "seed"},
		"seed 666 is not allowed":                     {llm.Request{Seed: new(int64(666))}, llm.Request{Seed: new(int64(7))}, "seed"},
		"Invalid 'stop': string too long":             {llm.Request{Stop: []string{"long"}}, llm.Request{Stop: []string{"x"}}, "stop"},
		"bad temperature":                             {llm.Request{Temperature: new(9.0)}, llm.Request{Temperature: new(0.5)}, "temperature"},
		"Unsupported value: 'verbosity' does not support 'low' with this model.": {verbosity("low"), verbosity("medium"), "verbosity"},
	} {
		client, srv := start(t, openai.Config{}, refusal(says), hello)
		_, err := client.Generate(t.Context(), hi(tt.bad))
		require.ErrorIs(t, err, llm.ErrBadRequest, says)
		_, err = client.Generate(t.Context(), hi(tt.good))
		require.NoError(t, err, says)
		assert.NotEmpty(t, srv.Requests()[1].Field(tt.field), says)
	}
}

func TestWhatOneCallerTeachesChangesNothingForAnother(t *testing.T) {
	other := llm.Request{Schema: schema, Stop: []string{"x"}, Temperature: new(0.5), MaxTokens: 900, Options: map[string]any{"verbosity": "low"}}
	for says, first := range map[string]llm.Request{
		`stop has "unsupported"`:              {Stop: []string{"unsupported"}},
		`verbosity cannot be "unknown"`:       verbosity("unknown"),
		"response_format could not be read":   {Schema: json.RawMessage(`{"type":"array"}`)},
		"temperature and top_p do not mix":    {Temperature: new(0.5), TopP: new(0.5)},
		"max_tokens is at most 100 with this": {MaxTokens: 900, TopP: new(0.5)},
	} {
		client, srv := start(t, openai.Config{}, hello, refusal(says), hello)
		for _, req := range []llm.Request{other, first, other} {
			_, err := client.Generate(t.Context(), hi(req))
			require.NoError(t, err, says)
		}
		require.Len(t, srv.Requests(), 4, says)
		assert.Equal(t, srv.Requests()[0].Body, srv.Requests()[3].Body, says)
	}
}

func TestAServerWithoutSeedsIsNotOfferedEachSamples(t *testing.T) {
	client, srv := start(t, openai.Config{}, refusal(`Unknown name "seed"`), hello)
	for seed := range int64(3) {
		_, err := client.Generate(t.Context(), hi(llm.Request{Seed: &seed}))
		require.NoError(t, err)
	}
	assert.Len(t, srv.Requests(), 4)
}

func TestAQuotedChatDoesNotTakeToolsAway(t *testing.T) {
	const words = "m does not support tools"
	client, _ := start(t, openai.Config{}, refusal("cannot read: "+words), hello)
	_, err := client.Generate(t.Context(), llm.Request{Tools: stock, Messages: []llm.Message{llm.User(words)}})
	require.Error(t, err)
	_, err = client.Generate(t.Context(), hi(llm.Request{Tools: stock}))
	assert.NoError(t, err)
}

func TestOnlyThinkingComesOutOfAnEditedPayload(t *testing.T) {
	const edits = `"items": [{"type": "item_reference", "id": "stored"}, {"type": "reasoning", "id": "stored"},
		{"role": "user", "content": [{"type": "input_file", "file_id": "stored"}]},
		{"type": "message", "phase": "commentary", "id": "stored", "content": [{"type": "input_file", "file_id": "stored"}]},
		{"type": "reasoning", "id": "stored", "content": [{"type": "input_file", "file_id": "stored"}]},
		{"type": "reasoning", "encrypted_content": "kept", "summary": [{"type": "input_file", "file_id": "stored"}], "file_id": "stored"}],
		"reasoning_details": [{"type": "file", "id": "stored"}, {"type": "reasoning.text", "text": "kept", "file": "stored"}],
		"extra_content": {"google": {"cached_content": "stored", "thought_signature": "sig"}}`
	for api, success := range map[openai.API]reply{openai.APIChat: hello, openai.APIResponses: {Body: answered}} {
		client, srv := start(t, openai.Config{API: api}, success)
		edited := json.RawMessage(`{"from": "` + strings.TrimPrefix(srv.URL, "http://") + `", ` + edits + `}`)
		turn := llm.Message{Role: llm.RoleAssistant, Provider: edited, ToolCalls: []llm.ToolCall{{ID: "1", Name: "stock", Provider: edited}}}
		_, err := client.Generate(t.Context(), llm.Request{Messages: []llm.Message{llm.User("hi"), turn}})
		require.NoError(t, err)
		assert.Contains(t, srv.Requests()[0].Body, "kept", api)
		assert.NotRegexp(t, "stored|input_file|item_reference", srv.Requests()[0].Body, api)
	}
}
