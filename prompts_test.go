package reasoning_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/tools/js"
)

// saidInScenes returns all that the scenes send to a model.
func saidInScenes(t *testing.T, prompts map[string]string) string {
	var said strings.Builder
	synctest.Test(t, func(t *testing.T) {
		for _, s := range append(scenes(), laterScenes()...) {
			for _, req := range s.play(t.Context(), Engine{Prompts: prompts}) {
				for _, m := range req.Messages {
					said.WriteString(m.Content + "\n")
				}
				for _, tool := range req.Tools {
					said.WriteString(tool.Description + "\n")
				}
			}
		}
		time.Sleep(2 * time.Hour) // for the tools that were abandoned
	})
	return said.String()
}

// laterScenes lead to the prompts that the others do not.
func laterScenes() []scene {
	slow := Tool{Name: "pay", Func: func(context.Context, json.RawMessage) (string, error) {
		time.Sleep(time.Hour)
		return "paid", nil
	}}
	anyArguments := stock(nil)
	anyArguments.Parameters = nil
	withEnum := stock(nil)
	withEnum.Parameters = json.RawMessage(`{"type":"object","properties":{"item":{"type":"string","enum":["nut"]}}}`)
	askTheModel := func(e *Engine, _ *Task) { e.Classifier = reasoning.ModelClassifier{} }
	shortMemory := func(e *Engine, _ *Task) { e.Memory.MaxTokens = 100 }
	withPassages := tooled(nil, stock(nil))
	withPassages.Passages = handbook
	twoPaths := script(options("a", "b")).Always("judge", text("9")).Always("conclude", answer("1"))
	chatInText := tooled(inText, stock(nil))
	chatInText.History = chatOf(1)
	failing := evaluatorFunc(func(context.Context, string) (reasoning.Evaluation, error) { return reasoning.Evaluation{}, io.EOF })
	programs := script(text(""), text("answer = 'a'"), text("answer = 1"))
	inSandbox := reasoning.Program{Evaluator: js.Sandbox{}}
	paying := script(text("answer = 1"), text("tools.pay({n: 1}); oops"), text("tools.pay({n: 2})"), text("tools.pay({n: 1})"))
	pay := Tool{Name: "pay", Func: func(context.Context, json.RawMessage) (string, error) { return "paid", nil }}
	twoCalls := llmtest.Call("pages", byBook{"B2"}).Call("pages", byBook{"B9"})
	skipsAStep := script(twoCalls, text("I don't know."), text("Action: pages B1\nAction: pages B2"), text("Final Answer: 4"))
	showingOne := func(e *Engine, _ *Task) {
		e.NearestExamples, e.Examples = 1, []reasoning.Example{{Question: "Sky?", Steps: []string{"Look."}, Answer: "blue"}}
	}
	listed := Task{Instructions: "Say red, blue.", Format: reasoning.OneOf("red", "blue"), Strategy: reasoning.Direct{}}
	deciding := func(d reasoning.Decision) func(*Engine, *Task) {
		return func(e *Engine, _ *Task) {
			e.Approve = func(context.Context, reasoning.ToolRequest) (reasoning.Decision, error) { return d, nil }
		}
	}
	refundNut := llmtest.Call("refund", item{"nut"})
	return []scene{
		{task: tooled(nil, refund(nil)), model: script(refundNut, text("No.")), prepare: deciding(reasoning.Deny("too late"))},
		{task: tooled(nil, refund(func(_, _ string) {})), model: script(refundNut, text("Yes.")), prepare: deciding(reasoning.AllowWith([]byte(`{"item":"bolt"}`)))},
		{task: listed, model: script(text("red")), prepare: showingOne},
		{task: Task{Question: eggs, Strategy: reasoning.CoT{MaxSteps: -1, StepMarker: "-"}}, model: script(text("4"))},
		{task: Task{Question: eggs, Strategy: inSandbox, Format: number, Reasks: 2}, model: programs},
		{task: Task{Question: eggs, Strategy: inSandbox, Tools: []Tool{pay}, Reasks: 3}, model: paying},
		{task: Task{Question: eggs, Strategy: reasoning.Program{Evaluator: failing}}, model: script(text("a = 1"), text("a = 2"))},
		{task: Task{Question: "Is my book long?", Tools: libraryTools()}, model: skipsAStep},
		{task: Task{Question: eggs, Format: number, Strategy: ReAct{}}, model: script(text("17 * 5 = 95"), text("85"))},
		{task: tooled(inText, withEnum), model: script(text("Final Answer: 4"))},
		{task: chatInText, model: script(text("Final Answer: 4"))},
		{task: Task{Question: eggs, Strategy: ToT{Depth: 1}, Verify: is("85")}, model: twoPaths},
		{task: Task{Question: "Hello", History: chatOf(10)}, model: script(text("Notes."), text("Hi.")), prepare: shortMemory},
		{task: Task{Question: "Hello", Passages: handbook}, model: script(text("See [faq-9]."), text("See [faq-1]."))},
		{task: withPassages, model: script(text("[stock(item="), text("4"))},
		{task: Task{Question: "Write it.", Format: reasoning.Code("")}, model: script(text("```\nx\n```"))},
		{task: Task{Question: "Write it.", Format: reasoning.Code("go")}, model: script(text("```\nx\n```"))},
		{task: Task{Question: "Which? A) 4 B) 5", Format: reasoning.OneOf("A) 4", "B) 5")}, model: script(text("A"))},
		{task: Task{Question: eggs, History: []llm.Message{llm.User("Hi")}}, model: script(text("{}"), text("4")), prepare: askTheModel},
		{task: Task{Question: eggs, Strategy: ReAct{MaxCorrections: 1}, Verify: is("85")}, model: script(text("4"), text("85"))},
		{task: tooled(nil, slow, stock(nil)), model: script(llmtest.Call("pay", nil), nut, text("4"))},
		{task: tooled(nil, anyArguments), model: script(llmtest.Call("stock", `{"item": 4}`), text("4"))},
	}
}

