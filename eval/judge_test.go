package eval_test

import (
	"context"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// judgeBy returns a model that answers as verdict says of its prompt.
func judgeBy(calls *atomic.Int64, verdict func(prompt string) string) llm.LLM {
	return llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		calls.Add(1)
		return llm.Response{Message: llm.Assistant("I have read it. The answer is " + verdict(req.Messages[0].Content))}, nil
	})
}

func writer(t *testing.T) *reasoning.Engine {
	return &reasoning.Engine{LLM: llmtest.New(t).Always("bare", llmtest.Text("Go away.")).Always("direct", llmtest.Text("Thank you. The answer is no."))}
}

func letters(n int) (questions []eval.Question) {
	for i := range n {
		questions = append(questions, eval.Question{Text: "Write to customer " + strings.Repeat("I", i+1)})
	}
	return questions
}

func TestAJudgeGradesOpenRepliesAndIsCheckedAgainstLabels(t *testing.T) {
	var calls atomic.Int64
	var prompts []string
	judge := judgeBy(&calls, func(prompt string) string {
		prompts = append(prompts, prompt)
		return map[bool]string{true: "yes", false: "no"}[strings.Contains(prompt, "<reply>\nThank")]
	})
	questions := letters(2)
	questions[0].Rubric, questions[0].Answer, questions[0].History = "It is short.", "Thanks!", []llm.Message{llm.User("Hi"), llm.Assistant("Yes?")}
	questions[1].Labelled = []eval.LabelledReply{{Text: "Thanks a lot.", Good: true}, {Text: "No."}, {Text: "Thanks for nothing."}}
	questions = append(questions, eval.Question{Text: "Is it?", Answer: "no", Format: reasoning.YesNo})
	x := eval.Experiment{Engine: writer(t), Strategies: []string{"bare", "direct"}, Parallel: 1,
		Judge: &eval.Judge{LLM: judge, Rubric: "It is polite."}, ResultsFile: filepath.Join(t.TempDir(), "r.jsonl")}

	for range 2 {
		report, err := x.Run(t.Context(), questions)
		require.NoError(t, err)
		assert.Equal(t, 0, report.Summary("bare").Right)
		assert.Equal(t, 3, report.Summary("direct").Right)
		assert.Contains(t, report.String(), "agrees with 2 of 3 labels, 67% (21% to 94%), and favours a bad reply in 1.")
		assert.EqualValues(t, 4+3, calls.Load(), "the closed question needs no judge, and a second run no call")
	}
	for _, part := range []string{"User: Hi\n\nAssistant: Yes?\n\nUser: Write to customer I\n", "It is polite.\nIt is short.", "<reference>\nThanks!"} {
		assert.Contains(t, prompts[0], part)
	}

	x.Judge.Rubric = "It is rude."
	_, err := x.Run(t.Context(), questions)
	require.NoError(t, err)
	assert.EqualValues(t, 14, calls.Load())
}

func TestPairsAreJudgedInBothOrders(t *testing.T) {
	for want, verdict := range map[string]func(prompt string) string{
		"direct": func(prompt string) string {
			return map[bool]string{true: "A", false: "B"}[strings.Contains(prompt, "<reply_A>\nThank")]
		},
		"bare": func(string) string { return "A" }, // it likes whichever comes first
	} {
		var calls atomic.Int64
		questions := letters(30)
		questions[0].Labelled = []eval.LabelledReply{{Text: "No."}, {Text: "Thanks.", Good: true}}
		report, err := eval.Experiment{Engine: writer(t), Strategies: []string{"direct", "bare"},
			Judge: &eval.Judge{LLM: judgeBy(&calls, verdict), Pairs: true}}.Run(t.Context(), questions)
		require.NoError(t, err)
		assert.Equal(t, want, report.Recommendation.Strategy)
		assert.EqualValues(t, 62, calls.Load())

		wins := map[string]int{"direct": 30}[want]
		p := report.Preferences[0]
		assert.Equal(t, "direct", p.A)
		assert.Equal(t, "bare", p.B)
		assert.Equal(t, wins, p.OnlyA)
		assert.Equal(t, 0, p.OnlyB)
		assert.Equal(t, wins/30, report.Judge.Agreed)
		assert.Regexp(t, `direct +– +–`, report.String(), "there is no accuracy")
		var page strings.Builder
		require.NoError(t, report.WriteHTML(&page))
		assert.Contains(t, page.String(), "<h2>Preferences</h2>")
	}
}

func TestAJudgeWithNoVerdictIsAnErrorAndNoGrade(t *testing.T) {
	judge := llmtest.New(t).Always("*", llmtest.Text("It is hard to tell such things apart."))
	report, err := eval.Experiment{Engine: writer(t), Strategies: []string{"bare"}, Judge: &eval.Judge{LLM: judge}}.Run(t.Context(), letters(1))
	require.NoError(t, err)
	assert.Equal(t, eval.OutcomeError, report.Results[0].Outcome)
	assert.Contains(t, report.Results[0].Error, "the judge has no verdict")
}
