package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

var hello = llm.Request{Messages: []llm.Message{llm.User("What is 17 * 5?")}}

func TestAProtocolInTheTextIsLeftAlone(t *testing.T) {
	fake := llmtest.New(t, llmtest.Text("Thought: Hm.\nFinal Answer: 85"))
	req := hello
	req.Stop = []string{"Observation:"}
	resp, err := Model(&reasoning.Engine{LLM: fake}, "cot").Generate(t.Context(), req)
	require.NoError(t, err)
	assert.Equal(t, "Thought: Hm.\nFinal Answer: 85", resp.Message.Content)

	_, err = Model(&reasoning.Engine{LLM: fake}, "cto").Generate(t.Context(), hello)
	assert.ErrorContains(t, err, "unknown strategy")
}

func TestAFrameworksErrorsAreTypedByTheirText(t *testing.T) {
	for text, kind := range map[string]error{
		"API returned unexpected status code: 429: slow down":         llm.ErrRateLimit,
		`POST "http://localhost/v1": 401 Unauthorized sk-abcdefgh123`: llm.ErrAuth,
		"Error 400, Message: prompt is too long":                      llm.ErrContextOverflow,
		"the stream broke":                                            llm.ErrUnavailable,
	} {
		_, err := LLM("", func(context.Context, llm.Request, *wire.Text) (llm.Response, string, error) {
			return llm.Response{}, "", errors.New(text)
		}).Generate(t.Context(), hello)
		assert.ErrorIs(t, err, kind)
		assert.NotContains(t, err.Error(), "sk-a")
	}
}

func TestPayloadsCrossInBothDirections(t *testing.T) {
	ours, theirs := json.RawMessage(`{"from":"x"}`), map[string]any{"signature": "abc"}
	assert.JSONEq(t, string(ours), string(Payload(Extras(ours))))
	assert.Equal(t, theirs, Extras(Payload(theirs)))
	assert.Nil(t, Payload(Extras(nil)))
}

func TestAClientsPayloadKeepsOnlyItsSignatures(t *testing.T) {
	edited := Payload(map[string]any{"signature": "abc", "cache": map[string]any{"name": "stored"}, "response-id": "stored"})
	assert.Equal(t, map[string]any{"signature": "abc"}, Extras(Signatures(edited)))
}

func TestStopStringsDoNotGetRoundAThreshold(t *testing.T) {
	req := hello
	req.Stop = []string{"Observation:"}
	_, err := Model(&reasoning.Engine{LLM: llmtest.New(t), MinConfidence: 0.9}, "consistency").Generate(t.Context(), req)
	assert.ErrorContains(t, err, "MinConfidence")
}
