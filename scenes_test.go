package reasoning_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// A scene is a task and a script that lead the library to say certain things to a model.
// Together the scenes cover every strategy, route and prompt. What they send is in
// testdata/requests.txt.
type scene struct {
	name  string
	task  Task
	typed bool // the answer is an item, through SolveAs
	model *llmtest.Fake
	// prepare, if set, changes the Engine and the task just before the run.
	prepare func(*Engine, *Task)
}

func script(replies ...llmtest.Reply) *llmtest.Fake { return llmtest.New(nil, replies...) }

func scenes() []scene {
	var all []scene
	for _, group := range [][]scene{
		formatScenes(), chainScenes(), voteScenes(), treeScenes(), reflectionScenes(), partScenes(),
		loopScenes(), sideEffectScenes(), documentScenes(), routeScenes(),
	} {
		all = append(all, group...)
	}
	return all
}

// play returns the requests that the scene makes of an Engine like the given one.
func (s scene) play(ctx context.Context, engine Engine) []llm.Request {
	engine.LLM = s.model
	task := s.task
	if task.Question == "" {
		task.Question = eggs
	}
	if s.prepare != nil {
		s.prepare(&engine, &task)
	}
	if s.typed {
		_, _, _ = reasoning.SolveAs[item](ctx, &engine, task)
	} else {
		_, _ = engine.Solve(ctx, task)
	}
	return s.model.Requests()
}

const openQuestion = " Why do cats purr?\n"

var (
	cutOff   = text("17 * 5 = 8").Finish(llm.FinishLength)
	longText = strings.Repeat("Eggs come in boxes, and boxes come in crates.\n", 900)
)

func formatScenes() []scene {
	date := reasoning.NewFormat("a date like 2024-12-31", func(s string) (string, bool) { return s, len(s) == 10 }, nil)
	formats := []reasoning.Format{{}, reasoning.Number, reasoning.YesNo, reasoning.OneOf("A) red", "B) blue"), reasoning.AnyOf("red", "blue"), date}
	var all []scene
	strategies := map[string]reasoning.Strategy{"direct": reasoning.Direct{}, "cot": reasoning.CoT{}, "react": ReAct{}, "react text": inText}
	for name, s := range strategies {
		for _, format := range formats {
			all = append(all, scene{
				name:  name + " for " + format.String(),
				task:  Task{Strategy: s, Format: format, Reasks: 4},
				model: script(text(""), cutOff, text("17 * 5 ="), text("Hm. Hard."), text("Hm.")),
			})
		}
		all = append(all, scene{
			name:  name + " for a type",
			typed: true,
			task:  Task{Strategy: s, Reasks: 2},
			model: script(text("Hm. Hard."), text(`{"answer": {"item": 3}}`), answer(`{"item": "nut"}`)),
		})
	}
	type claim struct {
		Evidence string `json:"evidence" reasoning:"quote"`
	}
	return append(all,
		scene{
			name:  "a quote",
			task:  Task{Strategy: reasoning.Direct{}, Format: reasoning.FormatFor[claim](), Reasks: 2},
			model: script(answer(`{"evidence": "hens"}`), answer(`{"evidence": "$\frac{1}{2}$"}`), answer(`{"evidence": "eggs"}`)),
		})
}

