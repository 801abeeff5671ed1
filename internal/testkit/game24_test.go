package testkit

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSolvable(t *testing.T) {
	assert.True(t, slices.ContainsFunc(Game24Moves("3 3 8 8", nil), func(move string) bool { return Game24Solvable([]string{move}) }))
	assert.False(t, slices.ContainsFunc(Game24Moves("1 1 1 1", nil), func(move string) bool { return Game24Solvable([]string{move}) }))
}

func TestCheck(t *testing.T) {
	assert.NoError(t, Game24Check("3 3 8 8", "8/(3-8/3)"))
	assert.Error(t, Game24Check("3 3 8 8", "3*8"), "it leaves numbers out")
	assert.Error(t, Game24Check("3 3 8 8", "3+3+8+8"))
}

func TestTheStateIgnoresTheWayThere(t *testing.T) {
	assert.Equal(t, Game24State([]string{"(2+2) 1"}), Game24State([]string{"1 (2*2)"}))
	assert.NotEqual(t, Game24State([]string{"(2+2) 1"}), Game24State([]string{"1 (2-2)"}))
}
