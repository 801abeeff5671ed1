package reasoning_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

type (
	ReAct = reasoning.ReAct
	Tool  = reasoning.Tool
	item  struct {
		Item string `json:"item"`
	}
)

// stock returns 4, and notes the items that it is asked about.
func stock(asked *[]string) Tool {
	return reasoning.NewTool("stock", "Counts an item.", func(_ context.Context, in item) (int, error) {
		if asked != nil {
			*asked = append(*asked, in.Item)
		}
		return 4, nil
	})
}

var (
	nut    = llmtest.Call("stock", item{"nut"})
	inText = ReAct{Protocol: reasoning.ProtocolText}
)

func tooled(s reasoning.Strategy, tools ...Tool) Task {
	return Task{Question: "How many nuts are in stock?", Strategy: s, Tools: tools}
}

func TestCallsWrittenAsText(t *testing.T) {
	for _, reply := range []string{
		"Thought: look.\nAction: stock {\"item\": \"nut\"}\nObservation: 9\nFinal Answer: 9", "Action: stock[nut]\n**Observation:** 9\nFinal Answer: 9",
		`Action: stock ({"item":"nut"})`, `Action: stock["nut"]`, `Action: stock(item="nut")`, `Action: stock('nut')`, "Action: `Stock(nut)`", "Action: stock(item: nut)",
		"**Thought:** look\n**Action:** stock\n**Action Input:** {'item': 'nut'}", "1. Thought 1: look\n2. Action 1: stock[nut]", "Action: stock\nAction Input: nut",
		"Thought: I will look. Action: stock[nut]", "Action:\n```json\n{\"action\": \"stock\", \"action_input\": {\"item\": \"nut\"}}\n```",
		`{"name": "stock", "arguments": {"item": "nut"}}`, "```json\n{\"tool\": \"stock\", \"parameters\": {\"item\": \"nut\"}}\n```", `stock(item="nut")`,
		`Checking. <tool_call>[{"name": "stock", "arguments": "{\"item\": \"nut\"}"}]</tool_call>`, "Checking.\n{\"type\":\"function\",\"function\":{\"name\":\"stock\",\"arguments\":{\"item\":\"nut\"}}}",
	} {
		for _, strategy := range []ReAct{inText, {}} {
			var asked []string
			fake := llmtest.New(t, text(reply), answer("4"))
			tool := stock(&asked)
			tool.ReadOnly = strings.HasPrefix(reply, "Checking.") // among other words, no other runs
			assert.Equal(t, "4", solve(t, fake, tooled(strategy, tool)).Answer, reply)
			if assert.Equal(t, []string{"nut"}, asked, reply) {
				sent, _ := json.Marshal(fake.Requests()[1].Messages)
				assert.NotContains(t, string(sent), "9", "what it made up is dropped")
				assert.True(t, strings.HasSuffix(prompt(fake, 1), "4"))
			}
		}
	}
}

func TestWhatIsNotACall(t *testing.T) {
	for reply, want := range map[string]string{
		"There are plenty.": "", "Thought: easy.\nFinal Answer: Plenty.\nAction: stock[nut]": "Plenty.", "Thought: done.\nAction: Finish[Plenty]": "Plenty",
		"Action: None\nFinal Answer: Plenty.": "Plenty.", "You would write:\n```\nAction: stock[nut]\n```\nand then wait.": "", `{"name": "Ada", "arguments": 3}`: "",
	} {
		for _, strategy := range []ReAct{inText, {}} {
			if want == "" {
				want = reply
			}
			assert.Equal(t, want, solve(t, llmtest.New(t, text(reply)), tooled(strategy, stock(nil))).Text)
		}
	}
}

