package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/llm"
)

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
		return run.Delegate(ctx, cmp.Or(d.Of, reActOr(task, CoT{})), task)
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
