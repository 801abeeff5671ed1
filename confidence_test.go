package reasoning_test

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestCheckArithmetic(t *testing.T) {
	for _, wrong := range []string{
		"12 + 30 + 7 = 94", "3*7=24", "So he has $1,200 - $300 = $800 left.", "3 apples + 4 apples = 8 apples", "7 trays x 12 rolls/tray = 82 rolls",
		`$6 \times 7 = 43$`, `\frac{10}{4} = 3.5`, "- 2 + 2 = 5", "1. (2 + 3) × 4 = 14", "20% * 50 = 12", "2^5 = 10", "a = 2 + 2 = 4 + 1 = 6", "10 / 3 = 3.5",
	} {
		assert.ErrorContains(t, reasoning.CheckArithmetic(wrong), "is wrong", wrong)
	}
	for _, fine := range []string{
		"12 + 30 + 7 = 49", "10 / 3 = 3.33", "10 / 3 = 3 full boxes", "10 / 3 = 4 buses", "3 + 4 = 7 * 2 = 14", "20% * 50 = 10", "30 / 120 = 25%", "100% - 20% = 80%",
		"50 - 20% = 40", "2x + 3 = 7", "x + 2 * 3 = 10", "4 + 4 = 2x", "2 hours + 30 minutes = 150 minutes", "3 * 25 cents = $0.75", "1/2 of 10 + 3 = 8", "3:30 + 1 = 4:30",
		"12 / 3/4 = 16", "1 1/2 + 1 = 2 1/2", "17 / 5 = 3 remainder 2", "5 + 9 = 2 (mod 12)", "2 + 2 != 5", "if 1 + 1 == 3", "```\n1 + 1 = 3\n```", "1 dozen = 12", "9^9^9^9 = 1",
		"-3 + 5 = 2", "2(3 + 4) = 14", "1 / 0 = 5", "The claim 7 * 8 = 54 is false.", "Is 7 * 8 = 54?",
	} {
		assert.NoError(t, reasoning.CheckArithmetic(fine), fine)
	}
}

func FuzzChainConfidence(f *testing.F) {
	for _, piece := range hostile {
		f.Add(eggs, strings.Repeat(piece, 50)+"1+1=3 because a")
	}
	f.Fuzz(func(t *testing.T, question, reply string) {
		c, _ := reasoning.ChainConfidence(question, reply)
		require.True(t, c.Value >= 0 && c.Value <= 1)
		if err := reasoning.CheckArithmetic(reply); err != nil {
			require.ErrorContains(t, err, " = ")
		}
	})
}

func TestFlawsLowerAChainsConfidence(t *testing.T) {
	clean, flaws := reasoning.ChainConfidence(eggs, "1. There are 5 boxes of 17.\n2. 17 * 5 = 85\nThe answer is 85.")
	assert.Empty(t, flaws)
	assert.Greater(t, clean.Value, 0.7)
	for want, reply := range map[string]string{
		"no steps":              "The answer is 85.",
		"17 * 5 = 80 is wrong":  "1. There are 5 boxes of 17.\n2. 17 * 5 = 80\nThe answer is 80.",
		"hedges":                "1. There are maybe 5 boxes of 17.\n2. 17 * 5 = 85\nThe answer is 85.",
		"no clear conclusion":   "There are 5 boxes of 17.\nWe could take 17 * 5 = 85.\nEggs are sold in boxes.",
		"circle":                "Step 1: A because B.\nStep 2: B because A.\nStep 3: C because A.\nThe answer is A.",
		"nothing to do":         "1. Penguins swim fast.\n2. 17 * 5 = 85\nThe answer is 85.",
		"result is never used":  "1. 17 + 5 = 22\n2. 17 * 5 = 85\nThe answer is 85.",
		"question is never use": "1. A box has 17.\n2. 17 * 2 = 34\nThe answer is 34.",
		"from nowhere":          "1. 17 * 5 = 85\n2. 85 + 13 = 98\nThe answer is 98.",
		"not the result":        "1. There are 5 boxes of 17.\n2. 17 * 5 = 85, so 85\nThe answer is 58.",
	} {
		c, flaws := reasoning.ChainConfidence(eggs, reply)
		assert.Contains(t, strings.Join(flaws, "; "), want)
		assert.Less(t, c.Value, clean.Value, want)
	}
}

func TestANumberMayComeFromAllThatTheModelWasTold(t *testing.T) {
	const spare = "There are also 13 loose eggs, and 41 hens."
	confidence := func(task Task) float64 {
		task.Question, task.Strategy = eggs, reasoning.CoT{}
		return solve(t, llmtest.New(t, answer("98", "17 * 5 = 85", "85 + 13 = 98")), task).Confidence.Value
	}
	for _, task := range []Task{{Notes: spare}, {Document: spare}, {Instructions: spare}, {History: []llm.Message{llm.User(spare)}}} {
		assert.Greater(t, confidence(task), confidence(Task{}))
	}
}

