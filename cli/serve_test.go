package cli_test

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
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
	for _, strategy := range []string{"auto", "cot", "crosscheck", "cascade", "fewshot"} {
		assert.Contains(t, served(t, `"model": "m+`+strategy+`"`), `"thinking":`, strategy)
	}
}

func TestServeAllowsMoreOnlyByAFlag(t *testing.T) {
	const cot = `"model": "m+cot"`
	assert.NotContains(t, served(t, cot, "--instructions", "Be kind."), "By my count")
	assert.Contains(t, served(t, cot, "--instructions", "Be kind.", "--show-working"), "By my count")

	assert.NotContains(t, served(t, cot+`, "trace": true`), "reasoning-trace")
	assert.Contains(t, served(t, cot+`, "trace": true`, "--allow-trace"), "reasoning-trace")

	assert.Contains(t, served(t, cot+`, "options": {"id_slot": 1}`), "--allow-option id_slot")
	assert.Contains(t, served(t, cot+`, "options": {"id_slot": 1}`, "--allow-option", "id_slot"), "85")

	assert.Contains(t, served(t, cot, "--max-parts", "2"), "over 2 parts")
}

// servedWith is served, with a configuration in place of flags.
func servedWith(t *testing.T, yaml, members string) string {
	path := filepath.Join(t.TempDir(), "reason.yaml")
	require.NoError(t, os.WriteFile(path, []byte(yaml), 0o600))
	return served(t, members, "--config", path)
}

func TestServeAllowsMoreByItsConfiguration(t *testing.T) {
	const cot = `"model": "m+cot"`
	assert.Contains(t, servedWith(t, "instructions: Be kind.\ngateway: {show_working: true}", cot), "By my count")
	assert.Contains(t, servedWith(t, "gateway: {allow_trace: true}", cot+`, "trace": true`), "reasoning-trace")
	assert.Contains(t, servedWith(t, "gateway: {options: [id_slot]}", cot+`, "options": {"id_slot": 1}`), "85")
	assert.Contains(t, servedWith(t, "gateway: {max_parts: 2}", cot), "over 2 parts")
}

func TestServeHidesTheWorkingOnlyOfAnAgentWithText(t *testing.T) {
	for agent, isShown := range map[string]bool{
		"{strategy: consistency}":                                   true,
		"{strategy: consistency, of: fewshot, description: Votes.}": true,
		"{strategy: cot, effort: low, budget: {max_calls: 9}}":      true,
		"{strategy: consistency, instructions: Be kind.}":           false,
		"{strategy: cot, template: 'Kindly: {question}'}":           false,
	} {
		reply := servedWith(t, "agents: {careful: "+agent+"}", `"model": "m+careful"`)
		assert.Contains(t, reply, "85", agent)
		assert.Equal(t, isShown, strings.Contains(reply, "By my count"), agent)
	}
}
