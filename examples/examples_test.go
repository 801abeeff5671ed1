package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/testkit"
)

// What each example prints when it replays its recording.
var want = map[string]string{
	"quickstart":  "Answer: 25\n",
	"streaming":   "300",
	"custom":      "Answer: 63\n",
	"consistency": "votes: 8 ×3",
	"cascade":     "Answer: 275\n",
	"bestof":      "1.00 from verifier",
	"typed":       `12 × "chairs" to "Lisbon"`,
	"tot":         "Answer: 18\n",
	"reflection":  "1.00 from verifier",
	"refine":      "Answer: 41\n",
	"leasttomost": "Answer: 26\n",
	"decompose":   "Shakespeare",
	"react":       "16334447",
	"supervisor":  "geographer = Lima",
	"recursive":   "Answer: 200\n",
	"supportbot":  "The courier should use door code 4471",
	"triage":      "billing ",
	"testing":     "→ shipping",
}

func TestExamples(t *testing.T) {
	bin := t.TempDir()
	out, err := exec.Command("go", "build", "-o", bin, "./...").CombinedOutput()
	require.NoError(t, err, string(out))
	programs, err := os.ReadDir(bin)
	require.NoError(t, err)
	require.Len(t, programs, len(want), "every example needs a line in want")
	run := func(name string, env []string, args ...string) (string, error) {
		cmd := exec.Command(filepath.Join(bin, name), args...)
		cmd.Dir, cmd.Env = "..", append([]string{}, env...)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}

	for name, text := range want {
		t.Run(name, func(t *testing.T) {
			_, err := os.ReadFile("../testdata/recordings/" + name + ".json") // and a new one voids go test's cache
			require.NoError(t, err)
			out, err := run(name, nil)
			require.NoError(t, err, out)
			assert.Contains(t, out, "replaying a recording of smollm3-3b")
			assert.Contains(t, out, text)
		})
	}
	t.Run("a question that is not recorded", func(t *testing.T) {
		out, err := run("quickstart", nil, "Who wrote Emma?")
		require.Error(t, err)
		assert.Contains(t, out, "scripts/with-local-model")
	})

	list := testkit.Reply{Body: `{"data":[{"id":"only"}],"models":[{"name":"only"}]}`}
	for env, replies := range map[string][]testkit.Reply{
		"OPENAI_BASE_URL": {list, {Body: `{"choices":[{"message":{"content":"Jane\u001b Austen"}}]}`}},
		"OLLAMA_HOST":     {list, {Body: `{"message":{"content":"Jane\u001b Austen"},"done":true}`}},
	} {
		t.Run(env, func(t *testing.T) {
			srv := testkit.StartServer(t, replies...)
			out, err := run("quickstart", []string{env + "=" + srv.URL}, strings.Fields("Who wrote Emma?")...)
			require.NoError(t, err, out)
			assert.Contains(t, out, `Answer: Jane\x1b Austen`)
			assert.NotContains(t, out, "\x1b")
			assert.Equal(t, `"only"`, srv.Requests()[1].Field("model"))
		})
	}
}
