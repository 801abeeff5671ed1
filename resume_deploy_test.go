package reasoning_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// deciding returns task as it resumes a paused trace, with one decision on all that is pending.
func deciding(task Task, paused *reasoning.Trace, decision reasoning.Decision) Task {
	task.Resume, task.Decisions = paused, map[string]reasoning.Decision{}
	for _, request := range paused.Pending {
		task.Decisions[request.ID] = decision
	}
	return task
}

// pause runs a task that pauses, and returns its trace as it is stored.
func pause(t *testing.T, model llm.LLM, task Task) *reasoning.Trace {
	t.Helper()
	trace, err := try(t, model, task)
	require.ErrorIs(t, err, reasoning.ErrPaused)
	return stored(t, trace)
}

func loadJournal(t *testing.T, path string) (entries []*reasoning.Trace) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	for line := range bytes.Lines(data) {
		entry := &reasoning.Trace{}
		require.NoError(t, json.Unmarshal(line, entry))
		entries = append(entries, entry)
	}
	return entries
}

func TestAPausedRunIsResumedByANewBuild(t *testing.T) {
	inner := &Engine{}
	for _, sample := range pausedSamples(inner) {
		inner.LLM = sample.model
		today := pause(t, sample.model, new(desk).task(monday, sample.strategy))
		released, err := reasoning.LoadTrace("testdata/29e9e85/paused-" + sample.name + ".json")
		require.NoError(t, err)
		journal, err := reasoning.JoinJournal(loadJournal(t, "testdata/29e9e85/journal-"+sample.name+".jsonl"))
		require.NoError(t, err)

		for source, paused := range map[string]*reasoning.Trace{"today": today, "29e9e85": released, "its journal": journal} {
			t.Run(sample.name+" from "+source, func(t *testing.T) {
				require.Len(t, paused.Pending, 1)
				var d desk
				inner.LLM = script().Always("*", text("I have done it."))
				build := tuesday
				if sample.name == "engines" && source == "29e9e85" { // it knows nested tasks only by their wording
					build = monday
				}
				engine := &Engine{LLM: inner.LLM, MaxReplyTokens: 99, Prompts: map[string]string{"supervisor.plan": "Plan: {question}"}}
				trace, err := engine.Solve(t.Context(), deciding(d.task(build, sample.strategy), paused, reasoning.DecisionAllow))
				require.NoError(t, err, trace)
				if sample.name == "one-reply" {
					assert.Equal(t, []string{"refund lamp", "mail ann"}, d.done)
				} else {
					assert.Equal(t, []string{"refund lamp"}, d.done)
				}
				assert.Contains(t, fmt.Sprint(trace.Messages), "mail is done")
				assert.Contains(t, fmt.Sprint(trace.Messages), "refund is done")
				assert.Empty(t, trace.Pending)
			})
		}
	}
}

func TestAPausedRunOf75dc8b6Resumes(t *testing.T) {
	paused, err := reasoning.LoadTrace("testdata/paused-v1.json")
	require.NoError(t, err)
	var asked, ids []string
	task := tooled(nil, stock(&asked), refund(func(_, id string) { ids = append(ids, id) }))

	trace := solve(t, llmtest.New(t, text("Done.")), deciding(task, paused, reasoning.DecisionAllow))
	assert.Equal(t, 3, trace.Usage.Calls)
	assert.Equal(t, []string{paused.Pending[0].ID}, ids)
	assert.Empty(t, asked)
}

func TestNewWordingBeginsWhereTheRecordEnds(t *testing.T) {
	var d desk
	paused := pause(t, llmtest.New(t, mailAnn, refundLamp), d.task(monday, nil))
	fake := llmtest.New(t, text("Done."))
	solve(t, fake, deciding(d.task(tuesday, nil), paused, reasoning.DecisionAllow))
	assert.Equal(t, []string{"react/call#3"}, fake.Labels())
	req := fake.Requests()[0]
	assert.Equal(t, tuesday.instructions, req.Messages[0].Content)
	assert.Equal(t, tuesday.description, req.Tools[0].Description)
	assert.Len(t, req.Messages, 6)
}

