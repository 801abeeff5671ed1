package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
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
		return run.Delegate(ctx, orDefault(l.Of, task), task)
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
	req.Schema = schemaUnless(l.Template, reply.ListSchema("questions", 1, l.MaxParts))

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

// Decompose plans subtasks with their dependencies, solves each as soon as those
// it needs are done, and then puts the answers together (Khot et al. 2022).
//
// A plan that is empty, cyclic, too large or refers to nothing is asked for again,
// and then one chain answers instead; the trace says so. A subtask that claims to
// need itself keeps only its needs that come before it. If a subtask fails, those
// that do not need it go on, and the answer made of them comes with its error.
type Decompose struct {
	// Of solves each subtask. Default: [ReAct] if the task has tools, else a short [CoT].
	Of Strategy
	// MaxSubtasks is the most subtasks. Default 6.
	MaxSubtasks int
	// Template takes {question} and {n}, and must ask for JSON in which "subtasks"
	// lists objects with "id", "question" and "needs", a list of ids.
	Template string
}

// Name returns "decompose".
func (Decompose) Name() string { return "decompose" }

// Solve implements [Strategy].
func (d Decompose) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, d.solve)
}

func (d Decompose) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	subtasks, err := d.plan(ctx, run, task)
	if errors.Is(err, ErrNoAnswer) {
		run.Notef("the plan is of no use, so one chain answers the question (%v)", err)
		return run.Delegate(ctx, orDefault(d.Of, task), task)
	}
	if err != nil {
		return Result{}, err
	}
	for i, subtask := range subtasks {
		run.Note(Step{Name: "plan", Text: describeSubtask(i, subtask), Aside: true})
	}

	found, err := d.solveAll(ctx, run, task, subtasks)
	if run.Futile(ctx, err) {
		return Result{Working: found.Notes(run)}, err
	}
	return found.Conclude(ctx, run, task)
}

// plan asks for the subtasks. If the model gives no usable plan, the error is [ErrNoAnswer].
func (d Decompose) plan(ctx context.Context, run *Run, task Task) ([]reply.Subtask, error) {
	limit := cmp.Or(d.MaxSubtasks, 6)
	if limit < 2 {
		return nil, errors.New("reasoning: Decompose.MaxSubtasks must be at least 2; use 0 for the default")
	}
	prompts, err := prompt.From(run).With(prompt.Override{Name: "decompose.plan", Template: d.Template})
	if err != nil {
		return nil, err
	}
	text := prompts.Render("decompose.plan", prompt.Values{"question": task.Question, "n": strconv.Itoa(limit)})
	task.Document = retrieve.Overview(prompts, task.Document)
	req := llm.Request{Label: "plan", Messages: task.Prompt(text), Schema: reply.SubtasksSchema}
	if run.Resuming() {
		limit = math.MaxInt
	}
	var subtasks []reply.Subtask
	err = run.AskUntil(ctx, task, req, func(text string) (problem error) {
		subtasks, problem = reply.ReadSubtasks(text, limit)
		return problem
	})
	return subtasks, err
}

// solveAll starts each subtask as soon as those that it needs are done. The error is all of theirs.
func (d Decompose) solveAll(ctx context.Context, run *Run, task Task, subtasks []reply.Subtask) (Findings, error) {
	solver := cmp.Or(d.Of, reActOr(task, CoT{MaxSteps: 2}))
	found := make(Findings, len(subtasks))
	done := make([]chan struct{}, len(subtasks))
	for i, subtask := range subtasks {
		found[i].Question = subtask.Question
		done[i] = make(chan struct{})
	}
	err := run.Each(ctx, "part", len(subtasks), func(ctx context.Context, run *Run, i int) error {
		defer close(done[i])
		own := &found[i]
		var known Findings
		for _, need := range subtasks[i].Needs {
			<-done[need]
			if found[need].Err != nil {
				own.Err = fmt.Errorf("%w: it needs subtask %d, which has none", ErrNoAnswer, need+1)
				return own.Err
			}
			known = append(known, found[need])
		}
		own.Result, own.Err = run.Solve(ctx, solver, known.Subtask(run, task, own.Question))
		return own.Err
	})
	return found, err
}

