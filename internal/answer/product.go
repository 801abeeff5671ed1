package answer

import (
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
)

// This file tells working, which a reader can do without, from what was asked for.

var (
	// productLine is tried on each line by itself, since a search of the whole text is many times slower.
	productLine = lazy.Regexp(`(?i)^( *~~~| *\|.*\| *$| *\[\d+\]|[#*_ ]*(sources?|references?|citations?)[*_ ]*(:|$))`)
	pointsBack  = lazy.Regexp(`(?i)\babove\b|\bas (shown|written|listed)\b`)
)

// HoldsProduct reports whether working has code, a table or sources in it.
func HoldsProduct(working string) bool {
	lower := lowerASCII(working)
	if strings.Contains(lower, "```") || strings.Contains(lower, "http://") || strings.Contains(lower, "https://") {
		return true
	}
	for line := range strings.SplitSeq(working, "\n") {
		if productLine().MatchString(line) {
			return true
		}
	}
	return false
}

// CutWorking divides an open-ended reply at "Final answer:". All of it is the reply if that label
// is not there exactly once, or if what comes before it is more than working.
func CutWorking(text string) (working, reply string) {
	d := &document{text: text, lower: lowerASCII(text)}
	d.findFences()
	d.findMarkers()
	var finals []marker
	for _, m := range d.markers {
		if m.kind == label && strings.HasPrefix(d.lower[m.start:], "final") {
			finals = append(finals, m)
		}
	}
	if len(finals) != 1 {
		return "", text
	}
	working = strings.TrimRight(text[:finals[0].start], "#*_ \t\r\n")
	reply = afterLabel(text[finals[0].end:])
	if !strings.Contains(reply, "\n") && strings.Count(reply, "**") == 1 {
		reply = strings.Replace(reply, "**", "", 1)
	}
	answersEarlier := d.markers[0].kind == label && d.markers[0] != finals[0] // as a quiz does
	if reply == "" || answersEarlier || HoldsProduct(working) || IsBrief(reply) && pointsBack().MatchString(reply) {
		return "", text
	}
	return working, reply
}

// IsBrief reports whether text is no more than a sentence or two on one line.
func IsBrief(text string) bool { return len(text) <= 160 && !strings.Contains(text, "\n") }

// SumsUp reports whether the answer that a reply announces is no value, but a remark on
// what comes before it, as in "The answer is the plan above".
func SumsUp(reply, answer string) bool {
	const longestValue = 6 // words
	if !IsBrief(answer) {
		return false
	}
	isSentence := len(strings.Fields(answer)) > longestValue && aFunctionWord().MatchString(answer)
	if !isSentence && !pointsBack().MatchString(answer) {
		return false
	}
	working, _ := CutWorking(reply)
	return working == ""
}

var aFunctionWord = lazy.Regexp(`(?i)\b(to|you|your|the|with|should)\b`)
