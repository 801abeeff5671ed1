package reasoning_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// stored returns a trace as it comes back from a file.
func stored(t *testing.T, trace *reasoning.Trace) *reasoning.Trace {
	t.Helper()
	data, err := json.MarshalIndent(trace, "", " ")
	require.NoError(t, err)
	back := &reasoning.Trace{}
	require.NoError(t, json.Unmarshal(data, back))
	return back
}

// refund needs approval, and tells done of each item and call ID.
func refund(done func(item, id string)) Tool {
	tool := reasoning.NewTool("refund", "", func(ctx context.Context, in item) (string, error) {
		done(in.Item, reasoning.CallID(ctx))
		return "refunded \xff", nil
	})
	tool.NeedsApproval = true
	return tool
}

func TestPauseAndResume(t *testing.T) {
	for decision, want := range map[reasoning.Decision]string{reasoning.DecisionAllow: "refunded", reasoning.DecisionDeny: "not approved"} {
		var asked, refunds []string
		task := tooled(nil, stock(&asked), refund(func(item, id string) { refunds = append(refunds, item, id) }))
		signed := llmtest.Func(func(context.Context, llm.Request) (llm.Response, error) {
			return llm.Response{Message: llm.Message{Provider: []byte(`{ "sig": "<a>" }`), ToolCalls: []llm.ToolCall{{ID: "1", Name: "stock", Arguments: `{"item":"nut"}`}}}}, nil
		})
		paused, err := try(t, llmtest.New(t, signed, llmtest.Call("refund", item{"nut"})), task)
		require.ErrorIs(t, err, reasoning.ErrPaused)
		require.Len(t, paused.Pending, 1)
		assert.JSONEq(t, `{"item":"nut"}`, paused.Pending[0].Arguments)

		task.Resume, task.Decisions = stored(t, paused), map[string]reasoning.Decision{}
		again, err := try(t, llmtest.New(t), task)
		require.ErrorIs(t, err, reasoning.ErrPaused)
		assert.Equal(t, paused.Pending, again.Pending)

		task.Resume, task.Decisions[paused.Pending[0].ID] = stored(t, again), decision
		fake := llmtest.New(t, llmtest.Call("refund", `{ "item": "nut" }`), text("Done."))
		trace := solve(t, fake, task)
		assert.Contains(t, prompt(fake, 0), want)
		assert.Equal(t, []string{"nut"}, asked)
		assert.Equal(t, 4, trace.Usage.Calls)
		assert.Empty(t, trace.Pending)
		if decision == reasoning.DecisionAllow {
			assert.Equal(t, []string{"nut", paused.Pending[0].ID}, refunds, "once, though the model asked twice")
		} else {
			assert.Empty(t, refunds)
		}
	}
}

func TestAnApprovalIsForThatRunAlone(t *testing.T) {
	task := tooled(nil, refund(func(string, string) { t.Error("it ran") }))
	first, _ := try(t, llmtest.New(t, llmtest.Call("refund", item{"nut"})), task)
	task.Decisions = map[string]reasoning.Decision{first.Pending[0].ID: reasoning.DecisionAllow}
	_, err := try(t, llmtest.New(t), task)
	require.ErrorContains(t, err, "no such call")
}

func TestApprovalHook(t *testing.T) {
	down := errors.New("the desk is closed")
	for decision, want := range map[reasoning.Decision]error{reasoning.DecisionAllow: nil, reasoning.DecisionPause: reasoning.ErrPaused, "yes": reasoning.ErrPaused, "": down} {
		ran := false
		engine := &Engine{LLM: llmtest.New(t, nut, llmtest.Call("refund", item{"nut"}), text("Done.")),
			Approve: func(_ context.Context, r reasoning.ToolRequest) (reasoning.Decision, error) {
				assert.Equal(t, "refund", r.Name)
				return decision, map[reasoning.Decision]error{"": down}[decision]
			}}
		_, err := engine.Solve(t.Context(), tooled(nil, stock(nil), refund(func(string, string) { ran = true })))
		require.ErrorIs(t, err, want)
		assert.Equal(t, want == nil, ran)
	}
}

