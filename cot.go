package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/similar"
	"github.com/reasoning/reasoning/internal/steps"
	"github.com/reasoning/reasoning/llm"
)

// Direct asks the question as it is, in one call. It is the cheapest strategy,
// and right for lookups, chat, and models that think by themselves.
type Direct struct {
	// Template is the prompt, with {question}, and optionally {format} for the
	// sentence that asks for the task's Format.
	Template string
}

// Name returns "direct".
func (Direct) Name() string { return "direct" }

// Solve implements [Strategy].
func (d Direct) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	format := ""
	switch options, isChoice := strings.CutPrefix(task.Format.String(), "one of: "); {
	case isChoice:
		format = "Options: " + options + ".\n\nReply with only the option."
	case task.Format.typed != nil:
		format = task.Format.Instruction()
	case task.Format.spec != nil:
		format = "Reply with only the answer, which is " + task.Format.String() + "."
	}
	prompt, err := fill(cmp.Or(d.Template, "{question}\n\n{format}"), "{question}", task.Question, "{format}", format)
	if err != nil {
		return Result{}, err
	}
	req := llm.Request{Messages: task.Prompt(prompt)}
	if task.Format.spec != nil {
		return askForAnswer(ctx, run, task, req)
	}
	// Any reply will do, so it can stream as the final text.
	resp, err := run.ConcludeVerbatim(ctx, req)
	if err != nil {
		return Result{}, err
	}
	result, err := ReadReply(resp, task)
	result.Text, result.Working = strings.TrimSpace(resp.Message.Content), ""
	return result, err
}

// Templates for [CoT]. They are short, because a small model follows a short
// prompt better and every token of it is paid for.
const (
	// TemplateDefault suits most questions.
	TemplateDefault = "{question}\n\nFirst explain your reasoning step by step, in {steps}. {format}"
	// TemplateMath is for calculations and word problems.
	TemplateMath = "{question}\n\nFirst work it out step by step, in {steps}, each with its calculation as an equation. {format}"
	// TemplateDebug is for finding the cause of a fault.
	TemplateDebug = "{question}\n\nFirst explain, in {steps}, what should happen, what happens instead, the cause and the fix. {format}"
	// TemplateLogic is for deductions and puzzles.
	TemplateLogic = "{question}\n\nFirst state the given facts and draw one conclusion at a time from them alone, in {steps}. {format}"
	// TemplatePremises has the model flag what the question takes for granted.
	TemplatePremises = "{question}\n\nFirst say what this question assumes, starting with \"Unverified:\" if that may not be true. Next reason in {steps}. {format}"
	// TemplateTerse saves tokens by leaving out the prose. It takes no step limit.
	TemplateTerse = "{question}\n\nFirst write each equation or key fact with its result, one per line, with no explanation. {format}"
)

// CoT is chain-of-thought prompting (Wei et al. 2022; Kojima et al. 2022): the
// model writes out its steps before its answer. It makes one call, and one more
// if the reply holds no answer. Its confidence is that of [ChainConfidence].
type CoT struct {
	// Template is the prompt, with {question}, and optionally {steps} for words
	// such as "at most 4 short sentences" and {format} for the sentence that asks for
	// the answer, which is otherwise added at the end. Default: [TemplateDefault].
	Template string
	// MaxSteps is the most steps to ask for. Default: 2 for a simple task, 8 for a
	// complex one, and 4 for a moderate one, or fewer if it is a word problem with few
	// numbers. Negative: no limit.
	MaxSteps int
	// StepMarker is what the model should start each step with, such as "→" or
	// "Step {n}:". Default: its own habit.
	StepMarker string
	// ShowSteps puts the working in the reply's Text too, and not only in the trace.
	ShowSteps bool
	// Clarify asks once for a clearer explanation, on half of the remaining budget,
	// if the chain's structure scores below ClarifyBelow (default 0.7). The better
	// of the two is kept.
	Clarify      bool
	ClarifyBelow float64
}

// Name returns "cot".
func (CoT) Name() string { return "cot" }

// Solve implements [Strategy].
func (c CoT) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	prompt, err := c.prompt(run, task, task.Question)
	if err != nil {
		return Result{}, err
	}
	return c.think(ctx, run, task, task.Prompt(prompt))
}

func (c CoT) prompt(run *Run, task Task, question string) (string, error) {
	limit := cmp.Or(c.MaxSteps, stepsFor(run.Class(), question))
	steps := "short sentences" // asked for "steps", a small model lists what it would do
	if limit > 0 {
		steps = "at most " + count(limit, "short sentence")
	}
	if c.StepMarker != "" {
		steps += fmt.Sprintf(", each on a new line that starts with %q", strings.ReplaceAll(c.StepMarker, "{n}", "N"))
	}
	template := cmp.Or(c.Template, TemplateDefault)
	if !strings.Contains(template, "{format}") {
		template += "\n\n{format}"
	}
	return fill(template, "{question}", question, "{steps}", steps, "{format}", ending(run, task))
}

// stepsFor returns how many steps to allow. A model fills the room that it is given by
// restating the question, and n numbers take n-1 operations to combine.
func stepsFor(class Class, question string) int {
	switch class.Level {
	case LevelSimple:
		return 2
	case LevelModerate:
		if n := len(aNumber.FindAllStringIndex(strings.ToLower(clip(question, 4000)), 5)); n >= 2 && class.ShortAnswer && !class.Dependent {
			return max(2, n-1)
		}
		return 4
	}
	return 8
}

