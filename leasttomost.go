package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// LeastToMost breaks a question into easier ones, answers them in order with the
// earlier answers in view, and then concludes (Zhou et al. 2022). If the model gives
// no usable list, it falls back on one chain, and the trace says so.
type LeastToMost struct {
	// Of answers each part. Default: [ReAct] if the task has tools, [FewShotCoT] if
	// there are examples, and otherwise a short [CoT].
	Of Strategy
	// MaxParts is the most subquestions. Default 4.
	MaxParts int
	// SingleCall asks for the subquestions and their answers in one reply, unless
	// the task has tools.
	SingleCall bool
	// Examples show the model both how to break a question down and how to answer.
	Examples []Breakdown
	// Template asks for the list of subquestions, or with SingleCall for the whole
	// solution. It takes {question}, {n} and, with SingleCall, {format}.
	Template string
}

// A Breakdown is a worked example for [LeastToMost].
type Breakdown struct {
	Question string `json:"question"`
	// Parts are the subquestions in order, each with its working and answer. The
	// answer of the last one is that of the whole.
	Parts []Example `json:"parts"`
}

// Name returns "leasttomost".
func (LeastToMost) Name() string { return "leasttomost" }

// Solve implements [Strategy].
func (l LeastToMost) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, l.solve)
}

func (l LeastToMost) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	l.MaxParts = cmp.Or(l.MaxParts, 4)
	if err := l.validate(); err != nil {
		return Result{}, err
	}
	if l.SingleCall && len(task.Tools) == 0 {
		return l.inOneCall(ctx, run, task)
	}

	questions, err := l.breakDown(ctx, run, task)
	if err != nil {
		return Result{}, err
	}
	if len(questions) == 0 {
		run.Notef("there are no usable subquestions, so one chain answers the question")
		return run.Delegate(ctx, cmp.Or(l.Of, reActOr(task, CoT{})), task)
	}
	notePlan(run, questions)

	solver := Named("part", cmp.Or(l.Of, reActOr(task, l.defaultSolver(run))))
	var found Findings
	for _, question := range questions {
		result, err := run.Solve(ctx, solver, found.Subtask(run, task, question))
		if run.Futile(ctx, err) {
			return Result{Working: found.Notes(run)}, err
		}
		found = append(found, Finding{Question: question, Result: result, Err: err})
	}
	return found.Conclude(ctx, run, task)
}

func (l LeastToMost) validate() error {
	if l.MaxParts < 1 {
		return errors.New("reasoning: LeastToMost.MaxParts is negative; use 0 for the default")
	}
	for i, example := range l.Examples {
		if len(example.Parts) == 0 {
			return fmt.Errorf("reasoning: example %d of LeastToMost has no Parts", i+1)
		}
		if err := CheckArithmetic(example.worked(prompt.Renderer{})); err != nil {
			return fmt.Errorf("reasoning: in example %d, %w; correct it", i+1, err)
		}
	}
	return nil
}

// breakDown asks for the subquestions. If the model gives no usable list, there are none.
func (l LeastToMost) breakDown(ctx context.Context, run *Run, task Task) ([]string, error) {
	own := prompt.Override{Name: "leasttomost.plan", Template: l.Template}
	if l.SingleCall {
		own.Allows = "format"
	}
	prompts, err := prompt.From(run).With(own)
	if err != nil {
		return nil, err
	}
	limit := strconv.Itoa(l.MaxParts)
	ask := func(question string) string {
		return prompts.Render("leasttomost.plan", prompt.Values{"question": question, "n": limit})
	}
	var turns []llm.Message
	for _, example := range l.Examples {
		turns = append(turns, llm.User(ask(example.Question)), llm.Assistant(example.questionsAsJSON()))
	}
	task.Document = retrieve.Overview(prompts, task.Document)
	req := llm.Request{Label: "plan", Messages: task.Prompt(ask(task.Question), turns...)}
	if l.Template == "" {
		req.Schema = reply.ListSchema("questions", 1, l.MaxParts)
	}

	var questions []string
	err = run.AskUntil(ctx, task, req, func(text string) error {
		questions = slices.Compact(reply.ReadList(text, ask(""), "questions"))
		looksLikeList := strings.ContainsAny(strings.TrimSpace(text), "[?？\n")
		switch {
		case len(questions) == 0 || !looksLikeList:
			return prompt.NewFeedback("leasttomost.none", nil)
		case len(questions) > l.MaxParts && !run.Resuming():
			return prompt.NewFeedback("leasttomost.too_many", prompt.Values{"n": limit})
		}
		return nil
	})
	if errors.Is(err, ErrNoAnswer) {
		return nil, nil
	}
	// The conclusion answers the question itself.
	isTheWhole := func(question string) bool { return strings.HasSuffix(strings.TrimSpace(task.Question), question) }
	return slices.DeleteFunc(questions, isTheWhole), err
}

func notePlan(run *Run, questions []string) {
	lines := make([]string, len(questions))
	for i, question := range questions {
		lines[i] = fmt.Sprintf("Q %d: %s", i+1, textutil.Clip(question, prompt.MaxQuoted))
	}
	run.Note(Step{Name: "plan", Text: strings.Join(lines, "\n"), Aside: true})
}

// defaultSolver returns a short chain, which is shown the parts of the examples as it
// will be shown its own.
func (l LeastToMost) defaultSolver(run *Run) Strategy {
	short := CoT{MaxSteps: 2}
	var shown []Example
	for _, example := range l.Examples {
		var found Findings
		for _, part := range example.Parts {
			notes := found.Subtask(run, Task{Question: example.Question}, part.Question).Notes
			found = append(found, Finding{Question: part.Question, Result: Result{Answer: part.Answer}})
			part.Question = notes + "\n\n" + part.Question
			shown = append(shown, part)
		}
	}
	if len(shown) == 0 {
		return short
	}
	return FewShotCoT{CoT: short, Examples: shown}
}

func (l LeastToMost) inOneCall(ctx context.Context, run *Run, task Task) (Result, error) {
	prompts, err := prompt.From(run).With(prompt.Override{Name: "leasttomost.single", Template: l.Template})
	if err != nil {
		return Result{}, err
	}
	text := prompts.Render("leasttomost.single", prompt.Values{
		"question": task.Question,
		"n":        strconv.Itoa(l.MaxParts),
		"format":   run.Wording(task).AfterWorking,
	})
	var turns []llm.Message
	for _, example := range l.Examples {
		turns = append(turns, llm.User(example.Question), llm.Assistant(example.worked(prompts)))
	}
	return CoT{}.solveMessages(ctx, run, task, task.Prompt(text, turns...))
}

func (b Breakdown) questionsAsJSON() string {
	var questions []string
	for _, part := range b.Parts {
		questions = append(questions, part.Question)
	}
	data, _ := json.Marshal(map[string][]string{"questions": questions}) // strings always encode
	return string(data)
}

// worked writes b's solution as the model should write its own.
func (b Breakdown) worked(prompts prompt.Renderer) string {
	var text strings.Builder
	for i, part := range b.Parts {
		fmt.Fprintf(&text, "%d. %s %s\n", i+1, part.Question, cmp.Or(strings.Join(part.Steps, " "), part.Answer))
	}
	last := strings.TrimSuffix(b.Parts[len(b.Parts)-1].Answer, ".")
	return text.String() + prompts.Render("example.answer", prompt.Values{"answer": last})
}