var aPlaceholder = regexp.MustCompile(`\{[a-z]+\}`)

func TestEveryPromptCanBeReplaced(t *testing.T) {
	defaults, replaced := reasoning.DefaultPrompts(), map[string]string{}
	for name, text := range defaults {
		replaced[name] = "«" + name + "»" + strings.Join(aPlaceholder.FindAllString(text, -1), "")
	}
	replaced["react.example.more"] += "\n---\nIts turns come in pairs."
	said := saidInScenes(t, replaced)
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		isOfOtherPackage := strings.HasPrefix(name, "eval.") || strings.HasPrefix(name, "tune.") // tune's tests have these
		if !strings.Contains(said, "«"+name+"»") && !isOfOtherPackage {
			t.Errorf("%s is never said", name)
		}
		for _, words := range aPlaceholder.Split(defaults[name], -1) {
			if len(words) > 15 && strings.Contains(said, words) {
				t.Errorf("%q of %s is still said", words, name)
			}
		}
	}
}

func TestTheDefaultsCanBeGivenAsReplacements(t *testing.T) {
	assert.Equal(t, sentInScenes(t, Engine{}), sentInScenes(t, Engine{Prompts: reasoning.DefaultPrompts()}))
}

func TestAnOwnTemplateComesFirst(t *testing.T) {
	fake := llmtest.New(t).Always("*", answer("85"))
	engine := &Engine{LLM: fake, Prompts: map[string]string{"cot": "Engine: {question}"}}
	for _, cot := range []reasoning.CoT{{}, {Template: "Own: {question}"}} {
		_, err := engine.Solve(t.Context(), Task{Question: "Why?", Strategy: cot, Format: number})
		require.NoError(t, err)
	}
	const ending = "\n\nThen end with \"The answer is\" and the number."
	assert.Equal(t, "Engine: Why?"+ending, prompt(fake, 0))
	assert.Equal(t, "Own: Why?"+ending, prompt(fake, 1))
}

func TestAMistakeInAPromptIsRefusedBeforeAnyCall(t *testing.T) {
	for want, prompts := range map[string]map[string]string{
		`no prompt named "cto"; use one of arithmetic, classify,`: {"cto": "{question}"},
		"{qestion}; it takes {format}, {manner}, {question}":      {"cot": "{question} {qestion}"},
		"{question}; it takes none":                               {"retry.reply": "{question}"},
		`"judged" lacks {reply}`:                                  {"judged": "Rate it."},
	} {
		_, err := (&Engine{LLM: llmtest.New(t), Prompts: prompts}).Ask(t.Context(), eggs)
		assert.ErrorContains(t, err, want)
	}
	const typo = "{question} {draft} {feedback} {reply} {replies} {path} {choices} {tools} {action} {history} {lines} {Typo}"
	for _, s := range []reasoning.Strategy{
		reasoning.Direct{Template: typo}, reasoning.CoT{Template: "{question} {qestion}"}, reasoning.Judged{Template: typo},
		reasoning.SelfConsistency{PickTemplate: typo}, reasoning.Reflection{ReviseTemplate: typo}, ToT{VoteTemplate: typo},
		reasoning.LeastToMost{Template: typo}, reasoning.Decompose{Template: typo}, ReAct{AssessTemplate: typo},
		Supervisor{Workers: []Worker{{Name: "ann"}}, PlanTemplate: typo}, reasoning.Recursive{Template: typo},
	} {
		_, err := try(t, llmtest.New(t), Task{Strategy: s, Document: "Eggs."})
		assert.ErrorContains(t, err, "unknown placeholder", s.Name())
	}
}