func chainScenes() []scene {
	examples := []reasoning.Example{
		{Question: "Two boxes hold 6 eggs each. How many eggs?", Steps: []string{"2 * 6 = 12"}, Answer: "12."},
		{Question: "A shirt is $8. How much are 2?", Answer: "16"},
	}
	history := []llm.Message{llm.System("Be brief. "), llm.System(" Be kind."), llm.System(" "), llm.System(" And exact.\n"), llm.User("Hi"), llm.Assistant("Hello")}
	all := []scene{
		{name: "cot open", task: Task{Question: openQuestion, Strategy: reasoning.CoT{}}, model: script(cutOff, text("Calm."))},
		{name: "cot setting", model: script(answer("85")), task: Task{
			Strategy: reasoning.CoT{StepMarker: "Step {n}:", MaxSteps: 1}, Instructions: " Be kind.", History: history,
			Document: " Eggs are oval.\n", Notes: "A note. ", Images: []llm.Image{{Data: []byte("png")}},
		}},
		{name: "cot unlimited", task: Task{Strategy: reasoning.CoT{MaxSteps: -1}}, model: script(answer("85"))},
		{name: "cot own", task: Task{Strategy: reasoning.CoT{Template: ` {"q": {question}} \boxed{value} {x} {{name}}`}}, model: script(answer("85"))},
		{name: "direct own", task: Task{Strategy: reasoning.Direct{Template: "Q: {question} "}, Format: number}, model: script(answer("85"))},
		{name: "fewshot", task: Task{Strategy: reasoning.FewShotCoT{K: 1}, Examples: examples}, model: script(answer("85"))},
		{name: "fewshot marked", task: Task{Strategy: reasoning.FewShotCoT{Examples: examples, CoT: reasoning.CoT{StepMarker: "{n})"}}}, model: script(answer("85"))},
		{name: "judged", task: Task{Strategy: reasoning.Judged{}}, model: script(answer("85", "17 * 5 = 85"), text("8"))},
		{name: "judged own", task: Task{Strategy: reasoning.Judged{Model: "big", Template: "Rate {reply}"}}, model: script(answer("85"), text("8"))},
		{name: "using", task: Task{Strategy: reasoning.Using{Model: "big", Effort: llm.EffortLow}}, model: script(answer("85"))},
		{name: "cascade", task: Task{Strategy: reasoning.Cascade{Stages: []reasoning.Strategy{reasoning.Direct{}, nil}}},
			model: script().Always("sample[0]", text("80")).Always("*", answer("85"))},
		{name: "settings", model: script(answer("85")), prepare: func(e *Engine, _ *Task) {
			e.Temperature, e.MaxReplyTokens = -1, 99
		}},
	}
	for i, reply := range []llmtest.Reply{
		text("85"),
		answer("80", "Maybe 17 * 5 = 80"),
		answer("99", "17 * 41 = 697", "Penguins swim.", "It is big because it is big.", "Penguins swim."),
		answer("85", "17 * 5 = 85", "Zebras graze."),
		text("We count.\nThen we rest.\n85 eggs lie there, all white."),
	} {
		all = append(all, scene{
			name:  fmt.Sprint("clarify ", i),
			task:  Task{Strategy: reasoning.CoT{Clarify: true, ClarifyBelow: 1}, Format: number},
			model: script(reply, answer("85")),
		})
	}
	return all
}

func voteScenes() []scene {
	essays := func() *llmtest.Fake {
		return script(text("Cats purr when calm. They also do it in pain."), text("The moon does it. Nobody knows how."),
			text(strings.Repeat("Cats purr when they are calm. ", 200)), text("A calm cat purrs. So does a hurt one."), text("It heals. So they say."))
	}
	return []scene{
		{name: "vote", task: Task{Strategy: reasoning.SelfConsistency{}}, model: script().Always("sample[0]", answer("8")).Always("*", answer("85"))},
		{name: "vote settings", task: Task{Strategy: reasoning.SelfConsistency{Seed: 7, Temperatures: []float64{0.2, 1}}}, model: script().Always("*", answer("85"))},
		{name: "pick", task: Task{Question: openQuestion, Reasks: 3, Strategy: reasoning.SelfConsistency{}},
			model: essays().On("pick", text(""), cutOff, text(`{"best": 9}`), text(`{"best": 1}`))},
		{name: "pick own", task: Task{Question: openQuestion, Strategy: reasoning.SelfConsistency{PickTemplate: "Pick of {replies}"}},
			model: essays().On("pick", text(`{"best": 1}`))},
	}
}

func treeScenes() []scene {
	thinker := func(score string) *llmtest.Fake {
		return script().Always("propose", fresh).Always("judge", text(score)).Always("vote", text(`{"best": 1}`)).Always("*", answer("85"))
	}
	own := ToT{Depth: 1, ProposeTemplate: "{question} {path} {n}", ScoreTemplate: "Score {path}", VoteTemplate: "Pick {choices}", Of: reasoning.Direct{}}
	ownVotes := own
	ownVotes.Votes = 1
	return []scene{
		{name: "tot", task: Task{Strategy: ToT{Depth: 2, Beam: 1}}, model: thinker("8")},
		{name: "tot open", task: Task{Question: openQuestion, Strategy: ToT{Depth: 1, Branches: 2, Sample: true, Votes: 2}}, model: thinker("8")},
		{name: "tot pruned", task: Task{Strategy: ToT{Depth: 1, Search: reasoning.SearchDepth}}, model: thinker("0")},
		{name: "tot nothing", task: Task{Strategy: ToT{Depth: 1}}, model: script().Always("propose", text("{}")).Always("*", answer("85"))},
		{name: "tot own", task: Task{Strategy: own}, model: thinker("8")},
		{name: "tot own votes", task: Task{Strategy: ownVotes}, model: thinker("8")},
	}
}

