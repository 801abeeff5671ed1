package reasoning_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/textutil"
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
		assert.Equal(t, tt.stop, trace.Stop, tt.name)
		assert.Equal(t, tt.answer, trace.Answer, tt.name)
		assert.Equal(t, tt.calls, trace.Usage.Calls, tt.name)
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
			assert.Equal(t, "abcd"[i:i+1], m.Content)
			assert.Equal(t, fmt.Sprint("call_1_", i), m.ToolCallID)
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
	assert.Equal(t, []string{"nut"}, asked)
	assert.Equal(t, "leasttomost/part/react", fake.Labels()[1])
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

func TestARepeatIsKnownByItsValue(t *testing.T) {
	type order struct {
		N    float64 `json:"n"`
		Note string  `json:"note,omitempty"`
	}
	var calls atomic.Int32
	typed := reasoning.NewTool("pay", "", func(context.Context, order) (string, error) { calls.Add(1); return "paid", nil })
	approved := typed
	approved.NeedsApproval = true
	spellings := []string{`{"n":"1"}`, `{"n":1.0}`, `{"n":10e-1}`, `{"note":null,"n":1}`}
	for name, tt := range map[string]struct {
		tool     Tool
		strategy ReAct
		again    []string
	}{
		"typed":    {typed, ReAct{}, append(spellings, `{"n":1,"note":""}`)},
		"untyped":  {counting("pay", "paid", &calls), ReAct{}, spellings},
		"approved": {approved, ReAct{Polling: true}, spellings},
	} {
		for _, again := range tt.again {
			calls.Store(0)
			fake := llmtest.New(t, llmtest.Call("pay", `{"n":1}`), llmtest.Call("pay", again), llmtest.Call("pay", `{"n":1.5}`), text("Paid."))
			_, err := (&Engine{LLM: fake, Approve: allow}).Solve(t.Context(), tooled(tt.strategy, tt.tool))
			require.NoError(t, err)
			assert.EqualValues(t, 2, calls.Load(), name, again)
			assert.Contains(t, prompt(fake, 2), "pay did not run a second time", name, again)
		}
	}
}

func TestARepeatBesideANewCallStaysHeldBack(t *testing.T) {
	var asked []string
	solve(t, llmtest.New(t, nut, nut.Call("stock", item{"bolt"}), nut, text("8")), tooled(nil, stock(&asked)))
	assert.Equal(t, []string{"nut", "bolt"}, asked)
}

func TestEqualCallsInOneReplyAllRun(t *testing.T) {
	for _, needsApproval := range []bool{false, true} {
		var calls atomic.Int32
		add := counting("add", "added", &calls)
		add.NeedsApproval = needsApproval
		coffees := llmtest.Call("add", nil).Call("add", nil).Call("add", nil).Call("add", nil).Call("add", item{"cake"})
		fake := llmtest.New(t, coffees, coffees, text("Added."))
		_, err := (&Engine{LLM: fake, Approve: allow}).Solve(t.Context(), tooled(nil, add))
		require.NoError(t, err)
		assert.EqualValues(t, 5, calls.Load(), "and not again in the next")
		assert.NotContains(t, fmt.Sprint(fake.Requests()[1].Messages), "before")
	}
}

