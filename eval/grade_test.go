package eval_test

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func measure(t *testing.T, fake llm.LLM, strategy string, questions ...eval.Question) *eval.Report {
	t.Helper()
	report, err := eval.Experiment{Engine: &reasoning.Engine{LLM: fake}, Strategies: []string{strategy}, Parallel: 1}.Run(t.Context(), questions)
	require.NoError(t, err)
	return report
}

func TestATypedAnswerIsScoredByField(t *testing.T) {
	type order struct {
		Item    string `json:"item"`
		Address struct {
			City string `json:"city"`
		} `json:"address"`
	}
	q := eval.Question{Text: "Tea to Oslo.", Answer: `{"item": "tea", "address": {"city": "Oslo"}}`, Format: reasoning.FormatFor[order]()}
	fake := llmtest.New(t, llmtest.Text(`{"item": "Tea", "address": {"city": "Oslo"}}`), llmtest.Text(`{"item": "tea", "address": {"city": "Rome"}}`))
	report := measure(t, fake, "direct", q, q)
	assert.Equal(t, 1, report.Summary("direct").Right)
	assert.Equal(t, []eval.Field{{Name: "address.city", Questions: 2, Right: 1}, {Name: "item", Questions: 2, Right: 2}}, report.Summary("direct").Fields)
	assert.Regexp(t, `direct +address.city +50%`, report.String())
}

func TestExpectedCalls(t *testing.T) {
	weather := reasoning.NewTool("weather", "", func(context.Context, struct {
		City string `json:"city"`
		Days int    `json:"days"`
	}) (string, error) {
		return "snow", nil
	})
	oslo := llm.ToolCall{Name: "weather", Arguments: `{"city": "oslo"}`}
	for name, c := range map[string]struct {
		calls         []llm.ToolCall
		answer        string
		needsApproval bool
		want          eval.Outcome
	}{
		"the arguments that matter": {calls: []llm.ToolCall{oslo}, want: eval.OutcomeRight},
		"any arguments":             {calls: []llm.ToolCall{{Name: "weather"}}, answer: "snow", want: eval.OutcomeRight},
		"a call that waits":         {calls: []llm.ToolCall{oslo}, needsApproval: true, want: eval.OutcomeRight},
		"other arguments":           {calls: []llm.ToolCall{{Name: "weather", Arguments: `{"city": "Rome"}`}}, want: eval.OutcomeWrong},
		"one call for two":          {calls: []llm.ToolCall{{Name: "weather"}, oslo}, want: eval.OutcomeWrong},
		"a wrong answer":            {calls: []llm.ToolCall{oslo}, answer: "rain", want: eval.OutcomeWrong},
		"none":                      {calls: []llm.ToolCall{}, want: eval.OutcomeWrong},
	} {
		weather.NeedsApproval = c.needsApproval
		fake := llmtest.New(t, llmtest.Call("weather", `{"city": "Oslo", "days": 2}`), llmtest.Answer("snow"))
		q := eval.Question{Text: "Weather in Oslo in 2 days?", Answer: c.answer, Calls: c.calls, Tools: []reasoning.Tool{weather}}
		assert.Equal(t, c.want, measure(t, fake, "react", q).Results[0].Outcome, name)
	}
}

func TestHistoryAndPassagesReachTheModel(t *testing.T) {
	fake := llmtest.New(t, llmtest.Text("It is in Lima [p1]."))
	report := measure(t, fake, "bare", eval.Question{Text: "Where?", Pattern: regexp.MustCompile(`(?i)lima`),
		History: []llm.Message{llm.User("Hi"), llm.Assistant("Yes?")}, Passages: []reasoning.Passage{{ID: "p1", Text: "It is in Lima."}}})
	assert.Equal(t, 1, report.Summary("bare").Right)
	messages := fake.Requests()[0].Messages
	assert.Equal(t, "Hi", messages[0].Content)
	assert.Contains(t, messages[2].Content, `<passage id="p1">`)
}

func TestClassesAreListedInTheInstructionsAndTheirConfusionsCounted(t *testing.T) {
	questions := read(t, "text,category\nWin!,spam\nPrize!,spam\nLunch?,ham\nInvoice,bill", eval.ReadOptions{})
	for _, strategy := range []string{"bare", "direct", "cot"} {
		fake := llmtest.New(t).Always("*", llmtest.Answer("ham"))
		report := measure(t, fake, strategy, questions...)
		assert.Equal(t, []eval.Confusion{{Expected: "spam", Answer: "ham", Count: 2}, {Expected: "bill", Answer: "ham", Count: 1}}, report.Summary(strategy).Confusions)
		assert.Regexp(t, `spam +ham +2`, report.String())
		messages := fake.Requests()[0].Messages
		assert.True(t, strings.HasSuffix(messages[0].Content, "bill, ham, spam."), strategy)
		assert.Equal(t, strategy == "direct", strings.Contains(messages[1].Content, "spam"), "only direct repeats a short list")
	}
}
