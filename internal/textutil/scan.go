package textutil

import (
	"strings"
)

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return c-'0' < 10 }

// IsLetter reports whether c is an ASCII letter.
func IsLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// LeadingDigits returns how many ASCII digits s starts with.
func LeadingDigits(s string) (n int) {
	for n < len(s) && IsDigit(s[n]) {
		n++
	}
	return n
}

// TrimBlanks returns s without the spaces and tabs that it starts with.
func TrimBlanks(s string) string { return strings.TrimLeft(s, " \t") }

// CutAny returns s without the first of the prefixes that it has, and reports whether it has one.
func CutAny(s string, prefixes ...string) (string, bool) {
	for _, prefix := range prefixes {
		if after, ok := strings.CutPrefix(s, prefix); ok {
			return after, true
		}
	}
	return s, false
}
