package reasoning_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

const refrain = "Let me count the boxes once more. "

func TestALoopUpToTheLimitIsTriedOnceMoreWarmer(t *testing.T) {
	loop := text(strings.Repeat(refrain, 50)).Finish(llm.FinishLength)
	fake := llmtest.New(t, loop, answer("85"))
	assert.Equal(t, "85", solve(t, fake, Task{}).Answer)
	first, second := fake.Requests()[0], fake.Requests()[1]
	assert.Equal(t, 0.0, *first.Temperature)
	assert.Equal(t, 0.7, *second.Temperature)
	assert.Equal(t, first.Messages, second.Messages)

	_, err := try(t, llmtest.New(t, loop, loop), Task{Reasks: -1})
	require.ErrorIs(t, err, reasoning.ErrNoAnswer)
	require.ErrorContains(t, err, "repeats itself")

	_, err = try(t, llmtest.New(t, loop), Task{Reasks: -1, Budget: Budget{MaxCalls: 1}})
	require.ErrorContains(t, err, "repeats itself", "no call is left for a second try")
}

// endless streams one piece until it is stopped, and answers the call after that.
type endless struct {
	piece        llm.Delta
	calls, count int
}

func (e *endless) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	if e.calls++; e.calls > 1 {
		return llm.Response{Message: llm.Assistant("The answer is 85.")}, nil
	}
	for ; ctx.Err() == nil && e.count < 20_000; e.count++ {
		req.OnDelta(e.piece)
	}
	return llm.Response{}, ctx.Err()
}

func TestAStreamThatLoopsIsGivenUpEarly(t *testing.T) {
	listen := func(reasoning.Event) {}
	for _, piece := range []llm.Delta{{Content: refrain}, {Thinking: refrain}} {
		model, rec := &endless{piece: piece}, &llmtest.Recording{}
		for _, source := range []llm.LLM{rec.Record(model), rec} {
			trace, err := (&Engine{LLM: source, OnEvent: listen}).Ask(t.Context(), eggs)
			require.NoError(t, err)
			assert.Equal(t, "85", trace.Answer)
			assert.Equal(t, 2, trace.Usage.Calls)
		}
		assert.Less(t, model.count, 100)
	}

	model := &endless{piece: llm.Delta{Content: refrain}}
	trace, err := (&Engine{LLM: model, OnEvent: listen}).Ask(t.Context(), "Write a story.")
	require.ErrorContains(t, err, "repeats itself")
	assert.Equal(t, reasoning.StopCutOff, trace.Stop, "the reader has seen it, so nothing may follow")
	assert.Equal(t, 1, model.calls, "the reader has seen it, so nothing may follow")
	assert.Less(t, model.count, 1500)
}

func TestRepetitionThatWasAskedForIsNoLoop(t *testing.T) {
	lines := strings.Repeat("I will not talk in class.\n", 500)
	engine := &Engine{LLM: llmtest.New(t, text(lines)), OnEvent: func(reasoning.Event) {}}
	trace, err := engine.Ask(t.Context(), "Write the line I will not talk in class 500 times.")
	require.NoError(t, err)
	assert.Equal(t, strings.TrimSpace(lines), trace.Text)
}

// knownToThink is a model whose server says that it thinks.
type knownToThink struct{ llm.LLM }

func (knownToThink) Thinks(context.Context, string) bool { return true }

func thinkingFake(t *testing.T) *llmtest.Fake {
	t.Helper()
	return llmtest.New(t).Always("classify", text(`{"level": "moderate"}`)).Always("judge", text("9/10")).
		Always("*", text("<think>Five of 17.</think>The answer is 85."))
}

func TestAnEngineLearnsFromRepliesThatItsModelThinks(t *testing.T) {
	fake := thinkingFake(t)
	engine := &Engine{LLM: fake, Classifier: reasoning.ModelClassifier{}}
	for range 2 {
		_, err := engine.Ask(t.Context(), eggs)
		require.NoError(t, err)
	}
	sent := fake.Requests()
	assert.Equal(t, llm.Effort(""), sent[0].Effort)
	assert.Equal(t, new(0.0), sent[1].Temperature)
	assert.Equal(t, llm.EffortNone, sent[2].Effort)
	assert.Equal(t, llm.Effort(""), sent[3].Effort)
	assert.Nil(t, sent[3].Temperature)

	other := llmtest.New(t, answer("85"))
	_, err := engine.Solve(t.Context(), Task{Question: eggs, Strategy: reasoning.Using{LLM: other, Of: reasoning.CoT{}}})
	require.NoError(t, err)
	assert.Equal(t, new(0.0), other.Requests()[0].Temperature, "what one model does says nothing of another")
}