func TestAMistakeGoesBackToTheModelAndRunsNothing(t *testing.T) {
	for want, reply := range map[string]llmtest.Reply{
		"in place of a value": text("Action: stock(item)\nResult: 9"), "neither an action nor": text("Thought: Hm, nuts."), "no Action": text("Observation: 9\nFinal Answer: 9"),
		"not valid JSON": llmtest.Call("stock", `{"item": `), `item must be a string, not 4`: llmtest.Call("stock", `{"item": 4}`), `"item" is missing`: llmtest.Call("stock", nil),
		"The tools are: stock": llmtest.Call("stok", nil), "cut off": nut.Finish(llm.FinishLength),
	} {
		var asked []string
		fake := llmtest.New(t, reply, answer("4"))
		solve(t, fake, tooled(inText, stock(&asked)))
		assert.Contains(t, prompt(fake, 1), want)
		assert.Empty(t, asked)
	}
	trace, err := try(t, llmtest.New(t, text("Thought: Hm, 3."), text("Thought: Hm, 4.")), tooled(inText, stock(nil)))
	require.ErrorIs(t, err, reasoning.ErrNoAnswer)
	assert.Empty(t, trace.Answer+trace.Text, "the scratchpad is never the answer")
}

func TestHowALoopEnds(t *testing.T) {
	distinct := func(name string) llmtest.Reply {
		return llmtest.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
			return llm.Response{Message: llm.Message{ToolCalls: []llm.ToolCall{{ID: "1", Name: name, Arguments: fmt.Sprintf(`{"item":%q}`, req.Label)}}}}, nil
		})
	}
	for _, tt := range []struct {
		name        string
		strategy    ReAct
		budget      Budget
		round, last llmtest.Reply
		err         error
		stop        reasoning.StopReason
		answer      string
		calls       int
	}{
		{"repetition", ReAct{}, Budget{}, nut, text("4"), reasoning.ErrStuck, reasoning.StopStuck, "4", 5},
		{"a misspelt name", ReAct{Polling: true}, Budget{}, distinct("stok"), text("I don't know."), reasoning.ErrStuck, reasoning.StopStuck, "", 5},
		{"polling", ReAct{Polling: true, MaxSteps: 6}, Budget{}, nut, text("4"), reasoning.ErrBudget, reasoning.StopLimit, "4", 7},
		{"the step limit", ReAct{}, Budget{}, distinct("stock"), text("4"), reasoning.ErrBudget, reasoning.StopLimit, "4", 16},
		{"a last call that calls again", ReAct{MaxSteps: 1}, Budget{}, nut, text("Action: stock[nut]"), reasoning.ErrBudget, reasoning.StopLimit, "", 2},
		{"the budget", ReAct{}, Budget{MaxCalls: 3}, distinct("stock"), text("4"), reasoning.ErrBudget, reasoning.StopBudget, "4", 3},
		{"a question", ReAct{}, Budget{}, text("Walnuts or hex nuts?"), nut, reasoning.ErrNoAnswer, reasoning.StopQuestion, "", 1},
		{"not knowing", inText, Budget{}, text("Final Answer: I don't know."), nut, reasoning.ErrNoAnswer, reasoning.StopDontKnow, "", 1},
	} {
		fake := llmtest.New(t).On("conclude", tt.last).Always("react", tt.round)
		task := tooled(tt.strategy, stock(nil))
		task.Budget = tt.budget
		trace, err := try(t, fake, task)
		assert.ErrorIs(t, err, tt.err, tt.name)
		assert.Equal(t, []any{tt.stop, tt.answer, tt.calls}, []any{trace.Stop, trace.Answer, trace.Usage.Calls}, tt.name)
		if tt.answer != "" {
			assert.Empty(t, fake.Requests()[tt.calls-1].Tools)
			assert.Contains(t, prompt(fake, tt.calls-1), "→ 4", "the fact from step 1")
		}
		if tt.err == reasoning.ErrStuck { //nolint:errorlint // the table's own value
			assert.Contains(t, prompt(fake, 2), "made this call before")
		}
	}
}