func TestOneChainMeetsMinConfidenceOnlyIfCalibrated(t *testing.T) {
	engine := &Engine{LLM: llmtest.New(t).Always("*", answer("85", "There are 5 boxes.", "17 * 5 = 85"))}
	for _, s := range []reasoning.Strategy{reasoning.Direct{}, reasoning.CoT{}, reasoning.SelfConsistency{MaxSamples: 1}} {
		trace, err := engine.Solve(t.Context(), Task{Question: eggs, Strategy: s, MinConfidence: 0.01})
		require.ErrorIs(t, err, reasoning.ErrUnsure)
		assert.Equal(t, "85", trace.Answer)
		assert.True(t, trace.Partial)
		assert.Equal(t, reasoning.StopUnsure, trace.Stop)
	}
	var outcomes []reasoning.Graded
	for i := range 99 {
		outcomes = append(outcomes, reasoning.Graded{Confidence: reasoning.Confidence{Value: 0.7, Basis: reasoning.BasisStructure}, Right: i >= 10})
	}
	var err error
	engine.Calibration, err = reasoning.FitCalibration(outcomes)
	require.NoError(t, err)
	trace, err := engine.Solve(t.Context(), Task{Question: eggs, Strategy: reasoning.CoT{}, MinConfidence: 0.85})
	require.NoError(t, err)
	assert.Equal(t, "0.90 from structure, calibrated", trace.Confidence.String())
}

func TestCalibrationRecoversTheTrueChance(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	truth := func(share float64) float64 { return 0.8 * share * share }
	votes := func(v float64) reasoning.Confidence {
		return reasoning.Confidence{Value: v, Basis: reasoning.BasisVotes}
	}
	outcomes := make([]reasoning.Graded, 20000)
	for i := range outcomes {
		share := float64(1+rng.IntN(10)) / 10
		outcomes[i] = reasoning.Graded{Confidence: votes(share), Right: rng.Float64() < truth(share)}
	}
	fitted, err := reasoning.FitCalibration(outcomes)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "calibration.json")
	require.NoError(t, fitted.Save(path))
	loaded, err := reasoning.LoadCalibration(path)
	require.NoError(t, err)
	require.Equal(t, fitted, loaded)

	for share := 0.0; share <= 1; share += 0.05 {
		got := loaded.Apply(votes(share))
		assert.InDelta(t, truth(share), got.Value, 0.04)
		assert.Equal(t, got, loaded.Apply(got), "applied twice is applied once")
	}
	judge := reasoning.Confidence{Value: 0.9, Basis: reasoning.BasisJudge}
	assert.Equal(t, judge, loaded.Apply(judge), "a curve for votes says nothing about judges")

	_, err = reasoning.FitCalibration(outcomes[:19])
	require.ErrorContains(t, err, "needs 20")
}

func TestStoredCalibrations(t *testing.T) {
	c, err := reasoning.LoadCalibration("testdata/calibration-v1.json")
	require.NoError(t, err)
	assert.InDelta(t, 0.6, c.Apply(reasoning.Confidence{Value: 0.75, Basis: reasoning.BasisVotes}).Value, 1e-9)

	good, err := os.ReadFile("testdata/calibration-v1.json")
	require.NoError(t, err)
	for want, edit := range map[string][2]string{"upgrade": {`"version": 1`, `"version": 2`}, "rising curve": {"0.4", "40"}, "no curves": {"curves", "x"}, "lacks its score": {"0.5", "null"}} {
		assert.ErrorContains(t, c.UnmarshalJSON([]byte(strings.Replace(string(good), edit[0], edit[1], 1))), want)
	}
}

func TestAJudgesScore(t *testing.T) {
	for reply, want := range map[string]string{
		"Score: 8/10": "0.80", "80%": "0.80", "0.8.": "0.80", "Step 2 gives 17.\n**Score:** 8": "0.80", `{"check": "score: 3", "score": 8}`: "0.80",
		"I give it 8 out of 10.": "0.80", `{"score": 1}`: "0.10", "1.0": "1.00", "Score: 0": "0.00", "Verdict: impossible": "unknown",
		"Looks fine to me, all 5 boxes.": "unknown", "Score: 85": "unknown", "Score: 11/10": "unknown", "Score: 3-5": "unknown", "The answer is 5.": "unknown", "": "unknown",
	} {
		trace := solve(t, llmtest.New(t, answer("85")), Task{Strategy: reasoning.Judged{LLM: llmtest.New(t, text(reply))}})
		assert.Equal(t, want, strings.TrimSuffix(trace.Confidence.String(), " from judge"), reply)
	}
}

