package reasoning_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestBadInputIsRefusedBeforeAnyCall(t *testing.T) {
	var loop custom
	loop = func(ctx context.Context, run *Run, task Task) (Result, error) { return run.Solve(ctx, loop, task) }
	noop := func(context.Context, struct{}) (string, error) { return "", nil }
	for want, spoil := range map[string]func(*Engine, *Task){
		"Engine.LLM is nil":      func(e *Engine, _ *Task) { e.LLM = nil },
		"question is empty":      func(_ *Engine, t *Task) { t.Question = " \n" },
		"Task.Document":          func(_ *Engine, t *Task) { t.Question = strings.Repeat("x", 16<<20+1) },
		"at least one option":    func(_ *Engine, t *Task) { t.Format = reasoning.OneOf() },
		"option 2 of OneOf":      func(_ *Engine, t *Task) { t.Format = reasoning.OneOf("a", "") },
		"needs a parse function": func(_ *Engine, t *Task) { t.Format = reasoning.NewFormat("x", nil, nil) },
		"use one of auto, ":      func(e *Engine, _ *Task) { e.Routes = []reasoning.Route{{Strategy: "cto"}} },
		"a route leads to auto":  func(e *Engine, _ *Task) { e.Routes = []reasoning.Route{{Strategy: "auto"}} },
		"leads back to itself":   func(_ *Engine, t *Task) { t.Strategy = loop },
		"needs a price":          func(e *Engine, _ *Task) { e.Budget.MaxCost = 1 },
		"NaN":                    func(_ *Engine, t *Task) { t.Budget.MaxCost = math.NaN() },
		"negative":               func(e *Engine, _ *Task) { e.Prices = map[string]reasoning.Price{"": {Input: -1}} },
		"lacks {question}":       func(_ *Engine, t *Task) { t.Strategy = reasoning.CoT{Template: "{{.Question}}"} },
		"has no examples":        func(_ *Engine, t *Task) { t.Strategy = reasoning.FewShotCoT{} },
		"example 1 needs":        func(_ *Engine, t *Task) { t.Examples = []reasoning.Example{{Question: "q"}} },
		`"a b": its name must`:   func(_ *Engine, t *Task) { t.Tools = []reasoning.Tool{reasoning.NewTool("a b", "", noop)} },
		"has no function":        func(_ *Engine, t *Task) { t.Tools = []reasoning.Tool{{Name: "f"}} },
		"two tools have this nam": func(_ *Engine, t *Task) {
			t.Tools = []reasoning.Tool{reasoning.NewTool("f", "", noop), reasoning.NewTool("f", "", noop)}
		},
		"use a struct": func(_ *Engine, t *Task) {
			t.Tools = []reasoning.Tool{reasoning.NewTool("f", "", func(context.Context, int) (int, error) { return 0, nil })}
		},
	} {
		t.Run(want, func(t *testing.T) {
			engine, task := &Engine{LLM: llmtest.New(t)}, Task{Question: eggs}
			spoil(engine, &task)
			trace, err := engine.Solve(t.Context(), task)
			require.ErrorContains(t, err, want)
			assert.True(t, trace.Partial)
			assert.Empty(t, trace.Answer)
			assert.Equal(t, reasoning.StopError, trace.Stop)
		})
	}
}

func TestNoAnswer(t *testing.T) {
	for _, tt := range []struct {
		reply  llmtest.Reply
		format reasoning.Format
		stop   reasoning.StopReason
		text   string
		calls  int
	}{
		{text("I don't know."), reasoning.Format{}, reasoning.StopDontKnow, "I don't know.", 1},
		{text("The answer is unknown."), reasoning.Number, reasoning.StopDontKnow, "The answer is unknown.", 1},
		{text("Which boxes do you mean?"), reasoning.Format{}, reasoning.StopQuestion, "Which boxes do you mean?", 1},
		{text("Are all 5 full?"), reasoning.Number, reasoning.StopQuestion, "Are all 5 full?", 1},
		{text("Eggs are tasty."), reasoning.Number, reasoning.StopNoAnswer, "Eggs are tasty.", 2},
		{text(""), reasoning.Format{}, reasoning.StopNoAnswer, "", 2},
		{answer("8").Finish(llm.FinishLength), reasoning.Number, reasoning.StopCutOff, "", 2},
		{text("No. 85").Finish(llm.FinishFiltered), reasoning.Number, reasoning.StopFiltered, "No. 85", 1},
	} {
		trace, err := try(t, llmtest.New(t).Always("cot", tt.reply), Task{Format: tt.format})
		require.ErrorIs(t, err, reasoning.ErrNoAnswer)
		assert.Empty(t, trace.Answer)
		assert.Equal(t, tt.text, trace.Text)
		assert.Equal(t, tt.stop, trace.Stop)
		assert.Equal(t, tt.calls, trace.Usage.Calls)
		assert.True(t, trace.Partial)
	}
}

