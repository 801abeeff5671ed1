//go:build live

package gemini_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/genai"

	"github.com/reasoning/reasoning/llm/gemini"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// TestLive checks the service that GEMINI_API_KEY, or the variables of Vertex AI, name.
func TestLive(t *testing.T) {
	model := os.Getenv("REASONING_MODEL")
	require.NotEmpty(t, model, "set REASONING_MODEL")
	client, err := genai.NewClient(t.Context(), nil)
	require.NoError(t, err)
	features := llmtest.Features{Schema: true, Tools: true}
	require.NoError(t, llmtest.TestLLM(t.Context(), gemini.New(gemini.Config{Client: client, Model: model}), features))
}
