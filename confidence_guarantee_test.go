package reasoning_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
)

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
		"too poor to guarantee 5% errors":             votedAt(1, 90, 10),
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