func TestACallAmongOtherWordsHasNoSideEffectUntilItComesAlone(t *testing.T) {
	const call = `{"name": "stock", "arguments": {"item": "nut"}}`
	for _, shown := range []string{
		"So sähe der Aufruf aus, ich führe ihn nicht aus.\n<tool_call>" + call + "</tool_call>",
		"<tool_call>" + call + "</tool_call>\nVoilà l'appel, je ne l'exécute pas.",
		"This is the call, which I am leaving to you.\nAction: stock {\"item\": \"nut\"}",
		"Action: stock {\"item\": \"nut\"}\nDas wäre er (nur als Beispiel)",
		"Thought: They want to see it.\nAction: stock[nut]\nFinal Answer: That is the call.",
		"调用如下\n" + call,
	} {
		for _, strategy := range []ReAct{inText, {}} {
			var asked []string
			task := tooled(strategy, stock(&asked))
			_, err := try(t, llmtest.New(t, text(shown), text(shown)), task)
			require.ErrorIs(t, err, reasoning.ErrNoAnswer, shown)

			fake := llmtest.New(t, text(shown), text("Final Answer: "+shown))
			assert.Contains(t, solve(t, fake, task).Text, "stock", shown)
			assert.Contains(t, prompt(fake, 1), "stock did not run")
			assert.Empty(t, asked, shown)

			solve(t, llmtest.New(t, text(shown), text(call), text("4")), task)
			assert.Equal(t, []string{"nut"}, asked, shown)
		}
	}
}

func TestAResultReachesTheModelAsItIsWritten(t *testing.T) {
	link := reasoning.NewTool("link", "", func(context.Context, struct{}) (item, error) { return item{"a=1&b=<2>"}, nil })
	fake := llmtest.New(t, llmtest.Call("link", nil), text("Done."))
	solve(t, fake, tooled(nil, link))
	assert.Equal(t, `{"item":"a=1&b=<2>"}`, prompt(fake, 1)) //nolint:testifylint // the bytes count
}

func TestBrokenArgumentsAreToldAndNotSentBack(t *testing.T) {
	for _, broken := range []string{`{"item": "nu`, `["nut"]`} {
		fake := llmtest.New(t, llmtest.Call("stock", broken), text("4"))
		solve(t, fake, tooled(nil, stock(nil)))
		assert.Equal(t, "{}", fake.Requests()[1].Messages[1].ToolCalls[0].Arguments)
		assert.Contains(t, prompt(fake, 1), broken)
	}
}

func camera() Tool {
	return Tool{Name: "camera", ReadOnly: true, Func: func(ctx context.Context, _ json.RawMessage) (string, error) {
		reasoning.AttachImages(ctx, llm.Image{Data: []byte("png")})
		return "taken", nil
	}}
}

func TestAToolsImagesFollowItsResult(t *testing.T) {
	for _, strategy := range []ReAct{inText, {}} {
		fake := llmtest.New(t, llmtest.Call("camera", nil).Call("camera", item{"b"}), llmtest.Fail(llm.ErrUnsupported), text("I cannot see it."))
		trace := solve(t, fake, tooled(strategy, camera()))
		messages := fake.Requests()[1].Messages
		assert.Equal(t, llm.RoleUser, messages[len(messages)-1].Role)
		assert.Len(t, messages[len(messages)-1].Images, 2)

		assert.False(t, slices.ContainsFunc(fake.Requests()[2].Messages, func(m llm.Message) bool { return m.Images != nil }))
		assert.Contains(t, prompt(fake, 2), "images that you cannot see")
		assert.Contains(t, trace.String(), "they are left out")
	}
}

func TestResultsAreCutOnlyWhenTheContextNeedsIt(t *testing.T) {
	page := reasoning.NewTool("page", "", func(_ context.Context, in item) (string, error) {
		return in.Item + strings.Repeat(".", 14_000), nil
	})
	for limit, isCut := range map[int]bool{0: false, 100_000: true} {
		fake := llmtest.New(t)
		for i := range 12 {
			fake.On("react", llmtest.Call("page", item{fmt.Sprint(i)}))
		}
		trace := solve(t, fake.On("react", text("12")), tooled(ReAct{MaxContextBytes: limit}, page))
		assert.Equal(t, isCut, bytesIn(fake.Requests()[12].Messages) < 12*14_000)
		assert.Equal(t, isCut, strings.Contains(trace.String(), "older results are shortened"))
	}
}