func reflectionScenes() []scene {
	good, bad := verdict("correct", 9), verdict("incorrect", 3)
	return []scene{
		{name: "reflection", task: Task{Strategy: reasoning.Reflection{}}, model: script(answer("80", "We count."), text("Hm."), bad, answer("85"), good, answer("85"))},
		{name: "reflection criteria", task: Task{Strategy: reasoning.Reflection{Criteria: []string{"odd", "brief"}}},
			model: script(answer("80"), text(`{"verdict": "incorrect"}`), answer("85"), good)},
		{name: "reflection slips", task: Task{Strategy: reasoning.Reflection{}}, model: script(answer("80", "17 * 5 = 80", "2 + 2 = 7"), answer("85"), good)},
		{name: "reflection verified", task: Task{Strategy: reasoning.Reflection{}, Verify: is("85")}, model: script(answer(`"1"`), answer("2"), answer("85"))},
		{name: "reflection own", task: Task{Strategy: reasoning.Reflection{TrustCritic: true, CritiqueTemplate: "Check {draft}", ReviseTemplate: "Mend {feedback}"}},
			model: script(answer("80"), bad, answer("85"), good)},
	}
}

func partScenes() []scene {
	examples := []reasoning.Breakdown{{Question: "2 boxes of 6, less 1?", Parts: []reasoning.Example{
		{Question: "In the boxes?", Steps: []string{"2 * 6 = 12"}, Answer: "12"}, {Question: "Less 1?", Answer: "11"},
	}}}
	planned := func(plans ...llmtest.Reply) *llmtest.Fake {
		return script().On("plan", plans...).Always("*", answer("85"))
	}
	two := text(`["a?", "b?"]`)
	team := []Worker{{Name: "ann", Description: "Counts.", Instructions: "Count."}, {Name: "bob", Model: "big"}}
	return []scene{
		{name: "leasttomost", task: Task{Strategy: reasoning.LeastToMost{MaxParts: 2}, Reasks: 2}, model: planned(text("Hm"), text(`["a?", "b?", "c?"]`), two)},
		{name: "leasttomost gap", task: Task{Question: openQuestion, Strategy: reasoning.LeastToMost{}},
			model: script(two, text("I don't know."), text(strings.Repeat("They are calm. ", 9)), text("Calm."))},
		{name: "leasttomost examples", task: Task{Strategy: reasoning.LeastToMost{Examples: examples}}, model: planned(two)},
		{name: "leasttomost single", task: Task{Strategy: reasoning.LeastToMost{Examples: examples, SingleCall: true}}, model: planned()},
		{name: "leasttomost single own", task: Task{Strategy: reasoning.LeastToMost{Template: "{question} in {n}", SingleCall: true}}, model: planned()},
		{name: "leasttomost single with tools", task: tooled(reasoning.LeastToMost{Template: "{question} {format}", SingleCall: true}, stock(nil)), model: planned(two)},
		{name: "leasttomost own", task: Task{Strategy: reasoning.LeastToMost{Template: "Split {question}"}, Document: longText}, model: planned(two)},
		{name: "leasttomost fallback", task: Task{Strategy: reasoning.LeastToMost{}}, model: planned(text("Hm"), text("Hm"))},
		{name: "final", task: Task{Question: openQuestion, Strategy: reasoning.LeastToMost{}, Budget: Budget{MaxCalls: 3}}, model: planned(two)},
		{name: "final unaided", task: Task{Strategy: reasoning.LeastToMost{}, Format: number, Budget: Budget{MaxCalls: 2}}, model: planned(cutOff)},
		{name: "decompose", task: Task{Strategy: reasoning.Decompose{}}, model: planned(text(diamond))},
		{name: "decompose own", task: Task{Strategy: reasoning.Decompose{Template: "Split {question} in {n}"}}, model: planned(text(diamond))},
		{name: "decompose mistakes", task: Task{Strategy: reasoning.Decompose{MaxSubtasks: 2}, Reasks: 6}, model: planned(
			text("Hm"), text(`{"subtasks": []}`), text(diamond), text(`[{"id": 1}]`), text(`[{"question": "a", "needs": [7]}]`),
			text(`[{"question": "a", "needs": [2]}, {"question": "b", "needs": [1]}]`), text("Hm"))},
		{name: "supervisor", task: Task{Strategy: Supervisor{Workers: team, ExtractGoal: true}, Reasks: 2},
			model: planned(todo("eve:a"), text("{}"), todo("ann:a", "bob:a"), text(`{"todo": []}`))},
		{name: "supervisor own", task: Task{Strategy: Supervisor{Workers: team, InTurn: true, MaxRounds: 1, ExtractGoal: true, GoalTemplate: "Aim of {question}", PlanTemplate: "{question} {workers}"}},
			model: planned(todo("ann:a", "bob:b"))},
	}
}

