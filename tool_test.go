package reasoning_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// counting returns a tool with side effects that counts its calls, and gives result.
func counting(name, result string, calls *atomic.Int32) Tool {
	return Tool{Name: name, Func: func(context.Context, json.RawMessage) (string, error) {
		calls.Add(1)
		return result, nil
	}}
}

// callsOnce is a model that calls the first tool on offer, and then repeats its result.
var callsOnce = llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
	last := req.Messages[len(req.Messages)-1]
	if len(req.Tools) == 0 || last.Role == llm.RoleTool {
		return llm.Response{Message: llm.Assistant(last.Content)}, nil
	}
	return llm.Response{Message: llm.Message{ToolCalls: []llm.ToolCall{{ID: "1", Name: req.Tools[0].Name}}}}, nil
})

func TestAVoteRefusesASideEffectHoweverDeep(t *testing.T) {
	var sent atomic.Int32
	mailer := &Engine{LLM: callsOnce, Tools: []Tool{counting("mail", "sent", &sent)}}
	agent := reasoning.NewTool("agent", "", func(ctx context.Context, _ struct{}) (string, error) {
		trace, err := mailer.Ask(ctx, "Mail it.")
		return trace.Text, err
	})
	agent.ReadOnly = true
	for name, task := range map[string]Task{
		"in a strategy":    {Strategy: inEngine(mailer, ReAct{})},
		"in a tool":        {Strategy: ReAct{}, Tools: []Tool{agent}},
		"behind the model": {Strategy: reasoning.Using{LLM: reasoning.Intercept(mailer), Model: "+react", Of: reasoning.Direct{}}},
	} {
		sent.Store(0)
		task.Strategy = reasoning.SelfConsistency{Of: task.Strategy}
		_, err := try(t, callsOnce, task)
		assert.ErrorContains(t, err, `could run tool "mail"`, name)
		assert.Zero(t, sent.Load(), name)

		task.RepeatSideEffects = true
		solve(t, callsOnce, task)
		assert.EqualValues(t, 3, sent.Load(), name)
	}
}

func TestEachWorkerGetsItsOwnResult(t *testing.T) {
	for _, inTurn := range []bool{false, true} {
		var calls atomic.Int32
		team := Supervisor{InTurn: inTurn, MaxRounds: 1}
		for _, name := range []string{"ann", "bob"} {
			deploy := counting("deploy", "by "+name, &calls)
			deploy.NeedsApproval = true
			team.Workers = append(team.Workers, Worker{Name: name, Tools: []Tool{deploy}, LLM: callsOnce})
		}
		fake := llmtest.New(t, todo("ann:a", "bob:b"), answer("85"))
		_, err := (&Engine{LLM: fake, Approve: allow}).Solve(t.Context(), Task{Question: eggs, Strategy: team})
		require.NoError(t, err)
		assert.Contains(t, prompt(fake, 1), "- a → by ann\n- b → by bob")
		assert.EqualValues(t, 2, calls.Load())
	}
}

func TestOneToolInTwoBranchesIsTwoCalls(t *testing.T) {
	var calls atomic.Int32
	deploy := counting("deploy", "done", &calls)
	deploy.NeedsApproval = true
	task := tooled(inBranches(ReAct{}, ReAct{}), deploy)
	paused, err := try(t, callsOnce, task)
	require.ErrorIs(t, err, reasoning.ErrPaused)

	task.Resume = stored(t, paused)
	task.Decisions = map[string]reasoning.Decision{
		paused.Pending[0].ID: reasoning.DecisionDeny,
		paused.Pending[1].ID: reasoning.DecisionAllow,
	}
	steps := stepsOf(solve(t, callsOnce, task), reasoning.StepTool)
	assert.Equal(t, reasoning.FateDenied, steps[0].Fate)
	assert.Equal(t, "done", steps[1].Text)
	assert.Equal(t, int32(1), calls.Load())
}

