package reasoning_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestLeastToMost(t *testing.T) {
	for _, plan := range []string{`{"questions": ["Eggs in a box?", "Which boxes?", "How many are in 5 boxes?"]}`, "Sure:\n1. Eggs in a box?\n2. Which boxes?"} {
		fake := llmtest.New(t, text(plan), answer("17"), answer("the brown ones"), answer("85"))
		trace := solve(t, fake, Task{Strategy: reasoning.LeastToMost{}, Format: number, Verify: is("85"), Instructions: "Be kind."})
		assert.Equal(t, []string{"leasttomost/plan", "leasttomost/part/cot", "leasttomost/part#2/cot", "leasttomost/conclude"}, fake.Labels())
		assert.Regexp(t, `(?s)17 eggs.*Eggs in a box\? → 17.*Which boxes\?`, prompt(fake, 2))
		assert.Contains(t, prompt(fake, 3), "the brown ones")
		assert.Equal(t, llm.System("Be kind."), fake.Requests()[1].Messages[0])
		assert.Equal(t, "85", trace.Answer)
	}
}

func TestLeastToMostWithExamples(t *testing.T) {
	examples := []reasoning.Breakdown{{Question: "Al has 2, Bo has 1 more. Total?", Parts: []reasoning.Example{
		{Question: "Bo's?", Steps: []string{"2 + 1 = 3"}, Answer: "3"}, {Question: "Both?", Steps: []string{"2 + 3 = 5"}, Answer: "5"}}}}
	fake := llmtest.New(t, text(`["Eggs in a box?"]`), answer("17"), answer("85"))
	solve(t, fake, Task{Strategy: reasoning.LeastToMost{Examples: examples}})
	assert.JSONEq(t, `{"questions":["Bo's?","Both?"]}`, fake.Requests()[0].Messages[1].Content)
	assert.Contains(t, fake.Requests()[1].Messages[2].Content, "Bo's? → 3")

	fake = llmtest.New(t, answer("85", "Eggs in a box? 17"))
	solve(t, fake, Task{Strategy: reasoning.LeastToMost{Examples: examples, SingleCall: true}})
	assert.Equal(t, "1. Bo's? 2 + 1 = 3\n2. Both? 2 + 3 = 5\nThe answer is 5.", fake.Requests()[0].Messages[1].Content)
}

func TestABadPlanIsAskedForAgainAndThenGivenUp(t *testing.T) {
	for _, tt := range []struct {
		strategy   reasoning.Strategy
		plan, says string
	}{
		{reasoning.Decompose{}, `{"subtasks": []}`, "no subtasks"},
		{reasoning.Decompose{}, `[{"id":1,"question":"a","needs":[2]},{"id":2,"question":"b","needs":[1]}]`, "circle"},
		{reasoning.Decompose{}, `[{"id":1,"question":"a","needs":[7]}]`, "no subtask 7"},
		{reasoning.Decompose{}, `[{"id":1,"question":"a"},{"id":1,"question":"b"}]`, "id of its own"},
		{reasoning.Decompose{MaxSubtasks: 2}, `[{"question":"a"},{"question":"b"},{"question":"c"}]`, "more than 2"},
		{reasoning.Decompose{}, `Sure!`, "not the JSON"},
		{reasoning.LeastToMost{}, `{"questions": []}`, "no questions"},
		{reasoning.LeastToMost{}, `Sorry. I cannot do that.`, "no questions"},
		{reasoning.LeastToMost{MaxParts: 1}, `["a?", "b?"]`, "more than 1"},
	} {
		fake := llmtest.New(t, text(tt.plan), text(tt.plan), answer("85"))
		trace := solve(t, fake, Task{Strategy: tt.strategy})
		assert.Contains(t, prompt(fake, 1), tt.says)
		assert.Contains(t, trace.String(), "so one chain answers")
	}
}

func TestASubtaskThatNeedsItselfKeepsItsEarlierNeeds(t *testing.T) {
	for needs, want := range map[[2]string]string{
		{"1", "2"}: "2. b?", {"1", "1"}: "2. b? (after 1)", {"1,2", "1,2"}: "2. b? (after 1)",
	} {
		plan := `[{"id":1,"question":"a?","needs":[` + needs[0] + `]},{"id":2,"question":"b?","needs":[` + needs[1] + `]}]`
		trace := solve(t, llmtest.New(t).On("plan", text(plan)).Always("part", answer("17")).On("conclude", answer("85")), Task{Strategy: reasoning.Decompose{}})
		steps := trace.Steps[0].Steps
		assert.Equal(t, "1. a?", steps[1].Text)
		assert.Equal(t, want, steps[2].Text)
	}
}

