package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/classify"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// Bare sends the request as it came, in one call, with no word added. It is the baseline
// that the other strategies have to beat, and right where the reply is the product, as in
// writing, code and chat. The whole reply is the Text, and streams as it is written.
//
// A Format only reads the reply: the model is not told of it, nor asked again. Tools are
// not offered, and no temperature is sent unless the Engine or a vote sets one.
type Bare struct{}

// Name returns "bare".
func (Bare) Name() string { return "bare" }

// Solve implements [Strategy].
func (b Bare) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, b.solve)
}

func (Bare) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	result, err := run.WithModelTemperature().Reply(ctx, task, llm.Request{Messages: task.Prompt(task.Question)})
	result.Working = ""
	if task.Format.IsZero() && isATurnInChat(result, task) && run.Class().FreeReply {
		return Result{Answer: result.Text, Text: result.Text}, nil
	}
	return result, err
}

// isATurnInChat reports whether what reads as no answer is a fair reply, since none was asked for.
func isATurnInChat(result Result, task Task) bool {
	if result.Stop == StopDontKnow {
		return len(task.Passages) == 0 && !classify.Read(task.Question).IsQuestion()
	}
	return result.Stop == StopQuestion
}

// Direct asks the question as it is, in one call. It is the cheapest strategy,
// and right for labels, lookups, chat, and models that think by themselves.
//
// A choice or a typed answer is held to a schema, and has a confidence of [BasisProbability]
// if the server gives log probabilities.
type Direct struct {
	// Template is the prompt, with {question}, and optionally {format} for the
	// sentence that asks for the task's Format.
	Template string
}

// Name returns "direct".
func (Direct) Name() string { return "direct" }

// Solve implements [Strategy].
func (d Direct) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, d.solve)
}

func (d Direct) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	prompts, err := prompt.From(run).With(prompt.Override{Name: "direct", Template: d.Template})
	if err != nil {
		return Result{}, err
	}
	values := prompt.Values{"question": task.Question, "format": ""}
	if !task.Format.IsZero() {
		wording := run.Wording(task)
		values["format"] = wording.AnswerOnly
		messages := task.Prompt(prompts.Render("direct", values))
		return run.Answer(ctx, task, llm.Request{Messages: messages, Schema: wording.AnswerOnlySchema})
	}

	// Any reply will do, so it can stream as the final text.
	result, err := run.Reply(ctx, task, llm.Request{Messages: task.Prompt(prompts.Render("direct", values))})
	result.Working = ""
	return result, err
}

// Templates for [CoT]. They are short, because a small model follows a short
// prompt better and every token of it is paid for.
const (
	// TemplateDefault has the model explain more than the prompt "cot" does.
	TemplateDefault = "{question}\n\nFirst explain your reasoning step by step, in {steps}. {format}"
	// TemplateMath is for calculations and word problems.
	TemplateMath = "{question}\n\nFirst work it out step by step, in {steps}, each with its " +
		"calculation as an equation. {format}"
	// TemplateDebug is for finding the cause of a fault.
	TemplateDebug = "{question}\n\nFirst explain, in {steps}, what should happen, what happens " +
		"instead, the cause and the fix. {format}"
	// TemplateLogic is for deductions and puzzles.
	TemplateLogic = "{question}\n\nFirst state the given facts and draw one conclusion at a time " +
		"from them alone, in {steps}. {format}"
	// TemplatePremises has the model flag what the question takes for granted.
	TemplatePremises = "{question}\n\nFirst say what this question assumes, starting with " +
		"\"Unverified:\" if that may not be true. Next reason in {steps}. {format}"
	// TemplateTerse saves tokens by leaving out the prose. It takes no step limit.
	TemplateTerse = "{question}\n\nFirst write each equation or key fact with its result, one per " +
		"line, with no explanation. {format}"
)

// CoT is chain-of-thought prompting (Wei et al. 2022; Kojima et al. 2022): the
// model writes out its steps before its answer. It makes one call, and one more
// if the reply holds no answer. Its confidence is that of [ChainConfidence].
type CoT struct {
	// Template is the prompt, with {question}, and optionally {steps} for words
	// such as "at most 4 short sentences" and {format} for the sentence that asks for
	// the answer, which is otherwise added at the end. Default: "cot" in [DefaultPrompts].
	Template string
	// MaxSteps is the most steps to ask for. Negative: no limit, which is the default.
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
	return run.Guard(ctx, task, c.solve)
}

func (c CoT) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	text, err := c.ask(run, task)
	if err != nil {
		return Result{}, err
	}
	return c.solveMessages(ctx, run, task, task.Prompt(text))
}

// ask returns the question with the request to reason about it.
func (c CoT) ask(run *Run, task Task) (string, error) {
	prompts, err := prompt.From(run).With(prompt.Override{Name: "cot", Template: c.Template})
	if err != nil {
		return "", err
	}
	limit := c.describeSteps(prompts)
	return prompts.Render("cot", prompt.Values{
		"question": task.Question,
		"steps":    limit,
		"manner":   c.describeManner(prompts, task, limit),
		"format":   run.Wording(task).AfterWorking,
	}), nil
}

func (c CoT) describeManner(prompts prompt.Renderer, task Task, limit string) string {
	switch {
	case c.MaxSteps > 0 || c.StepMarker != "":
		return prompts.Render("cot.manner.limited", prompt.Values{"steps": limit})
	case classify.Read(task.Question).Options() >= 0: // a concise model stops writing down the state of a puzzle
		return ""
	}
	return prompts.Render("cot.manner.concise", nil)
}