func TestAResultThatLooksLikeAnErrorIsASuccess(t *testing.T) {
	var calls atomic.Int32
	log := llmtest.Call("log", nil)
	solve(t, llmtest.New(t, log, log, text("Logged.")), tooled(nil, counting("log", "Error: disk full, noted", &calls)))
	assert.EqualValues(t, 1, calls.Load())
}

func TestNoSideEffectBeginsBesideAnAbandonedOne(t *testing.T) {
	for takes, want := range map[time.Duration]string{30 * time.Second: "4", time.Hour: "stock did not run, because pay has not ended"} {
		synctest.Test(t, func(t *testing.T) {
			var paying atomic.Bool
			pay := Tool{Name: "pay", Timeout: time.Second, Func: func(context.Context, json.RawMessage) (string, error) {
				paying.Store(true)
				defer paying.Store(false)
				time.Sleep(takes)
				return "paid", nil
			}}
			next := reasoning.NewTool("stock", "", func(context.Context, item) (int, error) {
				assert.False(t, paying.Load())
				return 4, nil
			})
			fake := llmtest.New(t, llmtest.Call("pay", nil), nut, text("Please check."))
			assert.Less(t, solve(t, fake, tooled(nil, pay, next)).Duration, 2*time.Minute)
			assert.Contains(t, prompt(fake, 2), want)
			time.Sleep(takes)
		})
	}
}

func TestALaterRoundDoesNotRepeatWhatIsInDoubt(t *testing.T) {
	calls := 0
	pay := Tool{Name: "pay", Func: func(context.Context, json.RawMessage) (string, error) {
		calls++
		return "", context.DeadlineExceeded
	}}
	team := Supervisor{Workers: []Worker{{Name: "ann", LLM: callsOnce}}}
	solve(t, llmtest.New(t, todo("ann:pay"), todo("ann:pay after all"), text(`{"todo": []}`), text("Please check.")), tooled(team, pay))
	assert.Equal(t, 1, calls)
}

func TestToolCallsHaveALimit(t *testing.T) {
	calling := func(n int) llmtest.Reply {
		var reply llm.Message
		for i := range n {
			reply.ToolCalls = append(reply.ToolCalls, llm.ToolCall{ID: "1", Name: "stock", Arguments: fmt.Sprintf(`{"item":"%d"}`, i)})
		}
		return llmtest.Func(func(context.Context, llm.Request) (llm.Response, error) { return llm.Response{Message: reply}, nil })
	}
	for _, tt := range []struct {
		inAReply int
		budget   Budget
		ran      int
	}{
		{10_000, Budget{MaxCalls: 3}, 0},
		{600, Budget{}, 600},
		{2, Budget{MaxToolCalls: 5}, 4},
		{1, Budget{MaxToolCalls: 2}, 2},
	} {
		var asked []string
		task := tooled(ReAct{Polling: true}, stock(&asked))
		task.Budget = tt.budget
		trace, err := try(t, llmtest.New(t).On("conclude", text("4")).Always("*", calling(tt.inAReply)), task)
		require.ErrorIs(t, err, reasoning.ErrBudget)
		assert.ErrorContains(t, err, "raise Budget.MaxToolCalls")
		assert.Len(t, asked, tt.ran)
		assert.Equal(t, "4", trace.Answer)
	}
}

// failing is callsOnce, except that it fails for the labels that hold a text.
func failing(text string) llm.LLM {
	return llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		if strings.Contains(req.Label, text) {
			return llm.Response{}, llm.ErrUnavailable
		}
		return callsOnce(ctx, req)
	})
}

