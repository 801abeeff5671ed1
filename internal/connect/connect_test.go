package connect

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/testkit"
)

func TestFromEnvironment(t *testing.T) {
	const host = "http://127.0.0.1:1"
	for _, tt := range []struct {
		key, base, host string
		want            Server
		named           bool
	}{
		{want: Server{Protocol: Ollama}},
		{key: "k", want: Server{Protocol: OpenAI, KeyVariable: "OPENAI_API_KEY"}, named: true},
		{base: host + "/v1", want: Server{Protocol: OpenAI, BaseURL: host + "/v1", KeyVariable: "OPENAI_API_KEY"}, named: true},
		{key: "k", base: host + "/v1", host: host, want: Server{Protocol: Ollama, BaseURL: host}, named: true},
	} {
		t.Setenv("OPENAI_API_KEY", tt.key)
		t.Setenv("OPENAI_BASE_URL", tt.base)
		t.Setenv("OLLAMA_HOST", tt.host)
		t.Setenv("REASONING_MODEL", "m")
		tt.want.Model = "m"
		got, named := Server{}.FromEnvironment()
		assert.Equal(t, tt.want, got)
		assert.Equal(t, tt.named, named)
	}
}

func TestOfSeveralModelsOneIsPickedOnlyOnOllama(t *testing.T) {
	srv := testkit.StartServer(t, testkit.Reply{Body: `{"data":[{"id":"a"},{"id":"b"}],"models":[{"name":"a"},{"name":"b"}]}`})
	model, err := Server{BaseURL: srv.URL}.PickModel(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "a", model)
	_, err = Server{BaseURL: srv.URL + "/v1"}.PickModel(t.Context())
	assert.ErrorIs(t, err, ErrWhichModel)
}

func TestAKeyGoesOnlyToItsOwnServer(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "secret")
	t.Setenv("ANTHROPIC_API_KEY", "secret")
	t.Setenv("ANTHROPIC_BASE_URL", "")
	for _, tt := range []struct {
		given     Server
		base, key string
	}{
		{given: Server{}, key: "secret"},
		{given: Server{BaseURL: "https://api.openai.com/v1"}, key: "secret"},
		{given: Server{BaseURL: "http://localhost:8000/v1"}, key: "secret"},
		{given: Server{BaseURL: "https://other.example/v1"}, base: "https://other.example/v1", key: "secret"},
		{given: Server{BaseURL: "https://other.example/v1"}},
		{given: Server{BaseURL: "https://other.example", Protocol: Anthropic}},
	} {
		t.Setenv("OPENAI_BASE_URL", tt.base)
		server, _ := tt.given.FromEnvironment()
		assert.Equal(t, tt.key, server.key(), tt)
		assert.Equal(t, tt.key == "", server.KeyNotice() != "", tt)
	}
}
