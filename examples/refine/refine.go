package main

import (
	"context"
	"fmt"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// Refine drafts an answer, and revises it until a critic finds nothing wrong. Like
// the built-in Reflection it resumes, streams, and makes the most of its budget.
var Refine = reasoning.StrategyFunc("refine", refine)

const maxRevisions = 2

func refine(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
	if err := run.Compete(task); err != nil { // revisions must not repeat a side effect
		return reasoning.Result{}, err
	}
	draft, err := run.Solve(ctx, reasoning.CoT{}, task)
	if err != nil {
		return draft, err
	}
	run = run.WithLastCall() // there is an answer now, so no call need be kept back for one
	for range maxRevisions {
		found, err := critique(ctx, run, task, draft)
		if err != nil || found.Correct {
			return draft, err
		}
		notes, err := run.Prompt("reflection.revise", map[string]string{"draft": draft.Working, "feedback": found.Check})
		if err != nil {
			return draft, err
		}
		revised, err := run.Solve(ctx, reasoning.Named("revise", reasoning.CoT{}), task.WithNotes(notes))
		if err != nil {
			return draft, err // the best so far
		}
		draft = revised
	}
	return draft, nil
}

type review struct {
	Check   string `json:"check"`
	Correct bool   `json:"correct"`
}

func critique(ctx context.Context, run *reasoning.Run, task reasoning.Task, draft reasoning.Result) (review, error) {
	text := fmt.Sprintf("%s\n\nSolution:\n%s\n%s\n\n", task.Question, draft.Working, draft.Text) +
		`Check the solution in one sentence. Reply in JSON with "check" and "correct" (true or false).`
	req := llm.Request{Label: "critique", Messages: task.Prompt(text)}
	return reasoning.AskFor[review](ctx, run, task, req, nil)
}