func TestAReplyToACutPromptIsAnOverflow(t *testing.T) {
	cutting := llm.Func(func(context.Context, llm.Request) (llm.Response, error) {
		return llm.Response{Message: llm.Assistant("A guess."), Warnings: []string{textutil.PromptWasCut(2048, 5000)}}, nil
	})
	trace, err := try(t, cutting, Task{})
	require.ErrorIs(t, err, llm.ErrContextOverflow)
	assert.Empty(t, trace.Text)
}

type (
	byLoan struct {
		Loan string `json:"loan_id"`
	}
	byBook struct {
		Book string `json:"book_id"`
	}
)

func libraryTools() []reasoning.Tool {
	return []reasoning.Tool{
		reasoning.NewTool("loan_book", "", func(context.Context, byLoan) (string, error) { return "B2", nil }),
		reasoning.NewTool("pages", "", func(_ context.Context, in byBook) (int, error) {
			if in.Book != "B2" {
				return 0, errors.New("there is no such book")
			}
			return 300, nil
		}),
	}
}

func TestAModelWithNoAnswerAfterAFailedCallTriesAgainInText(t *testing.T) {
	for _, givingUp := range []string{"That book was not found.", "Das Buch fehlt.", "Which book do you mean?"} {
		fake := llmtest.New(t,
			llmtest.Call("pages", byBook{"L1"}),
			text(givingUp),
			text(`Action: loan_book {"loan_id": "L1"}`),
			text(`Action: pages {"book_id": "B2"}`),
			text("Final Answer: 300"))
		tools := libraryTools()
		tools[1].ReadOnly = true
		assert.Equal(t, "300", solve(t, fake, Task{Question: "How long is L1?", Format: number, Tools: tools}).Answer)
		assert.Empty(t, fake.Requests()[2].Tools)
		assert.Contains(t, prompt(fake, 2), "How long is L1?", "the mistake is out of view")
	}
}

func TestOtherwiseTheProtocolStays(t *testing.T) {
	for name, c := range map[string]struct {
		task        Task
		book, reply string
	}{
		"the reply stands":       {Task{Tools: libraryTools()}, "L1", "That book was not found."},
		"it may ask back":        {Task{Tools: libraryTools()}, "L1", "Which book do you mean?"},
		"no call has failed":     {Task{Tools: libraryTools(), Format: number}, "B2", "Long."},
		"no other tool is there": {Task{Tools: libraryTools()[1:], Format: number}, "L1", "Long."},
		"the protocol is set":    {Task{Tools: libraryTools(), Format: number, Strategy: ReAct{Protocol: reasoning.ProtocolNative}}, "L1", "Long."},
	} {
		c.task.Reasks = -1
		trace, _ := try(t, llmtest.New(t, llmtest.Call("pages", byBook{c.book}), text(c.reply)), c.task)
		assert.Equal(t, 2, trace.Usage.Calls, name)
	}
}

func TestASideEffectStaysInViewWhenTheTextProtocolTakesOver(t *testing.T) {
	pay := reasoning.NewTool("pay", "", func(context.Context, struct{}) (string, error) { return "", errors.New("gateway 504") })
	fake := llmtest.New(t, llmtest.Call("pay", nil), text("I don't know."), text("Final Answer: No."))
	solve(t, fake, Task{Question: "Is my book long?", Tools: append(libraryTools(), pay)})
	assert.Empty(t, fake.Requests()[2].Tools)
	assert.Contains(t, prompt(fake, 2), "gateway 504")
}

func TestACallThatWaitsForAnEarlierResultDoesNotRun(t *testing.T) {
	for later, tools := range map[string]int{"book_id": 1, "result of loan_book": 1, "the book": 1, "L1": 1, "book_123": 1, "B2": 2,
		"[ID from step 1]": 1, "<ID 1>": 1, "ids[first]": 2, "Jungle Book": 2, "your test result": 2, "see [the docs] here": 2} {
		fake := llmtest.New(t,
			text(`Action: loan_book {"loan_id": "L1"}`+"\n"+`Action: pages {"book_id": "`+later+`"}`),
			text("Final Answer: 300"))
		trace := solve(t, fake, Task{Notes: "There is a B2.", Tools: libraryTools(), Strategy: inText})
		assert.Len(t, stepsOf(trace, reasoning.StepTool), tools, later)
	}
}

