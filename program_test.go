package reasoning_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

const eggProgram = "```python\nper_box = 17\nanswer = per_box * 5\n```\nThe answer is 80."

func TestAProgramIsRunAndNotBelieved(t *testing.T) {
	fake := llmtest.New(t, text(eggProgram))
	trace := solve(t, fake, Task{Strategy: reasoning.Program{}, Format: number, Budget: Budget{MaxCalls: 1}})
	assert.Equal(t, "85", trace.Answer)
	assert.Equal(t, "The answer is 85.", trace.Text)
	assert.Equal(t, []string{"program"}, fake.Labels())
	assert.Contains(t, prompt(fake, 0), "must be a number")
	assert.Equal(t, "per_box = 17\nanswer = per_box * 5", stepsOf(trace, reasoning.StepThought)[0].Text)
	assert.Equal(t, "per_box = 17\nanswer = 85", stepsOf(trace, reasoning.StepNote)[0].Text)
}

func TestAProgramIsStoppedAtItsFence(t *testing.T) {
	fake := llmtest.New(t, text("```python\nanswer = 17 * 5"))
	assert.Equal(t, "85", solve(t, fake, Task{Strategy: reasoning.Program{}}).Answer)
	assert.Equal(t, []string{"\n```\n\n"}, fake.Requests()[0].Stop)
}

func TestAProgramsOwnSentenceIsItsText(t *testing.T) {
	for printed, want := range map[string]string{
		"There are {answer} eggs in all.": "There are 85 eggs in all.",
		"There are 80 eggs in all.":       "The answer is 85.",
		"{answer}":                        "The answer is 85.",
	} {
		fake := llmtest.New(t, text("answer = 17 * 5\nprint(f'"+printed+"')"))
		assert.Equal(t, want, solve(t, fake, Task{Strategy: reasoning.Program{}}).Text)
	}
}

func TestAProgramsMistakeGoesBack(t *testing.T) {
	for want, first := range map[string]llmtest.Reply{
		"boxes has no value yet": text("answer = 17 * boxes"),
		"has no program":         text("There are many eggs."),
		"must be a number":       text("answer = 'many'"),
		"cut off":                text("answer = 17").Finish(llm.FinishLength),
	} {
		fake := llmtest.New(t, first, text(eggProgram))
		assert.Equal(t, "85", solve(t, fake, Task{Strategy: reasoning.Program{}, Format: number}).Answer)
		assert.Contains(t, prompt(fake, 1), want)

		trace, err := try(t, llmtest.New(t, first, first), Task{Strategy: reasoning.Program{}, Format: number})
		assert.ErrorIs(t, err, reasoning.ErrNoAnswer)
		assert.Empty(t, trace.Answer)
	}
}

type evaluatorFunc func(ctx context.Context, code string) (reasoning.Evaluation, error)

func (f evaluatorFunc) Evaluate(ctx context.Context, code string) (reasoning.Evaluation, error) {
	return f(ctx, code)
}

func TestAnEvaluatorGetsCodeInAnyLanguage(t *testing.T) {
	sql := evaluatorFunc(func(_ context.Context, code string) (reasoning.Evaluation, error) {
		require.Equal(t, "SELECT 17 * 5;", code)
		return reasoning.Evaluation{Answer: "85"}, nil
	})
	fake := llmtest.New(t, text("```sql\nSELECT 17 * 5;\n```"))
	trace := solve(t, fake, Task{Strategy: reasoning.Program{Evaluator: sql, Template: "In SQL: {question}"}})
	assert.Equal(t, "85", trace.Answer)
	assert.Equal(t, "In SQL: "+eggs, prompt(fake, 0))
}

func TestAValueThatIsPartOfOneOptionIsThatOption(t *testing.T) {
	balls := reasoning.OneOf("(A) red ball", "(B) blue ball", "(C) not green", "(D) 5 to 10")
	for value, want := range map[string]string{"Blue": "(B) blue ball", "ball": "", "blu": "", "green": "", "5": ""} {
		trace, _ := try(t, llmtest.New(t, text("answer = '"+value+"'")), Task{Strategy: reasoning.Program{}, Format: balls, Reasks: -1})
		assert.Equal(t, want, trace.Answer, value)
	}
}
