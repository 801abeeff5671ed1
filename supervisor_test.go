package reasoning_test

import (
	"context"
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
	Supervisor = reasoning.Supervisor
	Worker     = reasoning.Worker
)

// todo is a plan of items written as "worker:task".
func todo(items ...string) llmtest.Reply {
	list := []map[string]string{}
	for _, item := range items {
		worker, task, _ := strings.Cut(item, ":")
		list = append(list, map[string]string{"worker": worker, "task": task})
	}
	return llmtest.JSON(map[string]any{"todo": list})
}

var pair = []Worker{{Name: "ann"}, {Name: "bo"}}

func TestSupervisor(t *testing.T) {
	own := llmtest.New(t).Always("*", answer("9 each"))
	fake := llmtest.New(t).On("goal", text("Know the worth of the nuts.")).On("store", nut, answer("4")).On("conclude", answer("36")).
		On("plan", todo("store:Count nuts"), todo("store:Count nuts", "prices:Price nuts"), todo())
	task := Task{Question: "And their worth?", Instructions: "Be kind.", Strategy: Supervisor{ExtractGoal: true, Workers: []Worker{
		{Name: "store", Description: "Knows the stock.", Tools: []Tool{stock(nil)}},
		{Name: "prices", Instructions: "In euros.", LLM: own, Model: "big", Strategy: reasoning.Direct{}},
	}}}
	var lists []string
	for event, err := range (&Engine{LLM: fake}).Stream(t.Context(), task) {
		if require.NoError(t, err); event.Step != nil && event.Step.Kind == reasoning.StepTodo {
			lists = append(lists, fmt.Sprint(event.Step.Steps))
		} else if event.Trace != nil {
			assert.Equal(t, "36", event.Trace.Answer)
			assert.Equal(t, 8, event.Trace.Usage.Calls)
		}
	}
	assert.Equal(t, []string{"[store (pending): Count nuts]", "[store (done): Count nuts]",
		"[store (done): Count nuts prices (pending): Price nuts]", "[store (done): Count nuts prices (done): Price nuts]"}, lists)
	req := own.Requests()[0]
	assert.Equal(t, "supervisor/task[1]/prices/direct", req.Label)
	assert.Equal(t, "big", req.Model)
	assert.Equal(t, llm.System("Be kind.\n\nIn euros."), req.Messages[0])
	assert.Regexp(t, `(?s)worth of the nuts.*And their worth.*Count nuts → 4`, prompt(own, 0))
}

func TestWorkersRunAtOnceOrInTurn(t *testing.T) {
	for inTurn, want := range map[bool]time.Duration{false: time.Second, true: 2 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			fake := llmtest.New(t).On("plan", todo("ann:a", "bo:b")).Always("cot", answer("found").After(time.Second)).On("conclude", answer("85"))
			assert.Equal(t, want, solve(t, fake, Task{Strategy: Supervisor{Workers: pair, InTurn: inTurn, MaxRounds: 1}}).Duration)
			assert.Equal(t, inTurn, strings.Contains(prompt(fake, 2), "a → found"))
		})
	}
}

func TestOnlySomeWorkers(t *testing.T) {
	fake := llmtest.New(t, todo("ann:a"), todo("ann:a"), answer("85"))
	assert.Contains(t, solve(t, fake, Task{Strategy: Supervisor{Workers: pair, Only: []string{"bo"}}}).String(), "answers by itself")
	assert.NotContains(t, prompt(fake, 0), "ann")
	for want, s := range map[string]Supervisor{
		"needs Workers": {}, "at most 20": {Workers: pair, MaxRounds: 21}, `has "cy"`: {Workers: pair, Only: []string{"cy"}}, "of its own": {Workers: []Worker{pair[0], pair[0]}},
	} {
		_, err := try(t, llmtest.New(t), Task{Strategy: s})
		assert.ErrorContains(t, err, want)
	}
}