func TestEveryStrategyResumesWithoutPayingTwice(t *testing.T) {
	for _, p := range paths {
		whole := solve(t, scripted(t, 0), Task{Strategy: p.strategy})
		task, paid := Task{Strategy: p.strategy, Budget: Budget{MaxCalls: 1}}, map[string]int{}
		for range whole.Usage.Calls {
			fake := scripted(t, 0).(*llmtest.Fake)
			trace, _ := try(t, fake, task)
			for _, label := range fake.Labels() {
				paid[label]++
			}
			task.Resume = stored(t, trace)
		}
		assert.Equal(t, whole.Answer, task.Resume.Answer, p.strategy.Name())
		assert.False(t, task.Resume.Partial, p.strategy.Name())
		assert.Equal(t, whole.Usage, task.Resume.Usage, p.strategy.Name())
		assert.Len(t, paid, whole.Usage.Calls)
	}
}

func TestASideEffectHappensOnceThoughTheModelAsksAgain(t *testing.T) {
	var asked []string
	_, err := try(t, llmtest.New(t).On("conclude", text("4")).Always("react", nut), tooled(nil, stock(&asked)))
	require.ErrorIs(t, err, reasoning.ErrStuck)
	assert.Len(t, asked, 1)
}

func TestAnEngineInAToolPausesTheOuterRun(t *testing.T) {
	refunds := 0
	inner := &Engine{LLM: llmtest.New(t, llmtest.Call("refund", item{"nut"}), text("Done."))}
	task := tooled(nil, reasoning.NewTool("agent", "", func(ctx context.Context, _ struct{}) (string, error) {
		trace, err := inner.Solve(ctx, tooled(nil, refund(func(string, string) { refunds++ })))
		return trace.Text, err
	}))
	paused, err := try(t, llmtest.New(t, llmtest.Call("agent", nil)), task)
	require.ErrorIs(t, err, reasoning.ErrPaused)
	task.Resume, task.Decisions = stored(t, paused), map[string]reasoning.Decision{paused.Pending[0].ID: reasoning.DecisionAllow}
	assert.Equal(t, 4, solve(t, llmtest.New(t, text("Done.")), task).Usage.Calls)
	assert.Equal(t, 1, refunds)
}

func TestNestedEnginesMayArriveInAnotherOrderOnAResume(t *testing.T) {
	model := llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		if len(req.Messages) > 1 {
			return llm.Response{Message: llm.Assistant("Done.")}, nil
		}
		return llm.Response{Message: llm.Message{ToolCalls: []llm.ToolCall{{Name: "refund", Arguments: `{"item":"nut"}`}}}}, nil
	})
	shops, refunds := []string{"north", "south"}, map[string]int{}
	task := Task{Strategy: custom(func(ctx context.Context, _ *Run, _ Task) (Result, error) {
		slices.Reverse(shops) // as goroutines might
		var errs []error
		for _, shop := range shops {
			inner := tooled(nil, refund(func(string, string) { refunds[shop]++ }))
			inner.ID = shop
			_, err := (&Engine{LLM: model}).Solve(ctx, inner)
			errs = append(errs, err)
		}
		return Result{Answer: "done"}, errors.Join(errs...)
	})}
	for range 2 {
		paused, err := try(t, model, task)
		require.ErrorIs(t, err, reasoning.ErrPaused)
		task.Resume, task.Decisions = stored(t, paused), map[string]reasoning.Decision{paused.Pending[0].ID: reasoning.DecisionAllow}
	}
	solve(t, model, task)
	assert.Equal(t, map[string]int{"north": 1, "south": 1}, refunds)
}

