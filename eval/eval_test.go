package eval_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func doubles(n int) (questions []eval.Question) {
	for i := range n {
		questions = append(questions, eval.Question{Text: fmt.Sprintf("Double %d.", i), Answer: fmt.Sprint(2 * i), Format: reasoning.Number})
	}
	return questions
}

// doubler is right when it reasons, and otherwise only about even numbers. Before is
// called first, and may fail the call.
func doubler(calls *atomic.Int64, before func(ctx context.Context, n int) error) *reasoning.Engine {
	return &reasoning.Engine{LLM: llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		var n int
		_, _ = fmt.Sscanf(req.Messages[0].Content, "Double %d", &n)
		if calls.Add(1); before != nil {
			if err := before(ctx, n); err != nil {
				return llm.Response{}, err
			}
		}
		if req.Label == "direct" {
			return llm.Response{Message: llm.Assistant(fmt.Sprint(2*n + n%2)), Usage: llm.Usage{InputTokens: 10, OutputTokens: 1}}, nil
		}
		return llm.Response{Message: llm.Assistant(fmt.Sprintf("%d * 2 = %d. The answer is %[2]d.", n, 2*n)), Usage: llm.Usage{InputTokens: 20, OutputTokens: 20}}, nil
	})}
}

func TestRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		engine := doubler(&calls, func(context.Context, int) error { time.Sleep(time.Second); return nil })
		engine.Prices = map[string]reasoning.Price{"": {Input: 1, Output: 2}}
		start := time.Now()
		report, err := eval.Experiment{Engine: engine, Strategies: []string{"direct", "cot", "consistency"}, Parallel: 10}.Run(t.Context(), doubles(100))
		require.NoError(t, err)
		assert.Equal(t, 30*time.Second, time.Since(start), "300 runs, ten at a time")
		direct, vote := report.Summary("direct"), report.Summary("consistency")
		assert.Equal(t, 0.5, direct.Accuracy)
		assert.Equal(t, 50, direct.Right)
		assert.Equal(t, 50, direct.Wrong)
		assert.Equal(t, time.Second, direct.P95Latency)
		assert.Equal(t, 1.0, vote.Accuracy)
		assert.Equal(t, 300, vote.Usage.Calls)
		assert.Equal(t, reasoning.BasisVotes, vote.Confidence[0].Basis)
		assert.InDelta(t, 300*60e-6, vote.Usage.Cost, 1e-9)
		assert.Equal(t, eval.Recommendation{Strategy: "cot", Best: "cot",
			Why: "Use cot: it is the most accurate, and each cheaper one is measurably worse."}, report.Recommendation)
	})
}

func TestErrorsAreApartFromWrongAnswers(t *testing.T) {
	fake := llmtest.New(t, llmtest.Answer("0"), llmtest.Answer("9"), llmtest.Text("I don't know."), llmtest.Fail(llm.ErrUnavailable), llmtest.Answer("boom"))
	questions := doubles(5)
	questions[4].Format = reasoning.Format{}
	report, err := eval.Experiment{Engine: &reasoning.Engine{LLM: fake}, Strategies: []string{"cot"}, Parallel: 1,
		Grade: func(_ context.Context, q eval.Question, trace *reasoning.Trace) (bool, error) {
			if trace.Answer == "boom" {
				return true, errors.New("no judge")
			}
			return trace.Answer == q.Answer, nil
		}}.Run(t.Context(), questions)
	require.NoError(t, err)
	s := report.Summary("cot")
	assert.Equal(t, 1, s.Right)
	assert.Equal(t, 1, s.Wrong)
	assert.Equal(t, 1, s.NoAnswer)
	assert.Equal(t, 2, s.Errors)
	assert.Equal(t, 0.2, s.Accuracy)
	assert.Contains(t, report.Results[4].Error, "the grader failed: no judge")
}

