// Package prompt holds the words that the library says to a model, by name, and fills
// in their placeholders.
package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// Values are what stands for the placeholders of a template, by their names.
type Values = map[string]string

// An Error is a mistake in a template or in its use, which no further attempt gets past.
type Error string

func (e Error) Error() string { return "reasoning: " + string(e) }

func errorf(format string, args ...any) error { return Error(fmt.Sprintf(format, args...)) }

// An Entry is a default prompt, with the rules for a template that replaces it.
type Entry struct {
	Text string
	// Needs is the placeholder that a replacement must have, if there is one.
	Needs string
	// Allows lists, with blanks between, the placeholders that a replacement may have beside those of Text.
	Allows string
	// Ending is a placeholder that is added at the end of a replacement that lacks it.
	Ending string
	// Trim removes the white space around the result.
	Trim bool
}

var aPlaceholder = lazy.Regexp(`\{(\w+)\}`)

// placeholders returns the names that a template for e may use.
func (e Entry) placeholders() []string {
	var names []string
	for _, match := range aPlaceholder().FindAllStringSubmatch(e.Text, -1) {
		names = append(names, match[1])
	}
	names = append(names, strings.Fields(e.Allows)...)
	slices.Sort(names)
	return slices.Compact(names)
}

// aBracedWord matches a word in braces, as its group. It matches the usual other uses of
// braces too, so that they are passed over: LaTeX arguments, shell variables and doubled
// braces. One letter in braces is taken for mathematics.
var aBracedWord = lazy.Regexp(`\\[a-zA-Z]+(?:\{[^{}]*\})+|[$_^]\{\w+\}|\{\{\w+\}\}|\{([a-zA-Z_]\w+)\}`)

// check reports what is wrong with a template for e. What names it in the error.
func (e Entry) check(what, template string) error {
	known := e.placeholders()
	for _, match := range aBracedWord().FindAllStringSubmatch(template, -1) {
		if word := match[1]; word != "" && !slices.Contains(known, word) {
			return errorf("%s has the unknown placeholder {%s}; %s, and { %[2]s } with spaces stays as it is",
				what, word, listPlaceholders(known))
		}
	}
	if e.Needs != "" && !strings.Contains(template, "{"+e.Needs+"}") {
		return errorf("%s lacks {%s}; add it where that text belongs", what, e.Needs)
	}
	return nil
}

func listPlaceholders(names []string) string {
	if len(names) == 0 {
		return "it takes none"
	}
	return "it takes {" + strings.Join(names, "}, {") + "}"
}

func describeTemplate(template string) string {
	return fmt.Sprintf("the template %q", textutil.Line(template, 80))
}

// fill puts values into a template for e. It makes one pass, so that braces in the
// values stay as they are.
func (e Entry) fill(template string, values Values) string {
	if e.Ending != "" && !strings.Contains(template, "{"+e.Ending+"}") {
		template += "\n\n{" + e.Ending + "}"
	}
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(template, "{")
		b.WriteString(before)
		if !found {
			break
		}
		name := leadingName(rest)
		if value, ok := values[name]; ok {
			b.WriteString(value)
			template = rest[len(name)+1:]
		} else {
			b.WriteByte('{')
			template = rest
		}
	}
	if e.Trim {
		return strings.TrimSpace(b.String())
	}
	return b.String()
}

// leadingName returns what comes before a closing brace in text, unless another opens first.
func leadingName(text string) string {
	end := strings.IndexAny(text, "{}")
	if end < 0 || text[end] != '}' {
		return ""
	}
	return text[:end]
}
