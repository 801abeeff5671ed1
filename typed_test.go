package reasoning_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
)

type bill struct {
	Terms string   `json:"terms,omitempty"`
	Total int      `json:"total,omitempty"`
	Tags  []string `json:"tags,omitempty" reasoning:"set"`
	Items []struct {
		Price   int    `json:"price"`
		Wording string `json:"wording" reasoning:"novote"`
	} `json:"items,omitempty"`
}

func answers(t *testing.T, samples ...string) *llmtest.Fake {
	var replies []llmtest.Reply
	for _, sample := range samples {
		replies = append(replies, answer(sample))
	}
	return llmtest.New(t, replies...)
}

func TestTagsSayWhatCountsAsAgreement(t *testing.T) {
	samples := []string{
		`{"tags":["billing","bug"],"items":[{"price":2,"wording":"a pen"}]}`,
		`{"tags":["bug","billing"],"items":[{"price":2,"wording":"one pen"}]}`,
		`{"tags":["bug","billing","bug"],"items":[{"price":2,"wording":"pen"}]}`,
	}
	described := json.RawMessage(`{"properties":{"tags":{"x-reasoning":"set"},"items":{"items":{"properties":{"wording":{"x-reasoning":"novote"}}}}}}`)
	for _, format := range []reasoning.Format{reasoning.FormatFor[bill](), reasoning.FormatForSchema(described)} {
		trace := solve(t, answers(t, samples...), Task{Question: eggs, Format: format, Strategy: reasoning.SelfConsistency{}})
		assert.Equal(t, "1.00 from votes", trace.Confidence.String())
	}

	_, _, err := solveAs[struct {
		A int `reasoning:"bag"`
	}](t, llmtest.New(t), nil)
	assert.ErrorContains(t, err, `field A: "bag" is no role; use set, novote or quote`)
}

func TestAFieldInManyWordsIsVotedOnLikeAnyOther(t *testing.T) {
	fake := answers(t, `{"terms":"due within 30 days net"}`, `{"terms":"due within 60 days net"}`, `{"terms":"due within 90 days net"}`)
	_, trace, err := solveAs[bill](t, fake, reasoning.SelfConsistency{MaxSamples: 3})
	require.NoError(t, err)
	assert.Equal(t, "0.33 from votes", trace.Fields["terms"].String())
}

func TestAFieldThatNeverRepeatsDoesNotKeepAVoteGoing(t *testing.T) {
	var samples []string
	for _, terms := range "abcdefghijkl" {
		samples = append(samples, `{"total":5,"terms":"`+string(terms)+`"}`)
	}
	_, trace, err := reasoning.SolveAs[bill](t.Context(), &Engine{LLM: answers(nil, samples...)}, Task{Question: eggs, Strategy: reasoning.SelfConsistency{}})
	require.NoError(t, err)
	assert.Equal(t, 7, trace.Usage.Calls)
	assert.InDelta(t, 1./7, trace.Confidence.Value, 1e-9)
}

func TestAPassingVerifyLeavesTheVoteItsSay(t *testing.T) {
	engine := &Engine{LLM: answers(t, `{"total":1}`, `{"total":2}`, `{"total":3}`), Strategies: map[string]reasoning.Strategy{
		"consistency": reasoning.SelfConsistency{MaxSamples: 3},
	}}
	task := Task{Question: eggs, MinConfidence: 0.9, Verify: func(context.Context, Result) error { return nil }}
	_, trace, err := reasoning.SolveAs[bill](t.Context(), engine, task)
	require.ErrorIs(t, err, reasoning.ErrUnsure)
	assert.Equal(t, "0.33 from votes", trace.Confidence.String())
	assert.Equal(t, "0.33 from votes", trace.Fields["total"].String())
}

func TestAQuoteMustStandInTheDocument(t *testing.T) {
	type finding struct {
		Evidence []string `json:"evidence" reasoning:"quote"`
	}
	task := Task{Question: "When is it due?", Document: "Payment is due\nwithin 30 days."}
	invented, quoted := answer(`{"evidence":["due in a month"]}`), answer(`{"evidence":["due within 30 days"]}`)

	fake := llmtest.New(t, invented, quoted)
	got, _, err := reasoning.SolveAs[finding](t.Context(), &Engine{LLM: fake}, task)
	require.NoError(t, err)
	assert.Equal(t, []string{"due within 30 days"}, got.Evidence)
	assert.Contains(t, prompt(fake, 1), `"due in a month" is not in the text`)

	_, _, err = reasoning.SolveAs[finding](t.Context(), &Engine{LLM: llmtest.New(t, invented, invented)}, task)
	assert.ErrorIs(t, err, reasoning.ErrNoAnswer)
}