func (c CoT) think(ctx context.Context, run *Run, task Task, messages []llm.Message) (Result, error) {
	result, flaws, err := c.chain(ctx, run, task, messages)
	if err == nil && c.Clarify && result.Confidence.Value < cmp.Or(c.ClarifyBelow, 0.7) {
		result, err = c.clarify(ctx, run, task, messages, result, flaws), ended(ctx)
	}
	if c.ShowSteps && err == nil && result.Working != "" {
		if !answer.Read(result.Text, task.Format.rules()).Marked && result.Text == result.Answer {
			result.Text = "Answer: " + result.Text
		}
		result.Text = result.Working + "\n\n" + result.Text
	}
	return result, err
}

// chain gets one chain of thought, notes its steps, and judges their structure.
func (c CoT) chain(ctx context.Context, run *Run, task Task, messages []llm.Message) (result Result, flaws []string, err error) {
	result, err = askForAnswer(ctx, run, task, llm.Request{Messages: messages})
	thoughts := steps.Split(result.Working, c.markers()...)
	for _, step := range thoughts {
		run.Note(Step{Kind: StepThought, Text: step})
	}
	if err == nil {
		if result.Confidence, flaws = structure(task, thoughts, result); flaws != nil {
			run.Note(Step{Name: "flaws", Text: strings.Join(flaws, "; ")})
		}
	}
	return result, flaws, err
}

// clarify returns the better of first and a second explanation.
func (c CoT) clarify(ctx context.Context, run *Run, task Task, messages []llm.Message, first Result, flaws []string) Result {
	left, ok := run.Remaining(ctx)
	nudge := "Explain that again more clearly, one step at a time, checking each. "
	if flaws != nil {
		nudge += "In your explanation " + strings.Join(flaws, "; ") + ". "
	}
	messages = append(messages, llm.Assistant(first.written()), llm.User(nudge+ending(run, task)))
	again := task
	again.Budget, again.Reasks, again.Verify = left.half(), -1, nil
	need := estimate(llm.Request{Messages: messages}, llm.Response{Message: llm.Assistant(first.written())})
	if !ok || left.MaxCalls == 1 || left.MaxTokens >= 0 && again.Budget.MaxTokens < need.InputTokens+need.OutputTokens {
		run.notef("too little budget is left to ask for a clearer explanation")
		return first
	}
	second, err := run.Solve(ctx, stage{"clarify", func(ctx context.Context, run *Run, task Task) (Result, error) {
		result, _, err := c.chain(ctx, run, task, messages)
		return result, err
	}}, again)
	if err != nil || second.Confidence.Value <= first.Confidence.Value {
		run.notef("the first explanation stands")
		return first
	}
	return second
}

func (c CoT) markers() []string {
	if c.StepMarker == "" {
		return nil
	}
	return []string{c.StepMarker}
}

// An Example is a question with a worked answer.
type Example struct {
	Question string   `json:"question"`
	Steps    []string `json:"steps,omitempty"`
	Answer   string   `json:"answer"`
}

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
	examples, err := f.choose(ctx, run, task)
	if err != nil {
		return Result{}, err
	}
	var turns []llm.Message
	for _, ex := range examples {
		turns = append(turns, llm.User(ex.Question), llm.Assistant(ex.worked(f.CoT.StepMarker)))
	}
	prompt, err := f.CoT.prompt(run, task, task.Question)
	if err != nil {
		return Result{}, err
	}
	return f.CoT.think(ctx, run, task, task.Prompt(prompt, turns...))
}

func (f FewShotCoT) choose(ctx context.Context, run *Run, task Task) ([]Example, error) {
	examples := f.Examples
	if len(examples) == 0 {
		examples = task.Examples
	}
	if len(examples) == 0 {
		return nil, errors.New("reasoning: FewShotCoT has no examples; set Examples on it, on the Task or on the Engine")
	}
	questions := make([]string, len(examples))
	for i, ex := range examples {
		if strings.TrimSpace(ex.Question) == "" || strings.TrimSpace(ex.Answer) == "" {
			return nil, fmt.Errorf("reasoning: example %d needs both a Question and an Answer", i+1)
		}
		if questions[i] = ex.Question; f.SkipCheck {
			continue
		}
		if err := CheckArithmetic(strings.Join(ex.Steps, "\n")); err != nil {
			return nil, fmt.Errorf("reasoning: in example %d, %w; correct it, or set FewShotCoT.SkipCheck", i+1, err)
		}
	}
	if f.Select != nil {
		return f.Select(ctx, task.Question, examples)
	}
	k := cmp.Or(f.K, 3)
	if k < 0 || k >= len(examples) {
		return examples, nil
	}
	// The closest goes last, next to the question.
	chosen, numbers := make([]Example, k), make([]int, k)
	for i, at := range similar.Rank(task.Question, questions)[:k] {
		chosen[k-1-i], numbers[k-1-i] = examples[at], at+1
	}
	run.notef("showing examples %v of %d", numbers, len(examples))
	return chosen, nil
}

// worked writes the example's solution as the model should write its own.
func (e Example) worked(marker string) string {
	var b strings.Builder
	for i, step := range e.Steps {
		if marker != "" {
			b.WriteString(strings.TrimSpace(strings.ReplaceAll(marker, "{n}", fmt.Sprint(i+1))) + " ")
		}
		b.WriteString(step + "\n")
	}
	return b.String() + "The answer is " + strings.TrimSuffix(e.Answer, ".") + "."
}