type modelNamed struct {
	*llmtest.Fake
	name string
}

func (m modelNamed) ModelName() string { return m.name }

func modelSaying85(t *testing.T, name string) modelNamed {
	return modelNamed{llmtest.New(t).Always("*", llmtest.Answer("85", "There are 5 boxes.", "17 * 5 = 85")), name}
}

// calibratedEngine has a stored calibration of the model "m", by which any chain is 0.90 sure.
func calibratedEngine(t *testing.T) *reasoning.Engine {
	var outcomes []reasoning.Graded
	for i := range 99 {
		outcomes = append(outcomes, reasoning.Graded{Confidence: reasoning.Confidence{Value: 0.7, Basis: reasoning.BasisStructure}, Right: i >= 10})
	}
	engine := &reasoning.Engine{LLM: modelSaying85(t, "m")}
	calibration, err := reasoning.FitCalibration(outcomes)
	require.NoError(t, err)
	calibration.Conditions = engine.Conditions()
	path := filepath.Join(t.TempDir(), "calibration.json")
	require.NoError(t, calibration.Save(path))
	engine.Calibration, err = reasoning.LoadCalibration(path)
	require.NoError(t, err)
	return engine
}

var oneChain = reasoning.Task{Question: eggs, Strategy: reasoning.CoT{}, MinConfidence: 0.85}

func TestACalibrationRefusesAnotherModelBeforeAnyCall(t *testing.T) {
	engine := calibratedEngine(t)
	_, _, err := engine.Respond(t.Context(), llm.Request{Model: "other+cot", Messages: []llm.Message{llm.User(eggs)}})
	assert.ErrorContains(t, err, `measured with the model "m", and not "other"`)
	assert.Empty(t, engine.LLM.(modelNamed).Requests())

	engine.LLM = modelSaying85(t, "other")
	trace, err := engine.Solve(t.Context(), oneChain)
	assert.ErrorContains(t, err, "measure again")
	assert.Zero(t, trace.Usage.Calls)

	engine.LLM = modelSaying85(t, "m:latest")
	trace, err = engine.Solve(t.Context(), oneChain)
	require.NoError(t, err)
	assert.True(t, trace.Confidence.Calibrated)
}

func TestAfterAChangeOfPromptsACalibrationAppliesButIsStale(t *testing.T) {
	for name, change := range map[string]func(*reasoning.Engine){
		"a prompt":       func(e *reasoning.Engine) { e.Prompts = map[string]string{"cot": "Think. {question} {format}"} },
		"instructions":   func(e *reasoning.Engine) { e.Instructions = "Be brief." },
		"of the library": func(e *reasoning.Engine) { e.Calibration.Conditions.Prompts = "0123456789abcdef" },
	} {
		engine := calibratedEngine(t)
		change(engine)
		trace, err := engine.Solve(t.Context(), oneChain)
		require.NoError(t, err, name)
		assert.InDelta(t, 0.9, trace.Confidence.Value, 0.01, name)
		assert.False(t, trace.Confidence.Calibrated, name)
		assert.True(t, trace.Confidence.Stale, name)
		assert.Contains(t, trace.Confidence.String(), "measure again", name)
	}

	engine := calibratedEngine(t)
	engine.Prompts = map[string]string{"cot": reasoning.DefaultPrompts()["cot"], "tool.unknown_result": "?"}
	trace, err := engine.Solve(t.Context(), oneChain)
	require.NoError(t, err)
	assert.True(t, trace.Confidence.Calibrated, "no prompt in effect has changed")
}

func TestACalibrationSaysNothingOfAFallback(t *testing.T) {
	engine := calibratedEngine(t)
	down := modelNamed{llmtest.New(t).Always("*", llmtest.Fail(llm.ErrUnavailable)), "m"}
	engine.LLM = llm.WithFallback(down, modelSaying85(t, "spare"))
	trace, err := engine.Solve(t.Context(), oneChain)
	assert.ErrorIs(t, err, reasoning.ErrUnsure)
	assert.ErrorContains(t, err, `"spare"`)
	assert.False(t, trace.Confidence.Calibrated)

	engine.Calibration.Conditions.OtherModels = []string{"spare"}
	trace, err = engine.Solve(t.Context(), oneChain)
	require.NoError(t, err)
	assert.True(t, trace.Confidence.Calibrated)
}

func TestConditionsWithNoCurveBindOnlyAThreshold(t *testing.T) {
	engine := &reasoning.Engine{LLM: modelSaying85(t, "other"), Calibration: &reasoning.Calibration{Conditions: reasoning.Conditions{Model: "m"}}}
	_, err := engine.Ask(t.Context(), eggs)
	require.NoError(t, err)
	engine.MinConfidence = 0.5
	_, err = engine.Ask(t.Context(), eggs)
	assert.ErrorContains(t, err, `and not "other"`)
}

