package answer

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
)

// This file reads an answer that stands in several boxes, as \boxed{3} and \boxed{5} does.

var (
	// gapMarkup is what may stand between two boxes beside words: LaTeX, and the name of a value.
	gapMarkup = lazy.Regexp(`\\(text|quad|qquad|[()\[\], ;])|[{}$*]|\b[a-zA-Z](_\{?\w+\}?)? ?=`)
	// gapGoesOn matches the words with which a second box is a further step.
	gapGoesOn = lazy.Regexp(`[.:=]|\b(so|thus|then|hence|therefore|answer|total|not|but|finally)\b`)
)

// boxesUpTo returns the first of the boxes that stand side by side with marker last, and
// their values as one list. Boxes that say the same are one.
func (d *document) boxesUpTo(last int) (first int, all string) {
	first = last
	if d.markers[last].kind != boxed {
		return first, ""
	}
	all = d.value(d.markers[last])
	values := []string{all}
	for ; first > 0 && last-first < maxSet && d.markers[first-1].kind == boxed; first-- {
		before := d.markers[first-1]
		if d.markers[first].start-before.end > maxShort {
			break
		}
		value := d.value(before)
		gap := d.text[min(before.end+len(value)+len("{}"), d.markers[first].start):d.markers[first].start]
		joint := jointOf(gap)
		if joint == "" || slices.ContainsFunc(values, func(other string) bool { return sameValue(value, other, 0) }) {
			break
		}
		values, all = append(values, value), strings.TrimSpace(value)+joint+strings.TrimSpace(all)
	}
	return first, all
}

// jointOf returns how the text between two boxes joins them, or "" if it does not.
func jointOf(gap string) string {
	bare := lowerASCII(gapMarkup().ReplaceAllString(gap, " "))
	words := strings.Fields(strings.ReplaceAll(bare, ",", " "))
	switch {
	case len(words) > 5 || gapGoesOn().MatchString(bare):
		return ""
	case len(words) > 0 && words[len(words)-1] == "and":
		return " and "
	case len(words) > 0 && words[len(words)-1] == "or":
		return " or "
	case len(words) == 0 && (strings.Contains(bare, ",") || !strings.Contains(bare, "\n")):
		return ", "
	}
	return ""
}

// readBoxes reads several boxes, which are no answer where one value is asked for.
func (d *document) readBoxes(first int, all string, spec *Spec) Reading {
	var r Reading
	if spec.Kind == Any {
		r.Answer, r.Marked = all, true
	}
	r.Working, r.Final, r.Announced = d.split(first)
	return r
}