func describeSubtask(at int, subtask reply.Subtask) string {
	text := fmt.Sprintf("%d. %s", at+1, subtask.Question)
	for _, need := range subtask.Needs {
		text += fmt.Sprintf(" (after %d)", need+1)
	}
	return text
}

// A Finding is a question on the way to a task's answer, and what came of it.
type Finding struct {
	Question string
	Result
	Err error
}

// Findings are what a strategy that works in parts has found out so far.
type Findings []Finding

// Notes lists the findings for a prompt. It returns "" if there are none.
func (f Findings) Notes(run *Run) string {
	if len(f) == 0 {
		return ""
	}
	prompts := prompt.From(run)
	lines := make([]string, len(f))
	for i, finding := range f {
		lines[i] = "- " + finding.Question + " → " + prompts.Clip(finding.found(prompts), prompt.MaxQuoted)
	}
	return prompts.Render("parts.found", prompt.Values{"findings": strings.TrimSpace(strings.Join(lines, "\n"))})
}

func (f Finding) found(prompts prompt.Renderer) string {
	switch {
	case f.Err != nil:
		return prompts.Render("parts.not_found", nil)
	case len(f.Text) > len(f.Answer)+40: // it says more than "The answer is …"
		return f.Text
	}
	return cmp.Or(f.Answer, f.Text)
}

// Subtask returns the task of answering question on the way to task, with the findings in view.
func (f Findings) Subtask(run *Run, task Task, question string) Task {
	prompts := prompt.From(run)
	return task.Sub(question).
		WithNotes(prompts.Render("parts.background", prompt.Values{"question": task.Question})).
		WithNotes(f.Notes(run)).
		WithNotes(prompts.Render("parts.only", nil))
}

// Conclude answers task from its Notes and the findings, in a call named "conclude"
// that it makes as [Run.Conclude] does.
//
// A part that the model could not answer is only a gap. If one failed in another way, the
// answer comes with its error. If one asked the user a question, or none has an answer,
// that is the result, and there is no call.
func (f Findings) Conclude(ctx context.Context, run *Run, task Task) (Result, error) {
	if at := slices.IndexFunc(f, func(f Finding) bool { return f.Stop == StopQuestion }); at >= 0 {
		return Result{Text: f[at].Text, Stop: StopQuestion}, f[at].Err
	}
	failure := f.firstFailure()
	anyFound := slices.ContainsFunc(f, func(f Finding) bool { return f.Err == nil })
	if len(f) > 0 && !anyFound { // an answer would be a guess
		if failure != nil {
			return Result{}, failure
		}
		return Result{Text: f[0].Text, Stop: f[0].Stop}, f[0].Err
	}

	notes := f.Notes(run)
	task.Document = retrieve.Overview(prompt.From(run), task.Document)
	result, err := concludeFromNotes(ctx, run, task.WithNotes(notes))
	result.Working = strings.TrimSpace(notes + "\n" + result.Working)
	result.Citations = f.citations() // unless the conclusion has its own
	return result, cmp.Or(err, failure)
}

func (f Findings) citations() []string {
	var all []string
	for _, finding := range f {
		for _, id := range finding.Citations {
			if !slices.Contains(all, id) {
				all = append(all, id)
			}
		}
	}
	return all
}

func (f Findings) firstFailure() error {
	for i, finding := range f {
		if finding.Err != nil && !errors.Is(finding.Err, ErrNoAnswer) {
			return fmt.Errorf("reasoning: part %d of %d failed: %w", i+1, len(f), finding.Err)
		}
	}
	return nil
}

func concludeFromNotes(ctx context.Context, run *Run, task Task) (Result, error) {
	prompts := prompt.From(run)
	if !task.Format.IsZero() || run.Class().ShortAnswer {
		format := run.Wording(task).AfterWorking
		text := prompts.Render("parts.conclude", prompt.Values{"question": task.Question, "format": format})
		return run.Answer(ctx, task, llm.Request{Label: "conclude", Messages: task.Prompt(text)})
	}

	// All of this reply is for the user, and no one value in it is the answer.
	text := prompts.Render("parts.conclude_reply", prompt.Values{"question": task.Question})
	result, err := run.Reply(ctx, task, llm.Request{Label: "conclude", Messages: task.Prompt(text)})
	if err == nil && result.Working != "" {
		result = Result{Answer: result.Text, Text: result.Text}
	}
	return result, err
}
