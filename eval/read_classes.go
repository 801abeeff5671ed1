package eval

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/textutil"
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
// If they nearly are, it returns a remark on what stands in the way.
func setClasses(questions []Question, written []string, column string) (remark string) {
	var spellings classes
	texts := map[string]bool{}
	var oddRows []string
	numbers := 0
	for i, q := range questions {
		if !mayBeLabel(q, written[i]) {
			oddRows = append(oddRows, q.ID)
			continue
		}
		if spellings.add(written[i]); len(spellings) > maxClasses {
			return ""
		}
		if q.Format == reasoning.Number {
			numbers++
		}
		texts[q.Text] = true
	}

	isYesNo := !slices.ContainsFunc(questions, func(q Question) bool { return q.Format != reasoning.YesNo })
	isMostlyOdd := 2*len(oddRows) >= len(questions)
	isNumbered := 2*numbers >= len(questions)
	switch {
	case len(spellings) < 2 || isYesNo || isMostlyOdd || !areClasses(column, len(spellings), len(texts)):
		return ""
	case isNumbered && !namesClasses(column) && !namesLabels(column):
		return ""
	case isNumbered:
		return "The answers are read as numbers. If they stand for classes, write each class's name, so that the model knows what it means."
	case len(oddRows) > 0:
		return fmt.Sprintf("The answers are not read as class labels, since that of question %q is not one short label. Correct it, or list the labels as the format.",
			textutil.Line(oddRows[0], 60))
	}

	imposeFormat(questions, written, reasoning.OneOf(spellings.names()...))
	return ""
}

// mayBeLabel reports whether q's answer, which the file has as written, could name a class.
func mayBeLabel(q Question, written string) bool {
	isPlain := q.Format.IsZero() || q.Format == reasoning.Number || q.Format == reasoning.YesNo
	return isPlain && isShortLabel(written) && q.Also == nil && q.Pattern == nil && q.Rubric == ""
}

func isShortLabel(text string) bool {
	return text != "" && len(text) <= maxClassBytes && !strings.Contains(text, "\n")
}

// classKey is the same for labels that differ only in case, in a final full stop, or in how
// Unicode writes their letters.
func classKey(label string) string {
	return strings.TrimSuffix(strings.ToLower(norm.NFKC.String(label)), ".")
}

func areClasses(column string, answers, questions int) bool {
	switch {
	case namesClasses(column), namesSets(column):
		return true
	case namesLabels(column):
		return 4*answers <= 3*questions
	}
	return rowsPerClass*answers <= questions
}

func namesClasses(column string) bool {
	return slices.ContainsFunc(classNames, func(name string) bool { return strings.HasSuffix(column, name) })
}

func namesLabels(column string) bool { return strings.HasSuffix(column, "label") }