func TestAResumedRunDoesNotRepeatALaterRoundsSideEffect(t *testing.T) {
	var charges atomic.Int32
	team := Supervisor{Workers: []Worker{{Name: "ann", LLM: failing("task[0]")}}}
	task := tooled(team, counting("charge", "done", &charges))
	task.Resume, _ = try(t, llmtest.New(t, todo("ann:charge"), todo("ann:try again"), llmtest.Fail(llm.ErrQuota)), task)
	require.EqualValues(t, 1, charges.Load())

	team.Workers[0].LLM = callsOnce
	fake := llmtest.New(t, text(`{"todo": []}`), answer("85"))
	solve(t, fake, task)
	assert.EqualValues(t, 1, charges.Load())
	assert.Contains(t, prompt(fake, 0), "try again → done")
}

func TestABranchThatFailedHasItsOwnSideEffectOnResuming(t *testing.T) {
	var calls [2]atomic.Int32
	withOwnTool := func(i int) custom {
		return func(ctx context.Context, run *Run, task Task) (Result, error) {
			task.Tools = []Tool{counting("deploy", "done", &calls[i])}
			return run.Solve(ctx, ReAct{}, task)
		}
	}
	task := Task{Strategy: inBranches(withOwnTool(0), withOwnTool(1))}
	task.Resume, _ = try(t, failing("side[1]"), task)
	task.Instructions = "It is a day later."
	solve(t, callsOnce, task)
	assert.Equal(t, []int32{1, 1}, []int32{calls[0].Load(), calls[1].Load()})
}

// timingOut returns a tool that counts its calls, and lasts until it is cancelled.
func timingOut(name string, calls *int) Tool {
	return Tool{Name: name, Func: func(ctx context.Context, _ json.RawMessage) (string, error) {
		*calls++
		<-ctx.Done()
		return "", ctx.Err()
	}}
}

func TestOnlyAnIndependentPartMakesACallThatIsInDoubt(t *testing.T) {
	for needs, want := range map[string]int{"[1]": 1, "[]": 2} {
		synctest.Test(t, func(t *testing.T) {
			calls := 0
			pay := timingOut("pay", &calls)
			fake := llmtest.New(t, text(`[{"question": "a"}, {"question": "b", "needs": `+needs+`}]`), answer("85"))
			solve(t, fake, tooled(reasoning.Decompose{Of: reasoning.Using{LLM: callsOnce, Of: ReAct{}}}, pay))
			assert.Equal(t, want, calls, needs)
		})
	}
}

func TestASecondTryHasNoSideEffectHoweverDeep(t *testing.T) {
	var charges atomic.Int32
	clerk := &Engine{LLM: failing("call#2"), Tools: []Tool{counting("charge", "done", &charges)}}
	team := Supervisor{Workers: []Worker{{Name: "ann", Strategy: inEngine(clerk, ReAct{})}}}
	_, err := try(t, llmtest.New(t).Always("plan", todo("ann:charge")), Task{Strategy: team})
	require.ErrorIs(t, err, llm.ErrUnavailable)
	assert.EqualValues(t, 1, charges.Load())
}

func TestABranchThatWaitedForAnotherRepeatsNoCallBeforeThatReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		pay := timingOut("pay", &calls)
		inTurn := reasoning.StrategyFunc("turns", func(ctx context.Context, run *reasoning.Run, task Task) (reasoning.Result, error) {
			firstSolved, secondSolved := make(chan struct{}), make(chan struct{})
			err := run.Each(ctx, "part", 2, func(ctx context.Context, run *reasoning.Run, i int) error {
				if i == 1 {
					<-firstSolved
					defer close(secondSolved)
				}
				_, err := run.Solve(ctx, ReAct{}, task)
				if i == 0 {
					close(firstSolved)
					<-secondSolved
				}
				return err
			})
			return reasoning.Result{Text: "done"}, err
		})
		solve(t, callsOnce, tooled(inTurn, pay))
		assert.Equal(t, 1, calls)
	})
}