func TestACallWithABlankForItsValueWaits(t *testing.T) {
	fake := llmtest.New(t,
		text(`Action: loan_book {"loan_id": "L1"}`+"\n"+`Action: pages {"book_id": [book_ID]} to get the length`),
		text("Final Answer: 300"))
	tools := libraryTools()
	for i := range tools {
		tools[i].ReadOnly = true
	}
	trace := solve(t, fake, Task{Tools: tools, Strategy: inText})
	assert.Len(t, stepsOf(trace, reasoning.StepTool), 1)
}

func TestOfTwoCallsWithOneIDTheQuestionPicksTheRightOne(t *testing.T) {
	fake := llmtest.New(t,
		text(`Action: pages {"book_id": "L1"}`+"\n"+`Action: loan_book {"loan_id": "L1"}`),
		text("Final Answer: B2"))
	trace := solve(t, fake, Task{Question: "What is loan L1 for?", Tools: libraryTools(), Strategy: inText})
	assert.Len(t, stepsOf(trace, reasoning.StepTool), 1)
	assert.Contains(t, prompt(fake, 1), "Observation: B2")
}

func TestACodeIsNotPassedOnAsEveryID(t *testing.T) {
	fake := llmtest.New(t,
		text(`Action: loan_book {"card": "LC17"}`+"\n"+`Action: pages {"book_id": "LC17"}`),
		text("Final Answer: 300"))
	trace := solve(t, fake, Task{Tools: libraryTools(), Strategy: inText})
	assert.Len(t, stepsOf(trace, reasoning.StepTool), 1)
}

func TestACallThatWasAskedForIsNeverDropped(t *testing.T) {
	for _, first := range []string{`pages {"id": "L1"}`, `pages {"book_id": "L1"}`} {
		fake := llmtest.New(t, text("Action: "+first+"\n"+`Action: loan_book {"loan_id": "L1"}`), text("Final Answer: B2"))
		trace := solve(t, fake, Task{Question: "Count the pages of loan L1.", Tools: libraryTools(), Strategy: inText})
		assert.Len(t, stepsOf(trace, reasoning.StepTool), 2)
	}
}

func TestAnAnswerThatIsASlipGoesBackOnce(t *testing.T) {
	const slip = "22 * 829 = 18,398"
	task := Task{Question: "What do 22 cost?", Format: number, Tools: libraryTools(), Strategy: ReAct{}}

	fake := llmtest.New(t, text(slip), text("18238"))
	assert.Equal(t, "18238", solve(t, fake, task).Answer)
	assert.Contains(t, prompt(fake, 1), "18238")

	assert.Equal(t, "18398", solve(t, llmtest.New(t, text(slip), text(slip)), task).Answer)
	assert.Equal(t, "7", solve(t, llmtest.New(t, text("You wrote "+slip+".\nThe answer is 7.")), task).Answer)
}

func TestResultsShrinkIfTheChatCannotBeCompacted(t *testing.T) {
	read := reasoning.NewTool("read", "Reads.", func(context.Context, struct{}) (string, error) { return strings.Repeat("egg ", 2500), nil })
	fake := llmtest.New(t, llmtest.Call("read", nil), llmtest.Fail(llm.ErrContextOverflow), answer("85")).Always("summarize", cutOff)
	history := []llm.Message{llm.User(strings.Repeat("hello ", 300)), llm.Assistant(strings.Repeat("there ", 300))}
	assert.Equal(t, "85", solve(t, fake, Task{History: history, Tools: []Tool{read}, Strategy: ReAct{}}).Answer)
}
