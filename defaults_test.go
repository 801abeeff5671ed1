package reasoning_test

import (
	"encoding/json"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
)

// A sentRequest identifies a request by its hash, which covers every byte of it. The
// end of its last message is there for whoever has to find out why the hash differs.
type sentRequest struct {
	Label string `json:"label"`
	Hash  string `json:"hash"`
	End   string `json:"end"`
}

// sentInScenes plays every scene, and returns the requests of each by its name.
func sentInScenes(t *testing.T, engine Engine) map[string][]sentRequest {
	sent := map[string][]sentRequest{}
	synctest.Test(t, func(t *testing.T) {
		for _, s := range scenes() {
			require.NotContains(t, sent, s.name)
			for _, req := range s.play(t.Context(), engine) {
				last := []rune(req.Messages[len(req.Messages)-1].Content)
				end := string(last[max(0, len(last)-200):])
				sent[s.name] = append(sent[s.name], sentRequest{req.Label, new(llm.Hasher).Hash(req), end})
			}
		}
		time.Sleep(2 * time.Hour) // for the tools that were abandoned
	})
	return sent
}

// The file was written by these scenes at commit 75dc8b6.
func TestVersion1SendsTheReleasedRequests(t *testing.T) {
	sent := sentInScenes(t, Engine{})
	data, err := os.ReadFile("testdata/requests-v1.json")
	require.NoError(t, err)
	var released map[string][]sentRequest
	require.NoError(t, json.Unmarshal(data, &released))
	require.NotEmpty(t, released)
	for name, want := range released {
		assert.Equal(t, want, sent[name], name)
	}
}
