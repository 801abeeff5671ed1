package cli_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATunedConfigurationFindsItsEmbeddingModel(t *testing.T) {
	t.Chdir(t.TempDir())
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		var request struct {
			Model string
			Input []string
		}
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&request))
		assert.Equal(t, "all-minilm", request.Model)
		var vectors [][]int
		for _, text := range request.Input {
			isAboutLogin := strings.Contains(text, "password") || strings.Contains(text, "log in")
			vectors = append(vectors, map[bool][]int{true: {1, 0}, false: {0, 1}}[isAboutLogin])
		}
		assert.NoError(t, json.NewEncoder(w).Encode(map[string]any{"embeddings": vectors}))
	}))
	defer server.Close()
	imitator := saying(func(_, user string) (string, error) {
		shown := regexp.MustCompile(`\nA: (\w+)`).FindAllStringSubmatch("\nA: red"+user, -1)
		return shown[len(shown)-1][1], nil
	})
	tickets := ticketsFile(t, 200)
	config := file(t, "r.yaml", "models: {mini: {model: all-minilm, base_url: '"+server.URL+"'}}")
	got := run(t, imitator, "", "tune", tickets, "-m", "m", "-c", config, "--embedding-model", "mini")
	require.Zero(t, got.status, got.err)

	requests.Store(0)
	got = run(t, imitator, "", "ask", "-c", "tickets.tune/reason.yaml", "-a", "I cannot log in")
	assert.Equal(t, "blue\n", got.out, got.err)
	assert.NotZero(t, requests.Load())

	config = file(t, "r.yaml", "models: {claude: {protocol: anthropic}}\nembedding_model: claude")
	got = run(t, imitator, "", "tune", tickets, "-m", "m", "-c", config)
	assert.Equal(t, 2, got.status)
	assert.Contains(t, got.err, "needs a server with the protocol openai or ollama")
}
