package eval

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/reasoning/reasoning"
)

// This file recognizes a file whose answers are sets of class labels.

// setNames are the columns that hold several labels to a row.
var setNames = strings.Fields("labels intents categories classes topics tags")

func namesSets(column string) bool {
	return slices.ContainsFunc(setNames, func(name string) bool { return strings.HasSuffix(column, name) })
}

var errSetOrAlternatives = errors.New("a row has several answers that look like class labels. If all of them are needed, " +
	`call the column "labels"; if any one will do, give the format text, with --format or ReadOptions`)

// setSets makes each question a choice of several labels, if the file has such sets, and reports whether it has.
// Its arguments are those of setClasses.
func setSets(questions []Question, written []string, column string) (areSets bool, err error) {
	rows := make([][]string, len(written))
	var labels classes
	for i, cell := range written {
		if !questions[i].Format.IsZero() && questions[i].Format.Options() != nil || questions[i].Pattern != nil {
			return false, nil
		}
		rows[i] = labelsIn(cell)
		for _, label := range rows[i] {
			if labels.add(label); !isShortLabel(label) || len(labels) > maxClasses {
				return false, nil
			}
		}
	}

	hasLists := slices.ContainsFunc(questions, func(q Question) bool { return q.Also != nil })
	isJoined := slices.ContainsFunc(written, func(cell string) bool { return strings.ContainsAny(cell, ";|") })
	switch isOfClasses := namesClasses(column) || namesLabels(column); {
	case len(labels) < 2:
		return false, nil
	case namesSets(column) && (isJoined || sharesLabels(rows) || slices.ContainsFunc(written, isListCell)),
		isOfClasses && (hasLists || combinesLabels(written, rows)):
	case (hasLists || isJoined && sharesLabels(rows)) && areClasses(column, len(labels), len(questions)):
		return false, errSetOrAlternatives
	default:
		return false, nil
	}
	imposeFormat(questions, written, reasoning.AnyOf(labels.names()...))
	return true, nil
}

func isListCell(cell string) bool {
	_, isList := listIn(cell)
	return isList
}

// labelsIn returns the items of a list, or the parts of a text between its separators.
func labelsIn(cell string) []string {
	if items, isList := listIn(cell); isList {
		return textsOf(items)
	}
	var labels []string
	for label := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(";|,", r) }) {
		if label = strings.TrimSpace(label); label != "" {
			labels = append(labels, label)
		}
	}
	return labels
}

// combinesLabels reports whether some cell is made of labels that each are also a whole cell, and so
// is no single label with a comma in it.
func combinesLabels(written []string, rows [][]string) bool {
	whole := map[string]bool{}
	for _, cell := range written {
		whole[classKey(cell)] = true
	}
	isUnknown := func(label string) bool { return !whole[classKey(label)] }
	return slices.ContainsFunc(rows, func(labels []string) bool { return len(labels) > 1 && !slices.ContainsFunc(labels, isUnknown) })
}

// sharesLabels reports whether a label stands in rows that differ, as no part of a single label need do.
func sharesLabels(rows [][]string) bool {
	firstRow := map[string]string{}
	for _, labels := range rows {
		row := classKey(strings.Join(labels, "\n"))
		for _, label := range labels {
			key := classKey(label)
			if firstRow[key] = cmp.Or(firstRow[key], row); firstRow[key] != row {
				return true
			}
		}
	}
	return false
}

// classes counts the spellings of each class, by its classKey.
type classes map[string]map[string]int

func (c *classes) add(label string) {
	if *c == nil {
		*c = classes{}
	}
	key := classKey(label)
	if (*c)[key] == nil {
		(*c)[key] = map[string]int{}
	}
	(*c)[key][label]++
}

// names returns the commonest spelling of each class, sorted. Of two as common, that in lower case wins.
func (c classes) names() (names []string) {
	for key, counts := range c {
		best := key
		for _, spelling := range slices.Sorted(maps.Keys(counts)) {
			if counts[spelling] > counts[best] {
				best = spelling
			}
		}
		names = append(names, best)
	}
	slices.Sort(names)
	return names
}