func TestASupervisorThatIsNeverDoneStopsAfter20Rounds(t *testing.T) {
	endless := llmtest.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		return llmtest.New(t, todo("ann:"+req.Label)).Generate(ctx, req)
	})
	trace, err := try(t, llmtest.New(t).Always("plan", endless).Always("*", answer("85")), Task{Strategy: Supervisor{Workers: pair}})
	require.ErrorIs(t, err, reasoning.ErrBudget)
	assert.Equal(t, "85", trace.Answer)
	assert.Equal(t, reasoning.StopLimit, trace.Stop)
	assert.Equal(t, 21+20+1, trace.Usage.Calls)
}

func TestAFailedWorker(t *testing.T) {
	for want, again := range map[error]llmtest.Reply{nil: answer("found"), llm.ErrUnavailable: llmtest.Fail(llm.ErrUnavailable)} {
		fake := llmtest.New(t).Always("plan", todo("ann:a", "bo:b")).On("task[0]", llmtest.Fail(llm.ErrUnavailable)).On("task[1]", answer("found")).
			On("task[2]", again).On("conclude", answer("85"))
		trace, err := try(t, fake, Task{Strategy: Supervisor{Workers: pair}})
		require.ErrorIs(t, err, want)
		assert.Equal(t, "85", trace.Answer)
	}
}

func TestWhatASupervisorMustNotPassOver(t *testing.T) {
	fake := llmtest.New(t).On("plan", todo("ann:Report", "bo:Report"), todo()).On("ann", llmtest.Fail(llm.ErrUnavailable)).On("bo", answer("4")).On("conclude", answer("85"))
	_, err := try(t, fake, Task{Strategy: Supervisor{Workers: pair}})
	require.ErrorIs(t, err, llm.ErrUnavailable)
	assert.Contains(t, prompt(fake, 4), "bo: Report → 4")

	trace, err := try(t, llmtest.New(t).On("plan", todo("ann:a"), text("Hm."), text("Hm.")).Always("*", answer("85")), Task{Strategy: Supervisor{Workers: pair}})
	require.ErrorIs(t, err, reasoning.ErrUnsure)
	assert.Equal(t, "85", trace.Answer)

	team := Supervisor{Workers: []Worker{{Name: "ann", Tools: []Tool{stock(nil)}}}, MaxRounds: 1}
	_, err = try(t, llmtest.New(t).Always("plan", todo("ann:a")), Task{Strategy: reasoning.SelfConsistency{Of: team}})
	require.ErrorContains(t, err, `could run tool "stock"`)
}

func TestOnlyWorkersReadALongDocument(t *testing.T) {
	fake := llmtest.New(t).On("plan", todo("ann:a"), todo()).Always("*", answer("85"))
	solve(t, fake, Task{Document: strings.Repeat("text\n", 20_000), Strategy: Supervisor{Workers: pair, ExtractGoal: true}})
	assertSmallPrompts(t, fake)
}

func TestSupervisorsOfSupervisors(t *testing.T) {
	var s reasoning.Strategy = reasoning.CoT{}
	for depth := 1; depth <= 4; depth++ {
		s = Supervisor{Workers: []Worker{{Name: "ann", Strategy: s}}, MaxRounds: 1}
		_, err := try(t, llmtest.New(t).Always("plan", todo("ann:a")).Always("*", answer("85")), Task{Strategy: s})
		assert.Equal(t, depth == 4, err != nil && strings.Contains(err.Error(), "too deep"), err)
	}
}

func TestAWorkerPausesTheWholeRun(t *testing.T) {
	refunds := 0
	task := Task{Strategy: Supervisor{MaxRounds: 1, Workers: []Worker{pair[0], {Name: "bo", Tools: []Tool{refund(func(string, string) { refunds++ })}}}}}
	paused, err := try(t, llmtest.New(t).On("plan", todo("ann:a", "bo:b")).On("task", answer("found"), llmtest.Call("refund", item{"nut"})), task)
	require.ErrorIs(t, err, reasoning.ErrPaused)
	task.Resume, task.Decisions = stored(t, paused), map[string]reasoning.Decision{paused.Pending[0].ID: reasoning.DecisionAllow}
	solve(t, llmtest.New(t).On("task[1]", text("Done.")).On("conclude", answer("85")), task)
	assert.Equal(t, 1, refunds)
}