func TestAllTheCallsOfAReplyRun(t *testing.T) {
	for _, reply := range []string{
		"[stock(item=\"nut\"), stock('bolt')]",
		"stock\n{\"item\": \"nut\"}\nstock\n{\"item\": \"bolt\"}",
		`[{"name":"stock","arguments":{"item":"nut"}},{"name":"stock","arguments":{"item":"bolt"}}]`,
		"Thought: both.\nAction: stock[nut]\nAction: stock {\"item\": \"bolt\"}",
		"<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary to=functions.stock<|message|>" +
			`{"item":"nut"}<|call|><|channel|>commentary to=functions.stock<|message|>{"item":"bolt"}<|call|>`,
	} {
		for _, strategy := range []ReAct{inText, {}} {
			var asked []string
			fake := llmtest.New(t, text(reply), answer("8"))
			task := tooled(strategy, stock(&asked))
			task.Format = reasoning.Number
			assert.Equal(t, "8", solve(t, fake, task).Answer, reply)
			assert.Equal(t, []string{"nut", "bolt"}, asked, reply)
			requireWellFormed(t, fake.Requests()[1])
		}
	}
}

func TestACallThatCannotBeReadGoesBack(t *testing.T) {
	unparsed := llmtest.Fail(&llm.Error{Kind: llm.ErrUnavailable, Status: 500, Message: "error parsing tool call: raw='{'"})
	for _, bad := range []llmtest.Reply{text(`<use name="stock"><item>nut</item></use>`), text(`[stock(item="nut"`), unparsed} {
		fake := llmtest.New(t, bad, nut, text("4"))
		assert.Equal(t, "4", solve(t, fake, tooled(nil, stock(nil))).Answer)
		assert.Contains(t, prompt(fake, 1), "the tool call could not be read")

		trace, err := try(t, llmtest.New(t, bad, bad), tooled(nil, stock(nil)))
		require.ErrorIs(t, err, reasoning.ErrNoAnswer)
		assert.Empty(t, trace.Text)
	}
}

func TestOnlyOneCallIsRefusedByAModelWithoutTools(t *testing.T) {
	refused := 0
	engine := &Engine{LLM: llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		if len(req.Tools) > 0 {
			refused++
			return llm.Response{}, errors.New("this model does not support tools")
		}
		return llm.Response{Message: llm.Assistant("Final Answer: 4")}, nil
	})}
	for range 3 {
		trace, err := engine.Solve(t.Context(), tooled(nil, stock(nil)))
		require.NoError(t, err)
		calls := stepsOf(trace, reasoning.StepCall)
		assert.Equal(t, "react/call#2", calls[len(calls)-1].Label, "a run resumes in a process that has yet to learn it")
	}
	assert.Equal(t, 1, refused)
}

// streamed returns the final text as a reader of events has it, and how it came.
func streamed(t *testing.T, fake *llmtest.Fake, task Task) (live int, withdrawn []string) {
	t.Helper()
	shown := ""
	for event, err := range (&Engine{LLM: fake}).Stream(t.Context(), task) {
		require.NoError(t, err)
		switch event.Kind {
		case reasoning.EventText:
			shown += event.Text
			if event.Label != "" {
				live++
			}
		case reasoning.EventWithdrawn:
			withdrawn, shown = append(withdrawn, shown), ""
		case reasoning.EventDone:
			assert.Equal(t, event.Trace.Text, shown)
		}
	}
	return live, withdrawn
}

var longReply = strings.TrimSpace(strings.Repeat("There are four nuts in the east bay. ", 8))

