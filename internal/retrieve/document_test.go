package retrieve

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/prompt"
)

func TestSlicesAddUpToTheText(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		var text strings.Builder
		for range 1 + rng.IntN(40) {
			text.WriteString(strings.Repeat([]string{"é", "word ", "\n", "x"}[rng.IntN(4)], 1+rng.IntN(500)))
		}
		doc := NewDocument(text.String())
		pieces, err := doc.Slices(1, doc.Lines()+5, 1000)
		require.NoError(t, err)
		require.Equal(t, text.String(), strings.Join(pieces, ""))
		for _, piece := range pieces {
			require.True(t, len(piece) <= 1000 && utf8.ValidString(piece))
		}
	}
}

func TestSearchAndPeek(t *testing.T) {
	doc := NewDocument("Eggs (brown)\nmilk\neggs and eggs\n")
	for pattern, want := range map[string]string{
		"MILK":    "Matches: 1. The first:\n2: milk\n",
		"(brown)": "Matches: 1. The first:\n1: Eggs (brown)\n",
		"eggs":    "Matches: 3, on 2 lines. The first:\n1: Eggs (brown)\n3: eggs and eggs\n",
		"^m.*k":   "As a regular expression. Matches: 1. The first:\n2: milk\n",
		"tea":     "No matches. Try one shorter word.",
	} {
		got, err := doc.Search(prompt.Renderer{}, pattern, 100)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	lines, err := doc.Peek(2, 10)
	require.NoError(t, err)
	assert.Equal(t, "2: milk\n", lines)
	_, err = doc.Peek(4, 10)
	assert.EqualError(t, err, "the lines are 1 to 3")
}
