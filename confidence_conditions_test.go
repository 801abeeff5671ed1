package reasoning_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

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
