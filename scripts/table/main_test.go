package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/eval"
)

func TestTheDocsShowTheKeptResults(t *testing.T) {
	page, err := os.ReadFile("../../docs/figures.md")
	require.NoError(t, err)
	for _, shown := range []struct{ file, on, beside string }{
		{"results.jsonl", "bare", "bare"},
		{"results.jsonl", "thinking", "bare"},
		{"results.jsonl", "dspy-cot", "auto"},
		{"results-computable.jsonl", "dspy-program", "auto"},
		{"results-freight.jsonl", "auto", "auto"},
	} {
		results, err := eval.LoadResults("../compare/" + shown.file)
		require.NoError(t, err)
		var table strings.Builder
		writeTable(&table, eval.Summarize(onQuestionsOf(shown.on, results)), shown.beside)
		assert.Contains(t, string(page), table.String())
	}
}

func TestAStrategyThatMissedAQuestionIsLeftOut(t *testing.T) {
	whole := []eval.Result{{ID: "1", Strategy: "a"}, {ID: "2", Strategy: "a"}}
	others := []eval.Result{{ID: "1", Strategy: "b"}, {ID: "3", Strategy: "b"}}
	assert.Equal(t, whole, onQuestionsOf("a", append(others, whole...)))
}
