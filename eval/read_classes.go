package eval

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/reasoning/reasoning"
)

// This file recognizes a file of class labels.

const (
	maxClasses    = 1000
	maxClassBytes = 100
	// rowsPerClass is how often answers must repeat to be classes, if no column's name says that they are.
	rowsPerClass = 4
)

// setClasses makes each question a choice among all the answers, if those are class labels.
// Written has them as the file does, and column is the key of their column's name.
func setClasses(questions []Question, written []string, column string) {
	spellings := map[string]string{} // the first of each class, by its classKey
	texts := map[string]bool{}
	inWords := 0
	for i, q := range questions {
		isPlain := q.Format.IsZero() || q.Format == reasoning.Number || q.Format == reasoning.YesNo
		isShort := written[i] != "" && len(written[i]) <= maxClassBytes && !strings.Contains(written[i], "\n")
		if !isPlain || !isShort || q.Also != nil || q.Pattern != nil || q.Rubric != "" || len(spellings) > maxClasses {
			return
		}
		if class := classKey(written[i]); spellings[class] == "" {
			spellings[class] = written[i]
		}
		if q.Format != reasoning.Number {
			inWords++
		}
		texts[q.Text] = true
	}
	isYesNo := !slices.ContainsFunc(questions, func(q Question) bool { return q.Format != reasoning.YesNo })
	if len(spellings) < 2 || isYesNo || 2*inWords <= len(questions) || !areClasses(column, len(spellings), len(texts)) {
		return
	}
	format := reasoning.OneOf(slices.Sorted(maps.Values(spellings))...)
	for i := range questions {
		questions[i].Format, questions[i].Answer = format, spellings[classKey(written[i])]
	}
}

// classKey is the same for labels that differ only in case, in a final full stop, or in how
// Unicode writes their letters.
func classKey(label string) string {
	return strings.TrimSuffix(strings.ToLower(norm.NFKC.String(label)), ".")
}

func areClasses(column string, answers, questions int) bool {
	switch hasEnding := func(name string) bool { return strings.HasSuffix(column, name) }; {
	case slices.ContainsFunc(classNames, hasEnding):
		return true
	case hasEnding("label"):
		return 4*answers <= 3*questions
	}
	return rowsPerClass*answers <= questions
}
