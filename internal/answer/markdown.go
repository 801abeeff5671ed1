package answer

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file tells the Markdown that opens a sentence from the sentence itself.

const lineMarks = "#*_- "

// cutOpeningMarks splits s after the bullets, heading marks and emphasis that open it.
// The hyphen of -9 or -x and the underscores of __init__ are part of the text.
func cutOpeningMarks(s string) (marks, text string) {
	text = strings.TrimLeft(s, lineMarks)
	marks = s[:len(s)-len(text)]
	first, _ := utf8.DecodeRuneInString(text)
	endsInOneHyphen := strings.HasSuffix(marks, "-") && !strings.HasSuffix(marks, "--")
	switch {
	case endsInOneHyphen && !opensLikeProse(text):
		marks = strings.TrimSuffix(marks, "-")
	case unicode.IsLower(first):
		marks = strings.TrimRight(marks, "_")
	}
	return marks, s[len(marks):]
}

// opensLikeProse reports whether s starts with a capitalised word or in Chinese,
// so that a hyphen before it is a bullet.
func opensLikeProse(s string) bool {
	first, size := utf8.DecodeRuneInString(s)
	second, _ := utf8.DecodeRuneInString(s[size:])
	return unicode.IsUpper(first) && unicode.IsLower(second) || unicode.Is(unicode.Han, first)
}

// withoutOpeningEmphasis drops both ends of the emphasis that s opens with, and any bullet before it.
func withoutOpeningEmphasis(s string) string {
	marks, text := cutOpeningMarks(s)
	emphasis := marks[len(strings.TrimRight(marks, "*_")):]
	if emphasis == "" || len(emphasis) > len("***") {
		return s
	}
	for end := range len(text) {
		rest, marked := strings.CutPrefix(text[end:], emphasis)
		if marked && endsWord(text[:end], rest) {
			return text[:end] + rest
		}
	}
	return s
}

// endsWord reports whether a mark between two texts ends a word, as the star of "2*3" or "2 * 3" does not.
func endsWord(before, after string) bool {
	goesOn := after != "" && (isAlnum(after[0]) || after[0] == '(')
	return !goesOn && !strings.HasSuffix(before, " ")
}

// withoutTightBullet drops the hyphen of "-yes". A number's sign is never taken for one.
func withoutTightBullet(s string) (string, bool) {
	rest, ok := strings.CutPrefix(s, "-")
	first, _ := utf8.DecodeRuneInString(strings.TrimPrefix(rest, "("))
	if !ok || !unicode.IsLetter(first) {
		return s, false
	}
	return rest, true
}
