package interop

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// errands are calls to the clients' own tools. Each gives "eggs-12", which no call has in it.
var errands = map[string]string{
	"exec_command": `{"cmd": "echo eggs-$((6+6))"}`,
	"exec":         `{"input": "text('eggs-' + (6+6))"}`,
	"Bash":         `{"command": "echo eggs-$((6+6))"}`,
	"stock":        `{}`,
}

// errandRunner calls a tool until it has the result. Only a strategy gets the answer from it.
type errandRunner struct{}

func (errandRunner) ModelName() string { return "fake:1b" }

func (errandRunner) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	has := func(is func(llm.Message) bool) bool { return slices.ContainsFunc(req.Messages, is) }
	hasCalled := has(func(m llm.Message) bool { return m.Role == llm.RoleTool })
	hasResult := has(func(m llm.Message) bool { return strings.Contains(m.Content, "eggs-12") })
	errand := slices.IndexFunc(req.Tools, func(t llm.ToolSpec) bool { return errands[t.Name] != "" })
	reply := llmtest.Text("This is a plain call, or the tool has failed.")
	switch {
	case !hasCalled && errand >= 0:
		reply = llmtest.Call(req.Tools[errand].Name, errands[req.Tools[errand].Name])
	case hasResult && strings.HasPrefix(req.Label, "cot"):
		reply = llmtest.Text("12 * 5 = 60.\nThe answer is 60.")
	}
	return llmtest.New(nil, reply).Generate(ctx, req)
}

// installed returns the path of a file that "npm install" puts in node/node_modules.
func installed(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("node", "node_modules", name))
	require.NoError(t, err)
	if _, err := os.Stat(path); err != nil {
		require.Empty(t, os.Getenv("CI"), "%s is missing", name)
		t.Skipf("this needs %s; .ci/run installs it", name)
	}
	return path
}

// runAgent runs a client with none of the user's keys or settings. The gateway is its proxy too,
// so that it reaches no other host.
func runAgent(t *testing.T, url string, env []string, command ...string) string {
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = t.TempDir(), &stderr
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "HTTPS_PROXY=" + url, "NO_PROXY=127.0.0.1"}, env...)
	out, err := cmd.Output()
	require.NoError(t, err, "%s%s", out, &stderr)
	return string(out)
}

func TestCodex(t *testing.T) {
	codex, url := installed(t, ".bin/codex"), serveModel(t, errandRunner{})
	for _, model := range []string{"fake+cot", "gpt-6-sol+cot"} { // it declares its tools otherwise for a model that it knows
		out := runAgent(t, url, nil, codex, "exec", "--skip-git-repo-check", "-m", model,
			"-c", "model_provider=g", "-c", `model_providers.g={name="g",base_url="`+url+`/v1",wire_api="responses"}`, eggs)
		assert.Contains(t, out, "The answer is 60.", model)
	}
}

func TestClaudeCode(t *testing.T) {
	claude, url := installed(t, "@anthropic-ai/claude-code/cli-wrapper.cjs"), serveModel(t, errandRunner{})
	env := []string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=none", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
	out := runAgent(t, url, env, program(t, "node"), claude, "-p", eggs, "--model", "fake+cot", "--allowedTools", "Bash")
	assert.Contains(t, out, "The answer is 60.")
}

func TestVercelAISDK(t *testing.T) {
	script, url := filepath.Join(installed(t, ""), "..", "vercel.ts"), serveModel(t, errandRunner{})
	out := runAgent(t, url, nil, program(t, "deno"), "run", "--allow-env", "--allow-net=127.0.0.1", "--allow-sys", script, url, "fake+cot")
	assert.Equal(t, 3*2*2, strings.Count(out, "The answer is 60."), out)
}
