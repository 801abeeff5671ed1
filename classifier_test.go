package reasoning_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/tools/js"
)

func TestARequestForAReplyGoesOutAsItCame(t *testing.T) {
	const reply = "Question: What is 2 + 2?\nAnswer: 4\n\nQuestion: Is 7 even?\nThe answer is no.\n\nShall I add more?"
	for _, question := range []string{
		"Write a short quiz on sums.", "haha nice", "Hello there!", "What is the best way to clean a wok?", "Brainstorm names for a boat",
		"Design a rate limiter for our API.", "Compare Go and Rust.", "Redacta una carta para 2 vecinos.", "写一封感谢信",
		"Summarize this: Ann had 3 puzzles and gave 2 away. How many were left? She could not compare them.",
		"Fix this:\n```go\nx := 1 +\n```",
	} {
		fake := llmtest.New(t, text(reply))
		var streamed string
		var trace *reasoning.Trace
		for event, err := range (&Engine{LLM: fake}).Stream(t.Context(), Task{Question: question}) {
			require.NoError(t, err, question)
			if event.Kind == reasoning.EventText && event.Label != "" { // and not all at the end
				streamed += event.Text
			}
			trace = event.Trace
		}
		sent := fake.Requests()[0]
		sent.OnDelta = nil
		assert.Equal(t, llm.Request{Label: "bare", Messages: []llm.Message{llm.User(question)}}, sent)
		assert.Equal(t, reply, trace.Text, question)
		assert.Equal(t, reply, streamed, question)
		assert.True(t, trace.Class.FreeReply)
		assert.NotEmpty(t, trace.Class.Why)
	}
}

func TestProblemsKeepTheirStrategies(t *testing.T) {
	for question, want := range map[string]string{
		eggs: "cot", "What is 4817 * 3391?": "program", "小明有 3 个苹果，又买了 5 个，一共有多少个？": "cot",
		"Which is a prime?\nOptions:\n(A) 4\n(B) 7":                            "cot",
		"Eve does a sudoku in 9 minutes and a crossword in 6. Find her total.": "cot",
		"Joe wants to make 24 pies and has 9. What number must he still bake?": "cot",
		"What is 2 + 3?": "direct", "What is the capital of France?": "direct",
		"A riddle: what has keys, no locks?":                                   "cot",
		"Use 4, 9, 10 and 13 to make 24.":                                      "bare",
		"Using 25, 6, 3 and 7, reach exactly 171.":                             "bare",
		"First find the area of a 3 by 4 room, then use it to price a carpet.": "cot",
	} {
		trace, err := namingEngine(t).Ask(t.Context(), question)
		require.NoError(t, err)
		assert.Equal(t, want, trace.Answer, question)
	}
}

func TestDefaultRoutes(t *testing.T) {
	type class = reasoning.Class
	examples := Task{Examples: []reasoning.Example{{Question: "q", Answer: "a"}}}
	verified := Task{Verify: func(context.Context, Result) error { return nil }}
	tools := Task{Tools: []reasoning.Tool{stock(nil)}}
	free := class{FreeReply: true, Level: reasoning.LevelComplex, Explore: true}
	for _, tt := range []struct {
		class class
		task  Task
		want  string
	}{
		{free, Task{}, "bare"},
		{free, Task{Document: strings.Repeat("x", 60_000)}, "bare"},
		{free, Task{Document: strings.Repeat("x", 3<<20)}, "recursive"},
		{free, Task{HighStakes: true}, "revise"},
		{free, verified, "revise"},
		{class{FreeReply: true}, examples, "fewshot"},
		{class{FreeReply: true, Level: reasoning.LevelSimple}, examples, "bare"},
		{class{NeedsTools: true}, tools, "react"},
		{class{NeedsTools: true}, Task{Tools: tools.Tools, Verify: verified.Verify}, "react-verify"},
		{class{Level: reasoning.LevelSimple}, verified, "bestof-verify"},
		{class{Level: reasoning.LevelComplex, Independent: true}, Task{}, "cot"},
		{class{Level: reasoning.LevelComplex}, Task{HighStakes: true}, "reflection"},
		{class{Level: reasoning.LevelComplex, ShortAnswer: true}, Task{}, "cot"},
		{class{Level: reasoning.LevelAmbiguous, ShortAnswer: true, Dependent: true}, Task{}, "cot"},
		{class{ShortAnswer: true}, Task{HighStakes: true}, "crosscheck"},
		{class{ShortAnswer: true}, Task{MinConfidence: 0.8}, "crosscheck"},
		{class{}, Task{HighStakes: true, Format: reasoning.OneOf("consistency", "crosscheck")}, "consistency"},
		{class{ShortAnswer: true}, Task{HighStakes: true, Document: "Eggs."}, "consistency"},
		{class{Level: reasoning.LevelSimple, ShortAnswer: true}, Task{HighStakes: true}, "consistency"},
		{free, Task{MinConfidence: 0.8}, "revise"},
		{class{Explore: true}, Task{}, "bare"},
		{class{Explore: true}, verified, "bestof-verify"},
		{class{Explore: true}, examples, "fewshot"},
		{class{Explore: true, ShortAnswer: true}, Task{HighStakes: true}, "crosscheck"},
	} {
		assert.Equal(t, tt.want, routed(t, nil, tt.class, tt.task), tt.class)
	}
}

