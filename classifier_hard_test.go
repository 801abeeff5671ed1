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
	slip      = "17 * 5 = 95, or rather less.\n"
	laboured  = text(slip + "The answer is 80.")
	computed  = text("answer = 17 * 5")
)

func TestOnlyAReplyThatShowsDifficultyIsChecked(t *testing.T) {
	fullLanguage := evaluatorFunc(func(context.Context, string) (reasoning.Evaluation, error) {
		return reasoning.Evaluation{Answer: "85"}, nil
	})
	withEvaluator := map[string]reasoning.Strategy{"program": reasoning.Program{Evaluator: fullLanguage}}
	oneCall := []string{"cot"}
	checked := []string{"cot", "consistency/sample[1]/program"}
	for _, c := range []struct {
		working                  string
		byDefault, withEvaluator []string
	}{
		{"17 * 5 = 85\n", oneCall, oneCall},
		{strings.Repeat("A box.\n\n", 11), oneCall, oneCall},
		{manySteps, oneCall, checked},
		{strings.Repeat("One box more. ", 80), oneCall, checked},
		{slip, checked, checked},
		{manySteps + slip, checked, checked},
		{"I think it is 17 * 5.\n", checked, checked},
	} {
		callsWith := func(strategies map[string]reasoning.Strategy) []string {
			fake := llmtest.New(t, text(c.working+"\nThe answer is 85.")).Always("program", computed)
			engine := &Engine{LLM: fake, Strategies: strategies}
			trace, err := engine.Solve(t.Context(), Task{Question: eggs, Format: number})
			require.NoError(t, err)
			assert.Equal(t, "85", trace.Answer)
			if trace.Usage.Calls > 1 {
				assert.Equal(t, reasoning.Confidence{Value: 1, Basis: reasoning.BasisVotes}, trace.Confidence)
			}
			return fake.Labels()
		}
		assert.Equal(t, c.byDefault, callsWith(nil), c.working)
		assert.Equal(t, c.withEvaluator, callsWith(withEvaluator), c.working)
	}
}

func TestAHardReplyIsOutvotedAndNeverShownAsTheText(t *testing.T) {
	first := text(slip + "Final answer: 80")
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

func TestACheckCanBeScriptedInTheOrderOfItsCalls(t *testing.T) {
	trace := solve(t, llmtest.New(t, laboured, computed, answer("85")), Task{Format: number})
	assert.Equal(t, "85", trace.Answer)
	assert.Equal(t, 3, trace.Usage.Calls)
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
