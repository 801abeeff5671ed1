package anthropic_test

import (
	"encoding/json"
	"fmt"
	"testing"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/anthropic"
)

// The protocol itself is tested in internal/messages. These tests are of the way through the SDK.

const key = "sk-ant-secret-123"

var hi = []llm.Message{llm.User("hi")}

func clientAt(url string) *anthropic.Client {
	client := sdk.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(url), option.WithAPIKey(key))
	return anthropic.New(anthropic.Config{Client: client, Model: "clerk", Retry: testkit.QuickRetry})
}

func TestTheAgent(t *testing.T) {
	testkit.RunAgent(t, clientAt(testkit.Serve(t, testkit.Clerk{Signs: true})))
}

func TestTheSDKLeavesTheOrderOfASchemaAlone(t *testing.T) {
	const schema = `{"type":"object","properties":{"reasoning":{"type":"string"},"answer":{"type":"string"}},"additionalProperties":false}`
	srv := testkit.StartServer(t, testkit.Reply{
		Header: map[string]string{"Content-Type": "application/json"},
		Body:   `{"type":"message","content":[{"type":"text","text":"{}"}],"stop_reason":"end_turn"}`,
	})
	_, err := clientAt(srv.URL).Generate(t.Context(), llm.Request{Messages: hi, Schema: json.RawMessage(schema)})
	require.NoError(t, err)
	sent := srv.Requests()[0]
	assert.Contains(t, sent.Body, schema)
	assert.Equal(t, "/v1/messages", sent.URL.Path)
	assert.Equal(t, "Bearer "+key, sent.Header.Get("Authorization"))
}

func TestALimitThatTheSDKTakesOnlyOnAStream(t *testing.T) {
	client := clientAt(testkit.Serve(t, testkit.Clerk{}))
	resp, err := client.Generate(t.Context(), llm.Request{Messages: hi, MaxTokens: 64000})
	require.NoError(t, err)
	assert.Equal(t, "I don't know.", resp.Message.Content)
}

func TestErrorsAreOursAndAreRetriedInOneLayer(t *testing.T) {
	for _, tt := range []struct {
		status        int
		kind, message string
		want          error
		attempts      int
	}{
		{401, "authentication_error", "invalid x-api-key " + key, llm.ErrAuth, 1},
		{400, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum", llm.ErrContextOverflow, 1},
		{400, "invalid_request_error", "Your credit balance is too low", llm.ErrQuota, 1},
		{404, "not_found_error", "model: clerk", llm.ErrUnknownModel, 1},
		{429, "rate_limit_error", "slow down", llm.ErrRateLimit, 3},
		{529, "overloaded_error", "Overloaded", llm.ErrUnavailable, 3},
		{200, "overloaded_error", "Overloaded", llm.ErrUnavailable, 3},
	} {
		body := fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%q}}`, tt.kind, tt.message)
		if tt.status == 200 {
			body = "event: error\ndata: " + body + "\n\n"
		}
		srv := testkit.StartServer(t, testkit.Reply{Status: tt.status, Body: body})
		client := clientAt(srv.URL)
		_, err := client.Generate(t.Context(), llm.Request{Messages: hi, OnDelta: func(llm.Delta) {}})
		require.ErrorIs(t, err, tt.want, body)
		assert.Len(t, srv.Requests(), tt.attempts, body)
		assert.NotContains(t, fmt.Sprintf("%v %+v", err, client), key)
	}
	_, err := anthropic.New(anthropic.Config{Model: "m"}).Generate(t.Context(), llm.Request{Messages: hi})
	assert.ErrorContains(t, err, "Config.Client is not set")
}