func TestAFailedVerifyGetsAnotherTry(t *testing.T) {
	for question, seesFailure := range map[string]bool{eggs: false, "What is 2 + 3?": false, "Write a line with a number in it.": true} {
		fake := llmtest.New(t, answer("80"), answer("85"))
		assert.Equal(t, "85", solve(t, fake, Task{Question: question, Verify: is("85")}).Answer)
		assert.Equal(t, seesFailure, strings.Contains(prompt(fake, 1), "80 does not fit"), question)
	}

	calls := 0
	ship := reasoning.NewTool("ship", "Ships the order.", func(context.Context, struct{}) (string, error) { calls++; return "done", nil })
	fake := llmtest.New(t, llmtest.Call("ship", struct{}{}), answer("80"), answer("85"))
	assert.Equal(t, "85", solve(t, fake, Task{Tools: []reasoning.Tool{ship}, Verify: is("85")}).Answer)
	assert.Contains(t, prompt(fake, 2), "80 does not fit")
	assert.Equal(t, 1, calls)

	trace, err := try(t, llmtest.New(t).Always("*", answer("80")), Task{Tools: []reasoning.Tool{ship}, Verify: is("85")})
	require.ErrorIs(t, err, reasoning.ErrUnverified)
	assert.Equal(t, "80", trace.Answer)
	assert.Equal(t, 3, trace.Usage.Calls)
}

func TestADocumentIsReadThroughToolsOnlyIfItDoesNotFit(t *testing.T) {
	task := Task{Question: "Summarize the log.", Document: strings.Repeat("All pumps ran.\n", 4000)}
	fake := llmtest.New(t, text("Nothing broke."))
	assert.Equal(t, "Nothing broke.", solve(t, fake, task).Text)
	assert.Contains(t, prompt(fake, 0), task.Document)

	cutInSilence := llmtest.Func(func(context.Context, llm.Request) (llm.Response, error) {
		return llm.Response{Message: llm.Assistant("A guess."), Warnings: []string{textutil.PromptWasCut(4096, 11_000)}}, nil
	})
	for _, first := range []llmtest.Reply{llmtest.Fail(llm.ErrContextOverflow), cutInSilence} {
		var streamed string
		engine := &Engine{LLM: llmtest.New(t, first, text("Nothing broke.")), OnEvent: func(e reasoning.Event) {
			if e.Kind == reasoning.EventText {
				streamed += e.Text
			}
		}}
		trace, err := engine.Solve(t.Context(), task)
		require.NoError(t, err)
		assert.Equal(t, "recursive", trace.Strategy)
		assert.Equal(t, "Nothing broke.", trace.Text)
		assert.Equal(t, "Nothing broke.", streamed)
	}
}

