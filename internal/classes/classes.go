// Package classes tells a model the labels of a classification, in its system prompt. There
// the bare call has them too, and a server can cache them.
package classes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/prompt"
)

// Shared reports whether n formats are all a choice among the same labels. Lettered options are none.
func Shared(n int, format func(i int) reasoning.Format) bool {
	if n == 0 || len(format(0).Options()) < 2 {
		return false
	}
	first := format(0)
	for i := 1; i < n; i++ {
		if other := format(i); other != first && !slices.Equal(other.Options(), first.Options()) {
			return false
		}
	}
	return !strings.HasPrefix(first.Options()[0], "(A) ")
}

// Instructions returns those of task or e, with the options of the task's Format after them
// unless the model would see them anyway.
func Instructions(e *reasoning.Engine, task reasoning.Task) string {
	instructions := cmp.Or(task.Instructions, e.Instructions)
	options := task.Format.Options()
	list := strings.Join(options, ", ")
	isMissing := func(option string) bool { return !strings.Contains(task.Question, option) }
	prompts, err := prompt.NewSet(e.Prompts)
	if err != nil || strings.Contains(instructions, list) || !slices.ContainsFunc(options, isMissing) {
		return instructions // the Engine reports what is wrong with its prompts
	}
	sentence := prompt.From(prompts).Say("eval.classes", prompt.Values{"options": list})
	return strings.TrimSpace(instructions + "\n\n" + sentence)
}
