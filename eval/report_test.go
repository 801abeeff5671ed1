package eval_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/tools"
)

// results has n of a strategy, right where right says so.
func results(strategy string, tokens, n int, right func(i int) bool) (all []eval.Result) {
	for i := range n {
		all = append(all, eval.Result{ID: fmt.Sprint(i), Strategy: strategy, Outcome: map[bool]eval.Outcome{true: eval.OutcomeRight, false: eval.OutcomeWrong}[right(i)],
			Usage: reasoning.Usage{Calls: 1, OutputTokens: tokens, Unpriced: 1}, Duration: time.Duration(i+1) * time.Second})
	}
	return all
}

func below(n int) func(int) bool { return func(i int) bool { return i < n } }

func TestFigures(t *testing.T) {
	report := eval.Summarize(slices.Concat(results("a", 1, 100, below(70)), results("b", 2, 100, func(i int) bool { return i >= 5 && i < 85 })))
	a := report.Summary("a")
	assert.InDelta(t, 0.6042, a.Interval.Low, 1e-4)
	assert.InDelta(t, 0.7811, a.Interval.High, 1e-4)
	assert.Equal(t, []time.Duration{50500 * time.Millisecond, 95 * time.Second}, []time.Duration{a.MedianLatency, a.P95Latency})
	d := report.Differences[0]
	assert.Equal(t, "b", d.A)
	assert.Equal(t, "a", d.B)
	assert.Equal(t, 15, d.OnlyA)
	assert.Equal(t, 5, d.OnlyB)
	assert.Equal(t, 0.1, d.Difference)
	assert.InDelta(t, 0.0099, d.Interval.Low, 1e-4)
	assert.Contains(t, report.String(), "b − a   +10     +1 to +19")
}

func TestIntervalsCover(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	accuracy, difference := 0, 0
	for range 1000 {
		report := eval.Summarize(slices.Concat(results("a", 1, 30, func(int) bool { return rng.Float64() < 0.8 }), results("b", 1, 30, func(int) bool { return rng.Float64() < 0.7 })))
		if i := report.Summary("a").Interval; i.Low <= 0.8 && 0.8 <= i.High {
			accuracy++
		}
		d := report.Differences[0]
		if truth := map[string]float64{"a": 0.1, "b": -0.1}[d.A]; d.Interval.Low <= truth && truth <= d.Interval.High {
			difference++
		}
	}
	assert.InDelta(t, 955, accuracy, 25)
	assert.InDelta(t, 955, difference, 25)
}

func TestRecommendation(t *testing.T) {
	for name, c := range map[string]struct {
		n, cheap, dear int
		want           string
		tooFew         bool
	}{
		"as good":          {400, 318, 320, "cheap", false},
		"measurably worse": {400, 280, 320, "dear", false},
		"cannot tell":      {12, 7, 10, "cheap", true},
		"few, but plain":   {20, 2, 20, "dear", true},
		"never right":      {2, 0, 1, "dear", true},
		"all wrong":        {50, 0, 0, "", false},
	} {
		rec := eval.Summarize(slices.Concat(results("dear", 500, c.n, below(c.dear)), results("cheap", 100, c.n, below(c.cheap)))).Recommendation
		assert.Equal(t, c.want, rec.Strategy, name)
		assert.Equal(t, c.tooFew, rec.TooFew, name)
		assert.Equal(t, c.tooFew, strings.Contains(rec.Why, "too few questions"), name)
	}
}

func TestReliabilityKeepsBasesApart(t *testing.T) {
	all := results("vote", 1, 10, func(i int) bool { return i < 5 && i != 3 })
	for i := range 9 {
		all[i].Confidence = reasoning.Confidence{Value: []float64{1, 0.6, 0.9}[i/4], Basis: []reasoning.Basis{reasoning.BasisVotes, reasoning.BasisJudge}[i/8]}
	}
	rels := eval.Summarize(all).Summary("vote").Confidence
	require.Len(t, rels, 2)
	votes := rels[1]
	assert.Equal(t, []eval.Bin{{Confidence: 0.6, Accuracy: 0.25, Questions: 4}, {Confidence: 1, Accuracy: 0.75, Questions: 4}}, votes.Bins)
	assert.InDelta(t, 0.3, votes.CalibrationError, 1e-9)
	assert.Equal(t, []eval.Threshold{{MinConfidence: 0.6, Coverage: 0.8, Accuracy: 0.5}, {MinConfidence: 0.7, Coverage: 0.4, Accuracy: 0.75}}, votes.Thresholds[6:8])
}

