package reasoning

import (
	"slices"
	"strings"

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
	index := similar.ByParts.Index(len(all), func(i int) string { return all[i].Question })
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

func wordExample(words prompt.Writer, example Example) string {
	answer := example.Answer
	if len(example.Steps) > 0 {
		steps := strings.Join(example.Steps, "\n")
		answer = words.Say("examples.worked", prompt.Values{"steps": steps, "answer": answer})
	}
	return words.Say("examples.one", prompt.Values{"question": example.Question, "answer": answer})
}