func TestTheSettingsOfAThinkingModel(t *testing.T) {
	type settings struct {
		effort      llm.Effort
		temperature *float64
	}
	judged := reasoning.Judged{}
	for name, tt := range map[string]struct {
		engine         Engine
		strategy       reasoning.Strategy
		solves, judges settings
	}{
		"by default":       {Engine{}, judged, settings{}, settings{effort: "none"}},
		"an effort":        {Engine{Effort: "high"}, judged, settings{effort: "high"}, settings{effort: "none"}},
		"no thinking":      {Engine{Effort: "none"}, judged, settings{"none", new(0.0)}, settings{"none", new(0.0)}},
		"a temperature":    {Engine{Temperature: 0.2}, judged, settings{"", new(0.2)}, settings{"none", new(0.2)}},
		"a thinking judge": {Engine{}, reasoning.Using{Effort: "low", Of: judged}, settings{effort: "low"}, settings{effort: "low"}},
		"samples":          {Engine{}, reasoning.Judged{Of: reasoning.SelfConsistency{}}, settings{}, settings{effort: "none"}},
	} {
		fake := thinkingFake(t)
		tt.engine.LLM = llm.WithRetry(knownToThink{fake}, llm.Retry{})
		_, err := tt.engine.Solve(t.Context(), Task{Question: eggs, Strategy: tt.strategy})
		require.NoError(t, err)
		sent := fake.Requests()
		first, last := sent[0], sent[len(sent)-1]
		got := []settings{{first.Effort, first.Temperature}, {last.Effort, last.Temperature}}
		assert.Equal(t, []settings{tt.solves, tt.judges}, got, name)
	}
}

func TestAReplayDoesNotDependOnWhatWasKnownOfTheModel(t *testing.T) {
	rec, task := &llmtest.Recording{}, Task{Strategy: reasoning.Judged{}}
	recorded := solve(t, rec.Record(knownToThink{thinkingFake(t)}), task)
	assert.Equal(t, recorded.Confidence, solve(t, rec, task).Confidence)

	task.Resume = recorded
	assert.Equal(t, "85", solve(t, llmtest.New(t), task).Answer)
}

func TestThinkingInAnyDelimitersStaysOutOfTheReply(t *testing.T) {
	const thought = "Perhaps the answer is 80. No, again."
	for _, form := range []string{
		"[THINK]T[/THINK]85", "<thought>T</thought>85", "<|channel>thought\nT<channel|>85", "analysisTassistantfinal85",
		"<|channel|>analysis<|message|>T<|end|><|start|>assistant<|channel|>final<|message|>85",
	} {
		reply := strings.Replace(strings.Replace(form, "T[", thought+"[", 1), "T<", thought+"<", 1)
		reply = strings.Replace(reply, "Tassistant", thought+"assistant", 1)
		var streamed string
		engine := &Engine{LLM: llmtest.New(t, text(reply)), OnEvent: func(e reasoning.Event) {
			if e.Kind == reasoning.EventText {
				streamed += e.Text
			}
		}}
		trace, err := engine.Solve(t.Context(), Task{Question: eggs, Strategy: reasoning.Bare{}})
		require.NoError(t, err)
		assert.Equal(t, "85", trace.Answer, form)
		assert.Equal(t, "85", trace.Text, form)
		assert.Equal(t, "85", streamed, form)
		assert.Equal(t, thought, stepsOf(trace, reasoning.StepCall)[0].Thinking, form)
	}
}

func TestAStopStringInTheThinkingGetsASecondTry(t *testing.T) {
	fake := llmtest.New(t, text("<think>I need the"), text("<think>An Observation: none.</think>85\nObservation: made up"))
	trace := solve(t, fake, Task{Strategy: custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
		return run.Answer(ctx, task, llm.Request{Messages: task.Prompt(task.Question), Stop: []string{"Observation:"}})
	})})
	assert.Equal(t, "85", trace.Text)
	assert.Empty(t, fake.Requests()[1].Stop)
	assert.Equal(t, fake.Requests()[0].Messages, fake.Requests()[1].Messages)
}
