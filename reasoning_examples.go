package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/llm"
)

// Embeddings finds the examples that are nearest to a question in meaning, for Engine.Embeddings.
// It embeds the first 2000 bytes of each question, and of each example, whose vector it keeps in memory.
// Those calls are in no budget, usage or recording. If one fails, so does the run.
// It is safe for concurrent use, and Engines may share it.
type Embeddings struct {
	modelName string
	meaning   *retrieve.Meaning
}

// NewEmbeddings returns Embeddings that come from model.
func NewEmbeddings(model llm.Embedder) *Embeddings {
	if model == nil {
		return &Embeddings{}
	}
	return &Embeddings{modelName: cmp.Or(model.ModelName(), "default"), meaning: retrieve.ByMeaning(model.Embed)}
}

// ModelName returns the name of the model, or "" if e is nil.
func (e *Embeddings) ModelName() string {
	if e == nil {
		return ""
	}
	return e.modelName
}

// withNearestExamples returns task with only the examples that are most like its
// question, and with those in its Notes, which every strategy shows.
func (e *Engine) withNearestExamples(ctx context.Context, run *Run, task Task) (Task, error) {
	all := task.Examples
	isBare := task.Strategy != nil && task.Strategy.Name() == (Bare{}).Name()
	if e.NearestExamples <= 0 || len(all) == 0 || isBare {
		return task, nil
	}
	nearest, err := e.nearestExamples(ctx, task)
	if err != nil {
		return task, err
	}
	prompts := prompt.From(run)
	var shown []string
	task.Examples = nil
	// The closest goes last, next to the question.
	for _, at := range slices.Backward(nearest) {
		task.Examples = append(task.Examples, all[at])
		shown = append(shown, wordExample(prompts, all[at]))
	}
	return task.WithNotes(prompts.Render("examples", prompt.Values{"examples": strings.Join(shown, "\n\n")})), nil
}

// nearestExamples returns places in the task's Examples, the nearest first.
func (e *Engine) nearestExamples(ctx context.Context, task Task) ([]int, error) {
	count, entry := len(task.Examples), entriesOf(task.Examples, task.Format)
	if e.Embeddings == nil {
		return retrieve.ByParts.Index(count, entry).Nearest(task.Question, e.NearestExamples), nil
	}
	if e.Embeddings.meaning == nil {
		return nil, errors.New("reasoning: Engine.Embeddings has no model; give one to NewEmbeddings")
	}
	nearest, err := e.Embeddings.meaning.Nearest(ctx, task.Question, e.NearestExamples, count, entry)
	if err != nil {
		name := e.Embeddings.modelName
		return nil, fmt.Errorf("reasoning: the embedding model %s, for the nearest examples: %w", name, err)
	}
	return nearest, nil
}

// manyClasses is the number of labels from which an example is also judged by the others
// with its label. With fewer, one label would crowd out the rest.
const manyClasses = 10

func entriesOf(examples []Example, format Format) func(i int) retrieve.Entry {
	options := format.rules().Options
	hasManyClasses := len(options) >= manyClasses && !slices.ContainsFunc(options, isLettered)
	return func(i int) retrieve.Entry {
		if hasManyClasses {
			return retrieve.Entry{Text: examples[i].Question, Class: examples[i].Answer}
		}
		return retrieve.Entry{Text: examples[i].Question}
	}
}

// isLettered reports whether an option is one of a multiple choice, whose letter says nothing of the question.
func isLettered(option answer.Option) bool { return len(option.Name) == 1 || option.HasLetterAndText() }

func wordExample(prompts prompt.Renderer, example Example) string {
	answer := example.Answer
	if len(example.Steps) > 0 {
		steps := strings.Join(example.Steps, "\n")
		answer = prompts.Render("examples.worked", prompt.Values{"steps": steps, "answer": answer})
	}
	return prompts.Render("examples.one", prompt.Values{"question": example.Question, "answer": answer})
}
