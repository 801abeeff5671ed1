package cli_test

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/cli"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// served returns the reply of "reason serve", with the flags, to a question with more members.
func served(t *testing.T, members string, flags ...string) string {
	ctx, cancel := context.WithCancel(t.Context())
	logs, stderr := io.Pipe()
	status := make(chan int)
	go func() {
		app := cli.App{LLM: llmtest.New(t).Always("*", llmtest.Text("By my count, 17 * 5 = 85.\nThe answer is 85."))}
		status <- app.Run(ctx, append([]string{"serve", "--addr", "127.0.0.1:0"}, flags...), nil, io.Discard, stderr)
	}()
	defer func() {
		cancel()
		assert.Zero(t, <-status)
	}()
	var listening struct{ URL string }
	line, _ := bufio.NewReader(logs).ReadBytes('\n')
	logs.Close()
	require.NoError(t, json.Unmarshal(line, &listening), string(line))

	question := `{"prompt": "A box holds 17 eggs. How many are in 5 boxes?", "stream": false, ` + members + `}`
	resp, err := http.Post(listening.URL+"/api/generate", "", strings.NewReader(question))
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return string(body)
}

func TestServeShowsTheWorkingOfItsBuiltInStrategies(t *testing.T) {
	for _, strategy := range []string{"auto", "cot", "crosscheck", "cascade"} {
		assert.Contains(t, served(t, `"model": "m+`+strategy+`"`), `"thinking":`, strategy)
	}
}

func TestServeAllowsMoreOnlyByAFlag(t *testing.T) {
	const cot = `"model": "m+cot"`
	assert.NotContains(t, served(t, cot, "--instructions", "Be kind."), "By my count")
	assert.Contains(t, served(t, cot, "--instructions", "Be kind.", "--show-working"), "By my count")

	assert.NotContains(t, served(t, cot+`, "trace": true`), "reasoning-trace")
	assert.Contains(t, served(t, cot+`, "trace": true`, "--allow-trace"), "reasoning-trace")

	assert.Contains(t, served(t, cot+`, "options": {"num_gpu": 1}`), "left out")
	assert.NotContains(t, served(t, cot+`, "options": {"num_gpu": 1}`, "--allow-option", "num_gpu"), "left out")

	assert.Contains(t, served(t, cot, "--max-parts", "2"), "over 2 parts")
}