func (c CoT) describeSteps(prompts prompt.Renderer) string {
	text := describeLimit(prompts, c.MaxSteps)
	if c.MaxSteps == 0 {
		text = prompts.Render("cot.steps.default", prompt.Values{"steps": text})
	}
	if c.StepMarker == "" {
		return text
	}
	marker := strconv.Quote(strings.ReplaceAll(c.StepMarker, "{n}", "N"))
	return prompts.Render("cot.steps.marked", prompt.Values{"steps": text, "marker": marker})
}

func describeLimit(prompts prompt.Renderer, limit int) string {
	switch {
	case limit <= 0:
		return prompts.Render("cot.steps.any", nil)
	case limit == 1:
		return prompts.Render("cot.steps.one", nil)
	}
	return prompts.Render("cot.steps.many", prompt.Values{"n": strconv.Itoa(limit)})
}

// solveMessages sends a request that is already worded, and notes and judges the steps of the reply.
func (c CoT) solveMessages(ctx context.Context, run *Run, task Task, messages []llm.Message) (Result, error) {
	if c.ShowSteps || c.Clarify {
		run = run.WithDrafts()
	}
	result, flaws, err := c.chain(ctx, run, task, messages)
	if err == nil && c.Clarify && result.Confidence.Value < cmp.Or(c.ClarifyBelow, 0.7) {
		result = c.clarify(ctx, run, task, messages, result, flaws)
		err = context.Cause(ctx)
	}
	if err == nil && c.ShowSteps && result.Working != "" && !strings.HasPrefix(result.Text, result.Working) {
		result.Text = withWorking(result)
	}
	return result, err
}

// chain gets one chain of thought, notes its steps, and judges their structure.
func (c CoT) chain(
	ctx context.Context, run *Run, task Task, messages []llm.Message,
) (result Result, flaws []*prompt.Feedback, err error) {
	result, err = run.Answer(ctx, task, llm.Request{Messages: messages})
	thoughts := reply.SplitSteps(result.Working, c.markers()...)
	noteThoughts(run, thoughts)
	if err != nil {
		return result, nil, err
	}
	score, flaws := reply.ScoreChain(reply.Chain{
		Question: textutil.Clip(task.Question, prompt.MaxQuoted),
		Given:    givenIn(task),
		Steps:    thoughts,
		Final:    result.Text,
		Answer:   result.Answer,
	})
	result.Confidence = Confidence{Value: score, Basis: BasisStructure}
	if len(flaws) > 0 {
		run.Note(Step{Name: "flaws", Text: strings.Join(prompt.Renderer{}.RenderAll(flaws), "; "), Aside: true})
	}
	return result, flaws, nil
}

// maxThoughts is the most steps that a chain adds to the trace. The last holds the rest.
const maxThoughts = 1000

func noteThoughts(run *Run, thoughts []string) {
	for i, thought := range thoughts {
		if i == maxThoughts-1 {
			run.Note(Step{Kind: StepThought, Text: strings.Join(thoughts[i:], "\n")})
			return
		}
		run.Note(Step{Kind: StepThought, Text: thought})
	}
}

// givenIn returns what a chain may draw on beside the question.
func givenIn(task Task) string {
	given := []string{task.Instructions, task.Document, task.Notes}
	for _, p := range task.Passages {
		given = append(given, p.ID+" "+p.Text)
	}
	for _, m := range task.History[max(0, len(task.History)-8):] {
		given = append(given, m.Content)
	}
	for i := range given {
		given[i] = textutil.Clip(given[i], prompt.MaxQuoted)
	}
	return strings.Join(given, "\n")
}

// clarify returns the better of first and a second explanation.
func (c CoT) clarify(
	ctx context.Context, run *Run, task Task, messages []llm.Message, first Result, flaws []*prompt.Feedback,
) Result {
	prompts := prompt.From(run)
	objections := ""
	if len(flaws) > 0 {
		list := strings.Join(prompts.RenderAll(flaws), "; ")
		objections = prompts.Render("cot.clarify.flaws", prompt.Values{"flaws": list})
	}
	format := run.Wording(task).AfterWorking
	request := prompts.Render("cot.clarify", prompt.Values{"flaws": objections, "format": format})
	explanation := llm.Assistant(prompts.Solution(first.Working, first.Text, first.Answer))
	messages = append(slices.Clip(messages), explanation, llm.User(request))

	left, ok := run.Remaining(ctx)
	needed := textutil.EstimateTokens(messages...) + textutil.EstimateTokens(explanation)
	if !ok || left.MaxCalls == 1 || left.MaxTokens >= 0 && left.MaxTokens/2 < needed {
		run.Notef("too little budget is left to ask for a clearer explanation")
		return first
	}
	task.Reasks, task.Verify = -1, nil
	task.Budget = Budget{
		MaxCalls:  left.MaxCalls / 2,
		MaxTokens: left.MaxTokens / 2,
		MaxCost:   left.MaxCost / 2,
		Timeout:   left.Timeout / 2,
	}
	again := StrategyFunc("clarify", func(ctx context.Context, run *Run, task Task) (Result, error) {
		result, _, err := c.chain(ctx, run, task, messages)
		return result, err
	})
	second, err := run.Solve(ctx, again, task)
	if err != nil || second.Confidence.Value <= first.Confidence.Value {
		run.Notef("the first explanation stands")
		return first
	}
	return second
}

// withWorking returns a result's text after its working.
func withWorking(r Result) string {
	if r.Text == r.Answer && !answer.Read(r.Text, &answer.Spec{}).Marked {
		return r.Working + "\n\nAnswer: " + r.Text
	}
	return r.Working + "\n\n" + r.Text
}

func (c CoT) markers() []string {
	if c.StepMarker == "" {
		return nil
	}
	return []string{c.StepMarker}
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
	final := strings.TrimSuffix(example.Answer, ".")
	return b.String() + prompts.Render("example.answer", prompt.Values{"answer": final})
}
