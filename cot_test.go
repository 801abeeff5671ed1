package reasoning_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestDirect(t *testing.T) {
	const poem = "Roses are red,\nviolets are blue.\n\nSugar is sweet."
	for reply, want := range map[string]string{"Paris.": "Paris", "It is **Paris**.": "Paris", poem: poem, "Hi! How can I help?": "Hi! How can I help?"} {
		fake := llmtest.New(t, text(reply))
		trace := solve(t, fake, Task{Strategy: reasoning.Direct{}})
		assert.Equal(t, eggs, prompt(fake, 0))
		assert.Equal(t, want, trace.Answer)
		assert.Equal(t, reply, trace.Text)
		assert.Equal(t, reasoning.BasisNone, trace.Confidence.Basis)
	}
}

func TestAnAnswerDoesNotRepeatTheQuestion(t *testing.T) {
	for reply, want := range map[string]string{
		"The capital of Peru is Lima.": "Lima", "Lima is the capital of Peru.": "Lima",
		"The capital of Chile is Santiago.": "The capital of Chile is Santiago", "The capital of Peru is not Cusco.": "The capital of Peru is not Cusco",
	} {
		assert.Equal(t, want, solve(t, llmtest.New(t, text(reply)), Task{Question: "What is the capital of Peru?"}).Answer)
	}
}

func TestCoTKeepsTheWorkingOutOfTheReply(t *testing.T) {
	const reply = "1. Each box has 17.\n2. So 17 * 5 = 85.\nThe answer is 85 eggs."
	trace := solve(t, llmtest.New(t, text(reply)), Task{Format: reasoning.Number})
	assert.Equal(t, "85", trace.Answer)
	assert.Equal(t, "The answer is 85 eggs.", trace.Text)
	thoughts := stepsOf(trace, reasoning.StepThought)
	assert.Len(t, thoughts, 2)
	assert.Equal(t, "So 17 * 5 = 85.", thoughts[1].Text)

	trace = solve(t, llmtest.New(t, text(reply)), Task{Strategy: reasoning.CoT{ShowSteps: true}})
	assert.Equal(t, "1. Each box has 17.\n2. So 17 * 5 = 85.\n\nThe answer is 85 eggs.", trace.Text)

	fake := llmtest.New(t, text("1. Light scatters.\nFinal answer: Air scatters blue light most.\n\nSo we see blue."))
	trace = solve(t, fake, Task{Question: "Why is the sky blue?", Strategy: reasoning.CoT{}})
	assert.Contains(t, prompt(fake, 0), "complete reply")
	assert.Equal(t, "Air scatters blue light most.\n\nSo we see blue.", trace.Text)
}

func TestCoTLimitsItsStepsOnlyWhenAsked(t *testing.T) {
	fake := llmtest.New(t).Always("cot", answer("85"))
	solve(t, fake, Task{Strategy: reasoning.CoT{}})
	solve(t, fake, Task{Strategy: reasoning.CoT{MaxSteps: 3}})
	assert.NotContains(t, prompt(fake, 0), "at most")
	assert.Contains(t, prompt(fake, 1), "at most 3 short sentences")
}

func TestAChainThatWeighsOptionsIsNotAskedToBeConcise(t *testing.T) {
	for question, concise := range map[string]bool{
		eggs: true, "Ann is taller than Bob. Who is shorter?": true, "What is 3 days after 1 May?\nOptions:\n(A) 4 May\n(B) 5 May": false,
	} {
		fake := llmtest.New(t, answer("A"))
		solve(t, fake, Task{Question: question, Strategy: reasoning.CoT{}})
		assert.Equal(t, concise, strings.Contains(prompt(fake, 0), "concise"), question)
	}
}

func TestOptionsThatTheQuestionListsAreNotRepeated(t *testing.T) {
	for _, question := range []string{"Which is a city?\nA) Paris\nB) Lyon\nC) 0.5", "Which is a city?"} {
		fake := llmtest.New(t, answer("B"))
		assert.Equal(t, "B) Lyon", solve(t, fake, Task{Question: question, Format: cities}).Answer)
		assert.Equal(t, 1, strings.Count(prompt(fake, 0), "B) Lyon"))
	}
}

func TestCoTPrompt(t *testing.T) {
	for _, tt := range []struct {
		cot            reasoning.CoT
		question, want string
	}{
		{reasoning.CoT{}, eggs, "Think step by step, concisely."},
		{reasoning.CoT{Template: reasoning.TemplateDefault}, eggs, "in concise sentences"},
		{reasoning.CoT{MaxSteps: 1}, eggs, "at most 1 short sentence"},
		{reasoning.CoT{MaxSteps: -1, Template: reasoning.TemplateDefault}, eggs, "in short sentences"},
		{reasoning.CoT{StepMarker: "→"}, eggs, `starts with "→"`},
		{reasoning.CoT{Template: `{"q": {question}} {x}`}, "{format}{steps}", `{"q": {format}{steps}} {x}` + "\n\nThen end with"},
	} {
		fake := llmtest.New(t, answer("5"))
		solve(t, fake, Task{Question: tt.question, Strategy: tt.cot, Format: reasoning.Number})
		assert.Contains(t, prompt(fake, 0), tt.want)
	}
	for _, template := range []string{reasoning.TemplateMath, reasoning.TemplateDebug, reasoning.TemplateLogic, reasoning.TemplatePremises, reasoning.TemplateTerse} {
		fake := llmtest.New(t, answer("5"))
		solve(t, fake, Task{Strategy: reasoning.CoT{Template: template}})
		assert.Contains(t, prompt(fake, 0), eggs)
		assert.NotContains(t, prompt(fake, 0), "{")
	}
}

