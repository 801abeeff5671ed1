package main

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// folder writes a small corpus whose figures are known.
func folder(t *testing.T) string {
	t.Helper()
	// Every sample agrees, and on every other question they are all wrong.
	votes := func(model string, wrongEvery int) string {
		var b strings.Builder
		for i := range 24 {
			answer := map[bool]string{true: `"B",`, false: `"A",`}[i%wrongEvery == 1]
			fmt.Fprintf(&b, `{"id":"question %d of 24","model":%q,"gold":"A","answers":[%s"B"]}`+"\n", i, model, strings.Repeat(answer, 4000))
		}
		return b.String()
	}
	var models, messages strings.Builder
	for i := range 400 {
		fmt.Fprintf(&models, `{"id":"%d","model":"big","answer":"A","right":1,"usd":10}`+"\n"+`{"id":"%[1]d","model":"small","answer":"A","right":1,"usd":1}`+"\n", i)
		fmt.Fprintf(&messages, `{"id":"%d","model":"big","answer":%[2]q,"gold":%[2]q,"right":1,"text":%[2]q}`+"\n", i, []string{"lost card", "refund"}[i%2])
	}
	dir := t.TempDir()
	for name, content := range map[string]string{
		"replies/mine": "\uFEFF" + `{"format":"number","text":"So 4.","gold":"4","right":true}` + "\r\n\r\n" + `{"text":"Answer: 5","gold":"4","right":false}`,
		"votes/aime":   votes("m", 2), "votes/gpqa": votes("m", 2), "votes/math": votes("m", 2), "votes/exam": votes("small", 2) + votes("big", 1),
		"react":       `{"text":"Action 1: Search[a b]","tool":"Search","input":"a b"}`,
		"models/sums": models.String(), "models/banking77-gpt4": messages.String(),
		"chains": `{"author":"person","question":"1+1?","text":"1 + 1 = 3","right":true}`,
	} {
		path := filepath.Join(dir, name+".jsonl")
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	require.NoError(t, os.Mkdir(filepath.Join(dir, "tasks"), 0o750))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "tasks", "game24.csv"), []byte("\uFEFFPuzzles\r\n\r\nRank;Puzzle\r\n901;\"3 3 8 8\"\r\n902, 1 1 1 1,4.4\r\n"), 0o600))
	return dir
}

func TestFigures(t *testing.T) {
	var out strings.Builder
	o := options{dir: folder(t), trials: 8, splits: 2, cheap: "small", costly: "big"}
	o.plot = filepath.Join(o.dir, "plot.svg")
	require.NoError(t, run(&out, o))
	for _, want := range []string{
		"| mine | 100.0% (1 of 1) | 0.0% (0 of 1) |", "| Fixed 40 | 50.00% | +0.00 | +0.00 | 40.00 | 0k | 1.00 |",
		"| Adaptive-Consistency 0.95 | 50.00% | +0.00 | +0.00 | 4.00 | 0k | 4.00 |", "| Default with a cap of 40 | 50.00% | +0.00 | +0.00 | 3.00 | 0k | 1.00 |",
		"| sums | big | 300 | 100% | 10% | +0.0 | 100% |", "| its own answers, at most 5% differ | 0% | +0.0 | 0.0% | 100% |",
		" 0.987 (", "input: 100.0% (1 of 1)", "| Depth | 50.0% |", "people's solutions | 100.0% (1 of 1)", "| Cascade, 3 samples | 50.0% | 0% |", `| "big" alone | 100.0% | 100% |`,
	} {
		assert.Contains(t, out.String(), want)
	}
	svg, err := os.ReadFile(o.plot)
	require.NoError(t, err)
	require.NoError(t, xml.Unmarshal(svg, new(struct{})))
	assert.NotContains(t, string(svg), "NaN")
}

func TestABadRowIsNamed(t *testing.T) {
	dir := folder(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "chains.jsonl"), []byte("\n{\"text\":\"x\"}"), 0o600))
	require.ErrorContains(t, run(&strings.Builder{}, options{dir: dir, only: "chains"}), "chains.jsonl, line 2")
}