func loopScenes() []scene {
	type query struct {
		Item  string `json:"item" jsonschema:"its name"`
		Shelf int    `json:"shelf,omitempty"`
	}
	look := reasoning.NewTool("stock", "Counts an item.", func(_ context.Context, in query) (string, error) {
		switch in.Item {
		case "boom":
			panic("boom")
		case "mute":
			return "", errors.New("")
		case "long":
			return longText, nil
		}
		return "4", nil
	})
	look.ReadOnly = true
	of := func(name string) llmtest.Reply { return llmtest.Call("stock", item{name}) }
	assessed := func(next string) llmtest.Reply {
		return text(`{"failed": "stale", "score": 2, "next": "` + next + `"}`)
	}
	patient := tooled(inText, look)
	patient.Reasks = 5
	short := tooled(ReAct{}, look)
	short.Format, short.Budget = number, Budget{MaxCalls: 2}
	return []scene{
		{name: "react", task: tooled(ReAct{Think: true}, look), model: script(
			nut.Call("stock", item{"bolt"}), llmtest.Call("stok", nil), llmtest.Call("stock", nil), llmtest.Call("stock", "{"),
			of("boom"), of("mute"), of("long"), answer("4"))},
		{name: "react text", task: patient, model: script(
			text("Thought: Hm."), text("Observation: 9"), text("Action: stock(nut"), text("Action: stock(a, b, c)"), text("Action: stock(item)"),
			text("Thought: Look.\nAction: stock[nut]"), text("Action: stock[bolt]"), answer("4"))},
		{name: "react text own", task: tooled(ReAct{Protocol: reasoning.ProtocolText, TextTemplate: "Use {tools} "}, look), model: script(answer("4"))},
		{name: "react falls back", task: tooled(ReAct{}, look), model: script(nut, llmtest.Fail(llm.ErrToolsUnsupported), answer("4"))},
		{name: "react stuck", task: tooled(ReAct{}, look), model: script().On("conclude", text("4")).Always("*", nut)},
		{name: "react out of calls", task: short, model: script(nut, text("4"))},
		{name: "react shrinks", task: tooled(ReAct{MaxContextBytes: 600}, look), model: script(
			of("long"), nut, of("long"), nut, of("a"), llmtest.Fail(llm.ErrContextOverflow), of("long"), of("long"), text("4"))},
		{name: "react critique", task: tooled(ReAct{Critique: true}, look), model: script().
			On("critique", text("Hm."), text("Hm."), text(`{"verdict": "incorrect"}`), verdict("incorrect", 1), verdict("correct", 9)).
			On("react", of("a"), of("b"), of("c"), nut, answer("4"))},
		{name: "react assess", task: tooled(ReAct{Assess: true}, look), model: script().
			On("assess", assessed("stop"), assessed("retry"), assessed("change"), assessed("continue")).On("react", nut, nut, of("a"), answer("4"))},
		{name: "react checks own", task: tooled(ReAct{Assess: true, Critique: true, CritiqueTemplate: "Is {action} wise?", AssessTemplate: "Rate {history}"}, look),
			model: script(nut, verdict("correct", 9), assessed("continue"), answer("4"))},
	}
}

