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
	results, err := eval.LoadResults("../compare/results.jsonl")
	require.NoError(t, err)
	page, err := os.ReadFile("../../docs/figures.md")
	require.NoError(t, err)
	for on, beside := range map[string]string{"bare": "bare", "thinking": "bare", "dspy-cot": "auto"} {
		var table strings.Builder
		writeTable(&table, eval.Summarize(onQuestionsOf(on, results)), beside)
		assert.Contains(t, string(page), table.String())
	}
}

func TestAStrategyThatMissedAQuestionIsLeftOut(t *testing.T) {
	whole := []eval.Result{{ID: "1", Strategy: "a"}, {ID: "2", Strategy: "a"}}
	others := []eval.Result{{ID: "1", Strategy: "b"}, {ID: "3", Strategy: "b"}}
	assert.Equal(t, whole, onQuestionsOf("a", append(others, whole...)))
}
