package reasoning_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

var failingEvaluator = evaluatorFunc(func(context.Context, string) (reasoning.Evaluation, error) {
	return reasoning.Evaluation{}, errors.New("no such method")
})

func TestWorkOnLettersGoesStraightToAProgram(t *testing.T) {
	working := evaluatorFunc(func(context.Context, string) (reasoning.Evaluation, error) {
		return reasoning.Evaluation{Answer: "3"}, nil
	})
	for name, c := range map[string]struct {
		evaluator reasoning.Evaluator
		routes    []reasoning.Route
		strategy  string
		calls     int
	}{
		"with an evaluator":                 {working, nil, "program", 1},
		"with arithmetic alone":             {nil, nil, "cot", 1},
		"the same, on a copy of the routes": {nil, reasoning.DefaultRoutes(), "cot", 1},
		"when both programs fail":           {failingEvaluator, nil, "cot", 3},
	} {
		engine := &Engine{
			LLM:        llmtest.New(t).Always("program", computed).Always("cot", answer("3")),
			Strategies: map[string]reasoning.Strategy{"program": reasoning.Program{Evaluator: c.evaluator}},
			Routes:     c.routes,
		}
		trace, err := engine.Ask(t.Context(), "How many r's are in strawberry?")
		require.NoError(t, err, name)
		assert.Equal(t, []any{"3", c.strategy, c.calls}, []any{trace.Answer, trace.Strategy, trace.Usage.Calls}, name)
	}
}

func TestOnlyTheProgramIsToldToIgnoreCase(t *testing.T) {
	isTold := map[string]bool{}
	model := llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		isTold[req.Label] = strings.Contains(req.Messages[0].Content, "Ignore case")
		return llm.Response{Message: llm.Assistant("The answer is ann, Zoe."), Finish: llm.FinishStop}, nil
	})
	engine := &Engine{LLM: model, Strategies: map[string]reasoning.Strategy{"program": reasoning.Program{Evaluator: failingEvaluator}}}
	trace, err := engine.Ask(t.Context(), "Sort these names alphabetically: Tom, ann, Zoe, Bill")
	require.NoError(t, err)
	assert.Equal(t, "cot", trace.Strategy)
	assert.True(t, isTold["program"])
	assert.False(t, isTold["cot"])
}