func TestAnUnreadableClassIsModerateAndSaysSo(t *testing.T) {
	for _, reply := range []llmtest.Reply{text("It is not simple."), text(`{"level":"hard"}`), text(`{"level":"simple"}`).Finish(llm.FinishLength), text("")} {
		engine := &Engine{LLM: llmtest.New(t, answer("85")), Classifier: reasoning.ModelClassifier{LLM: llmtest.New(t, reply)}}
		trace, err := engine.Ask(t.Context(), eggs)
		require.NoError(t, err)
		assert.Equal(t, reasoning.LevelModerate, trace.Class.Level)
		assert.Contains(t, trace.String(), "could not be read")
	}
}

// namingEngine returns an Engine whose strategies answer with their own names.
func namingEngine(t *testing.T) *Engine {
	t.Helper()
	engine := &Engine{LLM: llmtest.New(t), Strategies: map[string]reasoning.Strategy{}}
	for _, name := range engine.StrategyNames() {
		engine.Strategies[name] = custom(func(context.Context, *Run, Task) (Result, error) { return Result{Answer: name}, nil })
	}
	return engine
}

// routed returns the strategy that routes choose.
func routed(t *testing.T, routes []reasoning.Route, class reasoning.Class, task Task) string {
	t.Helper()
	engine := namingEngine(t)
	engine.Routes = routes
	engine.Classifier = reasoning.ClassifierFunc(func(context.Context, *Run, Task) (reasoning.Class, error) { return class, nil })
	task.Question = "q"
	trace, err := engine.Solve(t.Context(), task)
	if task.MinConfidence == 0 { // these strategies have no confidence
		require.NoError(t, err)
	}
	return trace.Answer
}

func TestOwnRoutes(t *testing.T) {
	engine := &Engine{LLM: llmtest.New(t).Always("*", answer("85")), Strategies: map[string]reasoning.Strategy{"quick": reasoning.Direct{}},
		Routes: []reasoning.Route{{Name: "urgent", When: func(c reasoning.Class, _ Task) bool { return c.HighStakes }, Strategy: "quick"}}}
	for highStakes, want := range map[bool][2]string{true: {"direct", "urgent"}, false: {"cot", "no route fits"}} {
		trace, err := engine.Solve(t.Context(), Task{Question: eggs, HighStakes: highStakes})
		require.NoError(t, err)
		assert.Equal(t, want, [2]string{trace.Strategy, trace.Route})
	}
}

func TestTheDefaultRoutesActTheSameWhenTheyAreGiven(t *testing.T) {
	ambiguous := reasoning.ClassifierFunc(func(context.Context, *Run, Task) (reasoning.Class, error) {
		return reasoning.Class{Level: reasoning.LevelAmbiguous}, nil
	})
	never := reasoning.Route{When: func(reasoning.Class, Task) bool { return false }, Strategy: "direct"}
	for _, routes := range [][]reasoning.Route{nil, reasoning.DefaultRoutes(), append([]reasoning.Route{never}, reasoning.DefaultRoutes()...)} {
		fake := llmtest.New(t).Always("cot", answer("4"))
		_, err := (&Engine{LLM: fake, Classifier: ambiguous, Routes: routes}).Solve(t.Context(), tooled(nil, stock(nil)))
		require.NoError(t, err, "the vote is not given a tool that it would refuse")
	}

	fake := llmtest.New(t, answer("4"))
	_, err := (&Engine{LLM: fake, Classifier: ambiguous, Routes: []reasoning.Route{{Strategy: "react"}}}).Solve(t.Context(), tooled(nil, stock(nil)))
	require.NoError(t, err)
	assert.Len(t, fake.Requests()[0].Tools, 1, "a route of one's own keeps them")
}

var (
	manySteps = strings.Repeat("Take another box.\n", 12)
	slip      = "17 * 5 = 95, or rather less.\n"
	laboured  = text(slip + "The answer is 80.")
	computed  = text("answer = 17 * 5")
)

