package ollama_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/ollama"
)

func TestEmbed(t *testing.T) {
	unknown := reply{Status: 404, Body: `{"error":"model \"m\" not found, try pulling it first"}`}
	srv := testkit.StartServer(t, reply{Body: `{"embeddings":[[1,0],[0,2]]}`}, unknown)
	client := ollama.New(ollama.Config{BaseURL: srv.URL, Model: "m", KeepAlive: time.Hour})
	vectors, err := client.Embed(t.Context(), []string{"a", "b"})
	require.NoError(t, err)
	assert.Equal(t, [][]float32{{1, 0}, {0, 2}}, vectors)
	assert.Equal(t, "/api/embed", srv.Requests()[0].URL.Path)
	assert.JSONEq(t, `{"model":"m","input":["a","b"],"keep_alive":"1h0m0s"}`, srv.Requests()[0].Body)

	_, err = client.Embed(t.Context(), []string{"a"})
	require.ErrorIs(t, err, llm.ErrUnknownModel)
	assert.ErrorContains(t, err, "ollama pull")
}
