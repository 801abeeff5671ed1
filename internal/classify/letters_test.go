package classify_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning/internal/classify"
)

func TestWorkOnLettersIsToldFromWhatOnlySoundsLikeIt(t *testing.T) {
	for message, want := range map[string]bool{
		"Sort these names alphabetically: Tom, ann, Zoe":                   true,
		"Please put the following in alphabetical order:\nfig\nu.s.a\nox.": true,
		"Alphabetize this list: kiwi, date":                                true,
		"How many r's are in strawberry?":                                  true,
		"How many times does the letter “s” appear in the word Swiss?":     true,
		`Count the vowels in "education".`:                                 true,

		"How do I sort a list alphabetically in Python?":            false,
		"Sort these tasks by priority: wash, cook":                  false,
		"Sort these alphabetically by surname: Al Young, Bo Abbott": false,
		"Sort these names alphabetically: Zoe, Émile":               false,
		"Sort the planets alphabetically.":                          false,
		"Sort these alphabetically: fig, ox. Then define each one.": false,
		"How many vowels are in English?":                           false,
		"How many letters are in the alphabet?":                     false,
		"How many r's are in strawberry? Explain why.":              false,
	} {
		assert.Equal(t, want, classify.Read(message).WorksOnLetters(), message)
	}
}