func TestASideEffectThatTimedOutIsInDoubt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runs := 0
		pay := reasoning.NewTool("pay", "", func(ctx context.Context, _ struct{}) (string, error) {
			runs++
			<-ctx.Done()
			return "", ctx.Err()
		})
		pay.Timeout = time.Second
		fake := llmtest.New(t, llmtest.Call("pay", nil), llmtest.Call("pay", nil), text("Please check."))
		trace := solve(t, fake, tooled(nil, pay))
		assert.Equal(t, 1, runs)
		assert.Len(t, trace.InDoubt, 1)
		assert.Contains(t, prompt(fake, 2), "not known whether")
	})
}

func TestNoSideEffectBeginsWithoutItsCheckpoint(t *testing.T) {
	var asked []string
	full := errors.New("disk full")
	engine := &Engine{LLM: llmtest.New(t, nut), Checkpoint: func(_ context.Context, trace *reasoning.Trace) error {
		assert.Equal(t, reasoning.StopRunning, trace.Stop)
		assert.True(t, trace.Partial)
		return map[int]error{1: full}[len(trace.InDoubt)]
	}}
	trace, err := engine.Solve(t.Context(), tooled(nil, stock(&asked)))
	require.ErrorIs(t, err, full)
	assert.Empty(t, asked)
	assert.Empty(t, trace.InDoubt)
}

// The test runs itself as a child that is killed at one point of a run, and then as
// one that resumes. Each child writes what it pays for and does to a journal.
func TestAKilledProcessResumes(t *testing.T) {
	if dir := os.Getenv("RESUME_DIR"); dir != "" {
		child(t, dir, os.Getenv("RESUME_DIE"))
		return
	}
	for die, want := range map[string]string{
		"call#2": "react, ship a, call#2 begun, call#2, ship b, call#3, done with 0 in doubt",
		"ship b": "react, ship a, call#2, ship b begun, call#3, done with 1 in doubt",
		"call#3": "react, ship a, call#2, ship b, call#3 begun, call#3, done with 0 in doubt",
	} {
		dir := t.TempDir()
		for _, at := range []string{die, ""} {
			cmd := exec.Command(os.Args[0], "-test.run=^TestAKilledProcessResumes$")
			cmd.Env = append(os.Environ(), "RESUME_DIR="+dir, "RESUME_DIE="+at)
			out, err := cmd.CombinedOutput()
			require.Equal(t, at != "", err != nil, "%s", out)
		}
		journal, err := os.ReadFile(filepath.Join(dir, "journal"))
		require.NoError(t, err)
		assert.Equal(t, want, strings.TrimSuffix(string(journal), ", "))
	}
}

func child(t *testing.T, dir, die string) {
	journal, err := os.OpenFile(filepath.Join(dir, "journal"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(t, err)
	did := func(what string) {
		if what == die {
			fmt.Fprint(journal, what, " begun, ")
			self, _ := os.FindProcess(os.Getpid())
			assert.NoError(t, self.Kill())
			time.Sleep(time.Hour)
		}
		fmt.Fprint(journal, what, ", ")
	}
	fake := llmtest.New(t).On("call#2", llmtest.Call("ship", item{"b"})).On("call#3", text("Shipped.")).On("react", llmtest.Call("ship", item{"a"}))
	path := filepath.Join(dir, "trace.json")
	engine := &Engine{
		LLM: llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
			did(strings.TrimPrefix(req.Label, "react/"))
			return fake.Generate(ctx, req)
		}),
		Checkpoint: func(_ context.Context, trace *reasoning.Trace) error { return trace.Save(path) },
	}
	task := tooled(nil, reasoning.NewTool("ship", "", func(_ context.Context, in item) (string, error) {
		did("ship " + in.Item)
		return "ok", nil
	}))
	if die == "" {
		task.Resume, err = reasoning.LoadTrace(path)
		require.NoError(t, err)
	}
	trace, err := engine.Solve(t.Context(), task)
	require.NoError(t, err)
	did(fmt.Sprintf("done with %d in doubt", len(trace.InDoubt)))
}