func TestALoopKeepsItsCourseWhateverItsOptionsBecome(t *testing.T) {
	look := reasoning.NewTool("look", "", func(context.Context, item) (string, error) { return "fine", nil })
	look.ReadOnly = true
	changing := look
	changing.ReadOnly = false
	for name, s := range map[string]reasoning.Strategy{
		"a critic":        ReAct{Critique: true},
		"fewer steps":     ReAct{MaxSteps: 1},
		"the text form":   inText,
		"another kind":    reasoning.CoT{},
		"no second tries": nil,
	} {
		var d desk
		task := d.task(monday, ReAct{MaxCorrections: 1})
		task.Tools, task.Verify = append(task.Tools, look), is("85")
		twoLooks := llmtest.Call("look", item{"a"}).Call("look", item{"b"})
		paused := pause(t, llmtest.New(t, text(""), twoLooks, answer("1"), mailAnn, refundLamp), task)

		task = d.task(tuesday, s)
		task.Tools, task.Reasks, task.Budget = append(task.Tools, changing), -1, Budget{MaxCalls: 2, MaxToolCalls: 1}
		trace := solve(t, llmtest.New(t, answer("85")), deciding(task, paused, reasoning.DecisionAllow))
		assert.Equal(t, []string{"mail ann", "refund lamp"}, d.done, name)
		assert.Equal(t, 6, trace.Usage.Calls, name)
	}
}

func TestTheStoredRouteIsFollowed(t *testing.T) {
	var d desk
	var journal []*reasoning.Trace
	engine := &Engine{
		LLM:        llmtest.New(t, todo("ann:all"), mailAnn, refundLamp).Always("call#3", text("Done.")).Always("conclude", text("Done.")),
		Routes:     []reasoning.Route{{Strategy: "team"}},
		Strategies: map[string]reasoning.Strategy{"team": Supervisor{MaxRounds: 1, InTurn: true, Workers: []Worker{{Name: "ann"}}}},
		Journal:    func(_ context.Context, entry *reasoning.Trace) error { journal = append(journal, entry); return nil },
	}
	_, err := engine.Solve(t.Context(), d.task(monday, nil))
	require.ErrorIs(t, err, reasoning.ErrPaused)
	paused, err := reasoning.JoinJournal(journal)
	require.NoError(t, err)

	engine.Routes = nil
	trace, err := engine.Solve(t.Context(), deciding(d.task(tuesday, nil), paused, reasoning.DecisionAllow))
	require.NoError(t, err)
	assert.Equal(t, "team", trace.Route)
	assert.Equal(t, []string{"mail ann", "refund lamp"}, d.done)
}

// A refused resume returns a trace that can be stored in place of the paused one.
func TestARefusedResumeLosesNothing(t *testing.T) {
	for want, spoil := range map[string]func(*Task){
		"Task.Document":            func(task *Task) { task.Document = "Another." },
		"Task.History":             func(task *Task) { task.History = chatOf(1) },
		"Task.Images and Task.Pas": func(task *Task) { task.Passages, task.Images = handbook, []llm.Image{{Data: []byte("x")}} },
		"another question":         func(task *Task) { task.Question = "Refund all." },
		`the ID "nobody's"`:        func(task *Task) { task.Decisions["nobody's"] = reasoning.DecisionAllow },
		`is "approve"; use`:        func(task *Task) { task.Decisions[task.Resume.Pending[0].ID] = "approve" },
		"no tool named":            func(task *Task) { task.Tools = task.Tools[:1] },
		`"code" is missing`:        func(task *Task) { task.Tools[1].Parameters = []byte(`{"type":"object","required":["code"]}`) },
	} {
		var d desk
		paused := pause(t, llmtest.New(t, mailAnn, refundLamp), d.task(monday, nil))
		spoilt := deciding(d.task(tuesday, nil), paused, reasoning.DecisionAllow)
		spoil(&spoilt)
		refused, err := try(t, llmtest.New(t), spoilt)
		require.ErrorContains(t, err, want)
		assert.NotErrorIs(t, err, reasoning.ErrPaused, want)
		assert.Equal(t, paused.Pending, refused.Pending, want)

		solve(t, llmtest.New(t, text("Done.")), deciding(d.task(tuesday, nil), stored(t, refused), reasoning.DecisionAllow))
		assert.Equal(t, []string{"mail ann", "refund lamp"}, d.done, want)
	}
}

func TestADateInTheHistorysInstructionsIsNoOtherInput(t *testing.T) {
	var d desk
	task := d.task(monday, nil)
	task.History = []llm.Message{llm.System("It is Monday."), llm.User("Hi \xff\xfe"), llm.Assistant("Hello")}
	paused := pause(t, llmtest.New(t, refundLamp), task)
	task.History = slices.Concat([]llm.Message{llm.System("It is Tuesday.")}, paused.Messages[1:])
	solve(t, llmtest.New(t, text("Done.")), deciding(task, paused, reasoning.DecisionAllow))
	assert.Equal(t, []string{"refund lamp"}, d.done)
}

