package eval_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// sureOf has n results, of which the even ones are sure and right, and the odd ones a toss-up.
func sureOf(strategy string, basis reasoning.Basis, n int) []eval.Result {
	all := results(strategy, 1, n, func(i int) bool { return i%4 != 1 })
	for i := range all {
		all[i].Question, all[i].Key = fmt.Sprint("Question ", i), fmt.Sprint(i)
		all[i].Confidence = reasoning.Confidence{Value: []float64{0.9, 0.6}[i%2], Basis: basis}
	}
	return all
}

func TestAPromiseOfOneVoteRestsOnAllQuestions(t *testing.T) {
	all := slices.Concat(sureOf("cot", reasoning.BasisStructure, 200), sureOf("consistency", reasoning.BasisVotes, 200))
	fit, err := eval.Summarize(all).FitWithin(0.05, 0.1)
	require.NoError(t, err)
	assert.Equal(t, &eval.Promise{MaxError: 0.05, Risk: 0.1, MinConfidence: 0.9, Questions: 200, Answered: 100}, fit.Promise)
	assert.Contains(t, fit.Promise.String(), "50% of the questions are answered (100 of 200, with 0 wrong). With a chance of 90% or more, at most 5%")

	path := filepath.Join(t.TempDir(), "fit.json")
	require.NoError(t, fit.Save(path))
	fit, err = eval.LoadFit(path)
	require.NoError(t, err)
	engine := &reasoning.Engine{LLM: llmtest.New(t).Always("sample[0]", llmtest.Answer("5")).Always("*", llmtest.Answer("4"))}
	fit.Apply(engine)
	trace, err := engine.Solve(t.Context(), doubleTwo)
	assert.ErrorIs(t, err, reasoning.ErrUnsure)
	assert.Equal(t, "4", trace.Answer)
}

func TestQuestionsThatFittedSomethingAreNotUsedForThePromise(t *testing.T) {
	useless := sureOf("other", reasoning.BasisVotes, 600)
	for i := range useless {
		useless[i].Confidence.Value = 1
	}
	for strategy, all := range map[string][]eval.Result{
		"cot":         sureOf("cot", reasoning.BasisStructure, 600),
		"consistency": slices.Concat(useless, sureOf("consistency", reasoning.BasisVotes, 600)),
	} {
		fit, err := eval.Summarize(all).FitWithin(0.05, 0.1)
		require.NoError(t, err)
		assert.Equal(t, strategy, fit.Strategy)
		assert.Equal(t, strategy == "cot", fit.Calibration != nil)
		assert.InDelta(t, 400, fit.Promise.Questions, 40)
	}
}

func TestAPromiseTakesNoEarlierCalibrationAndNoRepeats(t *testing.T) {
	all := sureOf("consistency", reasoning.BasisVotes, 200)
	for i := range all {
		c := &all[i].Confidence
		c.Calibrated, c.Raw, c.Value = true, c.Value, 0.77
	}
	fit, err := eval.Summarize(all).FitWithin(0.05, 0.1)
	require.NoError(t, err)
	assert.Equal(t, 0.9, fit.Promise.MinConfidence)

	for i := range all {
		all[i].Key = fmt.Sprint(i % 20)
	}
	_, err = eval.Summarize(all).FitWithin(0.05, 0.1)
	assert.ErrorContains(t, err, "needs at least 45")
	_, err = eval.Summarize(sureOf("auto", reasoning.BasisVotes, 200)).FitWithin(0.05, 0.1)
	assert.ErrorContains(t, err, "measure fullvote")
}

func TestSinceAnEarlierReport(t *testing.T) {
	named := func(all []eval.Result) []eval.Result {
		for i := range all {
			all[i].Question = all[i].ID
		}
		return all
	}
	path := filepath.Join(t.TempDir(), "report.json")
	require.NoError(t, eval.Summarize(named(results("cot", 1, 100, below(80)))).Save(path))
	earlier, err := eval.LoadReport(path)
	require.NoError(t, err)

	now := named(results("cot", 1, 110, below(72)))
	slices.Reverse(now)
	assert.Equal(t, "cot − earlier: -8 points (-14 to -2) on 100 questions", eval.Summarize(now).Since(earlier)[0].String())

	earlier.Results = nil // as in a report's JSON
	unpaired := eval.Summarize(now[10:]).Since(earlier)[0]
	assert.InDelta(t, -0.196, unpaired.Interval.Low, 0.002)
	assert.InDelta(t, 0.038, unpaired.Interval.High, 0.002)

	released, err := eval.LoadReport("../testdata/report-v1.json")
	require.NoError(t, err)
	assert.Equal(t, 1.0, released.Summary("consistency").Accuracy)
	assert.Empty(t, eval.Summarize(now).Since(&eval.Report{}))
}

func TestAQuestionInAnotherSpellingCountsOnce(t *testing.T) {
	all := sureOf("consistency", reasoning.BasisVotes, 200)
	for i := range all {
		all[i].Question = "Why" + strings.Repeat("?", i)
	}
	_, err := eval.Summarize(all).FitWithin(0.05, 0.1)
	assert.ErrorContains(t, err, "on 1 of the 200 questions")
}