func sideEffectScenes() []scene {
	slow := Tool{Name: "pay", Timeout: time.Second, Func: func(context.Context, json.RawMessage) (string, error) {
		time.Sleep(time.Hour)
		return "paid", nil
	}}
	pay := llmtest.Call("pay", nil)
	// resumed has an earlier run make the given calls, and break off.
	resumed := func(calls ...llmtest.Reply) func(*Engine, *Task) {
		return func(e *Engine, task *Task) {
			earlier := *e
			earlier.LLM = script(append(calls, llmtest.Fail(llm.ErrQuota))...)
			task.Resume, _ = earlier.Solve(context.Background(), *task)
			task.Instructions = "A new prompt."
		}
	}
	return []scene{
		{name: "in doubt", task: tooled(nil, slow), model: script(pay, pay, text("Please check."))},
		{name: "denied", task: tooled(nil, refund(nil)), model: script(llmtest.Call("refund", item{"nut"}), text("No.")), prepare: func(e *Engine, _ *Task) {
			e.Approve = func(context.Context, reasoning.ToolRequest) (reasoning.Decision, error) {
				return reasoning.DecisionDeny, nil
			}
		}},
		{name: "resumed", task: tooled(nil, stock(nil)), model: script(nut, text("4")), prepare: resumed(nut)},
		{name: "resumed past a repeat", task: tooled(nil, stock(nil)), model: script(text("4")), prepare: resumed(nut, nut.Call("stock", item{"bolt"}))},
		{name: "a call among words", task: tooled(nil, stock(nil)), model: script(text("Let me look. stock(item='nut')"), nut, text("4"))},
		{name: "images", task: tooled(nil, camera()), model: script(llmtest.Call("camera", nil), llmtest.Fail(llm.ErrUnsupported), text("4"))},
	}
}

func documentScenes() []scene {
	search := func(text string) llmtest.Reply { return llmtest.Call("search_doc", map[string]string{"text": text}) }
	ask := func(question string, first, last int) llmtest.Reply {
		return llmtest.Call("ask_doc", map[string]any{"question": question, "first": first, "last": last})
	}
	return []scene{
		{name: "recursive search", task: Task{Strategy: reasoning.Recursive{}, Document: longText}, model: script(
			search("crates"), search("boxes"), search("zebra"), search("cr.*s"), search(" "),
			llmtest.Call("peek_doc", `{"line": 9}`), llmtest.Call("peek_doc", `{"line": 0}`), answer("85"))},
		{name: "recursive ask", task: Task{Strategy: reasoning.Recursive{MaxSlices: 2}, Document: longText}, model: script().
			Always("slice[1]", text("I don't know.")).Always("slice", text("In boxes.")).
			On("recursive", ask("Where?", 1, 200), ask("Where?", 1, 9), ask("Where?", 1, 900), ask("Where?", 9, 1), ask(longText[:900], 1, 150), answer("85"))},
		{name: "recursive own", task: Task{Strategy: reasoning.Recursive{Template: "{lines} lines"}, Document: "Short."}, model: script(answer("85"))},
	}
}

func routeScenes() []scene {
	var all []scene
	for i, task := range []Task{
		{Question: "How many nuts are in stock?", Tools: []Tool{stock(nil)}},
		{Question: "Where do eggs come?", Document: longText},
		{Question: "What is the capital of Peru?"},
		{Question: "Here is a riddle: what has keys and opens no door?"},
		{Question: eggs, HighStakes: true},
		{Question: "Brainstorm names for a bakery."},
		{Question: "First find the cost of 3 pens at 2 each, then use it to get the change from 10."},
		{Question: "Compare tea and coffee."},
		{Question: "Design a cache for a web shop."},
		{Question: eggs, Examples: []reasoning.Example{{Question: "1 + 1?", Answer: "2"}}},
		{Question: eggs},
		{Question: "Thoughts on my plan", History: []llm.Message{llm.User("I plan to bake.")}},
	} {
		model := scripted(nil, 0).(*llmtest.Fake)
		all = append(all, scene{name: fmt.Sprint("route ", i), task: task, model: model})
	}
	byModel := func(classifier reasoning.ModelClassifier) func(*Engine, *Task) {
		return func(e *Engine, _ *Task) { e.Classifier = classifier }
	}
	return append(all,
		scene{name: "classify", task: tooled(nil, stock(nil)), model: script(text(`{"level": "ambiguous"}`)).Always("sample", answer("4")), prepare: byModel(reasoning.ModelClassifier{})},
		scene{name: "classify own", model: script(text("simple"), answer("85")), prepare: byModel(reasoning.ModelClassifier{Template: "Level of {question}?"})},
	)
}
