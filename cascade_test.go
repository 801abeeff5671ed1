package reasoning_test

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestCascade(t *testing.T) {
	is85 := func(_ context.Context, r Result) error {
		return map[bool]error{true: errors.New("no")}[r.Answer != "85"]
	}
	for _, tt := range []struct {
		name, cheap string
		first       reasoning.Strategy
		task        Task
		sure        func(Result) bool
		dear        llmtest.Reply
		answer      string
		calls       int
		err         error
	}{
		{name: "all agree", cheap: "80|80|80", answer: "80", calls: 3},
		{name: "one differs", cheap: "80|80|81", dear: answer("85"), answer: "85", calls: 4},
		{name: "one abstains", cheap: "80|80|-", dear: answer("85"), answer: "85", calls: 4},
		{name: "the cheap model is down", cheap: "!|!|!", dear: answer("85"), answer: "85", calls: 4},
		{name: "a vote is not sampled again", cheap: "80|80|80", first: reasoning.Using{Of: reasoning.SelfConsistency{}}, answer: "80", calls: 3},
		{name: "Verify passes", cheap: "85", task: Task{Verify: is85}, answer: "85", calls: 1},
		{name: "Verify fails", cheap: "80", task: Task{Verify: is85}, dear: answer("85"), answer: "85", calls: 2},
		{name: "nothing passes", cheap: "80", task: Task{Verify: is85}, dear: answer("81"), answer: "81", calls: 2, err: reasoning.ErrUnverified},
		{name: "own rule", cheap: "80", sure: func(Result) bool { return false }, dear: answer("85"), answer: "85", calls: 2},
		{name: "the dear model is down", cheap: "80|80|81", dear: llmtest.Fail(llm.ErrQuota), answer: "80", calls: 4, err: llm.ErrQuota},
		{name: "the last call escalates", cheap: "80|80|81", task: Task{Budget: Budget{MaxCalls: 4}}, dear: answer("85"), answer: "85", calls: 4},
		{name: "no budget to escalate", cheap: "80|80|81", task: Task{Budget: Budget{MaxCalls: 3}}, answer: "80", calls: 3, err: reasoning.ErrBudget},
	} {
		synctest.Test(t, func(t *testing.T) {
			if tt.first == nil {
				tt.first = reasoning.CoT{}
			}
			tt.task.Strategy = reasoning.Cascade{Sure: tt.sure, Stages: []reasoning.Strategy{tt.first, reasoning.Using{LLM: llmtest.New(t, tt.dear), Of: reasoning.CoT{}}}}
			trace, err := try(t, llmtest.New(t, samples(tt.cheap)...), tt.task)
			assert.ErrorIs(t, err, tt.err, tt.name)
			assert.Equal(t, tt.answer, trace.Answer, tt.name)
			assert.Equal(t, tt.calls, trace.Usage.Calls, tt.name)
		})
	}
}

func attempts(t *testing.T, answers ...string) *llmtest.Fake {
	fake := llmtest.New(t)
	for i, a := range answers {
		fake.Always("attempt["+strconv.Itoa(i)+"]/cot", answer(a))
	}
	return fake
}

func byValue(_ context.Context, r Result) (float64, error) { return strconv.ParseFloat(r.Answer, 64) }

func onlyOdd(_ context.Context, r Result) error {
	if n, _ := strconv.Atoi(r.Answer); n%2 == 0 {
		return errors.New("it is even")
	}
	return nil
}

func TestBestOf(t *testing.T) {
	for _, tt := range []struct {
		name    string
		task    Task
		answers []string
		want    string
		calls   int
		err     error
	}{
		{"the highest score", Task{Strategy: reasoning.BestOf{Score: byValue}}, []string{"-3", "-1", "many", "-2"}, "-1", 4, nil},
		{"only among those that pass", Task{Strategy: reasoning.BestOf{N: 3, Score: byValue}, Verify: onlyOdd}, []string{"1", "8", "3"}, "3", 3, nil},
		{"a pass ends it", Task{Strategy: reasoning.BestOf{N: 9}, Verify: onlyOdd}, []string{"1"}, "1", 1, nil},
		{"in the second wave", Task{Strategy: reasoning.BestOf{N: 9}, Verify: onlyOdd}, []string{"2", "4", "5"}, "5", 3, nil},
		{"none passes", Task{Strategy: reasoning.BestOf{}, Verify: onlyOdd}, []string{"2", "4", "6", "8"}, "2", 4, reasoning.ErrUnverified},
		{"no score can be had", Task{Strategy: reasoning.BestOf{N: 1, Score: byValue}}, []string{"many"}, "many", 1, strconv.ErrSyntax},
		{"the budget ends it", Task{Strategy: reasoning.BestOf{}, Verify: onlyOdd, Budget: Budget{MaxCalls: 3}}, []string{"2", "4", "6"}, "2", 3, reasoning.ErrBudget},
	} {
		trace, err := try(t, attempts(t, tt.answers...), tt.task)
		assert.ErrorIs(t, err, tt.err, tt.name)
		assert.Equal(t, tt.want, trace.Answer, tt.name)
		assert.Equal(t, tt.calls, trace.Usage.Calls, tt.name)
	}
}

