package eval_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
)

// A resumable is an experiment with a ResultsFile.
type resumable struct {
	eval.Experiment
	t      *testing.T
	calls  atomic.Int64
	report *eval.Report
}

func newResumable(t *testing.T, strategies ...string) *resumable {
	x := &resumable{t: t}
	x.Engine, x.Strategies, x.Parallel = doubler(&x.calls, nil), strategies, 1
	x.ResultsFile = filepath.Join(t.TempDir(), "results.jsonl")
	return x
}

// asks runs x on n questions, and returns the number of calls.
func (x *resumable) asks(n int) int {
	x.t.Helper()
	var err error
	x.report, err = x.Run(x.t.Context(), doubles(n))
	require.NoError(x.t, err)
	return int(x.calls.Swap(0))
}

func (x *resumable) edit(change func(string) string) {
	data, err := os.ReadFile(x.ResultsFile)
	require.NoError(x.t, err)
	require.NoError(x.t, os.WriteFile(x.ResultsFile, []byte(change(string(data))), 0o600))
}

func TestAPowerCutCostsOnlyTheResultsThatItHit(t *testing.T) {
	zeros := strings.Repeat("\x00", 4096)
	for name, c := range map[string]struct {
		damage func(string) string
		lost   int
	}{
		"after the last line": {func(s string) string { return s + zeros }, 0},
		"within it":           {func(s string) string { return s[:len(s)-20] + zeros }, 1},
		"a hole":              {func(s string) string { return s[:60] + zeros + s[90:] }, 1},
		"within the header":   {func(s string) string { return s[:10] + zeros }, 3},
		"all of it":           {func(string) string { return zeros }, 3},
	} {
		x := newResumable(t, "cot")
		x.asks(3)
		x.edit(c.damage)
		assert.Equal(t, c.lost, x.asks(3), name)
		assert.Zero(t, x.asks(3), name)
	}
}

func TestALineThatCannotBeCountedIsAnError(t *testing.T) {
	for want, edit := range map[string][2]string{
		`line 2: the outcome "correct"`: {`"right"`, `"correct"`},
		`line 2: the outcome ""`:        {`"outcome"`, `"result"`},
		"line 2: this is neither":       {"\n", "\n{}\n"},
		"line 2: there is more":         {"\"}\n", "\"}"},
	} {
		x := newResumable(t, "cot")
		x.asks(2)
		x.edit(func(s string) string { return strings.Replace(s, edit[0], edit[1], 1) })
		_, err := x.Run(t.Context(), doubles(2))
		assert.ErrorContains(t, err, want)
		_, err = eval.LoadResults(x.ResultsFile)
		assert.ErrorContains(t, err, want)
	}
}

type prefixed struct {
	prefix string
	runs   *atomic.Int64
}

func (prefixed) Name() string { return "mine" }

func (p prefixed) Solve(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
	p.runs.Add(1)
	task.Question += p.prefix
	return run.Delegate(ctx, reasoning.CoT{}, task)
}

func TestAChangedStrategyIsMeasuredAgain(t *testing.T) {
	x := newResumable(t, "direct", "mine", "auto")
	x.Engine.Routes = []reasoning.Route{{Strategy: "mine"}}
	x.Engine.Strategies = map[string]reasoning.Strategy{"mine": reasoning.CoT{}}
	require.Equal(t, 3, x.asks(1))
	for i, s := range []reasoning.Strategy{
		reasoning.Direct{},
		reasoning.CoT{MaxSteps: 2},
		reasoning.Using{Of: reasoning.CoT{MaxSteps: 3}},
		reasoning.Using{Of: reasoning.CoT{MaxSteps: 4}},
		prefixed{prefix: " Now.", runs: new(atomic.Int64)},
		prefixed{prefix: " Please.", runs: new(atomic.Int64)},
		reasoning.StrategyFunc("mine", func(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
			return run.Delegate(ctx, reasoning.CoT{}, task)
		}),
		reasoning.StrategyFunc("mine", func(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
			return run.Delegate(ctx, reasoning.Direct{}, task)
		}),
	} {
		x.Engine.Strategies["mine"] = s
		assert.Equal(t, 2, x.asks(1), "strategy %d: mine, and auto, which leads to it", i)
		assert.Zero(t, x.asks(1), "strategy %d", i)
	}

	x.Engine.Strategies["unused"] = reasoning.Bare{}
	assert.Zero(t, x.asks(1))
	x.Grade = func(context.Context, eval.Question, *reasoning.Trace) (bool, error) { return true, nil }
	assert.Equal(t, 3, x.asks(1))
}

func TestTheReportSaysWhereAChangeCannotBeSeen(t *testing.T) {
	x := newResumable(t, "mine", "plain")
	x.Engine.Strategies = map[string]reasoning.Strategy{"mine": reasoning.Named("mine", reasoning.Using{Of: prefixed{runs: new(atomic.Int64)}}), "plain": reasoning.CoT{MaxSteps: 2}}
	x.asks(1)
	assert.Empty(t, x.report.Notes)
	x.asks(1)
	assert.Len(t, x.report.Notes, 1)
	assert.Contains(t, x.report.String(), "Stored results of mine were used")
}

func TestKeysHoldNothingOfTheLibrarys(t *testing.T) {
	x := newResumable(t, "cot")
	(&eval.Fit{Strategy: "cot", Answer: eval.AnswerFormat{Labels: []string{"red", "blue"}}}).Apply(x.Engine)
	x.asks(1)
	assert.Equal(t, "144d3c14dbce677c6a42708b", x.report.Results[0].Key, "stored results depend on it")

	x.Engine.Routes[0].Name = "another name"
	assert.Zero(t, x.asks(1))
	x.Engine.Routes = slices.Delete(x.Engine.Routes, 1, 2)
	assert.Equal(t, 1, x.asks(1), "default routes that you change are your own")
}

func TestResultsOfOtherPromptsAreUsedButGiveAStaleFit(t *testing.T) {
	x := newResumable(t, "consistency")
	x.asks(20)
	isStale := func() bool {
		fit, err := x.report.Fit()
		require.NoError(t, err)
		engine := *x.Engine
		fit.Apply(&engine)
		trace, err := engine.Solve(t.Context(), doubleTwo)
		require.NoError(t, err)
		x.calls.Store(0)
		return trace.Confidence.Stale
	}
	assert.False(t, isStale())

	x.edit(func(s string) string {
		return regexp.MustCompile(`"prompts":"\w+"`).ReplaceAllString(s, `"prompts":"earlier"`)
	})
	assert.Zero(t, x.asks(20))
	assert.Contains(t, x.report.String(), "measured with other prompts")
	assert.True(t, isStale())
}

func TestNothingRestsOnAnUnfinishedReport(t *testing.T) {
	x := newResumable(t, "consistency")
	x.asks(60)
	path := filepath.Join(t.TempDir(), "report.json")
	require.NoError(t, x.report.Save(path))

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	unfinished, err := x.Run(ctx, doubles(61))
	require.ErrorIs(t, err, context.Canceled)
	assert.ErrorContains(t, unfinished.Save(path), "has a whole report")
	_, err = unfinished.FitWithin(0.1, 0.1)
	assert.ErrorContains(t, err, "unfinished")
	assert.Empty(t, x.report.Since(unfinished))
}
