package reasoning_test

import (
	"cmp"
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestThinkIfNeeded(t *testing.T) {
	const none, on = llm.EffortNone, llm.EffortOn
	thought := text("<think>17 times 5.</think>The answer is 85.")
	allDifferent := []llmtest.Reply{answer("80"), text("answer = 81"), answer("82"), text("answer = 83"), answer("84")}
	refund := reasoning.NewTool("refund", "", func(context.Context, struct{}) (string, error) { return "", nil })
	for _, tt := range []struct {
		name    string
		task    Task
		replies []llmtest.Reply
		efforts []llm.Effort
	}{
		{"they agree", Task{}, []llmtest.Reply{answer("85"), text(eggProgram)}, []llm.Effort{none, none}},
		{"a third agrees", Task{}, []llmtest.Reply{answer("80"), text(eggProgram), answer("85")}, []llm.Effort{none, none, none}},
		{"no two agree", Task{}, append(allDifferent, thought), []llm.Effort{none, none, none, none, none, on}},
		{
			"two attempts disagree", Task{Strategy: reasoning.ThinkIfNeeded{Attempts: 2}},
			[]llmtest.Reply{answer("80"), text(eggProgram), thought}, []llm.Effort{none, none, on},
		},
		{"no program applies", Task{}, []llmtest.Reply{answer("85"), text("I cannot."), answer("85")}, []llm.Effort{none, none, none}},
		{"the model cannot stop thinking", Task{}, []llmtest.Reply{thought}, []llm.Effort{none}},
		{
			"the model cannot think", Task{Strategy: reasoning.ThinkIfNeeded{Attempts: 2}},
			[]llmtest.Reply{answer("80"), text(eggProgram), answer("81"), answer("85"), answer("85"), answer("85")},
			[]llm.Effort{none, none, on, "", "", ""},
		},
		{"it passes Verify", Task{Verify: onlyOdd}, []llmtest.Reply{answer("85")}, []llm.Effort{none}},
		{"it fails Verify", Task{Verify: onlyOdd}, []llmtest.Reply{answer("80"), thought}, []llm.Effort{none, on}},
		{"a free reply", Task{Question: "Write a number that you like."}, []llmtest.Reply{text("85")}, []llm.Effort{""}},
		{"a side effect", Task{Tools: []reasoning.Tool{refund}}, []llmtest.Reply{answer("85")}, []llm.Effort{""}},
	} {
		fake := llmtest.New(t, tt.replies...)
		tt.task.Strategy = cmp.Or(tt.task.Strategy, reasoning.Strategy(reasoning.ThinkIfNeeded{}))
		assert.Equal(t, "85", solve(t, fake, tt.task).Answer, tt.name)
		var efforts []llm.Effort
		for _, req := range fake.Requests() {
			efforts = append(efforts, req.Effort)
		}
		assert.Equal(t, tt.efforts, efforts, tt.name)
	}
}

func TestTheQuickAnswerIsKeptIfThinkingFails(t *testing.T) {
	fake := llmtest.New(t, answer("80"), text(eggProgram), llmtest.Fail(llm.ErrUnavailable))
	large := reasoning.Using{Model: "large", Of: reasoning.CoT{}}
	trace, err := try(t, fake, Task{Strategy: reasoning.ThinkIfNeeded{Attempts: 2, Then: large}})
	assert.ErrorIs(t, err, llm.ErrUnavailable)
	assert.Equal(t, "80", trace.Answer)
	assert.Equal(t, "large", fake.Requests()[2].Model)
}

func TestOneQuickAttemptIsRefused(t *testing.T) {
	_, err := try(t, llmtest.New(t), Task{Strategy: reasoning.ThinkIfNeeded{Attempts: 1}})
	assert.ErrorContains(t, err, "give 2 or more")
}
