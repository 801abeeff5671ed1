package prompt

import (
	"slices"
	"strings"
)

// This file tells a model the labels of a classification, in its system prompt. There the bare
// call has them too, and a server can cache them.

// ShareClasses reports whether n questions are all a choice among the same labels. Lettered
// options are no labels.
func ShareClasses(n int, optionsOf func(question int) []string) bool {
	if n == 0 {
		return false
	}
	first := optionsOf(0)
	if len(first) < 2 || strings.HasPrefix(first[0], "(A) ") {
		return false
	}
	for i := 1; i < n; i++ {
		if !slices.Equal(optionsOf(i), first) {
			return false
		}
	}
	return true
}

// WithClasses returns instructions with the labels after them, unless the model would see those
// anyway, in the instructions or in the question. Replaced has the prompts that are not the defaults.
func WithClasses(replaced map[string]string, instructions, question string, labels []string) string {
	list := strings.Join(labels, ", ")
	isMissing := func(label string) bool { return !strings.Contains(question, label) }
	if strings.Contains(instructions, list) || !slices.ContainsFunc(labels, isMissing) {
		return instructions
	}
	sentence := From(&Set{replaced: replaced}).Render("eval.classes", Values{"options": list})
	return strings.TrimSpace(instructions + "\n\n" + sentence)
}
