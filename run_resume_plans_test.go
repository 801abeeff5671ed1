package reasoning_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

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