func TestOnlyAReplyThatShowsDifficultyIsChecked(t *testing.T) {
	fullLanguage := evaluatorFunc(func(context.Context, string) (reasoning.Evaluation, error) {
		return reasoning.Evaluation{Answer: "85"}, nil
	})
	withEvaluator := map[string]reasoning.Strategy{"program": reasoning.Program{Evaluator: fullLanguage}}
	oneCall := []string{"cot"}
	checked := []string{"cot", "consistency/sample[1]/program"}
	for _, c := range []struct {
		working                  string
		byDefault, withEvaluator []string
	}{
		{"17 * 5 = 85\n", oneCall, oneCall},
		{manySteps, oneCall, oneCall},
		{slip, checked, checked},
		{manySteps + slip, checked, checked},
		{"I think it is 17 * 5.\n", checked, checked},
	} {
		callsWith := func(strategies map[string]reasoning.Strategy) []string {
			fake := llmtest.New(t, text(c.working+"\nThe answer is 85.")).Always("program", computed)
			engine := &Engine{LLM: fake, Strategies: strategies}
			trace, err := engine.Solve(t.Context(), Task{Question: eggs, Format: number})
			require.NoError(t, err)
			assert.Equal(t, "85", trace.Answer)
			if trace.Usage.Calls > 1 {
				assert.Equal(t, reasoning.Confidence{Value: 1, Basis: reasoning.BasisVotes}, trace.Confidence)
			}
			return fake.Labels()
		}
		assert.Equal(t, c.byDefault, callsWith(nil), c.working)
		assert.Equal(t, c.withEvaluator, callsWith(withEvaluator), c.working)
	}
}

func TestAHardReplyIsOutvotedAndNeverShownAsTheText(t *testing.T) {
	first := text(slip + "Final answer: 80")
	fake := llmtest.New(t).Always("program", computed).Always("sample", answer("85")).Always("cot", first)
	shown := ""
	engine := &Engine{LLM: fake, OnEvent: func(e reasoning.Event) {
		if e.Kind == reasoning.EventText {
			shown += e.Text
		}
	}}
	trace, err := engine.Ask(t.Context(), eggs)
	require.NoError(t, err)
	assert.Equal(t, "85", trace.Answer)
	assert.Equal(t, trace.Text, shown)
}

func TestACheckCanBeScriptedInTheOrderOfItsCalls(t *testing.T) {
	trace := solve(t, llmtest.New(t, laboured, computed, answer("85")), Task{Format: number})
	assert.Equal(t, "85", trace.Answer)
	assert.Equal(t, 3, trace.Usage.Calls)
}

func TestTheFirstReplyStandsIfItCannotBeChecked(t *testing.T) {
	for name, c := range map[string]struct {
		fake *llmtest.Fake
		task Task
	}{
		"no call is left":    {script(laboured), Task{Budget: Budget{MaxCalls: 1}}},
		"the check is cut":   {llmtest.New(t, laboured).On("program", computed), Task{Budget: Budget{MaxCalls: 2}}},
		"the key is revoked": {llmtest.New(t, laboured).On("program", llmtest.Fail(llm.ErrAuth)), Task{}},
		"the model thinks":   {llmtest.New(t, laboured.Thinking("Hm.")), Task{}},
		"it has a document":  {llmtest.New(t, laboured), Task{Document: "Eggs are oval."}},
	} {
		c.task.Format = number
		trace := solve(t, c.fake, c.task)
		assert.Equal(t, "80", trace.Answer, "%s:\n%v", name, trace)
		assert.Equal(t, "cot", trace.Strategy, "%s:\n%v", name, trace)
	}
}

func TestAnEnginesOwnProgramChecksEverywhere(t *testing.T) {
	own := reasoning.Program{Evaluator: evaluatorFunc(func(context.Context, string) (reasoning.Evaluation, error) {
		return reasoning.Evaluation{Answer: "80"}, nil
	})}
	for _, name := range []string{"auto", "crosscheck", "think"} {
		fake := llmtest.New(t).Always("program", computed).Always("cot", laboured)
		engine := &Engine{LLM: fake, Strategies: map[string]reasoning.Strategy{"program": own}}
		strategy, err := engine.Strategy(name)
		require.NoError(t, err)
		trace, err := engine.Solve(t.Context(), Task{Question: eggs, Strategy: strategy})
		require.NoError(t, err)
		assert.Equal(t, "80", trace.Answer, name)
		assert.Equal(t, 2, trace.Usage.Calls, name)
	}
}

