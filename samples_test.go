package reasoning_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// This file has the programs that wrote the files in testdata/29e9e85, at that commit.

// A desk has a tool that mails and one that refunds, which needs approval. It logs what they do.
type desk struct {
	mu   sync.Mutex
	done []string
}

func (d *desk) tool(name, description string) Tool {
	tool := reasoning.NewTool(name, description, func(_ context.Context, in item) (string, error) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.done = append(d.done, name+" "+in.Item)
		return name + " is done", nil
	})
	tool.NeedsApproval = name == "refund"
	return tool
}

// A deploy is what differs between two builds of one program.
type deploy struct{ instructions, description string }

var (
	monday  = deploy{instructions: "Today is Monday.", description: "Does it."}
	tuesday = deploy{instructions: "Today is Tuesday. Be brief.", description: "Does it at once."}
)

func (d *desk) task(build deploy, s reasoning.Strategy) Task {
	return Task{
		Question:     "Mail Ann, and refund the lamp.",
		Instructions: build.instructions,
		Tools:        []Tool{d.tool("mail", build.description), d.tool("refund", build.description)},
		Strategy:     s,
	}
}

var (
	mailAnn    = llmtest.Call("mail", item{"ann"})
	refundLamp = llmtest.Call("refund", item{"lamp"})
)

// A pausedSample mails, and then pauses at a refund.
type pausedSample struct {
	name     string
	strategy reasoning.Strategy
	model    *llmtest.Fake
}

func pausedSamples(inner *Engine) []pausedSample {
	team := Supervisor{MaxRounds: 1, Workers: []Worker{{Name: "ann"}, {Name: "bob"}}}
	inEngines := custom(func(ctx context.Context, _ *Run, task Task) (Result, error) {
		_, mailErr := inner.Solve(ctx, task.Sub("Mail Ann."))
		_, refundErr := inner.Solve(ctx, task.Sub("Refund the lamp."))
		return Result{Text: "Done."}, errors.Join(mailErr, refundErr)
	})
	return []pausedSample{
		{name: "native", model: script(mailAnn, refundLamp)},
		{name: "one-reply", model: script(refundLamp.Call("mail", item{"ann"}))},
		{name: "text", model: script(llmtest.Fail(llm.ErrToolsUnsupported), text("Thought: Hm."),
			text("Thought: First the mail.\nAction: mail[ann]"), text(`I will refund it now. {"name": "refund", "arguments": {"item": "lamp"}}`),
			text("Action: refund[lamp]"))}, // which that commit did not ask for
		{name: "supervisor", strategy: team, model: script().On("plan", todo("ann:mail", "bob:refund")).
			On("task[0]", mailAnn, text("Mailed.")).On("task[1]", refundLamp)},
		{name: "engines", strategy: inEngines, model: script(mailAnn, text("Mailed."), refundLamp)},
	}
}

// A routeSample is a task for one of the default routes.
type routeSample struct {
	route string // its name, and after a comma what tells it from another of that name
	task  Task
}

func routeSamples() []routeSample {
	const note = "Write a short note about eggs."
	passes := func(context.Context, Result) error { return nil }
	examples := []reasoning.Example{{Question: "1 + 1?", Answer: "2"}}
	look := stock(nil)
	look.ReadOnly = true
	return []routeSample{
		{"tools and a verifier", Task{Question: eggs, Tools: []Tool{look}, Verify: passes}},
		{"tools", Task{Question: eggs, Tools: []Tool{look}}},
		{"a very long document", Task{Question: eggs, Document: strings.Repeat("Eggs come in boxes.\n", 110_000)}},
		{"a free reply that matters or is checked", Task{Question: note, HighStakes: true}},
		{"a free reply", Task{Question: note}},
		{"a verifier", Task{Question: eggs, Verify: passes}},
		{"a search puzzle", Task{Question: "Use 4, 9, 10 and 13 to make 24."}},
		{"a problem that matters", Task{Question: eggs, HighStakes: true}},
		{"a short answer that matters", Task{Question: eggs, Document: "Eggs are oval.", HighStakes: true}},
		{"high stakes", Task{Question: "Rate this.", HighStakes: true}},
		{"simple", Task{Question: "What is 80 + 5?"}},
		{"examples", Task{Question: eggs, Examples: examples}},
		{"work on letters", Task{Question: "How many r's are in strawberry?"}},
		{"moderate", Task{Question: eggs}},
		{"moderate, with a document", Task{Question: eggs, Document: "Eggs are oval."}},
	}
}