func TestAnInterruptedRunResumes(t *testing.T) {
	var calls atomic.Int64
	ctx, cancel := context.WithCancel(t.Context())
	x := eval.Experiment{Strategies: []string{"direct", "cot"}, Parallel: 1, ResultsFile: filepath.Join(t.TempDir(), "new", "results.jsonl")}
	x.Engine = doubler(&calls, func(ctx context.Context, n int) error {
		switch n {
		case 6:
			cancel()
		case 2:
			return llm.ErrUnavailable
		}
		return ctx.Err()
	})
	report, err := x.Run(ctx, doubles(10))
	require.ErrorIs(t, err, context.Canceled)
	assert.Len(t, report.Results, 12)
	assert.Empty(t, report.Recommendation.Strategy)

	f, err := os.OpenFile(x.ResultsFile, os.O_APPEND|os.O_WRONLY, 0)
	require.NoError(t, err)
	fmt.Fprint(f, `{"id":"7","strategy":"dir`) // as a crash leaves it
	require.NoError(t, f.Close())

	x.Engine = doubler(&calls, nil)
	asks := func(questions []eval.Question) int {
		calls.Store(0)
		report, err = x.Run(t.Context(), questions)
		require.NoError(t, err)
		return int(calls.Load())
	}
	assert.Equal(t, 10, asks(doubles(10)), "the eight that are missing, and the two that failed")
	assert.Equal(t, 1.0, report.Summary("cot").Accuracy)
	assert.Equal(t, 0, asks(doubles(10)))
	assert.Equal(t, 4, asks(append(doubles(12)[9:], doubles(9)...)), "moving rows costs nothing")
	assert.Equal(t, 2, asks(append(doubles(3), doubles(1)...)), "a repeated question is asked again")

	changed := doubles(10)
	changed[0].Answer = "1"
	assert.Equal(t, 2, asks(changed))
	x.Setup = "another prompt"
	assert.Equal(t, 20, asks(doubles(10)))
	x.Engine.Budget.MaxParallel = 3
	assert.Equal(t, 0, asks(doubles(10)))
	(&eval.Fit{Strategy: "cot"}).Apply(x.Engine)
	assert.Equal(t, 20, asks(doubles(10)))
	all, err := eval.LoadResults(x.ResultsFile)
	require.NoError(t, err)
	assert.Len(t, all, 12+10+4+2+2+20+20)
	assert.Len(t, eval.Summarize(all).Results, 20, "the last for each question and strategy")
}

func TestAFileOfAnotherKindIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "questions.csv")
	require.NoError(t, os.WriteFile(path, []byte(clean), 0o600))
	_, err := eval.Experiment{Engine: &reasoning.Engine{LLM: llmtest.New(t)}, Strategies: []string{"cot"}, ResultsFile: path}.Run(t.Context(), doubles(1))
	assert.ErrorContains(t, err, "name another file")
	data, _ := os.ReadFile(path)
	assert.Equal(t, clean, string(data))
}

func TestItStopsWhenGoingOnIsPointless(t *testing.T) {
	for cause, most := range map[error]int64{llm.ErrAuth: 1, llm.ErrUnavailable: 25} {
		var calls atomic.Int64
		engine := doubler(&calls, func(context.Context, int) error { return cause })
		_, err := eval.Experiment{Engine: engine, Strategies: []string{"cot"}, Parallel: 1}.Run(t.Context(), doubles(100))
		assert.ErrorIs(t, err, cause)
		assert.Equal(t, most, calls.Load())
	}
}

func TestMistakesCostNoCall(t *testing.T) {
	engine := &reasoning.Engine{LLM: llmtest.New(t)}
	for want, c := range map[string]struct {
		strategies []string
		questions  []eval.Question
	}{
		"unknown strategy": {[]string{"cot", "cto"}, doubles(1)},
		"listed twice":     {[]string{"cot", "cot"}, doubles(1)},
		"needs an Engine":  {nil, doubles(1)},
		`the ID "2"`:       {[]string{"cot"}, append(doubles(2), eval.Question{ID: "2", Text: "x", Answer: "y"})},
		"needs a Text":     {[]string{"cot"}, []eval.Question{{Text: "x"}}},
	} {
		report, err := eval.Experiment{Engine: engine, Strategies: c.strategies}.Run(t.Context(), c.questions)
		assert.ErrorContains(t, err, want)
		assert.NotNil(t, report)
	}
}

