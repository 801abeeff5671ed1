package reasoning_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

type embedderFunc func(text string) ([]float32, error)

func (embedderFunc) ModelName() string { return "mini" }

func (f embedderFunc) Embed(_ context.Context, texts []string) (vectors [][]float32, err error) {
	for _, text := range texts {
		vector, err := f(text)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}

func TestEmbeddingsFindAnExampleThatSharesNoWord(t *testing.T) {
	aboutMoney := func(text string) ([]float32, error) {
		if strings.Contains(text, "money") || strings.Contains(text, "Refund") {
			return []float32{1, 0}, nil
		}
		return []float32{0, 1}, nil
	}
	fake := llmtest.New(t).Always("*", llmtest.Answer("refund"))
	engine := reasoning.Engine{LLM: fake, NearestExamples: 1, Examples: []reasoning.Example{
		{Question: "I want my card back", Answer: "card"},
		{Question: "Refund, please", Answer: "refund"},
	}}
	task := Task{Question: "I want my money back", Strategy: reasoning.Direct{}}
	for _, embeddings := range []*reasoning.Embeddings{nil, reasoning.NewEmbeddings(embedderFunc(aboutMoney))} {
		engine.Embeddings = embeddings
		_, err := engine.Solve(t.Context(), task)
		require.NoError(t, err)
	}
	byWords, byMeaning := fmt.Sprint(fake.Requests()[0].Messages), fmt.Sprint(fake.Requests()[1].Messages)
	assert.Contains(t, byWords, "my card back")
	assert.Contains(t, byMeaning, "Refund, please")
	assert.NotContains(t, byMeaning, "my card back")
}

func TestARunFailsWithItsEmbeddingsAndCallsNoModel(t *testing.T) {
	down := embedderFunc(func(string) ([]float32, error) { return nil, llm.ErrUnreachable })
	engine := reasoning.Engine{LLM: llmtest.New(t), NearestExamples: 1, Examples: []reasoning.Example{{Question: "Sky?", Answer: "blue"}}}
	engine.Embeddings = reasoning.NewEmbeddings(down)
	_, err := engine.Ask(t.Context(), "Grass?")
	require.ErrorIs(t, err, llm.ErrUnreachable)
	assert.ErrorContains(t, err, "embedding model mini")

	for _, empty := range []*reasoning.Embeddings{{}, reasoning.NewEmbeddings(nil)} {
		engine.Embeddings = empty
		_, err = engine.Ask(t.Context(), "Grass?")
		assert.ErrorContains(t, err, "give one to NewEmbeddings")
	}
}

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
	randomVector := func(string) ([]float32, error) {
		vector := make([]float32, 384)
		for i := range vector {
			vector[i] = rand.Float32()
		}
		return vector, nil
	}
	strategies := map[string]reasoning.Strategy{"NearestExamples": reasoning.Direct{}, "Embeddings": reasoning.Direct{}, "fewshot": reasoning.FewShotCoT{K: 16}}
	for name, strategy := range strategies {
		b.Run(name, func(b *testing.B) {
			engine := &reasoning.Engine{LLM: llmtest.New(b).Always("*", llmtest.Answer("yes")), Examples: examples}
			if name != "fewshot" {
				engine.NearestExamples = 16
			}
			if name == "Embeddings" {
				engine.Embeddings = reasoning.NewEmbeddings(embedderFunc(randomVector))
			}
			solve := func() {
				_, err := engine.Solve(b.Context(), Task{Question: message(), Format: format, Strategy: strategy})
				require.NoError(b, err)
			}
			solve() // which makes the index
			for b.Loop() {
				solve()
			}
		})
	}
}