func TestBestOfAsksAJudgeIfNothingElseScores(t *testing.T) {
	fake := llmtest.New(t).
		On("attempt[0]/judged/judge", text("no idea")).
		On("attempt[1]/judged/judge", text(`{"score": 3}`)).
		On("attempt[2]/judged/judge", text(`{"score": 9}`)).
		On("attempt[2]/judged/bare", text("Roses are red.")).
		Always("bare", text("Violets are blue."))
	trace := solve(t, fake, Task{Question: "Write a line of a poem.", Strategy: reasoning.BestOf{N: 3}})
	assert.Equal(t, "Roses are red.", trace.Text)
	assert.Equal(t, reasoning.Confidence{Value: 0.9, Basis: reasoning.BasisJudge}, trace.Confidence)
}

func TestBestOfStopsAtAnErrorThatAllWouldShare(t *testing.T) {
	trace, err := try(t, llmtest.New(t).Always("*", llmtest.Fail(llm.ErrAuth)), Task{Strategy: reasoning.BestOf{}, Verify: onlyOdd})
	assert.ErrorIs(t, err, llm.ErrAuth)
	assert.Equal(t, 1, trace.Usage.Calls)
}

func TestThinkIfNeeded(t *testing.T) {
	const none, on = llm.EffortNone, llm.EffortOn
	thought := text("<think>17 times 5.</think>The answer is 85.")
	allDifferent := []llmtest.Reply{answer("80"), text("answer = 81"), answer("82"), text("answer = 83"), answer("84")}
	refund := reasoning.NewTool("refund", "", func(context.Context, struct{}) (string, error) { return "", nil })
	for _, tt := range []struct {
		name    string
		task    Task
		replies []llmtest.Reply
		efforts []llm.Effort
	}{
		{"they agree", Task{}, []llmtest.Reply{answer("85"), text(eggProgram)}, []llm.Effort{none, none}},
		{"a third agrees", Task{}, []llmtest.Reply{answer("80"), text(eggProgram), answer("85")}, []llm.Effort{none, none, none}},
		{"no two agree", Task{}, append(allDifferent, thought), []llm.Effort{none, none, none, none, none, on}},
		{
			"two attempts disagree", Task{Strategy: reasoning.ThinkIfNeeded{Attempts: 2}},
			[]llmtest.Reply{answer("80"), text(eggProgram), thought}, []llm.Effort{none, none, on},
		},
		{"no program applies", Task{}, []llmtest.Reply{answer("85"), text("I cannot."), answer("85")}, []llm.Effort{none, none, none}},
		{"the model cannot stop thinking", Task{}, []llmtest.Reply{thought}, []llm.Effort{none}},
		{
			"the model cannot think", Task{Strategy: reasoning.ThinkIfNeeded{Attempts: 2}},
			[]llmtest.Reply{answer("80"), text(eggProgram), answer("81"), answer("85"), answer("85"), answer("85")},
			[]llm.Effort{none, none, on, "", "", ""},
		},
		{"it passes Verify", Task{Verify: onlyOdd}, []llmtest.Reply{answer("85")}, []llm.Effort{none}},
		{"it fails Verify", Task{Verify: onlyOdd}, []llmtest.Reply{answer("80"), thought}, []llm.Effort{none, on}},
		{"a free reply", Task{Question: "Write a number that you like."}, []llmtest.Reply{text("85")}, []llm.Effort{""}},
		{"a side effect", Task{Tools: []reasoning.Tool{refund}}, []llmtest.Reply{answer("85")}, []llm.Effort{""}},
	} {
		fake := llmtest.New(t, tt.replies...)
		tt.task.Strategy = cmp.Or(tt.task.Strategy, reasoning.Strategy(reasoning.ThinkIfNeeded{}))
		assert.Equal(t, "85", solve(t, fake, tt.task).Answer, tt.name)
		var efforts []llm.Effort
		for _, req := range fake.Requests() {
			efforts = append(efforts, req.Effort)
		}
		assert.Equal(t, tt.efforts, efforts, tt.name)
	}
}

func TestTheQuickAnswerIsKeptIfThinkingFails(t *testing.T) {
	fake := llmtest.New(t, answer("80"), text(eggProgram), llmtest.Fail(llm.ErrUnavailable))
	large := reasoning.Using{Model: "large", Of: reasoning.CoT{}}
	trace, err := try(t, fake, Task{Strategy: reasoning.ThinkIfNeeded{Attempts: 2, Then: large}})
	assert.ErrorIs(t, err, llm.ErrUnavailable)
	assert.Equal(t, "80", trace.Answer)
	assert.Equal(t, "large", fake.Requests()[2].Model)
}

func TestOneQuickAttemptIsRefused(t *testing.T) {
	_, err := try(t, llmtest.New(t), Task{Strategy: reasoning.ThinkIfNeeded{Attempts: 1}})
	assert.ErrorContains(t, err, "give 2 or more")
}
