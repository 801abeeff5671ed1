package eval_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func questionsIn(t *testing.T, file string) (questions []eval.Question, answers []string) {
	questions, err := eval.Read(strings.NewReader(file), eval.ReadOptions{})
	require.NoError(t, err, file)
	for _, q := range questions {
		answers = append(answers, q.Answer)
	}
	return questions, answers
}

func TestSetsOfLabelsAreReadAsSets(t *testing.T) {
	for _, file := range []string{
		`[{"text": "a", "intents": ["refund", "billing"]}, {"text": "b", "intents": ["billing"]}, {"text": "c", "intents": ["refund"]}]`,
		`[{"text": "a", "intent": ["refund", "billing"]}, {"text": "b", "intent": "billing"}, {"text": "c", "intent": "refund"}]`,
		"text,category\na,billing;refund\nb,billing\nc,refund\n",
		"text,labels\na,\"refund, Billing\"\nb,billing\nc,refund\n",
	} {
		questions, answers := questionsIn(t, file)
		assert.Equal(t, []string{`["billing","refund"]`, `["billing"]`, `["refund"]`}, answers, file)
		assert.Equal(t, eval.AnswerFormat{Labels: []string{"billing", "refund"}, Several: true}, eval.AnswerFormatOf(questions))
		assert.True(t, questions[0].Accepts(`["refund","billing"]`))
		assert.False(t, questions[0].Accepts(`["refund"]`))
	}
	_, answers := questionsIn(t, `[{"text": "a", "intents": ["x", "y"]}, {"text": "b", "intents": []}]`)
	assert.Equal(t, []string{`["x","y"]`, "[]"}, answers)

	_, answers = questionsIn(t, "text,category\na,\"fees, late\"\nb,refund\n")
	assert.Equal(t, []string{"fees, late", "refund"}, answers, "one label may have a comma")

	questions, _ := questionsIn(t, "text,labels\na,\"fees, late\"\nb,refund\n")
	assert.Equal(t, eval.AnswerFormat{Labels: []string{"fees, late", "refund"}}, eval.AnswerFormatOf(questions), "a name makes no set")
}

func TestListsThatMayBeSetsOrAlternativesAreRefused(t *testing.T) {
	file := strings.Repeat(`{"question": "a", "answer": ["x", "y"]}`+"\n", 8)
	_, err := eval.Read(strings.NewReader(file), eval.ReadOptions{})
	require.ErrorContains(t, err, `If all of them are needed, call the column "labels"`)

	_, err = eval.Read(strings.NewReader("text,intent\na,billing;refund\nb,billing\nc,bug;refund\n"), eval.ReadOptions{})
	require.ErrorContains(t, err, `If all of them are needed`)

	questions, err := eval.Read(strings.NewReader(file), eval.ReadOptions{Format: &reasoning.Format{}})
	require.NoError(t, err)
	assert.True(t, questions[0].Accepts("y"))
}

func TestTheCommonestSpellingNamesAClass(t *testing.T) {
	_, answers := questionsIn(t, "text,category\na,CARDS\nb,Cards\nc,cards.\nd,Cards\ne,fees\n")
	assert.Equal(t, []string{"Cards", "Cards", "Cards", "Cards", "fees"}, answers)
}

func TestPairsAndRowsForFineTuning(t *testing.T) {
	for _, file := range []string{
		`[["hi", "greet"], ["bye", "leave"]]`,
		`[["text", "label"], ["hi", "greet"], ["bye", "leave"]]`,
		`[["label", "text"], ["greet", "hi"], ["leave", "bye"]]`,
		`{"train": [["hi", "greet"]], "test": [["bye", "leave"]]}`,
		`{"messages": [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "greet"}]}` + "\n" +
			`{"messages": [{"role": "user", "content": "bye"}, {"role": "assistant", "content": "leave"}]}`,
	} {
		questions, answers := questionsIn(t, file)
		assert.Equal(t, []string{"greet", "leave"}, answers, file)
		assert.Equal(t, "bye", questions[1].Text)
	}

	questions, _ := questionsIn(t, `{"messages": [{"role": "user", "content": "Weather in Oslo?"}, {"role": "assistant", "content": "Let me see.", `+
		`"tool_calls": [{"id": "1", "type": "function", "function": {"name": "weather", "arguments": "{\"city\":\"Oslo\"}"}}]}], `+
		`"tools": [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}]}`)
	require.Len(t, questions[0].Calls, 1)
	assert.JSONEq(t, `{"city":"Oslo"}`, questions[0].Calls[0].Arguments)
	assert.Len(t, questions[0].Tools, 1)
	assert.Empty(t, questions[0].Answer)
}

func TestAnInstructionIsNoPartOfTheLastOption(t *testing.T) {
	_, answers := questionsIn(t, `{"question": "Which flies? A) cod B) ox C) eel D) wren. Reply with one of these letters: A, B, C, D", "answer": "D"}`)
	assert.Equal(t, []string{"(D) wren"}, answers)

	_, answers = questionsIn(t, `{"question": "Which? A) It falls. It stays. B) It rises. It stops.", "answer": "B"}`)
	assert.Equal(t, []string{"(B) It rises. It stops"}, answers)
}

func TestAReplyIsGradedAsItIsWritten(t *testing.T) {
	const sentence = "Yes, it paid 40 cents a share in each quarter."
	for _, c := range []struct {
		gold, reply string
		want        eval.Outcome
	}{
		{sentence, sentence, eval.OutcomeRight},
		{sentence, "Yes, it paid 99 cents a share in each quarter.", eval.OutcomeWrong},
		{"02134", "2134", eval.OutcomeWrong},
		{"02134", "02134", eval.OutcomeRight},
	} {
		questions, _ := questionsIn(t, `{"question": "Well?", "answer": "`+c.gold+`"}`+"\n"+`{"question": "Who?", "answer": "Ann"}`)
		engine := &reasoning.Engine{LLM: llmtest.New(t).Always("*", llmtest.Text(c.reply))}
		report, err := eval.Experiment{Engine: engine, Strategies: []string{"bare", "cot"}}.Run(t.Context(), questions[:1])
		require.NoError(t, err)
		for _, result := range report.Results {
			assert.Equal(t, c.want, result.Outcome, c.reply)
		}
	}
}

func TestASampleThatLostTheVoteIsNotGraded(t *testing.T) {
	vote := reasoning.SelfConsistency{Of: reasoning.Direct{}, MaxSamples: 3, Waves: reasoning.AllSamples}
	model := llmtest.New(t, llmtest.Text("legal"), llmtest.Text("legal"), llmtest.Text("illegal"))
	engine := &reasoning.Engine{LLM: model, Strategies: map[string]reasoning.Strategy{"vote": vote}}
	questions := []eval.Question{{ID: "1", Text: "Is it legal or illegal?", Answer: "illegal"}}

	report, err := eval.Experiment{Engine: engine, Strategies: []string{"vote"}}.Run(t.Context(), questions)
	require.NoError(t, err)
	assert.Equal(t, eval.OutcomeWrong, report.Results[0].Outcome)
}

func TestTagsBesideExpectedCallsAreNoAnswer(t *testing.T) {
	_, answers := questionsIn(t, `{"question": "Weather?", "tool_calls": [{"name": "w"}], "tags": ["a", "b"]}`)
	assert.Equal(t, []string{""}, answers)
}
