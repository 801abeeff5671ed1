//go:build live

package testkit

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/ollama"
	"github.com/reasoning/reasoning/llm/openai"
)

func TestALabelHasAProbabilityFromBeforeTheMask(t *testing.T) {
	name := os.Getenv("REASONING_MODEL")
	for adapter, model := range map[string]llm.LLM{
		"ollama": ollama.New(ollama.Config{BaseURL: os.Getenv("OLLAMA_HOST"), Model: name}),
		"openai": openai.New(openai.Config{BaseURL: os.Getenv("OPENAI_BASE_URL"), Model: name}),
	} {
		engine := &reasoning.Engine{LLM: model, Effort: llm.EffortNone, MaxReplyTokens: 100, Format: reasoning.OneOf("card_lost", "card_late", "refund")}
		trace, err := engine.Ask(t.Context(), "I have lost my card.")
		require.NoError(t, err, adapter)
		assert.Equal(t, reasoning.BasisProbability, trace.Confidence.Basis, adapter)
		assert.InDelta(t, 1, trace.Probabilities["card_lost"]+trace.Probabilities["card_late"]+trace.Probabilities["refund"], 1e-6, adapter)

		resp, err := model.Generate(t.Context(), llm.Request{
			Messages: []llm.Message{llm.User("What is the capital of France?")}, Effort: llm.EffortNone, MaxTokens: 20, LogProbs: 1,
			Schema: json.RawMessage(`{"type":"object","properties":{"zq":{"type":"boolean"}},"required":["zq"]}`),
		})
		require.NoError(t, err, adapter)
		require.NotEmpty(t, resp.LogProbs, adapter)
		likeliest := resp.LogProbs[0].Top[0].Text
		assert.False(t, strings.HasPrefix(strings.TrimSpace(likeliest), "{"), "%s lists %q first, which the mask allows", adapter, likeliest)
	}
}