func TestADecisionHoldsThoughTheToolNoLongerNeedsOne(t *testing.T) {
	var d desk
	paused := pause(t, llmtest.New(t, refundLamp), d.task(monday, nil))
	task := d.task(tuesday, nil)
	task.Tools[1].NeedsApproval, task.Resume = false, paused
	assert.Equal(t, paused.Pending, pause(t, llmtest.New(t), task).Pending)
	solve(t, llmtest.New(t, text("No.")), deciding(task, paused, reasoning.DecisionDeny))
	assert.Empty(t, d.done)
}

func TestARunThatLeavesItsCourseSaysSoAndCanGoBack(t *testing.T) {
	team := func(name string) Supervisor { return Supervisor{InTurn: true, Workers: []Worker{{Name: name}}} }
	for want, replies := range map[string][]llmtest.Reply{
		"has not come to its stored call of mail": {todo("bob:all"), llmtest.Call("mail", item{"Ann"})},
		"an approved call has not run: refund":    {text(`{"todo": []}`), text("I have done it.")},
	} {
		var d desk
		paused := pause(t, llmtest.New(t, todo("ann:all"), mailAnn, refundLamp), d.task(monday, team("ann")))
		astray, err := try(t, llmtest.New(t, replies...), deciding(d.task(tuesday, team("bob")), paused, reasoning.DecisionAllow))
		require.ErrorContains(t, err, want)
		assert.Equal(t, []string{"mail ann"}, d.done)
		assert.Contains(t, fmt.Sprint(astray.Messages), "mail is done")

		fake := llmtest.New(t, text("Done."), text(`{"todo": []}`), text("Done."))
		solve(t, fake, deciding(d.task(monday, team("ann")), stored(t, astray), reasoning.DecisionAllow))
		assert.Equal(t, []string{"mail ann", "refund lamp"}, d.done)
		assert.Zero(t, fake.Unused())
	}
}

func TestAStrategysOwnCallsAreFoundInAnyOrderAndWording(t *testing.T) {
	calling := func(calls ...llm.ToolCall) custom {
		return func(ctx context.Context, run *Run, task Task) (Result, error) {
			for _, call := range calls {
				if _, err := run.RunTool(ctx, task, call); err != nil {
					return Result{}, err
				}
			}
			return Result{Text: "Done."}, nil
		}
	}
	of := func(name, item string) llm.ToolCall {
		return llm.ToolCall{Name: name, Arguments: `{"item":"` + item + `"}`}
	}
	for name, second := range map[string]custom{
		"order":   calling(of("mail", "bob"), of("refund", "lamp"), of("mail", "ann")),
		"wording": calling(of("mail", "Ann"), of("mail", "Bob"), of("refund", "a car")),
	} {
		var d desk
		paused := pause(t, llmtest.New(t), d.task(monday, calling(of("mail", "ann"), of("mail", "bob"), of("refund", "lamp"))))
		solve(t, llmtest.New(t), deciding(d.task(tuesday, second), paused, reasoning.DecisionAllow))
		assert.Equal(t, []string{"mail ann", "mail bob", "refund lamp"}, d.done, name)
	}
}

func TestNestedEnginesThatCannotBeToldApartAreRefused(t *testing.T) {
	var d desk
	inner := &Engine{LLM: script().Always("*", refundLamp)}
	twins := custom(func(ctx context.Context, _ *Run, task Task) (Result, error) {
		_, first := inner.Solve(ctx, task)
		_, second := inner.Solve(ctx, task)
		return Result{Text: "Done."}, errors.Join(first, second)
	})
	paused := pause(t, llmtest.New(t), d.task(monday, twins))
	_, err := try(t, llmtest.New(t), deciding(d.task(monday, twins), paused, reasoning.DecisionAllow))
	require.ErrorContains(t, err, "cannot be told apart")
	assert.Empty(t, d.done)
}

func TestWhatFollowedAFailureIsAskedAnew(t *testing.T) {
	var d desk
	task := d.task(monday, Supervisor{MaxRounds: 1, Workers: []Worker{{Name: "ann"}, {Name: "bob"}}})
	first := llmtest.New(t, todo("ann:a", "bob:b"), text("Half done.")).
		On("task[0]", mailAnn, text("Mailed.")).On("task[1]", llmtest.Fail(llm.ErrUnavailable))
	failed, err := try(t, first, task)
	require.ErrorIs(t, err, llm.ErrUnavailable)

	task.Resume = stored(t, failed)
	trace := solve(t, llmtest.New(t, text("All done.")).On("task[1]", text("Found.")), task)
	assert.Equal(t, "All done.", trace.Text)
	assert.Equal(t, []string{"mail ann"}, d.done)
}

