package runstate

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyCopiesOfAFunctionShareItsID(t *testing.T) {
	var adders []func(int) int
	for n := range 2 {
		adders = append(adders, func(m int) int { return m + n })
	}
	adders = append(adders, adders[0])

	ids := map[FuncID]int{}
	for _, f := range adders {
		ids[FuncIDOf(f)]++
	}
	assert.Equal(t, 2, ids[FuncIDOf(adders[0])])
	assert.Equal(t, 1, ids[FuncIDOf(adders[1])])
}
