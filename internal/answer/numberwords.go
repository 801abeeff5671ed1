package answer

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
)

var (
	ones = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
	tens = strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety")
)

// scanWords reads a number below a million in English words from the start of
// s, which is in lower case.
func scanWords(s string) (value, n int) {
	group, room := 0, 100 // a word must be less than room: "one two" is not 3
	for at := 0; at < len(s); {
		end := at
		for end < len(s) && textutil.IsLetter(s[end]) {
			end++
		}
		word := s[at:end]
		small, ten := slices.Index(ones, word), slices.Index(tens, word)
		switch {
		case small >= 0 && small < room && (small > 0 || n == 0):
			group, room = group+small, 0
		case ten >= 0 && room == 100:
			group, room = group+20+10*ten, 10
		case word == "hundred" && group > 0 && group < 20:
			group, room = group*100, 100
		case word == "thousand" && group > 0 && value == 0:
			value, group, room = group*1000, 0, 100
		case word == "and" && n > 0 && room == 100:
			at = end + 1
			continue
		default:
			return value + group, n
		}
		if n = end; end < len(s) && s[end] != ' ' && s[end] != '-' {
			break
		}
		at = end + 1
	}
	return value + group, n
}