func TestAModelsErrorIsWrappedAndIsNeverTheAnswer(t *testing.T) {
	trace, err := try(t, llm.Func(func(context.Context, llm.Request) (llm.Response, error) {
		return llm.Response{Message: llm.Assistant("Error 42"), Usage: llm.Usage{InputTokens: 9}}, &llm.Error{Kind: llm.ErrAuth}
	}), Task{})
	require.ErrorIs(t, err, llm.ErrAuth)
	assert.Empty(t, trace.Answer+trace.Text)
	assert.Equal(t, reasoning.Usage{Calls: 1, InputTokens: 9, Unpriced: 1}, trace.Usage)
	assert.Equal(t, err.Error(), trace.Error)
}

func TestACustomResultIsHeldToTheFormat(t *testing.T) {
	gives := func(r Result) Task {
		return Task{Format: reasoning.Number, Strategy: custom(func(context.Context, *Run, Task) (Result, error) { return r, nil })}
	}
	assert.Equal(t, "85", solve(t, llmtest.New(t), gives(Result{Text: "So there are 85 eggs."})).Answer)
	trace := solve(t, llmtest.New(t), gives(Result{Answer: "$1,200", Confidence: reasoning.Confidence{Value: math.NaN(), Basis: reasoning.BasisJudge}}))
	assert.Equal(t, "1200", trace.Answer)
	assert.Equal(t, "$1,200", trace.Text)
	assert.Equal(t, reasoning.BasisNone, trace.Confidence.Basis)
	for _, bad := range []Result{{}, {Answer: "many"}} {
		_, err := try(t, llmtest.New(t), gives(bad))
		require.ErrorIs(t, err, reasoning.ErrNoAnswer)
	}
}

func TestVerify(t *testing.T) {
	odd, checks := errors.New("it is odd"), 0
	nested := custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
		return run.Solve(ctx, reasoning.CoT{}, task)
	})
	task := Task{Strategy: nested, Verify: func(_ context.Context, r Result) error {
		checks++
		return map[string]error{"85": odd}[r.Answer]
	}}
	assert.Equal(t, reasoning.Confidence{Value: 1, Basis: reasoning.BasisVerifier}, solve(t, llmtest.New(t, answer("84")), task).Confidence)
	assert.Equal(t, 1, checks, "one result is checked once, however deep")

	trace, err := try(t, llmtest.New(t, answer("85")), task)
	require.ErrorIs(t, err, reasoning.ErrUnverified)
	require.ErrorIs(t, err, odd)
	assert.Equal(t, "85", trace.Answer)
	assert.True(t, trace.Partial)
	assert.Equal(t, 0.0, trace.Confidence.Value)
}

func TestChat(t *testing.T) {
	fake := llmtest.New(t, answer("85", "17 * 5 = 85"), answer("170"))
	engine := &Engine{LLM: fake, Instructions: "Be kind."}
	image := llm.Image{Data: []byte("png")}
	history := make([]llm.Message, 1, 10)
	history[0] = llm.System("Be brief.")
	first, err := engine.Solve(t.Context(), Task{Question: eggs, Images: []llm.Image{image}, History: history, Document: "Eggs are oval."})
	require.NoError(t, err)
	assert.Contains(t, prompt(fake, 0), "Eggs are oval.")
	assert.Empty(t, history[:2][1], "the caller's slice is left alone")

	second, err := engine.Solve(t.Context(), Task{Question: "How many in twice as many, 10?", History: first.Messages})
	require.NoError(t, err)
	assert.Equal(t, []llm.Message{llm.System("Be kind.\n\nBe brief."), llm.User(eggs, image), llm.Assistant("85")}, fake.Requests()[1].Messages[:3])
	assert.Len(t, second.Messages, 5)
}

func TestUsing(t *testing.T) {
	own, other := llmtest.New(t).Always("*", answer("85")), llmtest.New(t).Always("*", answer("85"))
	trace := solve(t, own, Task{Strategy: reasoning.Using{Model: "big", Effort: llm.EffortHigh, Of: reasoning.Direct{}}})
	assert.Equal(t, "direct", trace.Strategy)
	assert.Equal(t, "direct", own.Labels()[0])
	assert.Equal(t, "big", own.Requests()[0].Model)
	assert.Equal(t, llm.EffortHigh, own.Requests()[0].Effort)

	trace = solve(t, own, Task{Strategy: reasoning.Using{Model: "big", Of: &reasoning.Using{LLM: other}}})
	assert.Equal(t, "cot", trace.Strategy, "no Of means auto")
	assert.Empty(t, other.Requests()[0].Model, "one client's model is not asked of another")
	assert.Len(t, own.Requests(), 1)
}

func TestSubKeepsContextButNotTheGoal(t *testing.T) {
	task := Task{Question: "q", Instructions: "i", Tools: []reasoning.Tool{{Name: "f"}}, Format: reasoning.Number, Strategy: reasoning.CoT{},
		Verify: func(context.Context, Result) error { return nil }}
	assert.Equal(t, Task{Question: "part", Instructions: "i", Tools: task.Tools}, task.Sub("part"))
}

func TestEngineIsSafeForConcurrentUse(t *testing.T) {
	engine := &Engine{LLM: llmtest.New(t).Always("cot", answer("85")), Budget: Budget{MaxCalls: 1}}
	var wg sync.WaitGroup
	for range 50 {
		wg.Go(func() {
			trace, err := engine.Ask(t.Context(), eggs)
			assert.NoError(t, err)
			assert.Equal(t, 1, trace.Usage.Calls)
		})
	}
	wg.Wait()
}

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
