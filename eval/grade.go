package eval

import (
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/lazy"
)

// Accepts reports whether an answer is a right one, by [reasoning.SameAnswer], or for JSON
// by having all of its fields. With no Format, a right answer in words also counts if the first sentence names it without
// denying it or offering another, as "Shakespeare wrote it" does.
func (q Question) Accepts(given string) bool {
	right := func(expected string) bool {
		if q.Format.Schema() != nil && isObject(expected) {
			return hasFields(given, expected)
		}
		return reasoning.SameAnswer(given, expected, q.Format) || q.Format == reasoning.Format{} && names(given, expected, q.Text)
	}
	return given != "" && (right(q.Answer) || slices.ContainsFunc(q.Also, right))
}

// isWrittenOutIn reports whether a run's reply is a right answer in full, of which its Answer is only a part.
func (q Question) isWrittenOutIn(trace *reasoning.Trace) bool {
	replies := []string{trace.Text}
	for step := range trace.All() {
		if step.Kind != reasoning.StepCall {
			continue
		}
		if given, _ := reasoning.ExtractAnswer(step.Text, q.Format); given == trace.Answer { // and not a sample that lost
			replies = append(replies, step.Text)
		}
	}
	isGiven := func(expected string) bool {
		return slices.ContainsFunc(replies, func(reply string) bool { return slices.Equal(strings.Fields(reply), strings.Fields(expected)) })
	}
	return q.Format.IsZero() && (isGiven(q.Answer) || slices.ContainsFunc(q.Also, isGiven))
}

var (
	// inWords leaves out formulas and small numbers, which turn up inside wrong answers.
	inWords = lazy.Regexp(`^(\pL\pL[\pL\d .,'’-]*|\d{4})$`)
	hedges  = lazy.Regexp(` (not|no|never|nor|or|either|\w+n t|than|instead|maybe|perhaps) `)
)

func names(given, expected, question string) bool {
	// Where the question has the words too, to repeat them tells nothing.
	if !inWords().MatchString(expected) || strings.Contains(words(question), words(expected)) {
		return false
	}
	for sentence := range answer.Sentences(given) {
		before, after, found := strings.Cut(words(sentence), words(expected))
		return found && !hedges().MatchString(before+" "+after)
	}
	return false
}

// words returns those of text in lower case, each between single spaces.
func words(text string) string {
	fields := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(fields, " ") + " "
}
