package reasoning_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

var (
	manySteps = strings.Repeat("Take another box.\n", 12)
	laboured  = text(manySteps + "The answer is 80.")
	computed  = text("answer = 17 * 5")
)

func TestOnlyAReplyThatShowsDifficultyIsChecked(t *testing.T) {
	for working, isChecked := range map[string]bool{
		"17 * 5 = 85\n":                      false,
		strings.Repeat("A box.\n\n", 11):     false,
		manySteps:                            true,
		strings.Repeat("One box more. ", 80): true,
		"17 * 5 = 95, or rather 85.\n":       true,
		"I think it is 17 * 5.\n":            true,
	} {
		fake := llmtest.New(t, text(working+"\nThe answer is 85.")).Always("program", computed)
		trace := solve(t, fake, Task{Format: number})
		assert.Equal(t, "85", trace.Answer)
		if isChecked {
			assert.Equal(t, []string{"cot", "consistency/sample[1]/program"}, fake.Labels())
			assert.Equal(t, reasoning.Confidence{Value: 1, Basis: reasoning.BasisVotes}, trace.Confidence)
		} else {
			assert.Equal(t, []string{"cot"}, fake.Labels())
		}
	}
}

func TestAHardReplyIsOutvotedAndNeverShownAsTheText(t *testing.T) {
	first := text(manySteps + "Final answer: 80")
	fake := llmtest.New(t).Always("program", computed).Always("sample", answer("85")).Always("cot", first)
	shown := ""
	engine := &Engine{LLM: fake, OnEvent: func(e reasoning.Event) {
		if e.Kind == reasoning.EventText {
			shown += e.Text
		}
	}}
	trace, err := engine.Ask(t.Context(), eggs)
	require.NoError(t, err)
	assert.Equal(t, "85", trace.Answer)
	assert.Equal(t, trace.Text, shown)
}

func TestTheFirstReplyStandsIfItCannotBeChecked(t *testing.T) {
	for name, c := range map[string]struct {
		fake *llmtest.Fake
		task Task
	}{
		"no call is left":    {script(laboured), Task{Budget: Budget{MaxCalls: 1}}},
		"the check is cut":   {llmtest.New(t, laboured).On("program", computed), Task{Budget: Budget{MaxCalls: 2}}},
		"the key is revoked": {llmtest.New(t, laboured).On("program", llmtest.Fail(llm.ErrAuth)), Task{}},
		"the model thinks":   {llmtest.New(t, laboured.Thinking("Hm.")), Task{}},
		"it has a document":  {llmtest.New(t, laboured), Task{Document: "Eggs are oval."}},
	} {
		c.task.Format = number
		trace := solve(t, c.fake, c.task)
		assert.Equal(t, []any{"80", "cot"}, []any{trace.Answer, trace.Strategy}, "%s:\n%v", name, trace)
	}
}

func TestAnEnginesOwnProgramChecksEverywhere(t *testing.T) {
	own := reasoning.Program{Evaluator: evaluatorFunc(func(context.Context, string) (reasoning.Evaluation, error) {
		return reasoning.Evaluation{Answer: "80"}, nil
	})}
	for _, name := range []string{"auto", "crosscheck", "think"} {
		fake := llmtest.New(t).Always("program", computed).Always("cot", laboured)
		engine := &Engine{LLM: fake, Strategies: map[string]reasoning.Strategy{"program": own}}
		strategy, err := engine.Strategy(name)
		require.NoError(t, err)
		trace, err := engine.Solve(t.Context(), Task{Question: eggs, Strategy: strategy})
		require.NoError(t, err)
		assert.Equal(t, []any{"80", 2}, []any{trace.Answer, trace.Usage.Calls}, name)
	}
}
