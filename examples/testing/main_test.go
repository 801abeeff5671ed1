package main

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestRoutesATicket(t *testing.T) {
	fake := llmtest.New(t, llmtest.Answer("billing")) // a second call would fail the test

	got, err := team(t.Context(), &reasoning.Engine{LLM: fake}, "Charged twice")

	require.NoError(t, err)
	assert.Equal(t, "billing", got)
	assert.Contains(t, fake.Requests()[0].Messages[0].Content, "Charged twice")
}

func TestAPersonDecidesWhenTheModelCannot(t *testing.T) {
	fake := llmtest.New(t).
		On("retry", llmtest.Text("I don't know.")). // by label: the call that asks again
		On("direct", llmtest.Answer("legal"))       // no such team

	got, err := team(t.Context(), &reasoning.Engine{LLM: fake}, "I will sue")

	require.NoError(t, err)
	assert.Equal(t, "human", got)
	assert.Equal(t, []string{"direct", "direct/retry"}, fake.Labels())
}

func TestAnOutageIsAnError(t *testing.T) {
	fake := llmtest.New(t, llmtest.Fail(llm.ErrQuota))

	_, err := team(t.Context(), &reasoning.Engine{LLM: fake}, "Hello")

	require.ErrorIs(t, err, llm.ErrQuota)
}

func TestASlowModelIsGivenUpOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // a virtual clock: this takes no time
		fake := llmtest.New(t, llmtest.Answer("billing").After(time.Hour))
		engine := &reasoning.Engine{LLM: fake, Budget: reasoning.Budget{Timeout: time.Minute}}

		_, err := team(t.Context(), engine, "Charged twice")

		require.ErrorIs(t, err, reasoning.ErrBudget)
	})
}