const diamond = `{"subtasks": [{"id":"c","question":"Both?","needs":["a"]}, {"id":"a","question":"Quick?"}, {"id":"b","question":"Slow?","needs":[]}]}`

func TestASubtaskStartsAsSoonAsItCan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := llmtest.New(t).On("plan", text(diamond)).On("conclude", answer("85")).
			On("part", answer("third").After(2*time.Second), answer("first").After(time.Second), answer("second").After(3*time.Second))
		trace := solve(t, fake, Task{Strategy: reasoning.Decompose{}})
		assert.Equal(t, 3*time.Second, trace.Duration)
		assert.Contains(t, prompt(fake, 1), "Quick? → first")
		assert.NotContains(t, prompt(fake, 1), "Slow?")
		assert.Regexp(t, `(?s)third.*first.*second`, prompt(fake, 4))
	})
}

func TestAFailedSubtaskDoesNotLoseItsSiblings(t *testing.T) {
	for want, reply := range map[error]llmtest.Reply{llm.ErrUnavailable: llmtest.Fail(llm.ErrUnavailable), nil: text("I don't know.")} {
		fake := llmtest.New(t).On("plan", text(diamond)).On("part[1]", reply).On("part[2]", answer("second")).On("conclude", answer("85"))
		trace, err := try(t, fake, Task{Strategy: reasoning.Decompose{}})
		require.ErrorIs(t, err, want)
		assert.Equal(t, "85", trace.Answer)
		assert.Contains(t, prompt(fake, 3), "- Both? → (not found out)\n- Quick? → (not found out)\n- Slow? → second")
	}
}

func TestAFreeConclusionIsKeptWhole(t *testing.T) {
	const reply = "Lima is the capital. For the product, the answer is 8760."
	trace := solve(t, llmtest.New(t).On("plan", text(diamond)).On("conclude", text(reply)).Always("part", answer("x")), Task{Question: "Tell me about Lima and the hours in a year.", Strategy: reasoning.Decompose{}})
	assert.Equal(t, "decompose", trace.Strategy)
	assert.Equal(t, reply, trace.Answer)
	assert.Equal(t, reply, trace.Text)
}

func TestPartsWithoutAnswersMakeNoAnswer(t *testing.T) {
	for stop, replies := range map[reasoning.StopReason][2]string{
		reasoning.StopDontKnow: {"I don't know.", "I don't know."}, reasoning.StopQuestion: {"17", "Which boxes do you mean?"},
	} {
		trace, err := try(t, llmtest.New(t, text(`["a?", "b?"]`), text(replies[0]), text(replies[1])), Task{Strategy: reasoning.LeastToMost{}})
		require.ErrorIs(t, err, reasoning.ErrNoAnswer)
		assert.Equal(t, stop, trace.Stop)
		assert.Equal(t, replies[1], trace.Text)
	}
}

// A path is a strategy on a scripted model, and the calls on its critical path.
type path struct {
	strategy reasoning.Strategy
	waves    int
}

var paths = []path{
	{reasoning.CoT{}, 1}, {reasoning.SelfConsistency{}, 1}, {reasoning.Cascade{Stages: []reasoning.Strategy{reasoning.CoT{}, reasoning.CoT{}}}, 1},
	{ToT{}, 7}, {reasoning.Reflection{}, 3}, {reasoning.LeastToMost{}, 4}, {reasoning.Decompose{}, 4},
}

func scripted(t llmtest.TB, latency time.Duration) llm.LLM {
	return llmtest.New(t).Always("propose", fresh.After(latency)).Always("judge", text("8").After(latency)).
		Always("critique", verdict("incorrect", 3).After(latency)).Always("decompose/plan", text(diamond).After(latency)).
		Always("plan", text(`["a?", "b?"]`).After(latency)).Always("*", answer("85").After(latency))
}

func TestEachStrategyWaitsOnlyForItsCriticalPath(t *testing.T) {
	for _, p := range paths {
		synctest.Test(t, func(t *testing.T) {
			assert.Equal(t, p.waves, int(solve(t, scripted(t, time.Second), Task{Strategy: p.strategy}).Duration.Seconds()), p.strategy.Name())
		})
	}
}

// The metric is wall time over that of the critical path, at 20 ms a call.
func BenchmarkCriticalPath(b *testing.B) {
	const latency = 20 * time.Millisecond
	for _, p := range paths {
		b.Run(p.strategy.Name(), func(b *testing.B) {
			for b.Loop() {
				_, err := (&Engine{LLM: scripted(b, latency)}).Solve(context.Background(), Task{Question: eggs, Strategy: p.strategy})
				require.NoError(b, err)
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N*p.waves)/latency.Seconds(), "x-critical-path")
		})
	}
}
