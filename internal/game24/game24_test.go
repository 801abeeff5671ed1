package game24

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSolvable(t *testing.T) {
	assert.True(t, slices.ContainsFunc(Moves("3 3 8 8", nil), func(move string) bool { return Solvable([]string{move}) }))
	assert.False(t, slices.ContainsFunc(Moves("1 1 1 1", nil), func(move string) bool { return Solvable([]string{move}) }))
}

func TestCheck(t *testing.T) {
	assert.NoError(t, Check("3 3 8 8", "8/(3-8/3)"))
	assert.Error(t, Check("3 3 8 8", "3*8"), "it leaves numbers out")
	assert.Error(t, Check("3 3 8 8", "3+3+8+8"))
}

func TestTheStateIgnoresTheWayThere(t *testing.T) {
	assert.Equal(t, State([]string{"(2+2) 1"}), State([]string{"1 (2*2)"}))
	assert.NotEqual(t, State([]string{"(2+2) 1"}), State([]string{"1 (2-2)"}))
}
