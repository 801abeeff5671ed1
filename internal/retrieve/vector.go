package retrieve

import (
	"errors"
	"fmt"
	"math"
	"sync"
)

type vector = []float32

// unitVector returns a copy of v with the length 1.
func unitVector(v vector) (vector, error) {
	length := math.Sqrt(dot(v, v))
	if length == 0 || math.IsNaN(length) || math.IsInf(length, 0) {
		return nil, errors.New("it gave a vector that is empty, zero or not finite")
	}
	unit := make(vector, len(v))
	for i, value := range v {
		unit[i] = value / float32(length)
	}
	return unit, nil
}

// dots returns the dot product of w with each of the vectors. Many of them are shared out among the cores.
func dots(vectors []vector, w vector) []float64 {
	const blockSize = 512
	products := make([]float64, len(vectors))
	var blocks sync.WaitGroup
	for start := 0; start < len(vectors); start += blockSize {
		blocks.Go(func() {
			for i := start; i < min(start+blockSize, len(vectors)); i++ {
				products[i] = dot(vectors[i], w)
			}
		})
	}
	blocks.Wait()
	return products
}

// dot needs w to be of the size of v.
func dot(v, w vector) float64 {
	// With four sums, an addition need not wait for the one before it.
	var a, b, c, d float32
	for len(v) >= 4 && len(w) >= 4 {
		a += v[0] * w[0]
		b += v[1] * w[1]
		c += v[2] * w[2]
		d += v[3] * w[3]
		v, w = v[4:], w[4:]
	}
	for i := range v {
		a += v[i] * w[i]
	}
	return float64(a + b + c + d)
}

func checkSizes(one vector, others []vector) error {
	for _, other := range others {
		if len(other) != len(one) {
			return fmt.Errorf("it gave vectors of %d numbers and of %d", len(one), len(other))
		}
	}
	return nil
}
