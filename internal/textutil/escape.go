package textutil

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// This file makes text from users, models and servers safe to show, and short enough.

// Escape returns s with the characters that would steer a terminal written as
// escapes. Newlines and tabs stay.
func Escape(s string) string {
	return escape(strings.ReplaceAll(s, "\r\n", "\n"), func(r rune) string {
		return strings.Trim(strconv.QuoteRuneToASCII(r), "'")
	})
}

// EscapeJSON is like [Escape] for what encoding/json wrote, and leaves its meaning as it is.
func EscapeJSON(s string) string {
	return escape(s, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

func escape(s string, spell func(rune) string) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	if !strings.ContainsFunc(s, steers) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if steers(r) {
			b.WriteString(spell(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func steers(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r)
}

// Line is like [Escape], but returns one line, cut after limit characters.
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
				return Escape(b.String()) + "…"
			}
			b.WriteRune(r)
			n++
		}
	}
	return Escape(b.String())
}
