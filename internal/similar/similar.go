// Package similar compares texts by the words that they share, or by their embeddings.
package similar

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// Words returns the distinct words of text, in lower case and without a plural
// s, sorted. Each Chinese or Japanese character counts as a word.
func Words(text string) []string {
	words := make([]string, 0, min(16, len(text)))
	for field := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && (r < 0x300 || !unicode.IsMark(r)) }) {
		switch {
		case strings.ContainsFunc(field, func(r rune) bool {
			return r >= 0x2e80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
		}):
			words = append(words, strings.Split(field, "")...)
		case len(field) > 3:
			words = append(words, strings.TrimSuffix(field, "s"))
		default:
			words = append(words, field)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// Central returns the index of the text whose words the others share the most.
func Central(texts []string) int {
	docs, in := make([][]string, len(texts)), map[string]int{}
	for i, text := range texts {
		docs[i] = Words(text)
		for _, w := range docs[i] {
			in[w]++
		}
	}
	best, most := 0, 0.0
	for i, doc := range docs {
		shared := 0
		for _, w := range doc {
			shared += in[w] - 1
		}
		if score := float64(shared) / math.Sqrt(float64(len(doc)+1)); score > most {
			best, most = i, score
		}
	}
	return best
}