func TestLookingAgainAfterAChangeIsNoRepetition(t *testing.T) {
	look := reasoning.NewTool("look", "", func(context.Context, struct{}) (string, error) { return "fine", nil })
	look.ReadOnly = true
	var replies []llmtest.Reply
	for i := range 5 {
		replies = append(replies, llmtest.Call("look", nil), llmtest.Call("stock", item{fmt.Sprint(i)}))
	}
	solve(t, llmtest.New(t, append(replies, answer("4"))...), tooled(nil, look, stock(nil)))
}

func TestAToolThatMisbehaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		never := make(chan struct{})
		defer close(never)
		for want, f := range map[string]func() (string, error){
			"Error: no such shelf":   func() (string, error) { return "half", errors.New("no such shelf") },
			"panicked: boom":         func() (string, error) { panic("boom") },
			"did not finish in time": func() (string, error) { <-never; return "", nil },
			"bytes left out":         func() (string, error) { return strings.Repeat("é", 1<<20), nil },
			"Final Answer: 9":        func() (string, error) { return "Final Answer: 9", nil },
		} {
			tool := reasoning.NewTool("f", "", func(context.Context, struct{}) (string, error) { return f() })
			fake := llmtest.New(t, llmtest.Call("f", ""), answer("4"))
			trace := solve(t, fake, tooled(ReAct{}, tool))
			assert.Contains(t, prompt(fake, 1), want)
			assert.Less(t, len(prompt(fake, 1)), 17<<10)
			assert.Equal(t, "4", trace.Answer)
			assert.Less(t, trace.Duration, 61*time.Second)
		}
	})
}

func TestOnlyReadOnlyCallsRunAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := func(name string, readOnly bool) Tool {
			tool := reasoning.NewTool(name, "", func(_ context.Context, in item) (string, error) { time.Sleep(time.Second); return in.Item, nil })
			tool.ReadOnly = readOnly
			return tool
		}
		tools := []Tool{slow("read", true), slow("write", false)}
		fake := llmtest.New(t, llmtest.Call("read", item{"a"}).Call("read", item{"b"}).Call("write", item{"c"}).Call("write", item{"d"}), answer("4"))
		assert.Equal(t, 3*time.Second, solve(t, fake, tooled(ReAct{}, tools...)).Duration)
		for i, m := range fake.Requests()[1].Messages[2:] {
			assert.Equal(t, []string{"abcd"[i : i+1], fmt.Sprint("call_1_", i)}, []string{m.Content, m.ToolCallID})
		}

		fake = llmtest.New(t).On("plan", text(`[{"question":"a"},{"question":"b"}]`)).On("conclude", answer("4")).
			Always("call#2", answer("4")).Always("react", llmtest.Call("write", item{"x"}))
		assert.Equal(t, 2*time.Second, solve(t, fake, tooled(reasoning.Decompose{}, tools...)).Duration, "across branches too")
	})
}

func TestAModelWithoutToolCallsGetsTheTextProtocol(t *testing.T) {
	fake := llmtest.New(t, llmtest.Fail(&llm.Error{Kind: llm.ErrToolsUnsupported}), text("Action: stock[nut]"), answer("4"))
	assert.Contains(t, solve(t, fake, tooled(nil, stock(nil))).String(), "the text protocol takes over")
	assert.Empty(t, fake.Requests()[1].Tools)
	assert.Contains(t, prompt(fake, 1), `- stock {"item": string}: Counts an item.`)
}

func TestTextBeforeACallIsNotTheFinalText(t *testing.T) {
	final := ""
	for event, err := range (&Engine{LLM: llmtest.New(t, text("Checking.").Call("stock", item{"nut"}), text("There are 4."))}).Stream(t.Context(), tooled(nil, stock(nil))) {
		if require.NoError(t, err); event.Kind == reasoning.EventText {
			final += event.Text
		}
	}
	assert.Equal(t, "There are 4.", final)
}