func TestEachFieldHasAProbabilityThatCanBeCalibrated(t *testing.T) {
	var outcomes []reasoning.Graded
	for i := range 400 {
		raw := reasoning.Confidence{Value: 0.8, Basis: reasoning.BasisProbability}
		outcomes = append(outcomes, reasoning.Graded{Field: "total", Confidence: raw, Right: i%2 == 0}, reasoning.Graded{Field: "due", Confidence: raw, Right: true})
	}
	calibration, err := reasoning.FitCalibration(outcomes)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "calibration.json")
	require.NoError(t, calibration.Save(path))

	engine := &Engine{LLM: llmtest.New(t, spelled(`{"answer": {"terms": "net", "total": `, "12", "}}", 0.8, "13"))}
	engine.Calibration, err = reasoning.LoadCalibration(path)
	require.NoError(t, err)
	_, trace, err := reasoning.SolveAs[bill](t.Context(), engine, Task{Question: eggs, Strategy: reasoning.Direct{}})
	require.NoError(t, err)
	assert.Equal(t, "0.50 from probability, calibrated", trace.Confidence.String(), "that of the least sure field")
	assert.Equal(t, "0.50 from probability, calibrated", trace.Fields["total"].String())
	assert.Equal(t, "0.75 from probability, calibrated", trace.Fields["terms"].String(), "by the curve of all fields")
}

func TestAFakeGivesFieldsTheirProbabilities(t *testing.T) {
	reply := llmtest.JSON(map[string]any{"terms": "net", "total": 12}).Probabilities(map[string]float64{"terms": 0.9, "total": 0.5})
	_, trace, err := reasoning.SolveAs[bill](t.Context(), &Engine{LLM: llmtest.New(t, reply)}, Task{Question: eggs, Strategy: reasoning.Direct{}})
	require.NoError(t, err)
	assert.Equal(t, "0.90 from probability", trace.Fields["terms"].String())
	assert.Equal(t, "0.50 from probability", trace.Confidence.String())
}

func TestJSONAmongOtherBracketsAndBackslashes(t *testing.T) {
	for reply, want := range map[string]string{
		"[4, 8, 15]\n\nThese come from the table [2].":     "[4,8,15]",
		"[4, 8, 15]\n\nSource: [2]":                        "[4,8,15]",
		"Input: [3, 1, 2]\nSorted: [1, 2, 3]":              "[1,2,3]",
		"Input: [3, 1, 2]\nSorted, that gives [1, 2, 3].":  "",
		"Input:\n[3, 1, 2]\nThe sorted list is [1, 2, 3].": "",
	} {
		list, _ := reasoning.ExtractAnswer(reply, reasoning.FormatFor[[]int]())
		assert.Equal(t, want, list, reply)
	}

	for value, want := range map[string]string{
		`"$\frac{\sigma}{2} \times n$"`:   "",
		`"$\frac{1}{2}$"`:                 "",
		`"$a\neq b$"`:                     "",
		`"2 \times 3"`:                    "",
		`"import re\nre.split('\d', s)"`:  "",
		`"caf\u00e9, \sigma"`:             `"café, \\sigma"`,
		`"a\tb\nnext"`:                    `"a\tb\nnext"`,
		`"$5\tapples\t$6"`:                `"$5\tapples\t$6"`,
		`"C:\\files"`:                     `"C:\\files"`,
		`"all:\n\tcd $(A)\n\tcc -o $(B)"`: `"all:\n\tcd $(A)\n\tcc -o $(B)"`,
		`"if ($a) {\n\treturn $b;\n}"`:    `"if ($a) {\n\treturn $b;\n}"`,
	} {
		got, _ := reasoning.ExtractAnswer(`{"answer": `+value+`}`, reasoning.FormatFor[string]())
		assert.Equal(t, want, got, value)
	}
}

func TestARoleThatCouldNotBeKeptIsRefused(t *testing.T) {
	type quotedNumber struct {
		Total float64 `reasoning:"quote"`
	}
	const behindReference = `{"properties": {"f": {"$ref": "#/$defs/F"}}, "$defs": {"F": {"type": "string", "x-reasoning": "quote"}}}`
	for want, format := range map[string]reasoning.Format{
		"only text can be quoted": reasoning.FormatFor[quotedNumber](),
		"move it there":           reasoning.FormatForSchema([]byte(behindReference)),
	} {
		assert.ErrorContains(t, reasoning.Task{Question: "Extract it.", Format: format}.Validate(), want)
	}
}

func TestARecordIsAsSureAsItsLeastSureCalibratedField(t *testing.T) {
	var outcomes []reasoning.Graded
	for i := range 40 {
		unanimous := reasoning.Confidence{Value: 1, Basis: reasoning.BasisVotes}
		outcomes = append(outcomes, reasoning.Graded{Field: "A", Right: i%2 == 0, Confidence: unanimous})
	}
	calibration, err := reasoning.FitCalibration(outcomes)
	require.NoError(t, err)
	engine := &reasoning.Engine{LLM: llmtest.New(t).Always("*", answer(`{"A": 1}`)), Calibration: calibration}

	_, trace, err := reasoning.SolveAs[struct{ A int }](t.Context(), engine, reasoning.Task{Question: "Extract it.", MinConfidence: 0.9})
	require.ErrorIs(t, err, reasoning.ErrUnsure)
	assert.InDelta(t, 0.5, trace.Confidence.Value, 0.05)
}