func TestFitRoutesAnEngine(t *testing.T) {
	all := slices.Concat(results("direct", 1, 200, below(100)), results("consistency", 9, 200, below(180)), results("auto", 2, 200, below(200)))
	for i := range all {
		all[i].Level = []reasoning.Level{reasoning.LevelSimple, reasoning.LevelModerate}[i%200/100]
		if all[i].Strategy == "consistency" {
			all[i].Confidence = reasoning.Confidence{Value: 1, Basis: reasoning.BasisVotes}
		}
	}
	fit, err := eval.Summarize(all).Fit()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "fit.json")
	require.NoError(t, fit.Save(path))
	for _, path := range []string{path, "../testdata/fit-v1.json"} {
		fit, err = eval.LoadFit(path)
		require.NoError(t, err)
		engine := &reasoning.Engine{LLM: llmtest.New(t).Always("*", llmtest.Answer("85"))}
		fit.Apply(engine)
		trace, err := engine.Ask(t.Context(), "What is the capital of Peru?")
		require.NoError(t, err)
		assert.Equal(t, "direct", trace.Strategy)
		trace, _ = engine.Solve(t.Context(), reasoning.Task{Question: "What is 2 + 2?", Tools: []reasoning.Tool{tools.Calculator()}})
		assert.Equal(t, "react", trace.Strategy, "no question had tools")
		trace, err = engine.Ask(t.Context(), "A box holds 17 eggs. How many are in 5 boxes?")
		require.NoError(t, err)
		assert.Equal(t, "consistency", trace.Strategy)
		assert.True(t, trace.Confidence.Calibrated)
		assert.InDelta(t, 0.8, trace.Confidence.Value, 0.02)
	}
}

func TestStoredResultsAndReportsOpen(t *testing.T) {
	all, err := eval.LoadResults("../testdata/results-v1.jsonl")
	require.NoError(t, err)
	assert.Equal(t, eval.Result{ID: "1", Strategy: "consistency", Outcome: eval.OutcomeRight, Question: "What is 17 times 5?", Expected: "85", Answer: "85",
		Stop: reasoning.StopAnswered, Level: reasoning.LevelSimple, Confidence: reasoning.Confidence{Value: 1, Basis: reasoning.BasisVotes},
		Usage: reasoning.Usage{Calls: 3, InputTokens: 90, OutputTokens: 60, Unpriced: 3}, Duration: 2 * time.Second, Key: "0123456789abcdef01234567"}, all[0])
	assert.Equal(t, "llm: server failed", all[1].Error)

	data, err := os.ReadFile("../testdata/report-v1.json")
	require.NoError(t, err)
	var stored eval.Report
	require.NoError(t, json.Unmarshal(data, &stored))
	again, err := json.Marshal(stored)
	require.NoError(t, err)
	assert.JSONEq(t, string(data), string(again))
	assert.Equal(t, 1.0, stored.Summary("consistency").Accuracy)
}

func TestTextStaysText(t *testing.T) {
	all := results("<b>\x1b[2J", 1, 3, below(1))
	all[1].Question, all[1].Answer = "<script>alert(1)</script>", "</td><img src=x>"
	report := eval.Summarize(all)
	var page strings.Builder
	require.NoError(t, report.WriteHTML(&page))
	assert.Contains(t, page.String(), "&lt;script&gt;alert(1)")
	assert.NotRegexp(t, `<script|<img|<b>|NaN|ZgotmplZ`, page.String())
	assert.NotContains(t, report.String(), "\x1b")
	assert.NoError(t, eval.Summarize(nil).WriteHTML(&page))
}
