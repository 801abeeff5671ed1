package openai_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/openai"
)

func TestEmbedRetriesAndKeepsTheOrderOfTheTexts(t *testing.T) {
	reversed := reply{Body: `{"data":[{"index":1,"embedding":[0,2]},{"index":0,"embedding":[1,0]}]}`}
	client, srv := start(t, openai.Config{Extra: map[string]any{"top_k": 5}}, reply{Status: 503}, reversed)
	vectors, err := client.Embed(t.Context(), []string{"a", "b"})
	require.NoError(t, err)
	assert.Equal(t, [][]float32{{1, 0}, {0, 2}}, vectors)

	sent := srv.Requests()[1]
	assert.Equal(t, "/v1/embeddings", sent.URL.Path)
	assert.Equal(t, "Bearer "+key, sent.Header.Get("Authorization"))
	assert.JSONEq(t, `{"model":"m","input":["a","b"]}`, sent.Body)
}

func TestEmbedFailsClearly(t *testing.T) {
	client, _ := start(t, openai.Config{}, hello)
	_, err := client.Embed(t.Context(), []string{"a"})
	assert.ErrorContains(t, err, "is an embedding model")

	client, _ = start(t, openai.Config{}, reply{Status: 401, Body: `{"error":{"message":"bad key ` + key + `"}}`})
	_, err = client.Embed(t.Context(), []string{"a"})
	require.ErrorIs(t, err, llm.ErrAuth)
	assert.NotContains(t, err.Error(), key)
}
