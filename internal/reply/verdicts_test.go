package reply

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

func TestScore(t *testing.T) {
	for reply, want := range map[string]float64{`{"score": 8}`: 0.8, "Score: 3/4": 0.75, "80%": 0.8, "0.8.": 0.8, "1": 0.1} {
		score, ok := Score(reply)
		assert.True(t, ok, reply)
		assert.InDelta(t, want, score, 1e-9, reply)
	}
	for _, reply := range []string{"", "Hm.", "Score: 11", "Score: 6 to 8", "<think>9</think>"} {
		_, ok := Score(reply)
		assert.False(t, ok, reply)
	}
}

func TestAGradeWithProbabilitiesIsTheirMean(t *testing.T) {
	resp := llm.Response{Message: llm.Assistant(`{"score": 10}`), Finish: llm.FinishStop}
	resp.Probabilities = map[string]float64{"10": 0.6, "5": 0.2, "0": 0.2}
	score, ok := ScoreIn(resp)
	assert.True(t, ok)
	assert.InDelta(t, 0.7, score, 1e-9)
	assert.Equal(t, map[int]float64{10: 0.6, 5: 0.2, 0: 0.2}, ChoiceIn(resp))
}

func TestVerdict(t *testing.T) {
	for reply, want := range map[string][2]bool{
		"Verdict: correct": {true, true}, `{"verdict": "incorrect"}`: {false, true}, "It isn't right.": {false, true}, "Hm.": {false, false},
	} {
		sound, _, ok := Verdict(reply)
		assert.Equal(t, want, [2]bool{sound, ok}, reply)
	}
}

func TestChoice(t *testing.T) {
	for reply, want := range map[string]int{`{"best": 2}`: 2, "The answer is 3.": 3, "1.5": 0, "Hm.": 0} {
		assert.Equal(t, want, Choice(reply), reply)
	}
}

func TestTheVerdictSchemasDescribeWhatIsRead(t *testing.T) {
	fitting := func(raw json.RawMessage, reply string) []byte {
		s, err := schema.Parse(raw)
		require.NoError(t, err)
		require.NoError(t, s.Validate([]byte(reply)))
		return []byte(reply)
	}
	score, _ := Score(string(fitting(ScoreSchema, `{"check": "", "score": 7}`)))
	assert.InDelta(t, 0.7, score, 1e-9)
	sound, critique, _ := Verdict(string(fitting(VerdictSchema, `{"critique": "c", "verdict": "correct", "score": 7}`)))
	assert.True(t, sound)
	assert.Equal(t, "c", critique)
	assert.Equal(t, 2, Choice(string(fitting(ChoiceSchema(3), `{"reason": "", "best": 2}`))))

	var pick Pick
	require.NoError(t, json.Unmarshal(fitting(PickSchema, `{"agreeing": [1], "best": 2}`), &pick))
	assert.Equal(t, Pick{Agreeing: []int{1}, Best: 2}, pick)
	var a Assessment
	require.NoError(t, json.Unmarshal(fitting(AssessmentSchema, `{"worked": "w", "failed": "f", "score": 7, "next": "retry"}`), &a))
	assert.Equal(t, Assessment{Worked: "w", Failed: "f", Score: []byte("7"), Next: "retry"}, a)
}

func FuzzScore(f *testing.F) {
	f.Add("Score: 8/10")
	f.Add(`{"score": "80%"}`)
	f.Fuzz(func(t *testing.T, reply string) {
		if score, ok := Score(reply); ok {
			assert.True(t, score >= 0 && score <= 1, score)
		}
	})
}
