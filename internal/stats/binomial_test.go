package stats

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAtMostAddsUpPascalsTriangle(t *testing.T) {
	for _, p := range []float64{0.01, 0.2, 0.5, 0.9} {
		chances := []float64{1}
		for n := 1; n <= 120; n++ {
			next := make([]float64, n+1)
			for k, chance := range chances {
				next[k] += chance * (1 - p)
				next[k+1] += chance * p
			}
			chances = next
			sum := 0.0
			for k, chance := range chances {
				sum += chance
				assert.InDelta(t, sum, BinomialAtMost(k, n, p), 1e-10, "%d of %d at %g", k, n, p)
			}
		}
	}
	assert.InDelta(t, 0.5, BinomialAtMost(50_000, 1_000_000, 0.05), 0.002)
}

func TestTrialsIsTheFewestThatPass(t *testing.T) {
	n := FewestTrials(0.05, 0.1)
	assert.Equal(t, 45, n)
	assert.Less(t, math.Pow(0.95, float64(n)), 0.1)
	assert.Greater(t, BinomialAtMost(0, n-1, 0.05), 0.1)
}
