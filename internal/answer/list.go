package answer

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
)

// This file compares answers of several parts: tuples, sets, unions and matrices.

const maxSet = 32 // larger sets are compared as sorted text

// sameList compares tuples, intervals and bare lists in order. Sets, and lists of
// solutions, may be in any.
func sameList(a, b string, depth int) (same, decided bool) {
	if strings.Contains(a, `\cup`) && strings.Contains(b, `\cup`) && !strings.Contains(a+b, `\in `) {
		return sameSet(strings.Split(a, `\cup`), strings.Split(b, `\cup`), depth), true
	}
	xs, xBrackets := splitList(a)
	ys, yBrackets := splitList(b)
	isSet := xBrackets == "{}" || yBrackets == "{}"
	if xBrackets+yBrackets == "" && (areSpaced(xs, b) || areSpaced(ys, a)) {
		return true, true
	}
	if strings.Contains(a, `\pm`) != strings.Contains(b, `\pm`) && (isSet || xBrackets+yBrackets == "") {
		return sameSet(withBothSigns(xs), withBothSigns(ys), depth), true
	}
	switch {
	case len(xs) == 1 && len(ys) == 1 && !isSet:
		return false, false
	case len(xs) != len(ys):
		_, aIsRelation := parseRelation(a) // as (x,y) = (1,2) is
		_, bIsRelation := parseRelation(b)
		return false, !aIsRelation && !bIsRelation
	case xBrackets != "" && yBrackets != "" && xBrackets != yBrackets:
		return false, true
	case strings.Contains(a, " or ") != strings.Contains(b, " or ") && (areNamed(xs) || areNamed(ys) || strings.Contains(a+b, "!=")):
		return false, true // conditions that all hold, and those of which one does
	case isSet, xBrackets+yBrackets == "" && (listsSolutions(a, xs) || listsSolutions(b, ys)) && areNamed(xs) == areNamed(ys):
		return sameSet(xs, ys, depth), true
	}
	return slices.EqualFunc(xs, ys, func(x, y string) bool { return sameValue(x, y, depth) }), true
}

// areSpaced reports whether text is the items, which are words, with only spaces between.
func areSpaced(items []string, text string) bool {
	return areSingleWords(items) && slices.EqualFunc(items, strings.Fields(text), strings.EqualFold)
}

// withBothSigns writes out each item with one ± as two.
func withBothSigns(items []string) []string {
	var all []string
	for _, item := range items {
		before, after, found := strings.Cut(item, `\pm `)
		if !found || strings.Contains(after, `\pm`) {
			all = append(all, item)
			continue
		}
		all = append(all, before+"+"+after, before+"-"+after)
	}
	return all
}

// listsSolutions reports whether the order of a bare list says nothing: its items are
// tuples or named values, or are joined by "and" or "or".
func listsSolutions(list string, items []string) bool {
	isNoTuple := func(item string) bool { return !strings.HasPrefix(item, "(") || !isList(item) }
	return !slices.ContainsFunc(items, isNoTuple) || areNamed(items) || len(items) > 1 && conjunction().MatchString(list)
}

// areNamed reports whether items give values to different names, as a=1, b=2 does.
func areNamed(items []string) bool {
	var names []string
	for _, item := range items[:min(len(items), maxSet)] {
		name, _, ok := strings.Cut(item, "=")
		if !ok {
			return false
		}
		names = append(names, strings.TrimSpace(name))
	}
	return len(slices.Compact(names)) > 1
}

func sameSet(xs, ys []string, depth int) bool {
	if len(xs) != len(ys) {
		return false
	}
	if len(xs) > maxSet {
		slices.Sort(xs)
		slices.Sort(ys)
		return slices.Equal(xs, ys)
	}
	for _, x := range xs {
		i := slices.IndexFunc(ys, func(y string) bool { return sameValue(x, y, depth+2) })
		if i < 0 {
			return false
		}
		ys = slices.Delete(ys, i, i+1)
	}
	return true
}

func isList(s string) bool {
	items, _ := splitList(s)
	return len(items) > 1
}

var conjunction = lazy.Regexp(`,? (and|or) `)

// splitList splits s at its outermost commas and semicolons, and between numbers at "and" and "or".
func splitList(s string) (items []string, brackets string) {
	if _, ok := parseQuantity(s); ok {
		return []string{s}, ""
	}
	body, level := s, 0
	for i := range len(s) {
		if level += nesting(s[i]); level == 0 {
			if i == len(s)-1 && i > 0 {
				body, brackets = s[1:i], s[:1]+s[i:]
			}
			break
		}
	}
	if strings.Contains(body, " and ") || strings.Contains(body, " or ") {
		items = splitOutermost(conjunction().ReplaceAllString(body, ", "))
		isNoNumber := func(item string) bool { return !strings.ContainsAny(item, "0123456789") || hasWord(item) }
		// Two bounds mean one thing with "and", and another with "or".
		if !slices.ContainsFunc(items, isNoNumber) && !strings.ContainsAny(body, "<>") {
			return items, brackets
		}
	}
	return splitOutermost(body), brackets
}

func splitOutermost(s string) (items []string) {
	start, level := 0, 0
	for i := range len(s) {
		if level += nesting(s[i]); level == 0 && (s[i] == ',' || s[i] == ';') {
			items, start = append(items, strings.TrimSpace(s[start:i])), i+1
		}
	}
	return append(items, strings.TrimPrefix(strings.TrimSpace(s[start:]), "and "))
}

func nesting(c byte) int {
	switch c {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

var aMatrix = lazy.Regexp(`^[(\[]? ?\\begin\{(?:[pb]?matrix|array\}\{[lcr ]*)\}(.*?)(?:\\\\)? ?\\end\{\w+\} ?[)\]]?$`)

// sameMatrix compares two matrices cell by cell, whatever their brackets.
func sameMatrix(a, b string, depth int) (same, decided bool) {
	if !strings.Contains(a, `\begin`) {
		return false, false
	}
	x, y := aMatrix().FindStringSubmatch(a), aMatrix().FindStringSubmatch(b)
	if x == nil || y == nil {
		return false, false
	}
	sameCell := func(x, y string) bool { return sameValue(x, y, depth) }
	sameRow := func(x, y string) bool {
		return slices.EqualFunc(strings.Split(x, "&"), strings.Split(y, "&"), sameCell)
	}
	return slices.EqualFunc(strings.Split(x[1], `\\`), strings.Split(y[1], `\\`), sameRow), true
}