// Each entry of the journal is in turn the last before a kill. The resumed run adds to it.
func TestARunResumesFromItsJournal(t *testing.T) {
	var asked []string
	task := tooled(nil, stock(&asked))
	var journal []*reasoning.Trace
	engine := &Engine{
		LLM: llmtest.New(t).Always("call#2", llmtest.Call("stock", item{"bolt"})).Always("call#3", text("8")).Always("react", nut),
		Journal: func(_ context.Context, entry *reasoning.Trace) error {
			journal = append(journal, stored(t, entry))
			return nil
		},
	}
	whole, err := engine.Solve(t.Context(), task)
	require.NoError(t, err)
	entries := journal
	left := [][]string{{"nut", "bolt"}, {"bolt"}, {"bolt"}, {"bolt"}, nil, nil, nil}
	require.Len(t, entries, len(left))
	for i, want := range left {
		assert.Len(t, entries[i].Steps, map[bool]int{true: 2, false: 1}[i == 0], "the first has the route too")
		asked, journal = nil, slices.Clone(entries[:i+1])
		task.Resume, err = reasoning.JoinJournal(journal)
		require.NoError(t, err)
		trace, err := engine.Solve(t.Context(), task)
		require.NoError(t, err)
		assert.Equal(t, want, asked, i)
		assert.Equal(t, task.Resume.InDoubt, trace.InDoubt, i)

		joined, err := reasoning.JoinJournal(journal)
		require.NoError(t, err)
		assert.Equal(t, whole.Usage.Calls, joined.Usage.Calls, i)
		assert.Equal(t, trace.ID, joined.ID, i)
		assert.Equal(t, trace.InDoubt, joined.InDoubt, i)
	}
	for _, broken := range [][]*reasoning.Trace{nil, entries[1:], {nil}} {
		_, err := reasoning.JoinJournal(broken)
		assert.ErrorContains(t, err, "journal")
	}
}

func TestAStoredPlanHoldsWhateverTheLimitsBecome(t *testing.T) {
	three, two := text(`["x?", "y?", "z?"]`), text(`["Mailed?", "Refunded?"]`)
	subtasks := text(`[{"question": "a"}, {"question": "b", "needs": [1]}, {"question": "c", "needs": [2]}]`)
	team := []Worker{{Name: "ann"}}
	for name, tt := range map[string]struct {
		was, is reasoning.Strategy
		plans   []llmtest.Reply
	}{
		"more parts":     {reasoning.LeastToMost{MaxParts: 2}, reasoning.LeastToMost{MaxParts: 4}, []llmtest.Reply{three, two}},
		"fewer parts":    {reasoning.LeastToMost{}, reasoning.LeastToMost{MaxParts: 1}, []llmtest.Reply{two}},
		"fewer subtasks": {reasoning.Decompose{}, reasoning.Decompose{MaxSubtasks: 2}, []llmtest.Reply{subtasks}},
		"fewer rounds":   {Supervisor{Workers: team}, Supervisor{Workers: team, MaxRounds: 1}, []llmtest.Reply{todo("ann:a"), todo("ann:b")}},
		"a worker more": {
			Supervisor{Workers: team}, Supervisor{Workers: append(team, Worker{Name: "eve"})},
			[]llmtest.Reply{todo("eve:all"), todo("ann:a"), todo("ann:b")},
		},
	} {
		var d desk
		turns := []llmtest.Reply{mailAnn, text("Mailed."), refundLamp}
		inOrder := llmtest.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
			turn := turns[0]
			turns = turns[1:]
			return script().Always("*", turn).Generate(ctx, req)
		})
		paused := pause(t, script().On("plan", tt.plans...).Always("react", inOrder), d.task(monday, tt.was))
		fake := script().Always("plan", text(`{"todo": []}`)).Always("*", text("Done."))
		solve(t, fake, deciding(d.task(tuesday, tt.is), paused, reasoning.DecisionAllow))
		assert.Equal(t, []string{"mail ann", "refund lamp"}, d.done, name)
	}
}

