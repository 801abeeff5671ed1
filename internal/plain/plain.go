// Package plain makes text from users, models and servers safe to show.
package plain

import (
	"strconv"
	"strings"
	"unicode"
)

// Text returns s with the characters that would steer a terminal written as
// escapes. Newlines and tabs stay.
func Text(s string) string {
	s = strings.ToValidUTF8(strings.ReplaceAll(s, "\r\n", "\n"), "\uFFFD")
	if !strings.ContainsFunc(s, steers) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if steers(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func steers(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r)
}

// Line is like [Text], but returns one line, cut after limit characters.
func Line(s string, limit int) string {
	var b strings.Builder
	n := 0
	for word := range strings.FieldsSeq(s) {
		if n > 0 {
			b.WriteByte(' ')
			n++
		}
		for _, r := range word {
			if n >= limit {
				return Text(b.String()) + "…"
			}
			b.WriteRune(r)
			n++
		}
	}
	return Text(b.String())
}