func TestACalibrationThatNamesNoModelAppliesToAny(t *testing.T) {
	calibration, err := reasoning.LoadCalibration("testdata/calibration-v1.json")
	require.NoError(t, err)
	engine := &reasoning.Engine{LLM: modelSaying85(t, "other"), Calibration: calibration}
	trace, err := engine.Solve(t.Context(), reasoning.Task{Question: eggs, Strategy: reasoning.SelfConsistency{}})
	require.NoError(t, err)
	assert.Equal(t, "0.80 from votes, calibrated", trace.Confidence.String())
}

// votedAt has outcomes of one confidence.
func votedAt(confidence float64, right, wrong int) []reasoning.Graded {
	c := reasoning.Confidence{Value: confidence, Basis: reasoning.BasisVotes}
	return slices.Concat(slices.Repeat([]reasoning.Graded{{Confidence: c, Right: true}}, right), slices.Repeat([]reasoning.Graded{{Confidence: c}}, wrong))
}

func TestGuaranteeFindsTheLoosestThreshold(t *testing.T) {
	chains := slices.Repeat([]reasoning.Graded{{Confidence: reasoning.Confidence{Value: 1, Basis: reasoning.BasisStructure}}, {}}, 50)
	for name, c := range map[string]struct {
		outcomes []reasoning.Graded
		want     float64
	}{
		"just enough":                     {votedAt(1, 45, 0), 1},
		"on until a test fails":           {slices.Concat(votedAt(0.4, 50, 50), votedAt(1, 200, 2), votedAt(0.7, 100, 5)), 0.7},
		"the strictest holds too few":     {slices.Concat(votedAt(1, 3, 0), votedAt(0.8, 120, 1), votedAt(0.5, 20, 20)), 0.8},
		"the strictest is unlucky":        {slices.Concat(votedAt(1, 58, 2), votedAt(0.8, 900, 10)), 0.8},
		"only the strictest is any good":  {slices.Concat(votedAt(1, 46, 0), votedAt(0.5, 300, 300)), 1},
		"what MinConfidence never passes": {slices.Concat(chains, votedAt(0, 0, 9), votedAt(0.6, 60, 0)), 0.6},
	} {
		got, err := reasoning.Guarantee(c.outcomes, 0.05, 0.1)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, got, name)
	}
}

func TestGuaranteeSaysWhyItHasNone(t *testing.T) {
	judged := reasoning.Graded{Confidence: reasoning.Confidence{Value: 0.9, Basis: reasoning.BasisJudge}, Right: true}
	for want, outcomes := range map[string][]reasoning.Graded{
		"too few outcomes to guarantee 5% errors: that needs at least 45": votedAt(1, 44, 0),
		"and 0 have a confidence":                   nil,
		"about 400 runs are needed in place of 100": votedAt(1, 97, 3),
		"too poor to guarantee 5% errors":           votedAt(1, 90, 10),
		"several bases":                             append(votedAt(1, 99, 0), judged),
	} {
		_, err := reasoning.Guarantee(outcomes, 0.05, 0.1)
		assert.ErrorContains(t, err, want)
	}
	for _, bad := range []float64{0, 1, 5, math.NaN()} {
		_, err := reasoning.Guarantee(votedAt(1, 99, 0), bad, 0.1)
		assert.ErrorContains(t, err, "between 0 and 1")
		_, err = reasoning.Guarantee(votedAt(1, 99, 0), 0.1, bad)
		assert.ErrorContains(t, err, "between 0 and 1")
	}
}

func TestAGuaranteeIsBrokenNoMoreOftenThanItsRisk(t *testing.T) {
	// Each gives the chance of an error at a confidence, and the error rate above it.
	for name, errorAt := range map[string]func(confidence float64) (own, above float64){
		"errors that grow":     func(c float64) (float64, float64) { return 0.8 * (1 - c), 0.4 * (1 - c) },
		"always just too many": func(float64) (float64, float64) { return 0.2001, 0.2001 },
	} {
		rng := rand.New(rand.NewPCG(1, 2))
		const fits = 1000
		broken := 0
		for range fits {
			outcomes := make([]reasoning.Graded, 300)
			for i := range outcomes {
				c := rng.Float64()
				own, _ := errorAt(c)
				outcomes[i] = reasoning.Graded{Confidence: reasoning.Confidence{Value: c, Basis: reasoning.BasisJudge}, Right: rng.Float64() >= own}
			}
			threshold, err := reasoning.Guarantee(outcomes, 0.2, 0.1)
			if _, above := errorAt(threshold); err == nil && above > 0.2 {
				broken++
			}
		}
		assert.LessOrEqual(t, broken, fits/10, name)
		assert.Positive(t, broken, "%s: the test would not notice", name)
	}
}