func TestEqualCallsFromGoroutinesEachHaveTheirOwnDecision(t *testing.T) {
	atOnce := custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
		var errs [8]error
		var calls sync.WaitGroup
		for i := range errs {
			call := llm.ToolCall{Name: []string{"mail", "refund"}[i%2], Arguments: `{"item":"lamp"}`}
			calls.Go(func() { _, errs[i] = run.RunTool(ctx, task, call) })
		}
		calls.Wait()
		return Result{Text: "Done."}, errors.Join(errs[:]...)
	})
	for range 50 {
		var d desk
		task := d.task(monday, atOnce)
		task.Tools[0].NeedsApproval = true
		paused := pause(t, llmtest.New(t), task)
		task = deciding(task, paused, reasoning.DecisionAllow)
		task.Decisions[paused.Pending[0].ID] = reasoning.DecisionPause
		assert.Equal(t, paused.Pending[0].ID, pause(t, llmtest.New(t), task).Pending[0].ID)
		assert.Len(t, d.done, 7)
	}
}

func TestBranchesThatChangePlacesKeepTheirOwnResults(t *testing.T) {
	results := map[string]string{}
	over := func(items ...string) custom {
		return func(ctx context.Context, run *Run, task Task) (Result, error) {
			var mu sync.Mutex
			return Result{Text: "Done."}, run.Each(ctx, "item", len(items), func(ctx context.Context, run *Run, i int) error {
				result, err := run.RunTool(ctx, task, llm.ToolCall{Name: "refund", Arguments: `{"item":"` + items[i] + `"}`})
				mu.Lock()
				defer mu.Unlock()
				results[items[i]] = result.Message.Content
				return err
			})
		}
	}
	var d desk
	paused := pause(t, llmtest.New(t), d.task(monday, over("lamp", "car")))
	task := deciding(d.task(monday, over("car", "lamp")), paused, reasoning.DecisionAllow)
	task.Decisions[paused.Pending[1].ID] = reasoning.DecisionDeny
	solve(t, llmtest.New(t), task)
	assert.Equal(t, "refund is done", results["lamp"])
	assert.Contains(t, results["car"], "not approved")
}

func TestAnEngineThatTookAnothersRecordEndsTheRun(t *testing.T) {
	var d desk
	inner := &Engine{LLM: script().Always("call#2", refundLamp).Always("call#3", text("Done.")).Always("*", mailAnn)}
	serving := func(customers ...string) custom {
		return func(ctx context.Context, _ *Run, task Task) (Result, error) {
			for _, task.Instructions = range customers {
				if _, err := inner.Solve(ctx, task); err != nil {
					return Result{}, err
				}
			}
			return Result{Text: "Done."}, nil
		}
	}
	paused := pause(t, llmtest.New(t), d.task(monday, serving("ann", "bob")))
	_, err := try(t, llmtest.New(t), deciding(d.task(monday, serving("bob", "ann")), paused, reasoning.DecisionAllow))
	require.ErrorContains(t, err, "cannot be told apart")
	assert.Equal(t, []string{"mail ann", "refund lamp"}, d.done)
}

func TestAnApprovedAgentGoesOnAfterItsOwnPause(t *testing.T) {
	var d desk
	inner := &Engine{LLM: llmtest.New(t, refundLamp, text("Refunded."))}
	agent := Tool{Name: "agent", NeedsApproval: true, Func: func(ctx context.Context, _ json.RawMessage) (string, error) {
		if err := call(ctx, reasoning.RunFrom(ctx), ""); err != nil {
			return "", err
		}
		trace, err := inner.Solve(ctx, d.task(monday, nil))
		return trace.Text, err
	}}
	task := tooled(nil, agent, d.tool("mail", ""))
	paused := pause(t, llmtest.New(t, llmtest.Call("agent", nil).Call("mail", item{"ann"})), task)
	paused = pause(t, llmtest.New(t, text("Go on.")), deciding(task, paused, reasoning.DecisionAllow))
	solve(t, llmtest.New(t, text("Done.")), deciding(task, paused, reasoning.DecisionAllow))
	assert.Equal(t, []string{"refund lamp", "mail ann"}, d.done)
}

