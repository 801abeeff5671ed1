package reasoning_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

const vague = "Thoughts on my plan"

func TestRulesV1(t *testing.T) {
	for question, want := range map[string]string{
		"Hello there!":                      "simple",
		"2+3":                               "simple, short answer",
		"What is 2 + 3?":                    "simple, short answer",
		"What is the capital of France?":    "simple, short answer",
		"How many legs does a spider have?": "simple, short answer",
		"What is 4817 * 3391?":              "moderate, short answer",
		"What is 15% of 240?":               "moderate, short answer",
		eggs:                                "moderate, short answer",
		"小明有 3 个苹果，又买了 5 个，一共有多少个？": "moderate, short answer",
		"Why is the sky blue?":                                                 "moderate",
		"Is every square a rectangle?":                                         "moderate, short answer",
		"What is the weather in Oslo?":                                         "simple, needs tools, short answer",
		"Prove that the root of 2 is not p/q":                                  "complex",
		"Design a rate limiter for our API.":                                   "complex",
		"Use 4, 9, 10 and 13 to make 24.":                                      "complex, several approaches",
		"Brainstorm names for a bakery.":                                       "complex, several approaches",
		"A riddle: what has keys, no locks?":                                   "ambiguous",
		"Compare Go and Rust.":                                                 "moderate, independent parts",
		"Who wrote Emma, and which is older?":                                  "moderate, independent parts",
		"Who wrote Emma? Where is Lima?":                                       "moderate, independent parts",
		"First find the area of a 3 by 4 room, then use it to price a carpet.": "moderate, dependent parts, short answer",
		`Translate "prove the riddle of the design" into French.`:              "simple, short answer",
	} {
		engine := &Engine{LLM: llmtest.New(t, answer("1")), Defaults: 1, Routes: []reasoning.Route{{Strategy: "direct"}}}
		trace, err := engine.Ask(t.Context(), question)
		require.NoError(t, err)
		class := trace.Class
		assert.Equal(t, want, class.String(), question)
		assert.False(t, class.Unsure, question)
		assert.NotEmpty(t, class.Why)
	}
}

func TestTheModelIsAskedOnlyWhenTheRulesAreUnsure(t *testing.T) {
	fake := llmtest.New(t, answer("85"))
	trace := solveV1(t, fake, Task{})
	assert.Equal(t, []string{"cot"}, fake.Labels())
	assert.Equal(t, "rules: a word problem with 2 numbers", trace.Class.Why)

	fake = llmtest.New(t, text("```json\n{'level': 'Simple', parts: 'one', \"short_answer\": True,}\n```"), text("Good."))
	trace = solveV1(t, fake, Task{Question: vague})
	assert.Equal(t, []string{"classify", "direct"}, fake.Labels())
	assert.Equal(t, "simple, short answer", trace.Class.String())
	assert.Zero(t, fake.Requests()[0].MaxTokens, "a thinking model needs room")

	fake = llmtest.New(t, answer("85"))
	assert.Nil(t, solveV1(t, fake, Task{Question: vague, Strategy: reasoning.Direct{}}).Class)
}

func TestAFailedClassification(t *testing.T) {
	trace := solveV1(t, llmtest.New(t, llmtest.Fail(llm.ErrUnavailable), answer("fine")), Task{Question: vague})
	assert.Contains(t, trace.Class.Why, "failed")
	_, err := (&Engine{LLM: llmtest.New(t, llmtest.Fail(llm.ErrAuth)), Defaults: 1}).Ask(t.Context(), vague)
	require.ErrorIs(t, err, llm.ErrAuth)
}

func TestRoutesV1(t *testing.T) {
	type class = reasoning.Class
	examples := Task{Examples: []reasoning.Example{{Question: "q", Answer: "a"}}}
	for _, tt := range []struct {
		class class
		task  Task
		want  string
	}{
		{class{Level: reasoning.LevelSimple}, examples, "direct"},
		{class{Level: reasoning.LevelModerate}, Task{}, "cot"},
		{class{Level: reasoning.LevelModerate, NeedsTools: true}, Task{}, "cot"},
		{class{}, examples, "fewshot"},
		{class{Level: reasoning.LevelSimple}, Task{Document: strings.Repeat("x", 40_000)}, "recursive"},
		{class{Level: reasoning.LevelSimple}, Task{Document: "short"}, "direct"},
		{class{Level: reasoning.LevelSimple, NeedsTools: true}, Task{Tools: []reasoning.Tool{stock(nil)}}, "react"},
		{class{Explore: true, Dependent: true}, Task{}, "tot"},
		{class{Dependent: true}, Task{HighStakes: true}, "tot"},
		{class{Dependent: true, Independent: true}, Task{}, "leasttomost"},
		{class{Level: reasoning.LevelComplex, Independent: true}, Task{}, "decompose"},
		{class{Level: reasoning.LevelComplex}, examples, "reflection"},
		{class{Level: reasoning.LevelAmbiguous, Explore: true}, Task{}, "consistency"},
		{class{Level: reasoning.LevelComplex, Explore: true}, Task{Format: reasoning.OneOf("consistency", "tot")}, "consistency"},
		{class{ShortAnswer: true}, Task{HighStakes: true}, "consistency"},
		{class{Level: reasoning.LevelSimple, ShortAnswer: true}, Task{HighStakes: true}, "direct"},
	} {
		assert.Equal(t, tt.want, routed(t, reasoning.RoutesV1(), tt.class, tt.task), tt.class)
	}
}
