package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/llm"
)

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