func TestACourseThatWasLeftBeforeAnySideEffectIsNotFollowed(t *testing.T) {
	for _, source := range []string{"trace", "journal"} {
		var d desk
		var journal []*reasoning.Trace
		engine := &Engine{Journal: func(_ context.Context, entry *reasoning.Trace) error { journal = append(journal, entry); return nil }}
		look := stock(nil)
		look.ReadOnly = true
		var latest *reasoning.Trace
		run := func(build deploy, replies ...llmtest.Reply) error {
			task := d.task(build, nil)
			task.Tools = append(task.Tools, look)
			if latest != nil {
				task = deciding(task, latest, reasoning.DecisionAllow)
			}
			engine.LLM = llmtest.New(t, replies...)
			trace, err := engine.Solve(t.Context(), task)
			latest = stored(t, trace)
			if source == "journal" {
				latest, _ = reasoning.JoinJournal(journal)
			}
			return err
		}
		require.NoError(t, run(monday, nut, text("There is nothing to do.")))
		require.ErrorIs(t, run(tuesday, refundLamp), reasoning.ErrPaused)
		require.ErrorIs(t, run(monday, llmtest.Fail(llm.ErrQuota)), llm.ErrQuota, source)
		assert.Equal(t, []string{"refund lamp"}, d.done)
	}
}

// approveMany takes a loop through n approvals, each in a run of its own, and returns its journal.
func approveMany(t testing.TB, n int) (journal []*reasoning.Trace) {
	model := llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		if round := len(req.Messages) / 2; round <= n {
			call := llm.ToolCall{ID: "1", Name: "refund", Arguments: fmt.Sprintf(`{"item":"%d"}`, round)}
			return llm.Response{Message: llm.Message{ToolCalls: []llm.ToolCall{call}}}, nil
		}
		return llm.Response{Message: llm.Assistant("Done.")}, nil
	})
	engine := &Engine{LLM: model, Journal: func(_ context.Context, entry *reasoning.Trace) error {
		journal = append(journal, entry)
		return nil
	}}
	var d desk
	trace, err := engine.Solve(t.Context(), d.task(monday, nil))
	for i := 0; errors.Is(err, reasoning.ErrPaused); i++ {
		if i%2 == 1 {
			trace, err = reasoning.JoinJournal(journal)
			require.NoError(t, err)
		}
		trace, err = engine.Solve(t.Context(), deciding(d.task(monday, nil), trace, reasoning.DecisionAllow))
	}
	require.NoError(t, err)
	require.Len(t, d.done, n)
	return journal
}

func sizeInJSON(t testing.TB, v any) int {
	data, err := json.Marshal(v)
	require.NoError(t, err)
	return len(data)
}

func TestAJournalGrowsLinearly(t *testing.T) {
	assert.Less(t, sizeInJSON(t, approveMany(t, 100)), 11*sizeInJSON(t, approveMany(t, 10)))
}

func TestAJournalWithAGapIsRefused(t *testing.T) {
	journal := approveMany(t, 3)
	_, err := reasoning.JoinJournal(slices.Delete(slices.Clone(journal), 2, 3))
	require.ErrorContains(t, err, "lacks what came before the entry at place 3")

	start, err := reasoning.JoinJournal(journal[:4])
	require.NoError(t, err)
	joined, err := reasoning.JoinJournal(append([]*reasoning.Trace{start}, journal[4:]...))
	require.NoError(t, err)
	assert.Equal(t, 4, joined.Usage.Calls, "a trace stands for the entries before it")
}

// Each iteration joins the journal of a loop that waits for its last approval, and resumes it.
func BenchmarkResume(b *testing.B) {
	for _, rounds := range []int{10, 100, 1000} {
		journal := approveMany(b, rounds)
		journal = journal[:len(journal)-3]
		b.Run(fmt.Sprint(rounds, " approvals"), func(b *testing.B) {
			engine := &Engine{LLM: script().Always("*", text("Done."))}
			for b.Loop() {
				paused, err := reasoning.JoinJournal(journal)
				require.NoError(b, err)
				_, err = engine.Solve(b.Context(), deciding(new(desk).task(tuesday, nil), paused, reasoning.DecisionAllow))
				require.NoError(b, err)
			}
			b.ReportMetric(float64(sizeInJSON(b, journal)), "journal-bytes")
		})
	}
}
