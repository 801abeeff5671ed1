package interop

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/cli"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

const eggs = "A box holds 12 eggs. How many eggs are in 5 boxes?"

// live reports whether the gateway has a real model behind it, as under
// scripts/with-local-model. Otherwise it has a fake.
func live() bool { return os.Getenv("REASONING_MODEL") != "" }

type fake struct{}

func (fake) ModelName() string { return "fake:1b" }

func (fake) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	reply := llmtest.Text("12 * 5 = 60.\nThe answer is 60.")
	switch {
	case req.Model == "broken":
		reply = llmtest.Text("First we").Fail(&llm.Error{Kind: llm.ErrUnavailable, Message: "it broke"})
	case len(req.Tools) > 0:
		reply = llmtest.Call(req.Tools[0].Name, `{"item":"egg"}`)
	case req.Schema != nil:
		reply = llmtest.Text(`{"reasoning": "12 * 5 = 60", "answer": {"eggs": 60}}`)
	}
	return llmtest.New(nil, reply).Generate(ctx, req)
}

// serve runs "reason serve", and returns its address and a model with a strategy.
func serve(t *testing.T) (url, model string) {
	if live() {
		return serveModel(t, nil), os.Getenv("REASONING_MODEL") + "+cot"
	}
	return serveModel(t, fake{}), "fake:1b+cot"
}

// serveModel takes nil for the model that the environment names.
func serveModel(t *testing.T, model llm.LLM) (url string) {
	app := cli.App{LLM: model}
	logs, stderr := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- app.Run(t.Context(), []string{"serve", "--addr", "127.0.0.1:0"}, nil, io.Discard, stderr)
	}()
	t.Cleanup(func() { assert.Zero(t, <-status) })
	defer logs.Close()
	var listening struct{ URL string }
	line, _ := bufio.NewReader(logs).ReadBytes('\n')
	require.NoError(t, json.Unmarshal(line, &listening), string(line))
	return listening.URL
}

// reasoned checks that the working came as thinking, and only the end of it as content.
func reasoned(t *testing.T, thinking, content string) {
	t.Helper()
	t.Logf("thinking %q, content %q", thinking, content)
	assert.Contains(t, content, "60")
	assert.Contains(t, thinking, "12")
	assert.Less(t, len(content), len(thinking))
}

func needFake(t *testing.T) {
	if live() {
		t.Skip("this needs the fake's replies")
	}
}

// program finds a command. Without it the test is skipped, except in CI.
func program(t *testing.T, names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	require.Empty(t, os.Getenv("CI"), "%s is missing", names[0])
	t.Skipf("this needs %s; .ci/run installs it", names[0])
	return ""
}

func output(t *testing.T, env []string, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), name, args...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		return stderr.String(), err
	}
	return string(out), nil
}
