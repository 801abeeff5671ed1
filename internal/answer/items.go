package answer

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file reads a list of words that a reply introduces with a colon.

var (
	itemMark = lazy.Regexp(`^(\d+[.)]|[-*•]) +`)
	// namesList is the end of a sentence that gives a list as its result.
	namesList = lazy.Regexp(`(?i)\b(sorted|order|ordered|alphabetically|list)\b[^.:]{0,60}:\**$`)
)

// statedList returns the items of the list of single words that a reply ends with, as
// "a, b, c". One paragraph of remarks may follow it.
func (d *document) statedList() string {
	const maxLines = 200
	if len(d.fences) > 0 || !strings.Contains(d.text, ":") {
		return ""
	}
	lines := lastLines(d.text, maxLines)
	if list := listAtStart(lines); list != "" || len(lines) < 2 || takesBack().MatchString(lines[0]) {
		return list
	}
	if itemMark().MatchString(lines[0]) {
		return ""
	}
	return listAtStart(lines[1:])
}

var takesBack = lazy.Regexp(`(?i)\b(but|however|wait|actually|instead|wrong|incorrect|mistake)\b`)

// lastLines returns up to n lines that are not blank, the last first.
func lastLines(text string, n int) []string {
	var lines []string
	for end := len(text); end > 0 && len(lines) < n; {
		start := strings.LastIndexByte(text[:end], '\n') + 1
		if line := strings.TrimSpace(text[start:end]); line != "" {
			lines = append(lines, line)
		}
		end = start - 1
	}
	return lines
}

// listAtStart reads a list from lines that are in reverse order: it is their first few,
// and its introduction comes next or on the same line.
func listAtStart(lines []string) string {
	var items []string
	for len(lines) > 0 && itemMark().MatchString(lines[0]) {
		items = append(items, itemMark().ReplaceAllString(lines[0], ""))
		lines = lines[1:]
	}
	slices.Reverse(items)
	if len(lines) == 0 {
		return ""
	}
	introduction := lines[0]
	if len(items) == 0 {
		colon := strings.LastIndexByte(lines[0], ':')
		items = strings.Split(strings.TrimSuffix(lines[0][colon+1:], "."), ",")
		if introduction = lines[0][:colon+1]; colon < 0 && len(lines) > 1 {
			introduction = lines[1]
		}
	}
	for i, item := range items {
		items[i] = strings.Trim(item, " \"“”*`")
	}
	if !areSingleWords(items) || !namesList().MatchString(introduction[max(0, len(introduction)-100):]) {
		return ""
	}
	return strings.Join(items, ", ")
}

func areSingleWords(items []string) bool {
	isNoWord := func(item string) bool {
		return len(item) < 2 || !textutil.IsLetter(item[0]) || strings.ContainsAny(item, ` =\(`)
	}
	return len(items) > 1 && !slices.ContainsFunc(items, isNoWord)
}
