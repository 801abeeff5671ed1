package stats

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAccuracy(t *testing.T) {
	assert.InDelta(t, 0.6*0.6*0.6+3*0.6*0.6*0.4, VoteAccuracy(0.6, 1, 3), 1e-12)
	assert.InDelta(t, 0.6, VoteAccuracy(0.6, 1, 2), 1e-12, "a tie is split")
}

func TestLead(t *testing.T) {
	for _, tt := range []struct{ n, first, second, limit, want int }{
		{0, 0, 0, 40, 3}, {0, 0, 0, 2, 2}, {3, 3, 0, 40, 0}, {3, 2, 0, 40, 1}, {3, 0, 0, 40, 3},
		{3, 2, 1, 40, 3}, {6, 5, 1, 40, 0}, {30, 16, 14, 40, 0}, {30, 15, 15, 40, 2},
		{3, 2, 1, 5, 1}, {4, 3, 1, 5, 0}, {4, 2, 2, 5, 1}, {40, 20, 20, 40, 0},
	} {
		assert.Equal(t, tt.want, DefaultLead.Next(tt.n, tt.first, tt.second, tt.limit), "%+v", tt)
	}
}