func TestAStrategyGetsPromptsByName(t *testing.T) {
	engine := &Engine{LLM: llmtest.New(t), Prompts: map[string]string{"retry": "Nein: {problem}", "format.number": "eine Zahl", "document": "[{document}]"}}
	own := custom(func(_ context.Context, run *Run, task Task) (Result, error) {
		text, err := run.Prompt("retry", map[string]string{"problem": "{problem}"})
		assert.Equal(t, "Nein: {problem}", text)
		assert.Equal(t, "Reply with only the answer, which is eine Zahl.", run.Wording(task).AnswerOnly)
		assert.Equal(t, "[Eier]\n\nWo?", task.Sub("Wo?").Prompt("Wo?")[0].Content)

		_, unknown := run.Prompt("rerty", nil)
		assert.ErrorContains(t, unknown, "retry.answer")
		for _, values := range []map[string]string{nil, {"problem": "a", "porblem": "b"}} {
			_, misfit := run.Prompt("retry", values)
			assert.ErrorContains(t, misfit, "it takes {problem}")
		}
		return Result{Answer: "85"}, err
	})
	_, err := engine.Solve(t.Context(), Task{Question: eggs, Document: "Eier", Format: number, Strategy: own})
	require.NoError(t, err)
}

var update = flag.Bool("update", false, "write testdata/requests.txt anew")

func TestTheRequestsAreThoseInTheGoldenFile(t *testing.T) {
	const path = "testdata/requests.txt"
	sent := sentInScenes(t, Engine{})
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(sent), 0o600))
	}
	golden, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(golden), sent, "if the change is meant, run: go test -run GoldenFile . -update")
}

// sentInScenes plays every scene, and returns its requests as text.
func sentInScenes(t *testing.T, engine Engine) string {
	var sent strings.Builder
	synctest.Test(t, func(t *testing.T) {
		all := scenes()
		slices.SortFunc(all, func(a, b scene) int { return strings.Compare(a.name, b.name) })
		for _, s := range all {
			fmt.Fprintf(&sent, "######## %s\n", s.name)
			var previous llm.Request
			for _, req := range s.play(t.Context(), engine) {
				sent.WriteString(describeRequest(req, previous))
				previous = req
			}
		}
		time.Sleep(2 * time.Hour) // for the tools that were abandoned
	})
	return sent.String()
}

// describeRequest leaves out what a request shares with the one before it.
func describeRequest(req, previous llm.Request) string {
	text := "==== " + req.Label + "\n"
	if settings := settingsOf(req); settings != settingsOf(previous) {
		text += "settings: " + settings + "\n"
	}
	shared := 0
	for shared < min(len(req.Messages), len(previous.Messages)) && assert.ObjectsAreEqual(req.Messages[shared], previous.Messages[shared]) {
		shared++
	}
	if shared > 0 {
		text += fmt.Sprintf("(messages as before: %d)\n", shared)
	}
	for _, m := range req.Messages[shared:] {
		text += fmt.Sprintf("%s%s:\n%s", m.Role, strings.Repeat(" (image)", len(m.Images)), indented(m.Content))
		for _, call := range m.ToolCalls {
			text += fmt.Sprintf("  call %s %.200s\n", call.Name, call.Arguments)
		}
	}
	return text
}

func settingsOf(req llm.Request) string {
	req.Label, req.Messages = "", nil
	data, _ := json.Marshal(req) // it has only what encodes
	return string(data)
}

// indented shows the two ends of a long text or line, which are test data.
func indented(text string) string {
	lines := strings.Split(text, "\n")
	if len(lines) > 40 {
		lines = slices.Concat(lines[:5], []string{fmt.Sprintf("[%d lines]", len(lines)-15)}, lines[len(lines)-10:])
	}
	var out strings.Builder
	for _, line := range lines {
		if len(line) > 1000 {
			line = fmt.Sprintf("%s[%d bytes]%s", line[:100], len(line)-200, line[len(line)-100:])
		}
		out.WriteString(strings.TrimRight("  | "+line, " ") + "\n")
	}
	return out.String()
}
