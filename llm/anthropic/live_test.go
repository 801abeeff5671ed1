//go:build live

package anthropic_test

import (
	"os"
	"testing"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm/anthropic"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// TestLive checks the server that ANTHROPIC_API_KEY and ANTHROPIC_BASE_URL name.
func TestLive(t *testing.T) {
	model := os.Getenv("REASONING_MODEL")
	require.NotEmpty(t, model, "set REASONING_MODEL")
	isHosted := os.Getenv("ANTHROPIC_BASE_URL") == "" // local servers enforce no schema in this protocol
	client := anthropic.New(anthropic.Config{Client: sdk.NewClient(), Model: model})
	require.NoError(t, llmtest.TestLLM(t.Context(), client, llmtest.Features{Schema: isHosted, Tools: isHosted}))
}
