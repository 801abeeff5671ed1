package reasoning_test

import (
	"context"
	"errors"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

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
		assert.Equal(t, []any{tt.want, tt.calls}, []any{trace.Answer, trace.Usage.Calls}, tt.name)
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
