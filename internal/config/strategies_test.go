package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestEveryStrategyRunsByItsName(t *testing.T) {
	fake := llmtest.New(t).Always("supervisor/plan", llmtest.Text(`{"todo": [{"worker": "thinker", "task": "Count."}]}`))
	fake.Always("propose", llmtest.Text(`["Answer: 85"]`)).Always("judge", llmtest.Text("8"))
	fake.Always("program", llmtest.Text("answer = 17 * 5"))
	e := &reasoning.Engine{LLM: fake.Always("*", llmtest.Answer("85")), Strategies: map[string]reasoning.Strategy{}}
	CompleteStrategies(e)
	for _, name := range e.StrategyNames() {
		s, err := e.Strategy(name)
		require.NoError(t, err)
		trace, err := e.Solve(t.Context(), reasoning.Task{Question: "What is 17 * 5?", Document: "Eggs.", Strategy: s})
		require.NoError(t, err, name)
		assert.Equal(t, "85", trace.Answer, name)
	}
	assert.Contains(t, fake.Labels(), "supervisor/task[0]/thinker/cot")
}

func TestTheUsersOwnAreKept(t *testing.T) {
	e := &reasoning.Engine{Strategies: map[string]reasoning.Strategy{"cascade": reasoning.Direct{}}, Examples: DefaultExamples[:1]}
	CompleteStrategies(e)
	assert.Equal(t, reasoning.Direct{}, e.Strategies["cascade"])
	assert.NotContains(t, e.Strategies, "fewshot")
}
