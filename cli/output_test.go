package cli_test

import (
	"encoding/json"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/cli"
	"github.com/reasoning/reasoning/llm/llmtest"
)

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestOutputThatIsLostIsAFailure(t *testing.T) {
	questions := file(t, "q.csv", "question,answer\nHow many?,85\n")
	for _, args := range [][]string{
		{"ask", eggs}, {"ask", "--answer", eggs}, {"ask", "--json", eggs}, {"chat"}, {"arena", "-s", "cot", eggs}, {"prompts"}, {"--help"},
		{"eval", "--list", questions}, {"eval", "-s", "cot", "--out", t.TempDir(), questions}, {"trace", "../testdata/trace-v1.json"},
	} {
		var stderr strings.Builder
		app := cli.App{LLM: llmtest.New(t).Always("*", worked)}
		assert.Equal(t, 1, app.Run(t.Context(), args, strings.NewReader(eggs+"\n"), fullDisk{}, &stderr), args)
		assert.Contains(t, stderr.String(), "the output could not be written: no space left", args)
	}

	embedded := cli.App{}.Command()
	embedded.SetArgs([]string{"prompts"})
	embedded.SetOut(fullDisk{})
	embedded.SetErr(io.Discard)
	assert.ErrorIs(t, embedded.Execute(), syscall.ENOSPC)
}

func TestJSONCannotSteerATerminal(t *testing.T) {
	const reply = "a\u009b2J\u202eb"
	fake := llmtest.New(t).Always("*", llmtest.Text(reply))
	asked := run(t, fake, "", "ask", "-s", "direct", "--json", eggs).out
	var trace reasoning.Trace
	require.NoError(t, json.Unmarshal([]byte(asked), &trace))
	assert.Equal(t, reply, trace.Text)

	for _, out := range []string{
		asked, run(t, fake, "", "arena", "-s", "direct", "--json", eggs).out,
		run(t, nil, asked, "trace", "-f", "html", "-").out, run(t, nil, asked, "trace", "-f", "mermaid", "-").out,
	} {
		assert.Contains(t, out, "2J")
		assert.False(t, strings.ContainsAny(out, "\u009b\u202e"))
	}
}

func TestPrompts(t *testing.T) {
	printed := file(t, "all.yaml", run(t, nil, "", "prompts").out)
	var read map[string]string
	require.NoError(t, json.Unmarshal([]byte(run(t, nil, "", "prompts", "--json", "-c", printed).out), &read))
	assert.Equal(t, reasoning.DefaultPrompts(), read, "what it prints is a configuration that changes nothing")

	own := file(t, "own.yaml", "defaults: 1\nprompts:\n  cot: 'Denk nach: {question}'\n")
	assert.Contains(t, run(t, nil, "", "prompts", "-c", own, "cot").out, "  cot: 'Denk nach: {question}'\n  cot.clarify:")
	fake := llmtest.New(t, worked)
	require.Zero(t, run(t, fake, "", "ask", "-c", own, eggs).status)
	assert.Contains(t, fake.Requests()[0].Messages[0].Content, "Denk nach: "+eggs)

	unknown := run(t, nil, "", "prompts", "cto")
	assert.Equal(t, 2, unknown.status)
	assert.Contains(t, unknown.err, "cot, cot.clarify")
}
