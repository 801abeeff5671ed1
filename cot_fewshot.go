package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/llm"
)

// FewShotCoT is [CoT] with worked examples, which the model sees as earlier turns
// of the chat and imitates.
type FewShotCoT struct {
	// Examples is the set to choose from. Default: those of the task or the Engine.
	Examples []Example
	// K is how many to show: those that share the most telling words with the
	// question. Default 3; negative: all.
	K int
	// Select replaces that choice, for example by one with embeddings.
	Select func(ctx context.Context, question string, examples []Example) ([]Example, error)
	// SkipCheck turns off [CheckArithmetic], with which the examples are otherwise
	// vetted before the model can copy a mistake from them.
	SkipCheck bool
	// CoT words the question. Its StepMarker also marks the examples' steps.
	CoT CoT
}

// Name returns "fewshot".
func (FewShotCoT) Name() string { return "fewshot" }

// Solve implements [Strategy].
func (f FewShotCoT) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, f.solve)
}

func (f FewShotCoT) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	examples, err := f.choose(ctx, run, task)
	if err != nil {
		return Result{}, err
	}
	text, err := f.CoT.ask(run, task)
	if err != nil {
		return Result{}, err
	}
	var turns []llm.Message
	for _, example := range examples {
		turns = append(turns, llm.User(example.Question), llm.Assistant(f.worked(prompt.From(run), example)))
	}
	return f.CoT.solveMessages(ctx, run, task, task.Prompt(text, turns...))
}

func (f FewShotCoT) choose(ctx context.Context, run *Run, task Task) ([]Example, error) {
	examples := f.Examples
	if len(examples) == 0 {
		examples = task.Examples
	}
	if err := f.vet(examples); err != nil {
		return nil, err
	}
	if f.Select != nil {
		return f.Select(ctx, task.Question, examples)
	}
	k := cmp.Or(f.K, 3)
	if k < 0 || k >= len(examples) {
		return examples, nil
	}
	entry := func(i int) retrieve.Entry { return retrieve.Entry{Text: examples[i].Question} }
	index := retrieve.ByWords.Index(len(examples), entry)
	var chosen []Example
	var numbers []int
	// The closest goes last, next to the question.
	for _, at := range slices.Backward(index.Nearest(task.Question, k)) {
		chosen = append(chosen, examples[at])
		numbers = append(numbers, at+1)
	}
	run.Notef("showing examples %v of %d", numbers, len(examples))
	return chosen, nil
}

func (f FewShotCoT) vet(examples []Example) error {
	if len(examples) == 0 {
		return errors.New("reasoning: FewShotCoT has no examples; set Examples on it, on the Task or on the Engine")
	}
	for i, example := range examples {
		if strings.TrimSpace(example.Question) == "" || strings.TrimSpace(example.Answer) == "" {
			return fmt.Errorf("reasoning: example %d needs both a Question and an Answer", i+1)
		}
		if f.SkipCheck || len(example.Steps) == 0 {
			continue
		}
		if err := CheckArithmetic(strings.Join(example.Steps, "\n")); err != nil {
			return fmt.Errorf("reasoning: in example %d, %w; correct it, or set FewShotCoT.SkipCheck", i+1, err)
		}
	}
	return nil
}

// worked writes an example's solution as the model should write its own.
func (f FewShotCoT) worked(prompts prompt.Renderer, example Example) string {
	var b strings.Builder
	for i, step := range example.Steps {
		if marker := f.CoT.StepMarker; marker != "" {
			b.WriteString(strings.TrimSpace(strings.ReplaceAll(marker, "{n}", strconv.Itoa(i+1))) + " ")
		}
		b.WriteString(step + "\n")
	}
	return b.String() + prompts.Render("example.answer", prompt.Values{"answer": strings.TrimSuffix(example.Answer, ".")})
}
