package reasoning_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestARecordingOfEachRouteReplays(t *testing.T) {
	for _, sample := range routeSamples() {
		trace, err := sample.engine(llmtest.Recorded(t, sample.path(), nil)).Solve(t.Context(), sample.task)
		require.NoError(t, err, sample.route)
		name, _, _ := strings.Cut(sample.route, ",")
		assert.Equal(t, name, trace.Route)
		assert.Equal(t, "85", trace.Answer, sample.route)
	}
}

const firstRecording = "testdata/recording-v1.json" // of commit 75dc8b6, whose prompts were others

func TestAnOlderRecordingReplaysIfOnlyTheLibrarysWordsAreNew(t *testing.T) {
	replay := func(task Task) error {
		rec, err := llmtest.Open(firstRecording)
		require.NoError(t, err)
		_, err = try(t, llm.Func(rec.Generate), task)
		return err
	}
	require.NoError(t, replay(Task{}))
	require.NoError(t, replay(Task{Strategy: reasoning.SelfConsistency{}}))
	for want, task := range map[string]Task{
		"6 boxes":                      {Question: "A box holds 17 eggs. How many are in 6 boxes?"},
		`it has "17 eggs.`:             {Question: "17 eggs. How many are in 5 boxes?"},
		"Be brief.":                    {Instructions: "Be brief."},
		"strategy consistency or cot;": {Strategy: reasoning.Direct{}},
	} {
		err := replay(task)
		require.ErrorIs(t, err, llmtest.ErrUnscripted, want)
		assert.ErrorContains(t, err, want)
	}
	require.ErrorIs(t, replay(Task{Strategy: reasoning.Using{Model: "other"}}), llmtest.ErrUnscripted)
}

func TestARecordingIsUpgradedWithNoModel(t *testing.T) {
	path := filepath.Join(t.TempDir(), "calls.json")
	data, err := os.ReadFile(firstRecording)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	for _, mode := range []string{"upgrade", ""} {
		t.Run("mode "+mode, func(t *testing.T) {
			t.Setenv("LLMTEST_RECORD", mode)
			assert.Equal(t, "85", solve(t, llmtest.Recorded(t, path, nil), Task{}).Answer)
		})
	}
	data, err = os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(data), "Think step by step")

	upgraded, err := llmtest.Open(path)
	require.NoError(t, err)
	_, err = try(t, upgraded, Task{Strategy: reasoning.CoT{MaxSteps: 1}})
	assert.ErrorIs(t, err, llmtest.ErrUnscripted, "an upgraded call matches exactly")
	assert.Equal(t, "85", solve(t, upgraded, Task{Strategy: reasoning.SelfConsistency{}}).Answer, "another test's calls stay")
}

func TestACompactedChatKnowsItsNotes(t *testing.T) {
	chat, err := reasoning.LoadTrace("testdata/29e9e85/chat.json")
	require.NoError(t, err)
	fake := llmtest.New(t).Always("summarize", text("More things.")).Always("*", answer("85"))
	engine := &Engine{LLM: fake, Memory: reasoning.Memory{MaxTokens: 1000}}
	trace, err := engine.Solve(t.Context(), Task{Question: eggs, History: slices.Concat(chat.Messages, chatOf(30))})
	require.NoError(t, err)
	assert.Contains(t, trace.Messages[0].Content, chat.Messages[0].Content+"\nMore things.")
	assert.NotContains(t, prompt(fake, 0), "secret 12", "they are added to, and not retold")
}
