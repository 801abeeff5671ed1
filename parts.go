package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/llm"
)

// This file has what the strategies that work in parts share.

// A part is a subquestion and what came of it.
type part struct {
	question string
	Result
	err error
}

// part returns the task of answering question on the way to t, given some findings.
func (t Task) part(question string, known []part) Task {
	return t.Sub(question).withNotes("Background: " + t.Question).withNotes(findings(known)).withNotes("For now, answer only this:")
}

// overview returns t for a call that plans or sums up, which a long document is
// kept out of.
func (t Task) overview() Task {
	if len(t.Document) > longDocument {
		t.Document = clip(t.Document, 1000)
	}
	return t
}

func (t Task) withNotes(notes string) Task {
	t.Notes = strings.TrimSpace(t.Notes + "\n\n" + notes)
	return t
}

// findings lists the parts with their answers.
func findings(parts []part) string {
	var b strings.Builder
	for _, p := range parts {
		found := cmp.Or(p.Answer, p.Text)
		if p.err != nil {
			found = "(not found out)"
		} else if len(p.Text) > len(p.Answer)+40 { // it says more than "The answer is …"
			found = p.Text
		}
		fmt.Fprintf(&b, "- %s → %s\n", p.question, clip(found, maxInput))
	}
	if len(parts) == 0 {
		return ""
	}
	return "Found so far:\n" + strings.TrimSpace(b.String())
}

// synthesize answers the task from its parts. A part that the model could not
// answer is only a gap, but one that failed makes the whole incomplete.
func synthesize(ctx context.Context, run *Run, task Task, parts []part) (Result, error) {
	var failure error
	for i, p := range parts {
		if p.Stop == StopQuestion {
			return Result{Text: p.Text, Stop: p.Stop}, p.err
		}
		if p.err != nil && !errors.Is(p.err, ErrNoAnswer) {
			failure = cmp.Or(failure, fmt.Errorf("reasoning: part %d of %d failed: %w", i+1, len(parts), p.err))
		}
	}
	if len(parts) > 0 && !slices.ContainsFunc(parts, func(p part) bool { return p.err == nil }) { // an answer would be a guess
		if failure != nil {
			return Result{}, failure
		}
		return Result{Text: parts[0].Text, Stop: parts[0].Stop}, parts[0].err
	}
	result, err := conclude(ctx, run, nil, task.overview().withNotes(findings(parts)))
	result.Working = strings.TrimSpace(findings(parts) + "\n" + result.Working)
	return result, cmp.Or(err, failure)
}

// conclude answers a task whose Notes hold the work, with s or else with one call,
// labelled "conclude", which may be the one that the budget keeps back.
func conclude(ctx context.Context, run *Run, s Strategy, task Task) (Result, error) {
	if s != nil {
		return run.Solve(ctx, named("conclude", s), task)
	}
	if task.Format.spec != nil || run.Class().ShortAnswer {
		prompt := task.Question + "\n\nUse what was worked out above, in a sentence or two. " + ending(run, task)
		return askForAnswer(ctx, run, task, llm.Request{Label: "conclude", Messages: task.Prompt(prompt)})
	}
	// All of this reply is for the user, and no one value in it is the answer.
	resp, err := run.Conclude(ctx, llm.Request{Label: "conclude", Messages: task.Prompt(task.Question + "\n\nUse what was worked out above to give your complete reply.")})
	if err != nil {
		return Result{}, err
	}
	result, err := ReadReply(resp, task)
	if err == nil && result.Working != "" {
		text := strings.TrimSpace(resp.Message.Content)
		result = Result{Answer: text, Text: text}
	}
	return result, err
}

// worker returns the strategy for a task that may need its tools, or has a document
// that only tools can read.
func worker(task Task, otherwise Strategy) Strategy {
	if len(task.Tools) > 0 || len(task.Document) > longDocument {
		return ReAct{}
	}
	return otherwise
}

// named runs s under a label that says what it is for.
func named(name string, s Strategy) Strategy {
	return stage{name, func(ctx context.Context, run *Run, task Task) (Result, error) { return run.Solve(ctx, s, task) }}
}
