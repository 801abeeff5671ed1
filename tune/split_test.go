package tune_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/tune"
)

func textsOf(questions []eval.Question) (texts []string) {
	for _, q := range questions {
		texts = append(texts, q.Text)
	}
	return texts
}

func TestSplitsFollowTheSeedAndNotTheOrder(t *testing.T) {
	questions := tickets(100)
	splits := split(t, questions)
	assert.Equal(t, "55 rows to train on, 20 for validation and 25 for the test", splits.String())
	slices.Reverse(questions)
	assert.Equal(t, textsOf(splits.Test), textsOf(split(t, questions).Test))

	other, err := tune.Split(questions, tune.SplitOptions{Seed: 2})
	require.NoError(t, err)
	assert.NotEqual(t, textsOf(splits.Test), textsOf(other.Test))

	_, err = tune.Split(tickets(20), tune.SplitOptions{})
	assert.ErrorContains(t, err, "each needs at least 5")
}

func TestRepeatsStayOnOneSide(t *testing.T) {
	questions := tickets(50)
	for _, q := range tickets(50) {
		q.Text = "  " + strings.ToUpper(q.Text) + "!"
		questions = append(questions, q)
	}
	splits := split(t, questions)
	for pair := range slices.Chunk(splits.Train, 2) {
		assert.Contains(t, pair[1].Text, strings.ToUpper(pair[0].Text))
	}
	assert.Equal(t, 50, len(splits.Train)/2+len(splits.Validation)+len(splits.Test), "and only training has both")
}

func TestTestRowsOfTheirOwnShareTheLabelsAndNoRow(t *testing.T) {
	test := append(tickets(9), eval.Question{Text: "Odd", Answer: "grey"}, eval.Question{Text: "Loud", Answer: "RED"})
	splits, err := tune.Split(tickets(100), tune.SplitOptions{TestRows: test, Validation: 10})
	require.NoError(t, err)
	assert.Equal(t, "81 rows to train on, 10 for validation and 11 for the test", splits.String())
	assert.Equal(t, reasoning.OneOf("blue", "green", "grey", "red"), splits.Train[0].Format)
	assert.Equal(t, "red", splits.Test[10].Answer)
	assert.Equal(t, "RED", test[10].Answer)
}

func TestRepeatsAreNoMoreEvidence(t *testing.T) {
	few := tickets(4)
	_, err := tune.Split(slices.Repeat(few, 10), tune.SplitOptions{})
	require.ErrorContains(t, err, "label more questions")
}
