package toolcall

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
)

var (
	asksForAmount = regexp.MustCompile(`(?i)\b(how many|how much|costs?|come to|total|in all)\b`)
	aCount        = regexp.MustCompile(`^([2-9]|[1-9]\d{1,2})$`)
	aNumber       = regexp.MustCompile(`\d+`)
)

// UnusedCount returns the one count in a question that asks for an amount, if a reply only repeats a
// number from a tool's result, and neither it nor the history of calls has that count. Otherwise it returns "".
func UnusedCount(question, reply, result string, history func() string) string {
	if !textutil.ContainsAnyFold(question, "how m", "cost", "come to", "total", "in all") { // spares the patterns
		return ""
	}
	counts := slices.DeleteFunc(strings.Fields(question), func(word string) bool { return !aCount.MatchString(word) })
	if len(counts) != 1 || !asksForAmount.MatchString(question) {
		return ""
	}
	stated := aNumber.FindAllString(reply, -1)
	used := slices.Concat(stated, aNumber.FindAllString(history(), -1))
	if len(stated) == 0 || slices.Contains(used, counts[0]) {
		return ""
	}
	if !slices.Contains(aNumber.FindAllString(result, -1), stated[len(stated)-1]) {
		return ""
	}
	return counts[0]
}
