package answer

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The root package's tests have the many forms of answers. These are for what only this package offers.

func TestReadTakesAReplyApart(t *testing.T) {
	got := Read("17 * 5 = 85.\nThe answer is 85 eggs.", &Spec{Kind: Number})
	want := Reading{Answer: "85", Marked: true, Announced: true, Working: "17 * 5 = 85.", Final: "The answer is 85 eggs."}
	assert.Equal(t, want, got)
	assert.Equal(t, DontKnow, Read("I don't know.", &Spec{}).Declined)
	assert.Equal(t, Asks, Read("Which box do you mean?", &Spec{}).Declined)
}

func TestCheckTakesOnlyAnAnswerByItself(t *testing.T) {
	colours := &Spec{Kind: Choice, Options: Options([]string{"red", "green"})}
	for value, want := range map[string]string{"B": "green", "Red.": "red", "blue": "", "": ""} {
		got, ok := Check(value, colours)
		assert.Equal(t, want, got, value)
		assert.Equal(t, want != "", ok, value)
	}
}

func TestEvaluateIsExact(t *testing.T) {
	for expr, want := range map[string]string{"0.1 + 0.2": "3/10", "8/(3-8/3)": "24", "2^10": "1024"} {
		value, ok := Evaluate(expr)
		require.True(t, ok, expr)
		assert.Equal(t, want, value.RatString())
	}
	for _, expr := range []string{"1/0", "2 +", "x + 1"} {
		_, ok := Evaluate(expr)
		assert.False(t, ok, expr)
	}
}

func TestWithoutEcho(t *testing.T) {
	const question = "What is the capital of Peru?"
	for text, want := range map[string]string{
		"The capital of Peru is Lima": "Lima", "Lima is the capital": "Lima", "It is the capital of Peru": "It is the capital of Peru",
		"The 2 capitals are Lima": "The 2 capitals are Lima",
	} {
		assert.Equal(t, want, WithoutEcho(text, question))
	}
}

func TestOppositeDirectionsContradict(t *testing.T) {
	assert.True(t, Contradict("$140 profit", "$140 loss"))
	assert.False(t, Contradict("85 eggs", "85 in all"))
}

func TestSentences(t *testing.T) {
	assert.Equal(t, []string{"It is 3.5 m.", "Is it?"}, slices.Collect(Sentences("It is 3.5 m. Is it?")))
}