func TestTheFinalReplyStreamsFromEveryStrategyThatEndsInWritingIt(t *testing.T) {
	final, afterWorking := text(longReply), text("Plan it.\nFinal answer: "+longReply)
	essay := func(s reasoning.Strategy) Task { return Task{Question: "Write about our nuts.", Strategy: s} }
	for name, tt := range map[string]struct {
		task    Task
		replies []llmtest.Reply
	}{
		"native":  {tooled(nil, stock(nil)), []llmtest.Reply{text("Let me check that.").Call("stock", item{"nut"}), final}},
		"written": {tooled(nil, stock(nil)), []llmtest.Reply{text("Sure.\n[stock(item=\"nut\")]"), final}},
		"in text": {tooled(inText, stock(nil)), []llmtest.Reply{text("Thought: " + longReply + "\nAction: stock[nut]"), text("Thought: so.\nFinal Answer: " + longReply)}},
		"nested":  {tooled(reasoning.Named("outer", reasoning.Using{Of: ReAct{}}), stock(nil)), []llmtest.Reply{nut, final}},
		"cot":     {essay(reasoning.CoT{}), []llmtest.Reply{afterWorking}},
		"fewshot": {essay(reasoning.FewShotCoT{Examples: []reasoning.Example{{Question: "Write about bolts.", Answer: "They hold."}}}), []llmtest.Reply{afterWorking}},
		"parts":   {essay(reasoning.LeastToMost{}), []llmtest.Reply{text(`{"questions":["Which?","Where?"]}`), answer("a"), answer("b"), final}},
		"a tree": {essay(reasoning.TreeOfThought{Depth: 1, Branches: 1}),
			[]llmtest.Reply{text(`{"options":["Say where they are."]}`), text(`{"check":"ok","score":9}`), final}},
	} {
		t.Run(name, func(t *testing.T) {
			live, withdrawn := streamed(t, llmtest.New(t, tt.replies...), tt.task)
			assert.Greater(t, live, 30)
			assert.Empty(t, withdrawn)
		})
	}
}

func TestTextThatTurnsOutNotToBeTheReplyIsWithdrawn(t *testing.T) {
	rambles := func() *llmtest.Fake { return llmtest.New(t, text(longReply).Call("stock", item{"nut"}), text("Four.")) }
	_, withdrawn := streamed(t, rambles(), tooled(nil, stock(nil)))
	assert.Equal(t, []string{longReply}, withdrawn)

	corrected := tooled(ReAct{MaxCorrections: 1}, stock(nil))
	corrected.Verify = is("5")
	_, withdrawn = streamed(t, llmtest.New(t, text(longReply), text("5")), corrected)
	assert.Equal(t, []string{longReply}, withdrawn)
}

func TestACallInDoubtIsNotRepeatedUnderAnotherDescription(t *testing.T) {
	runs := 0
	tool := timingOut("pay", &runs)
	tool.Timeout = time.Millisecond
	solve(t, llmtest.New(t), Task{Strategy: custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
		for _, tool.Description = range []string{"Pays an invoice.", "Pays an overdue invoice."} {
			task.Tools = []Tool{tool}
			if _, err := run.RunTool(ctx, task, llm.ToolCall{Name: "pay"}); err != nil {
				return Result{}, err
			}
		}
		return Result{Answer: "85"}, nil
	})})
	assert.Equal(t, 1, runs)
}

func TestEachFunctionThatIsAModelHasItsOwnTraits(t *testing.T) {
	offers := map[bool]int{}
	model := func(hasTools bool) llm.Func {
		return func(_ context.Context, req llm.Request) (llm.Response, error) {
			if len(req.Tools) > 0 {
				if offers[hasTools]++; !hasTools {
					return llm.Response{}, llm.ErrToolsUnsupported
				}
			}
			return llm.Response{Message: llm.Assistant("Final Answer: 85")}, nil
		}
	}
	engine, with, without := &Engine{LLM: llmtest.New(t)}, model(true), model(false)
	for _, client := range []llm.LLM{without, with, without, with} {
		_, err := engine.Solve(t.Context(), Task{Question: eggs, Tools: []Tool{stock(nil)}, Strategy: reasoning.Using{LLM: client, Of: ReAct{}}})
		require.NoError(t, err)
	}
	assert.Equal(t, 1, offers[false])
	assert.Equal(t, 2, offers[true])
}
