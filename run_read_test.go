package reasoning_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestTextIsWholeUnderEveryStrategy(t *testing.T) {
	strategies := []reasoning.Strategy{
		nil, reasoning.Bare{}, reasoning.Direct{}, reasoning.CoT{}, reasoning.CoT{ShowSteps: true}, reasoning.ReAct{}, reasoning.Reflection{},
		reasoning.SelfConsistency{}, reasoning.Judged{}, reasoning.Decompose{}, reasoning.LeastToMost{}, reasoning.TreeOfThought{Depth: 1},
	}
	for _, tt := range []struct{ question, reply string }{
		{"Write a quiz on planets.", "Question: Which is red?\nAnswer: Mars\n\nQuestion: Which is largest?\nAnswer: Jupiter"},
		{"Write a test with solutions.", "1. 2 + 2\nFinal answer: 4\n\n2. 3 + 3\nFinal answer: 6"},
		{"Draft an email that declines the offer.", "Dear Sam,\n\nThank you. Sadly, the answer is no.\n\nKind regards"},
		{"Write a Go function that doubles a number.", "```go\nfunc double(n int) int { return 2 * n }\n```\nFinal answer: use double."},
		{"Write a shell line that counts files.", "~~~\nls | wc -l\n~~~\nFinal answer: run it."},
		{"Write a worked example on percentages.", "What is 20% of 300?\n300 × 0.2 = 60\nFinal answer: 60"},
		{"What is 'ich weiß nicht' in English?", "I don't know."},
		{"Write a haiku.", "Rain on the tin roof\nFinal answer: the poem above"},
		{"Translate into English: Ich weiß es nicht", "I don't know."},
		{"Translate into English: Was meinst du?", "What do you mean?"},
	} {
		for _, strategy := range strategies {
			fake := llmtest.New(t).Always("critique", verdict("correct", 9)).Always("judge", text("9/10")).
				Always("pick", text(`{"agreeing": [1, 2, 3], "best": 1}`)).Always("decompose/plan", text(diamond)).
				Always("leasttomost/plan", text(`["a?"]`)).Always("part", answer("x")).Always("step", answer("x")).
				Always("propose", text(`{"options": ["Begin."]}`)).Always("score", text("9/10")).Always("*", text(tt.reply))
			trace, err := try(t, fake, Task{Question: tt.question, Strategy: strategy})
			require.NoError(t, err, "%T: %s\n%v", strategy, tt.question, trace)
			assert.Equal(t, tt.reply, trace.Text, "%T", strategy)
		}
	}
}

func TestOnlyPlainWorkingBeforeAnAnnouncedAnswerIsLeftOut(t *testing.T) {
	for _, reply := range []string{"```python\nprint(17 * 5)\n```\nFinal answer: 85", "Sources: https://example.com/eggs\nFinal answer: 85",
		"Eggs come in boxes, and 17 * 5 = 85.\nSo there are 85 eggs."} {
		trace := solve(t, llmtest.New(t, text(reply)), Task{})
		assert.Equal(t, []any{"cot", true, reply}, []any{trace.Strategy, reasoning.SameAnswer(trace.Answer, "85", anything), trace.Text})
	}
}

func TestARequestThatIsTakenForAProblemLosesNothing(t *testing.T) {
	for _, ending := range []string{"the plan above", "to train on four days, and to rest on the others"} {
		reply := "Monday: rows.\nFriday: squats.\nThe answer is " + ending + "."
		assert.Equal(t, reply, solve(t, llmtest.New(t, text(reply)), Task{}).Text)
	}
}

func TestNotKnowingIsAnErrorOnlyWhereAnAnswerWasAskedFor(t *testing.T) {
	for _, tt := range []struct {
		question, reply string
		want            error
	}{
		{"Why did my neighbour move away?", "I don't know.", reasoning.ErrNoAnswer},
		{eggs, "Which boxes do you mean?", reasoning.ErrNoAnswer},
		{"How do you say 'non lo so' in English?", "I don't know.", nil},
		{"Say three words of doubt.", "I don't know.", nil},
		{"make it better", "Could you tell me which text you mean?", nil},
	} {
		trace, err := try(t, llmtest.New(t, text(tt.reply)), Task{Question: tt.question})
		require.ErrorIs(t, err, tt.want, tt.question)
		assert.Equal(t, tt.reply, trace.Text)
	}
}

func TestBareOnlyReadsTheFormat(t *testing.T) {
	fake := llmtest.New(t, text("17 * 5 = 85, so there are 85 eggs."), text("Quite a lot."))
	task := Task{Strategy: reasoning.Bare{}, Format: reasoning.Number}
	trace := solve(t, fake, task)
	assert.Equal(t, []string{eggs, "85", "17 * 5 = 85, so there are 85 eggs."}, []string{prompt(fake, 0), trace.Answer, trace.Text})

	trace, err := try(t, fake, task)
	require.ErrorIs(t, err, reasoning.ErrNoAnswer)
	assert.Equal(t, []any{"Quite a lot.", 1}, []any{trace.Text, trace.Usage.Calls})
}

func TestToolsAtHandTakeNothingFromAText(t *testing.T) {
	for _, reply := range []string{"Host: Are you sure?\nFinal answer: Paris\nHost: Right!", "Hi Ann, can you come on Friday?"} {
		task := Task{Question: "Write a few lines for a play.", Tools: []reasoning.Tool{stock(nil)}}
		assert.Equal(t, reply, solve(t, llmtest.New(t, text(reply)), task).Text)
	}
}
