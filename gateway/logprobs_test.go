package gateway_test

import (
	"context"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/llm/ollama"
	"github.com/reasoning/reasoning/llm/openai"
)

func TestLogProbsPassThroughARecordingTheCacheTheGatewayAndEachAdapter(t *testing.T) {
	tokens := []llm.Token{ // one character in two pieces
		{Text: "\xe6\x84", LogProb: -0.5, Top: []llm.Token{{Text: "\xe6\x84", LogProb: -0.5}, {Text: "no", LogProb: -1}}},
		{Text: "\x8f", Top: []llm.Token{{Text: "\x8f"}}},
	}
	live := llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		assert.Equal(t, 2, req.LogProbs)
		return llm.Response{Message: llm.Assistant("意"), Finish: llm.FinishStop, LogProbs: tokens}, nil
	})
	req := llm.Request{Model: "m", Messages: []llm.Message{llm.User("Hi")}, LogProbs: 2}
	ask := func(model llm.LLM) {
		server := httptest.NewServer(handler(llm.WithCache(model, llm.Cache{})))
		defer server.Close()
		for _, client := range []llm.LLM{
			openai.New(openai.Config{BaseURL: server.URL, HTTPClient: server.Client()}),
			ollama.New(ollama.Config{BaseURL: server.URL, HTTPClient: server.Client()}),
		} {
			for _, req.OnDelta = range []func(llm.Delta){nil, func(llm.Delta) {}} {
				resp, err := client.Generate(t.Context(), req)
				require.NoError(t, err)
				assert.Equal(t, tokens, resp.LogProbs)
			}
		}
	}

	recording, path := &llmtest.Recording{}, filepath.Join(t.TempDir(), "recording.json")
	ask(recording.Record(live))
	require.NoError(t, recording.Save(path))
	recording, err := llmtest.Open(path)
	require.NoError(t, err)
	ask(recording)
}
