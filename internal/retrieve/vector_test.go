package retrieve

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachVectorGetsItsOwnProductAcrossBlocks(t *testing.T) {
	for _, n := range []int{1, 511, 512, 513, 1500} {
		var vectors []vector
		var want []float64
		for i := range n {
			vectors = append(vectors, vector{float32(i), 1})
			want = append(want, float64(2*i+3))
		}
		assert.Equal(t, want, dots(vectors, vector{2, 3}), n)
	}
}