func TestAnApprovedCallThatNeverBeganIsStillPendingInTheJournal(t *testing.T) {
	var d desk
	var journal []*reasoning.Trace
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	engine := &Engine{LLM: llmtest.New(t, refundLamp), Journal: func(_ context.Context, entry *reasoning.Trace) error {
		if journal = append(journal, entry); entry.Steps[0].Fate == reasoning.FateInDoubt {
			cancel()
		}
		return nil
	}}
	paused, _ := engine.Solve(ctx, d.task(monday, nil))
	_, err := engine.Solve(ctx, deciding(d.task(monday, nil), paused, reasoning.DecisionAllow))
	require.ErrorIs(t, err, context.Canceled)
	joined, err := reasoning.JoinJournal(journal)
	require.NoError(t, err)
	assert.Equal(t, paused.Pending, joined.Pending)
}

func TestACutOffReplyIsAskedAgainUnderAHigherLimit(t *testing.T) {
	var d desk
	task := d.task(monday, nil)
	task.Resume, _ = (&Engine{LLM: llmtest.New(t, mailAnn, cutOff, cutOff), MaxReplyTokens: 5}).Solve(t.Context(), task)
	require.Equal(t, reasoning.StopCutOff, task.Resume.Stop)
	assert.Equal(t, "Mailed.", solve(t, llmtest.New(t, text("Mailed.")), task).Text)
	assert.Equal(t, []string{"mail ann"}, d.done)
}

func TestAnOldVerdictDoesNotJudgeANewAnswer(t *testing.T) {
	var d desk
	task := d.task(monday, ReAct{MaxCorrections: 1})
	task.Verify = func(ctx context.Context, result Result) error {
		resp, err := reasoning.RunFrom(ctx).Generate(ctx, llm.Request{Label: "judge", Messages: []llm.Message{llm.User(result.Text)}})
		if err == nil && resp.Message.Content != "pass" {
			err = errors.New("it is not done")
		}
		return err
	}
	paused := pause(t, llmtest.New(t, text("Nothing to do."), text("fail"), refundLamp), task)
	solve(t, llmtest.New(t, text("Refunded."), text("pass")), deciding(task, paused, reasoning.DecisionAllow))
}

func TestTheChatKeepsTheEffectOfAToolThatIsGone(t *testing.T) {
	var d desk
	paused := pause(t, llmtest.New(t, mailAnn, refundLamp), d.task(monday, nil))
	task := deciding(d.task(tuesday, nil), paused, reasoning.DecisionAllow)
	task.Tools = task.Tools[1:]
	assert.Contains(t, fmt.Sprint(solve(t, llmtest.New(t, text("Done.")), task).Messages), "mail is done")
}

func TestStoredNotesAreUsedOnlyForTheSameTurns(t *testing.T) {
	var d desk
	task := d.task(monday, nil)
	task.History = chatOf(30)
	engine := &Engine{LLM: script().Always("summarize", text("Old notes.")).Always("*", refundLamp), Memory: reasoning.Memory{MaxTokens: 900}}
	paused, _ := engine.Solve(t.Context(), task)
	engine = &Engine{LLM: script().Always("summarize", text("New notes.")).Always("*", text("Done.")), Memory: reasoning.Memory{MaxTokens: 500}}
	trace, err := engine.Solve(t.Context(), deciding(task, paused, reasoning.DecisionAllow))
	require.NoError(t, err)
	assert.NotContains(t, trace.Messages[0].Content, "Old notes.")
}

func TestAReplyThatWasCutOffAfterASideEffectIsNotAskedForAgain(t *testing.T) {
	pay := reasoning.NewTool("pay", "Pays.", func(context.Context, struct{}) (string, error) { return "paid", nil })
	task := Task{Question: eggs, Tools: []Tool{pay}, Strategy: ReAct{}}
	task.Resume = solve(t, llmtest.New(t, llmtest.Call("pay", nil), cutOff, answer("85")), task)
	assert.Equal(t, "85", solve(t, llmtest.New(t), task).Answer)
}
