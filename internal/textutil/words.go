package textutil

import (
	"slices"
	"strings"
	"unicode"
)

// Words returns the distinct words of text, in lower case and without a plural
// s, sorted. Each Chinese or Japanese character counts as a word.
func Words(text string) []string {
	words := make([]string, 0, min(16, len(text)/3+1))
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