var failingEvaluator = evaluatorFunc(func(context.Context, string) (reasoning.Evaluation, error) {
	return reasoning.Evaluation{}, errors.New("no such method")
})

func TestAProgramStandsInForALoopThatOnlyLooksUpANumber(t *testing.T) {
	toolOf := func(result string, readOnly bool) []Tool {
		return []Tool{{Name: "look", ReadOnly: readOnly, Func: func(context.Context, json.RawMessage) (string, error) { return result, nil }}}
	}
	for name, c := range map[string]struct {
		sandbox reasoning.Evaluator
		task    Task
		labels  []string
	}{
		"a record":                {js.Sandbox{}, Task{Format: number, Tools: toolOf(`{"eggs": 85}`, true)}, []string{"program"}},
		"prose":                   {js.Sandbox{}, Task{Format: number, Tools: toolOf("85 in all", true)}, []string{"program", "react"}},
		"no number":               {js.Sandbox{}, Task{Format: number, Tools: toolOf("[]", true), Reasks: -1}, []string{"program", "react"}},
		"a side effect":           {js.Sandbox{}, Task{Format: number, Tools: toolOf("85", false)}, []string{"react"}},
		"a reply in words":        {js.Sandbox{}, Task{Tools: toolOf("85", true)}, []string{"react"}},
		"a sandbox with no calls": {failingEvaluator, Task{Format: number, Tools: toolOf("85", true)}, []string{"react"}},
	} {
		fake := llmtest.New(t).Always("program", text("const answer = tools.look()")).Always("react", answer("85"))
		c.task.Question = eggs
		trace, err := (&Engine{LLM: fake, Sandbox: c.sandbox}).Solve(t.Context(), c.task)
		require.NoError(t, err, name)
		assert.Equal(t, "85", trace.Answer, name)
		assert.Equal(t, c.labels, fake.Labels(), name)
	}
}

func TestWhatCanBeComputedGoesStraightToAProgram(t *testing.T) {
	const question = "How many r's are in strawberry?"
	for name, c := range map[string]struct {
		engine   Engine
		verify   string
		strategy string
		calls    int
	}{
		"with a sandbox":                    {Engine{Sandbox: js.Sandbox{}}, "", "program", 1},
		"with an Evaluator of its own":      {Engine{Strategies: map[string]reasoning.Strategy{"program": reasoning.Program{Evaluator: js.Sandbox{}}}}, "", "program", 1},
		"with no sandbox":                   {Engine{}, "", "cot", 1},
		"the same, on a copy of the routes": {Engine{Routes: reasoning.DefaultRoutes()}, "", "cot", 1},
		"when both programs fail":           {Engine{Sandbox: failingEvaluator}, "", "cot", 3},
		"when it passes Verify":             {Engine{Sandbox: js.Sandbox{}}, "3", "program", 1},
		"when it fails Verify":              {Engine{Sandbox: js.Sandbox{}}, "4", "bestof", 2},
	} {
		fake := llmtest.New(t).Always("program", text("answer = 1 + 2")).Always("cot", answer("4"))
		c.engine.LLM = fake
		task := Task{Question: question}
		if c.verify != "" {
			task.Verify = is(c.verify)
		}
		trace, err := c.engine.Solve(t.Context(), task)
		require.NoError(t, err, name)
		assert.Equal(t, c.strategy, trace.Strategy, name)
		assert.Equal(t, c.calls, trace.Usage.Calls, name)
		assert.True(t, strings.HasPrefix(prompt(fake, 0), question+"\n\n"), name)
		assert.Equal(t, c.strategy == "cot" && c.calls == 1, strings.Contains(trace.String(), "if the Engine had a Sandbox"), name)
	}
}
