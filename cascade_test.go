package reasoning_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestCascade(t *testing.T) {
	is85 := func(_ context.Context, r Result) error {
		return map[bool]error{true: errors.New("no")}[r.Answer != "85"]
	}
	for _, tt := range []struct {
		name, cheap string
		first       reasoning.Strategy
		task        Task
		sure        func(Result) bool
		dear        llmtest.Reply
		answer      string
		calls       int
		err         error
	}{
		{name: "all agree", cheap: "80|80|80", answer: "80", calls: 3},
		{name: "one differs", cheap: "80|80|81", dear: answer("85"), answer: "85", calls: 4},
		{name: "one abstains", cheap: "80|80|-", dear: answer("85"), answer: "85", calls: 4},
		{name: "the cheap model is down", cheap: "!|!|!", dear: answer("85"), answer: "85", calls: 4},
		{name: "a vote is not sampled again", cheap: "80|80|80", first: reasoning.Using{Of: reasoning.SelfConsistency{}}, answer: "80", calls: 3},
		{name: "Verify passes", cheap: "85", task: Task{Verify: is85}, answer: "85", calls: 1},
		{name: "Verify fails", cheap: "80", task: Task{Verify: is85}, dear: answer("85"), answer: "85", calls: 2},
		{name: "nothing passes", cheap: "80", task: Task{Verify: is85}, dear: answer("81"), answer: "81", calls: 2, err: reasoning.ErrUnverified},
		{name: "own rule", cheap: "80", sure: func(Result) bool { return false }, dear: answer("85"), answer: "85", calls: 2},
		{name: "the dear model is down", cheap: "80|80|81", dear: llmtest.Fail(llm.ErrQuota), answer: "80", calls: 4, err: llm.ErrQuota},
		{name: "the last call escalates", cheap: "80|80|81", task: Task{Budget: Budget{MaxCalls: 4}}, dear: answer("85"), answer: "85", calls: 4},
		{name: "no budget to escalate", cheap: "80|80|81", task: Task{Budget: Budget{MaxCalls: 3}}, answer: "80", calls: 3, err: reasoning.ErrBudget},
	} {
		synctest.Test(t, func(t *testing.T) {
			if tt.first == nil {
				tt.first = reasoning.CoT{}
			}
			tt.task.Strategy = reasoning.Cascade{Sure: tt.sure, Stages: []reasoning.Strategy{tt.first, reasoning.Using{LLM: llmtest.New(t, tt.dear), Of: reasoning.CoT{}}}}
			trace, err := try(t, llmtest.New(t, samples(tt.cheap)...), tt.task)
			assert.ErrorIs(t, err, tt.err, tt.name)
			assert.Equal(t, []any{tt.answer, tt.calls}, []any{trace.Answer, trace.Usage.Calls}, tt.name)
		})
	}
}