func (s routeSample) path() string {
	return "testdata/29e9e85/route-" + strings.NewReplacer(",", "", " ", "-").Replace(s.route) + ".json"
}

func (s routeSample) engine(model llm.LLM) *Engine {
	always85 := evaluatorFunc(func(context.Context, string) (reasoning.Evaluation, error) {
		return reasoning.Evaluation{Answer: "85"}, nil
	})
	engine := &Engine{LLM: model, Strategies: map[string]reasoning.Strategy{"program": reasoning.Program{Evaluator: always85}}}
	if s.route == "high stakes" { // the rules take every task for a problem or a free reply
		engine.Classifier = reasoning.ClassifierFunc(func(context.Context, *Run, Task) (reasoning.Class, error) {
			return reasoning.Class{}, nil
		})
	}
	return engine
}

func TestARecordingOfEachRouteReplays(t *testing.T) {
	for _, sample := range routeSamples() {
		name, _, _ := strings.Cut(sample.route, ",")
		switch name {
		case "a verifier": // this route has another strategy now, and CHANGELOG.md says to name the recorded one
			name, sample.task.Strategy = "", reasoning.Reflection{}
		case "work on letters":
			name = "computable"
		}
		trace, err := sample.engine(llmtest.Recorded(t, sample.path(), nil)).Solve(t.Context(), sample.task)
		require.NoError(t, err, sample.route)
		assert.Equal(t, name, trace.Route)
		assert.Equal(t, "85", trace.Answer, sample.route)
	}
}

const firstRecording = "testdata/recording-v1.json" // of commit 75dc8b6, whose prompts were others

func TestAnOlderRecordingReplaysIfOnlyTheLibrarysWordsAreNew(t *testing.T) {
	replay := func(task Task) error {
		rec, err := llmtest.Open(firstRecording)
		require.NoError(t, err)
		_, err = try(t, llm.Func(rec.Generate), task)
		return err
	}
	require.NoError(t, replay(Task{}))
	require.NoError(t, replay(Task{Strategy: reasoning.SelfConsistency{}}))
	for want, task := range map[string]Task{
		"6 boxes":                      {Question: "A box holds 17 eggs. How many are in 6 boxes?"},
		`it has "17 eggs.`:             {Question: "17 eggs. How many are in 5 boxes?"},
		"Be brief.":                    {Instructions: "Be brief."},
		"strategy consistency or cot;": {Strategy: reasoning.Direct{}},
	} {
		err := replay(task)
		require.ErrorIs(t, err, llmtest.ErrUnscripted, want)
		assert.ErrorContains(t, err, want)
	}
	require.ErrorIs(t, replay(Task{Strategy: reasoning.Using{Model: "other"}}), llmtest.ErrUnscripted)
}

func TestARecordingIsUpgradedWithNoModel(t *testing.T) {
	path := filepath.Join(t.TempDir(), "calls.json")
	data, err := os.ReadFile(firstRecording)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	for _, mode := range []string{"upgrade", ""} {
		t.Run("mode "+mode, func(t *testing.T) {
			t.Setenv("LLMTEST_RECORD", mode)
			assert.Equal(t, "85", solve(t, llmtest.Recorded(t, path, nil), Task{}).Answer)
		})
	}
	data, err = os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(data), "Think step by step")

	upgraded, err := llmtest.Open(path)
	require.NoError(t, err)
	_, err = try(t, upgraded, Task{Strategy: reasoning.CoT{MaxSteps: 1}})
	assert.ErrorIs(t, err, llmtest.ErrUnscripted, "an upgraded call matches exactly")
	assert.Equal(t, "85", solve(t, upgraded, Task{Strategy: reasoning.SelfConsistency{}}).Answer, "another test's calls stay")
}

func TestACompactedChatKnowsItsNotes(t *testing.T) {
	chat, err := reasoning.LoadTrace("testdata/29e9e85/chat.json")
	require.NoError(t, err)
	fake := llmtest.New(t).Always("summarize", text("More things.")).Always("*", answer("85"))
	engine := &Engine{LLM: fake, Memory: reasoning.Memory{MaxTokens: 1000}}
	trace, err := engine.Solve(t.Context(), Task{Question: eggs, History: slices.Concat(chat.Messages, chatOf(30))})
	require.NoError(t, err)
	assert.Contains(t, trace.Messages[0].Content, chat.Messages[0].Content+"\nMore things.")
	assert.NotContains(t, prompt(fake, 0), "secret 12", "they are added to, and not retold")
}