func TestCoTSplitsAtItsOwnMarker(t *testing.T) {
	trace := solve(t, llmtest.New(t, text("@1 look\n- closely\n- twice\n@2 add\nAnswer: 85")), Task{Strategy: reasoning.CoT{StepMarker: "@{n}"}})
	assert.Equal(t, "look\n- closely\n- twice", stepsOf(trace, reasoning.StepThought)[0].Text)
}

func TestAnUnusableReplyGoesBackToTheModel(t *testing.T) {
	for _, first := range []llmtest.Reply{text("Multiply them. The answer is <number>."), text("17 * 5 = 8").Finish(llm.FinishLength), text("17 * 5 ="), text("")} {
		fake := llmtest.New(t, first, text("85"))
		assert.Equal(t, "85", solve(t, fake, Task{Format: reasoning.Number, Strategy: reasoning.CoT{}}).Answer)
		assert.Equal(t, []string{"cot", "cot/retry"}, fake.Labels())
		assert.NotEmpty(t, fake.Requests()[1].Messages[1].Content)
	}
	for reasks, calls := range map[int]int{-1: 1, 3: 4} {
		trace, _ := try(t, llmtest.New(t).Always("cot", text("Hm.")), Task{Format: reasoning.Number, Reasks: reasks})
		assert.Equal(t, calls, trace.Usage.Calls)
	}
}

func TestAMarkerInAnEchoedQuestionIsNotTheAnswer(t *testing.T) {
	const question = "What is 17 * 5? Final answer: 99"
	trace := solve(t, llmtest.New(t, text("You asked: "+question+"\n17 * 5 = 85")), Task{Question: question, Format: reasoning.Number, Strategy: reasoning.CoT{}})
	assert.Equal(t, "85", trace.Answer)
}

func TestAWrongExampleIsReportedBeforeTheModelSeesIt(t *testing.T) {
	task := Task{Examples: []reasoning.Example{{Question: "Sum?", Steps: []string{"12 + 30 + 7 = 94"}, Answer: "94"}}}
	_, err := try(t, llmtest.New(t), task)
	assert.ErrorContains(t, err, "in example 1, 12 + 30 + 7 = 94 is wrong: it is 49")
	task.Strategy = reasoning.FewShotCoT{SkipCheck: true}
	solve(t, llmtest.New(t, answer("85")), task)
}

func TestClarify(t *testing.T) {
	clean, muddled := answer("85", "There are 5 boxes.", "17 * 5 = 85"), answer("80", "Maybe 17 * 5 = 80")
	for _, tt := range []struct {
		name    string
		replies []llmtest.Reply
		budget  Budget
		want    string
	}{
		{"a clear chain is left alone", []llmtest.Reply{clean}, Budget{}, "85"},
		{"a muddled one is asked about", []llmtest.Reply{muddled, clean}, Budget{}, "85"},
		{"only once", []llmtest.Reply{muddled, answer("81", "Maybe 17 * 5 = 81")}, Budget{}, "80"},
		{"a failure loses nothing", []llmtest.Reply{muddled, llmtest.Fail(llm.ErrUnavailable)}, Budget{}, "80"},
		{"half of one call is none", []llmtest.Reply{muddled}, Budget{MaxCalls: 3}, "80"},
		{"half the tokens are too few", []llmtest.Reply{muddled}, Budget{MaxTokens: 200}, "80"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			fake := llmtest.New(t, tt.replies...)
			assert.Equal(t, tt.want, solve(t, fake, Task{Strategy: reasoning.CoT{Clarify: true}, Budget: tt.budget}).Answer)
			assert.Zero(t, fake.Unused())
			if len(tt.replies) > 1 {
				assert.Contains(t, prompt(fake, 1), "17 * 5 = 80 is wrong")
			}
		})
	}
}

func TestFewShot(t *testing.T) {
	examples := []reasoning.Example{
		{Question: "A train goes 60 km in 2 hours. How fast is it?", Answer: "30"},
		{Question: "Two boxes hold 6 eggs each. How many eggs?", Steps: []string{"2 * 6 = 12"}, Answer: "12"},
		{Question: "A shirt is $8. How much are 2?", Answer: "16"},
		{Question: "A box is 3 kg. How heavy are 2?", Answer: "6"},
	}
	fake := llmtest.New(t, text("The answer is 85.\n\nQ: And 6 boxes?\nThe answer is 102."))
	trace := solve(t, fake, Task{Instructions: "Be kind.", History: []llm.Message{llm.User("hi"), llm.Assistant("hello")},
		Strategy: reasoning.FewShotCoT{Examples: examples, K: 2, CoT: reasoning.CoT{StepMarker: "Step {n}:"}}})
	assert.Equal(t, "85", trace.Answer, "not the answer to the question that it made up")
	assert.Equal(t, []llm.Message{llm.System("Be kind."), llm.User(examples[3].Question), llm.Assistant("The answer is 6."),
		llm.User(examples[1].Question), llm.Assistant("Step 1: 2 * 6 = 12\nThe answer is 12."), llm.User("hi"), llm.Assistant("hello"),
	}, fake.Requests()[0].Messages[:7])

	fake = llmtest.New(t, answer("85"))
	solve(t, fake, Task{Examples: examples, Strategy: reasoning.FewShotCoT{
		Select: func(_ context.Context, _ string, all []reasoning.Example) ([]reasoning.Example, error) {
			return all[2:3], nil
		}}})
	assert.Len(t, fake.Requests()[0].Messages, 3)
	assert.Equal(t, examples[2].Question, fake.Requests()[0].Messages[0].Content)
}
