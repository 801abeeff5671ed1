package reply

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/prompt"
)

func chainOf(answer string, steps ...string) Chain {
	return Chain{Question: "A box holds 17 eggs. How many are in 5 boxes?", Steps: steps, Final: answer, Answer: answer}
}

func TestEachFlawLowersTheScore(t *testing.T) {
	sound, flaws := ScoreChain(chainOf("85", "17 * 5 = 85"))
	require.Empty(t, flaws)
	for want, c := range map[string]Chain{
		"cot.flaw.no_steps":    chainOf("85"),
		"cot.flaw.wrong":       chainOf("80", "17 * 5 = 80"),
		"cot.flaw.hedges":      chainOf("85", "Maybe 17 * 5 = 85"),
		"cot.flaw.circular":    chainOf("85", "17 * 5 = 85", "17 * 5 = 85"),
		"cot.flaw.ignored":     chainOf("34", "17 * 2 = 34"),
		"cot.flaw.unsupported": chainOf("86", "17 * 5 = 85", "So 85 eggs."),
	} {
		score, flaws := ScoreChain(c)
		assert.Less(t, score, sound, want)
		assert.True(t, slices.ContainsFunc(flaws, func(f *prompt.Feedback) bool { return f.Name == want }), "%s in %v", want, flaws)
	}
}

func TestOfALongChainTheEndsAreRead(t *testing.T) {
	steps := slices.Repeat([]string{"Count the next box of eggs."}, 100_000)
	steps[0], steps[50_000], steps[99_999] = "first", "middle", "last"
	kept := ends(steps)
	assert.Equal(t, "first", kept[0])
	assert.Equal(t, "last", kept[len(kept)-1])
	assert.NotContains(t, kept, "middle")
	assert.Equal(t, steps[:5], ends(steps[:5]))
}