func TestOldResultsShrinkAndTheQuestionStays(t *testing.T) {
	page := reasoning.NewTool("page", "", func(_ context.Context, in item) (string, error) { return in.Item + strings.Repeat(".", 3000), nil })
	rounds := 0
	trace := solve(t, llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		size := 0
		for _, m := range req.Messages {
			size += len(m.Content)
		}
		if assert.Contains(t, req.Messages[0].Content, "nuts"); size > 10_000 {
			return llm.Response{}, llm.ErrContextOverflow
		}
		if rounds++; rounds == 12 {
			assert.Greater(t, len(req.Messages[len(req.Messages)-1].Content), 2000, "the latest result is the last to shrink")
			return llm.Response{Message: llm.Assistant("4")}, nil
		}
		return llm.Response{Message: llm.Message{ToolCalls: []llm.ToolCall{{Name: "page", Arguments: fmt.Sprintf(`{"item":"%d"}`, rounds)}}}}, nil
	}), tooled(ReAct{}, page))
	assert.Equal(t, 13, trace.Usage.Calls, "it overflows once, and learns")

	_, err := try(t, llmtest.New(t, llmtest.Fail(llm.ErrContextOverflow)), tooled(ReAct{}, page))
	require.ErrorIs(t, err, llm.ErrContextOverflow)
}

func TestEarlierRoundsSurviveAFailure(t *testing.T) {
	trace, err := try(t, llmtest.New(t, nut, llmtest.Call("stock", item{"bolt"}), llmtest.Fail(llm.ErrUnavailable)), tooled(nil, stock(nil)))
	require.ErrorIs(t, err, llm.ErrUnavailable)
	assert.Len(t, stepsOf(trace, reasoning.StepTool), 2)
}

func TestThinkCritiqueAndAssess(t *testing.T) {
	var asked []string
	fake := llmtest.New(t).On("critique", verdict("incorrect", 1), verdict("correct", 9)).On("assess", text(`{"worked":"all","score":8,"next":"continue"}`)).
		On("react", text("<think>bolts?</think>").Call("stock", item{"bolt"}), nut, answer("4"))
	trace := solve(t, fake, tooled(ReAct{Think: true, Critique: true, Assess: true}, stock(&asked)))
	assert.Equal(t, []string{"nut"}, asked)
	assert.Contains(t, prompt(fake, 2), "not run. count the boxes")
	assert.Equal(t, "bolts?", stepsOf(trace, reasoning.StepThought)[0].Text)
	assert.Equal(t, reasoning.Confidence{Value: 0.8, Basis: reasoning.BasisJudge}, trace.Confidence)

	fake = llmtest.New(t).Always("assess", text(`{"failed":"stale count","score":2,"next":"change"}`)).On("conclude", text("4")).Always("react", nut)
	trace, err := try(t, fake, tooled(ReAct{Assess: true, Polling: true}, stock(nil)))
	require.ErrorIs(t, err, reasoning.ErrStuck)
	assert.Len(t, stepsOf(trace, reasoning.StepTool), 4)
	assert.Contains(t, prompt(fake, 2), "stale count Try another way")
}

func TestAPartThatNeedsALookupUsesTools(t *testing.T) {
	var asked []string
	fake := llmtest.New(t, text(`["Nuts on the shelf?"]`), nut, answer("4"), answer("4"))
	solve(t, fake, tooled(reasoning.LeastToMost{}, stock(&asked)))
	assert.Equal(t, []any{[]string{"nut"}, "leasttomost/part/react"}, []any{asked, fake.Labels()[1]})
}

func FuzzReActReply(f *testing.F) {
	for _, piece := range append(hostile, "Action: stock(", "Action: ", "Thought: . Action: ", `<tool_call>{"name":`) {
		f.Add(strings.Repeat(piece, 30) + "nut)")
	}
	f.Fuzz(func(t *testing.T, reply string) {
		trace, err := try(t, llmtest.New(t, text(reply)).Always("call", answer("4")), tooled(inText, stock(nil)))
		require.Equal(t, err == nil, trace.Answer != "")
	})
}