func TestStarter(t *testing.T) {
	assert.Equal(t, eval.Starter(1, 16), eval.Starter(1, 40)[:16])
	assert.NotEqual(t, eval.Starter(1, 16), eval.Starter(2, 16))
	for i, q := range eval.Starter(3, 400) {
		var n []int
		for _, digits := range strings.FieldsFunc(q.Text, func(r rune) bool { return r < '0' || r > '9' }) {
			n = append(n, 0)
			_, _ = fmt.Sscan(digits, &n[len(n)-1])
		}
		n = append(n, 1, 1, 1, 1, 1)
		want := []string{fmt.Sprint(n[0] + n[1]), fmt.Sprint(n[0]*n[1] - n[2]), fmt.Sprint(n[1] - n[2] + n[3]), taller(q.Text),
			fmt.Sprint(n[4] - n[0]*n[2] - n[1]*n[3]), fmt.Sprint(float64(n[0]-n[1]) / float64(n[2])),
			fmt.Sprint(float64(n[0]*(100-n[1])) / 100), fmt.Sprint(n[0] + n[0]*n[1] + n[0]*n[1] - n[2])}
		assert.Equal(t, want[i%8], q.Answer, q.Text)
	}
}

// taller follows the facts down from the first tower of the question.
func taller(text string) string {
	var a, b string
	_, _ = fmt.Sscanf(text[max(0, strings.Index(text, "Is the")):], "Is the %s tower taller than the %s", &a, &b)
	for a != b {
		_, rest, ok := strings.Cut(text, "The "+a+" tower is taller than the ")
		if !ok {
			return "no"
		}
		a, _, _ = strings.Cut(rest, " ")
	}
	return "yes"
}

func TestTheBareCallIsRecommendedUnlessItIsBeaten(t *testing.T) {
	var calls atomic.Int64
	report, err := eval.Experiment{Engine: doubler(&calls, nil), Strategies: []string{"cot", "bare", "direct"}}.Run(t.Context(), doubles(40))
	require.NoError(t, err)
	assert.Equal(t, "bare", report.Recommendation.Strategy)
	assert.Regexp(t, `direct − bare +-50 .* yes`, report.String())
}

func TestAFitKeepsTheRoutesThatItHasNotMeasured(t *testing.T) {
	engine := &reasoning.Engine{LLM: llmtest.New(t).Always("critique", llmtest.Text("Verdict: correct")).Always("*", llmtest.Answer("4"))}
	(&eval.Fit{Strategy: "direct"}).Apply(engine)
	for want, task := range map[string]reasoning.Task{
		"direct":      doubleTwo,
		"bare":        {Question: "Write a poem."},
		"cot":         {Question: doubleTwo.Question + " Add 3 to what the 4 boxes hold.", Format: reasoning.Number, Document: strings.Repeat("A line.\n", 6000)},
		"consistency": {Question: doubleTwo.Question, Format: reasoning.Number, HighStakes: true},
		"reflection":  {Question: "Draft our reply to the regulator.", HighStakes: true},
	} {
		trace, err := engine.Solve(t.Context(), task)
		require.NoError(t, err)
		assert.Equal(t, want, trace.Strategy)
	}
}

var doubleTwo = reasoning.Task{Question: "Double 2.", Format: reasoning.Number}

func TestAnOutageIsNeverStoredAsAnAnswerOrAsNone(t *testing.T) {
	down := llmtest.Fail(llm.ErrUnavailable)
	for name, fake := range map[string]llm.LLM{
		"with abstentions": llmtest.New(t).Always("sample[0]", llmtest.Text("I don't know.")).Always("*", down),
		"with votes":       llmtest.New(t).Always("sample[0]", down).Always("*", llmtest.Answer("0")),
	} {
		assert.Equal(t, eval.OutcomeError, measure(t, fake, "consistency", doubles(1)...).Results[0].Outcome, name)
	}
	synctest.Test(t, func(t *testing.T) {
		hung := llm.Func(func(ctx context.Context, _ llm.Request) (llm.Response, error) {
			<-ctx.Done()
			return llm.Response{}, ctx.Err()
		})
		assert.Equal(t, eval.OutcomeError, measure(t, hung, "cot", doubles(1)...).Results[0].Outcome)
	})
}

func TestASecondRunOnTheSameFileIsRefused(t *testing.T) {
	var calls atomic.Int64
	x := eval.Experiment{Engine: doubler(&calls, nil), Strategies: []string{"cot"}, ResultsFile: filepath.Join(t.TempDir(), "results.jsonl")}
	first := x
	first.OnResult = func(eval.Result, *reasoning.Trace) {
		_, err := x.Run(t.Context(), doubles(2))
		assert.ErrorContains(t, err, "another run is writing to")
	}
	_, err := first.Run(t.Context(), doubles(1))
	require.NoError(t, err)
	assert.EqualValues(t, 1, calls.Load())
}
