package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// An outcome is what a caller sees of a run.
type outcome struct {
	Answer, Drafts, Text string
	Stop                 reasoning.StopReason
	Labels               []string
}

// The model's first draft is of no use, its second is wrong, and its revision is right.
func solve(t *testing.T, task reasoning.Task) (outcome, *reasoning.Trace) {
	verdict := func(correct bool, word string) llmtest.Reply {
		if task.Strategy == Refine {
			return llmtest.JSON(review{Check: "count again", Correct: correct})
		}
		return llmtest.JSON(map[string]string{"critique": "count again", "verdict": word})
	}
	fake := llmtest.New(t).Always("revise", llmtest.Answer("85")).Always("retry", llmtest.Answer("80")).
		Always("critique#1", verdict(false, "incorrect")).Always("critique#2", verdict(true, "correct")).
		Always("final", llmtest.Answer("81")).Always("cot", llmtest.Text("Hm."))
	task.Question, task.Format = "A box holds 17 eggs. How many are in 5 boxes?", reasoning.Number

	var seen outcome
	var trace *reasoning.Trace
	for event, err := range (&reasoning.Engine{LLM: fake}).Stream(t.Context(), task) {
		if !errors.Is(err, reasoning.ErrBudget) {
			require.NoError(t, err)
		}
		switch {
		case event.Kind == reasoning.EventDraft && !strings.Contains(event.Label, "critique"):
			seen.Drafts += event.Text
		case event.Kind == reasoning.EventText:
			seen.Text += event.Text
		}
		trace = event.Trace
	}
	seen.Answer, seen.Stop = trace.Answer, trace.Stop
	for _, label := range fake.Labels() {
		seen.Labels = append(seen.Labels, strings.TrimPrefix(label, task.Strategy.Name()))
	}
	return seen, trace
}

func TestItStreamsResumesAndSpendsAsReflectionDoes(t *testing.T) {
	for calls, want := range map[int]string{2: "81 budget", 3: "80 budget", 4: "85 budget", 5: "85 answered"} {
		own := reasoning.Task{Strategy: Refine, Budget: reasoning.Budget{MaxCalls: calls}}
		builtIn := reasoning.Task{Strategy: reasoning.Reflection{TrustCritic: true}, Budget: own.Budget}
		var got, like outcome
		got, own.Resume = solve(t, own)
		like, builtIn.Resume = solve(t, builtIn)
		require.Equal(t, want, fmt.Sprint(got.Answer, " ", got.Stop))
		assert.Equal(t, like.Labels, got.Labels, "the last call is spent")
		assert.Len(t, got.Labels, calls)

		own.Budget, builtIn.Budget = reasoning.Budget{}, reasoning.Budget{}
		got, _ = solve(t, own)
		like, _ = solve(t, builtIn)
		assert.Equal(t, like, got)
		assert.Equal(t, "85", got.Text)
		assert.NotContains(t, got.Labels, "/cot", "it was paid for before")
	}
}
