package openai_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/openai"
)

// This file is for a client that callers share who do not trust each other, as behind a gateway.

var otherSchema = json.RawMessage(`{"type":"object","properties":{},"additionalProperties":false}`)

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
		"max_tokens is at most 100 with this": {MaxTokens: 901},
		`stop has unsupported "max_tokens"`:   {Stop: []string{"max_tokens"}, MaxTokens: 900},
		`stop has unsupported "schema"`:       {Stop: []string{"schema"}, Schema: schema},
		`schema has unknown "temperature"`:    {Schema: json.RawMessage(`{"title":"temperature"}`), Temperature: new(0.5)},
		`schema has unknown "verbosity"`:      {Schema: json.RawMessage(`{"title":"verbosity"}`), Options: other.Options},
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

func TestAQuotedStopStringMovesNobodyToAnotherAPI(t *testing.T) {
	client, srv := start(t, openai.Config{}, refusal(`bad stop "v1/responses"`), reply{Body: answered}, hello)
	for _, stop := range []string{"v1/responses", "x"} {
		_, err := client.Generate(t.Context(), hi(llm.Request{Stop: []string{stop}}))
		require.NoError(t, err)
	}
	assert.Equal(t, `["x"]`, srv.Requests()[2].Field("stop"))
}

// varied returns the nth of many requests that differ in every value but the temperature.
func varied(n int) llm.Request {
	return hi(llm.Request{
		Temperature: new(0.0), MaxTokens: 100 + n, Stop: []string{fmt.Sprint(n)}, OnDelta: func(llm.Delta) {},
		Schema:  json.RawMessage(fmt.Sprintf(`{"type":"integer","maximum":%d}`, n)),
		Options: map[string]any{"top_k": 5, "min_p": n},
	})
}

func TestALessonOutlivesTheValuesOfOtherFields(t *testing.T) {
	for says, success := range map[string]reply{
		"'max_tokens' is not supported. Use 'max_completion_tokens' instead.": hello,
		"unknown field stream_options":                                        hello,
		"'temperature' does not support 0":                                    hello,
		"Unrecognized request argument: top_k":                                hello,
		"This model is only supported in v1/responses":                        {Body: `{"status":"completed","output":[]}`},
	} {
		client, srv := start(t, openai.Config{}, refusal(says), success)
		for n := range 2 {
			_, err := client.Generate(t.Context(), varied(n))
			require.NoError(t, err, says)
		}
		fresh, adapted := start(t, openai.Config{}, refusal(says), success)
		_, err := fresh.Generate(t.Context(), varied(1))
		require.NoError(t, err, says)
		assert.Equal(t, adapted.Requests()[1].Body, srv.Requests()[2].Body, says)
	}
}

func TestAModelWithoutToolsIsNotOfferedOthers(t *testing.T) {
	client, srv := start(t, openai.Config{}, refusal("m does not support tools"))
	for n := range 3 {
		req := varied(n)
		req.Tools = []llm.ToolSpec{{Name: fmt.Sprint("tool", n)}}
		_, err := client.Generate(t.Context(), req)
		require.ErrorIs(t, err, llm.ErrToolsUnsupported)
	}
	assert.Len(t, srv.Requests(), 1)
}

func TestAPlainSchemaShowsWhetherAModelTakesAny(t *testing.T) {
	refused := refusal("response_format is not supported")
	for want, toPlainSchema := range map[string]reply{"json_object": refused, "json_schema": hello} {
		client, srv := start(t, openai.Config{}, refused, hello, refused, hello, toPlainSchema, hello)
		for n := range 3 {
			_, err := client.Generate(t.Context(), varied(n))
			require.NoError(t, err)
		}
		require.Len(t, srv.Requests(), 6)
		assert.Contains(t, srv.Requests()[5].Field("response_format"), want)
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
