package reasoning

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/similar"
)

// withNearestExamples returns task with only the n examples that are most like its
// question, and with those in its Notes, which every strategy shows.
func withNearestExamples(run *Run, task Task, n int) Task {
	all := task.Examples
	if isBare := task.Strategy != nil && task.Strategy.Name() == (Bare{}).Name(); n <= 0 || len(all) == 0 || isBare {
		return task
	}
	index := indexExamples(all, task.Format)
	words := prompt.From(run)
	var shown []string
	task.Examples = nil
	// The closest goes last, next to the question.
	for _, at := range slices.Backward(index.Nearest(task.Question, n)) {
		task.Examples = append(task.Examples, all[at])
		shown = append(shown, wordExample(words, all[at]))
	}
	return task.WithNotes(words.Say("examples", prompt.Values{"examples": strings.Join(shown, "\n\n")}))
}

// manyClasses is the number of labels from which an example is also judged by the others
// with its label. With fewer, one label would crowd out the rest.
const manyClasses = 10

func indexExamples(examples []Example, format Format) *similar.Index {
	options := format.rules().Options
	hasManyClasses := len(options) >= manyClasses && !slices.ContainsFunc(options, isLettered)
	return similar.ByParts.Index(len(examples), func(i int) similar.Entry {
		if hasManyClasses {
			return similar.Entry{Text: examples[i].Question, Class: examples[i].Answer}
		}
		return similar.Entry{Text: examples[i].Question}
	})
}

// isLettered reports whether an option is one of a multiple choice, whose letter says nothing of the question.
func isLettered(option answer.Option) bool { return len(option.Name) == 1 || option.HasLetterAndText() }

func wordExample(words prompt.Writer, example Example) string {
	answer := example.Answer
	if len(example.Steps) > 0 {
		steps := strings.Join(example.Steps, "\n")
		answer = words.Say("examples.worked", prompt.Values{"steps": steps, "answer": answer})
	}
	return words.Say("examples.one", prompt.Values{"question": example.Question, "answer": answer})
}
