package reasoning_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestTheNearestExamplesAreShownUnderAnyStrategyButBare(t *testing.T) {
	engine := reasoning.Engine{NearestExamples: 2, Format: reasoning.OneOf("card", "refund"), Examples: []reasoning.Example{
		{Question: "I want my refund", Steps: []string{"It asks for money back."}, Answer: "refund"},
		{Question: "The card is lost", Answer: "card"},
		{Question: "Refunds take long", Answer: "refund"},
	}}
	const shown = "Q: Refunds take long\nA: refund\n\nQ: I want my refund\nA: It asks for money back.\nThe answer is refund.\n"
	for _, name := range []string{"direct", "cot", "consistency", "bare"} {
		fake := llmtest.New(t).Always("*", llmtest.Answer("Refund"))
		engine.LLM = fake
		strategy, err := engine.Strategy(name)
		require.NoError(t, err)
		trace, err := engine.Solve(t.Context(), Task{Question: "Where is my refund?", Strategy: strategy})
		require.NoError(t, err)
		assert.Equal(t, "refund", trace.Answer, "in the Engine's Format")
		assert.Equal(t, name != "bare", strings.Contains(prompt(fake, 0), shown), name)
		assert.NotContains(t, prompt(fake, 0), "lost")
		assert.Equal(t, "Where is my refund?", trace.Messages[0].Content)
	}
}

func TestATasksOwnFormatAndMinConfidenceComeFirst(t *testing.T) {
	fake := llmtest.New(t).Always("sample[0]", llmtest.Answer("5")).Always("*", llmtest.Answer("4"))
	engine := &reasoning.Engine{LLM: fake, Format: reasoning.YesNo, MinConfidence: 1}
	task := Task{Question: "Double 2.", Format: number, Strategy: reasoning.SelfConsistency{}}
	_, err := engine.Solve(t.Context(), task)
	assert.ErrorIs(t, err, reasoning.ErrUnsure)
	task.MinConfidence = 0.5
	_, err = engine.Solve(t.Context(), task)
	assert.NoError(t, err)
}

func TestAmongManyLabelsAnExampleIsAlsoJudgedByItsLabel(t *testing.T) {
	for labels, want := range map[string]string{
		"one two three four five six seven eight nine ten": "lost wallet today",
		"one two three":       "lost phone",
		"A B C D E F G H I J": "lost phone",
	} {
		options := strings.Fields(labels)
		engine := reasoning.Engine{NearestExamples: 2, Format: reasoning.OneOf(options...), Examples: []reasoning.Example{
			{Question: "lost phone", Answer: options[0]},
			{Question: "new phone", Answer: options[0]},
			{Question: "lost wallet today", Answer: options[1]},
			{Question: "stolen card", Answer: options[1]},
		}}
		fake := llmtest.New(t, llmtest.Answer(options[1]))
		engine.LLM = fake
		_, err := engine.Solve(t.Context(), Task{Question: "lost card", Strategy: reasoning.Direct{}})
		require.NoError(t, err)
		assert.Contains(t, prompt(fake, 0), "stolen card", labels)
		assert.Contains(t, prompt(fake, 0), want, labels)
	}
}

func BenchmarkChoosingAmongManyExamples(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	frequency := rand.NewZipf(rng, 1.1, 2, 3000)
	message := func() string {
		var words []string
		for range 12 {
			words = append(words, strings.Map(func(r rune) rune { return r - '0' + 'a' }, fmt.Sprint(7919*(13+frequency.Uint64()))))
		}
		return strings.Join(words, " ")
	}
	examples := make([]reasoning.Example, 10_000)
	labels := []string{"yes"}
	for i := range 76 {
		labels = append(labels, fmt.Sprint("label", i))
	}
	format := reasoning.OneOf(labels...)
	for i := range examples {
		examples[i] = reasoning.Example{Question: message(), Answer: labels[i%len(labels)]}
	}
	for name, strategy := range map[string]reasoning.Strategy{"NearestExamples": reasoning.Direct{}, "fewshot": reasoning.FewShotCoT{K: 16}} {
		b.Run(name, func(b *testing.B) {
			engine := &reasoning.Engine{LLM: llmtest.New(b).Always("*", llmtest.Answer("yes")), Examples: examples}
			if name == "NearestExamples" {
				engine.NearestExamples = 16
			}
			for b.Loop() {
				_, err := engine.Solve(b.Context(), Task{Question: message(), Format: format, Strategy: strategy})
				require.NoError(b, err)
			}
		})
	}
}
