package vote

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAccuracy(t *testing.T) {
	assert.InDelta(t, 0.6*0.6*0.6+3*0.6*0.6*0.4, Accuracy(0.6, 1, 3), 1e-12)
	assert.InDelta(t, 0.6, Accuracy(0.6, 1, 2), 1e-12, "a tie is split")
}

func TestNext(t *testing.T) {
	const limit, cost = 40, 0.001
	assert.Equal(t, 3, Next(0, 0, 0, limit, cost))
	assert.Zero(t, Next(3, 3, 0, limit, cost))
	assert.Positive(t, Next(6, 3, 3, limit, cost))
	assert.Zero(t, Next(4, 3, 1, 5, cost), "the lead cannot be caught")
}
