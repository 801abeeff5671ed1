//go:build live

// These tests check the adapters of this module against a real server:
//
//	LOCAL_MODEL=135M scripts/with-local-model go test -tags live ./internal/testkit

package testkit

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/llm/ollama"
	"github.com/reasoning/reasoning/llm/openai"
)

func TestAdapters(t *testing.T) {
	model := os.Getenv("REASONING_MODEL")
	require.NotEmpty(t, model, "run this under scripts/with-local-model")
	for name, client := range map[string]llm.LLM{
		"ollama": ollama.New(ollama.Config{BaseURL: os.Getenv("OLLAMA_HOST"), Model: model}),
		"openai": openai.New(openai.Config{BaseURL: os.Getenv("OPENAI_BASE_URL"), Model: model}),
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, llmtest.TestLLM(t.Context(), client, llmtest.Features{Schema: true}))

			var streamed strings.Builder
			for event, err := range (&reasoning.Engine{LLM: client}).Stream(t.Context(), reasoning.Task{Question: "What is the capital of France?"}) {
				require.NoError(t, err)
				if event.Kind == reasoning.EventText {
					streamed.WriteString(event.Text)
				}
				if trace := event.Trace; trace != nil {
					t.Log(trace)
					assert.Contains(t, trace.Text, "Paris")
					assert.Equal(t, trace.Text, streamed.String())
					assert.Positive(t, trace.Usage.InputTokens)
					assert.Positive(t, trace.Usage.OutputTokens)
				}
			}

			hi := []llm.Message{llm.User("hi")}
			_, err := client.Generate(t.Context(), llm.Request{Messages: hi, Model: "no-such-model"})
			require.ErrorIs(t, err, llm.ErrUnknownModel)
			_, err = client.Generate(t.Context(), llm.Request{Messages: hi, Tools: []llm.ToolSpec{{Name: "f"}}})
			require.ErrorIs(t, err, llm.ErrToolsUnsupported)
		})
	}
}

func TestOllamaCutsNothingInSilence(t *testing.T) {
	client := ollama.New(ollama.Config{BaseURL: os.Getenv("OLLAMA_HOST"), Model: os.Getenv("REASONING_MODEL"), ContextSize: 256})
	long := strings.Repeat("Count the sheep. ", 100)
	for _, messages := range [][]llm.Message{{llm.User(long)}, {llm.User(long), llm.Assistant("Done."), llm.User("How many?")}} {
		_, err := client.Generate(t.Context(), llm.Request{Messages: messages, MaxTokens: 5})
		require.ErrorIs(t, err, llm.ErrContextOverflow)
	}
}

func TestAnImageIsNotDroppedInSilence(t *testing.T) {
	client := ollama.New(ollama.Config{BaseURL: os.Getenv("OLLAMA_HOST"), Model: os.Getenv("REASONING_MODEL")})
	_, err := client.Generate(t.Context(), llm.Request{MaxTokens: 5, Messages: []llm.Message{llm.User("What is this?", llm.Image{Data: []byte("\x89PNG\r\n\x1a\n")})}})
	require.ErrorIs(t, err, llm.ErrUnsupported)
}
