package stats

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFitRisesAndClaimsNoCertainty(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var outcomes []Point
	for range 5000 {
		p := Point{Score: rng.Float64(), Count: 1}
		if rng.Float64() < p.Score*p.Score {
			p.Accuracy = 1
		}
		outcomes = append(outcomes, p)
	}
	curve := FitIsotonic(outcomes)
	assert.True(t, slices.IsSortedFunc(curve, func(a, b Point) int { return cmp.Compare(a.Accuracy, b.Accuracy) }))
	for _, score := range []float64{0.2, 0.5, 0.8} {
		assert.InDelta(t, score*score, CurveAt(curve, score), 0.06)
	}
	assert.Less(t, CurveAt(FitIsotonic(slices.Repeat([]Point{{Score: 1, Accuracy: 1, Count: 1}}, 50)), 1), 1.0)
}

func TestAt(t *testing.T) {
	curve := []Point{{Score: 0.4, Accuracy: 0.2}, {Score: 0.8, Accuracy: 0.6}}
	for score, want := range map[float64]float64{0: 0, 0.2: 0.1, 0.6: 0.4, 1: 0.6} {
		assert.InDelta(t, want, CurveAt(curve, score), 1e-9)
	}
}
