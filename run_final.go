package reasoning

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// This file is how the outermost run comes to its answer.

// solveOutermost solves the Engine's task. If the calls run out before there is
// an answer, it spends the one that was kept back on getting one.
func (r *Run) solveOutermost(ctx context.Context, task Task) (Result, error) {
	r.openChat(ctx)
	run := *r
	result, err := run.dispatch(ctx, nil, &task)
	r.class = run.class
	result.Confidence = r.session.calibration.Apply(result.Confidence)
	if err == nil {
		err = result.Confidence.meets(task.MinConfidence)
		if err != nil {
			result.Stop = StopUnsure
		}
	}
	if needsForcedAnswer(result, err) && r.hasKeptCall(ctx) {
		return r.forceAnswer(ctx, task, result, err)
	}
	return result, err
}

// needsForcedAnswer reports whether the budget ended a strategy that has nothing to
// show. One that stopped at a limit of its own has made its last call already.
func needsForcedAnswer(result Result, err error) bool {
	hasReply := result.Answer != "" || result.Text != "" && result.Stop == StopBudget
	return errors.Is(err, ErrBudget) && !hasReply && result.Stop != StopLimit
}

// forceAnswer asks for an answer from the work so far. If there is none, result stands.
func (r *Run) forceAnswer(ctx context.Context, task Task, result Result, why error) (Result, error) {
	words := prompt.From(r)
	notes := r.workSoFar()
	if notes != "" {
		notes = words.Say("final.notes", prompt.Values{"notes": notes})
	}
	text := words.Say("final", prompt.Values{
		"question": task.Question,
		"notes":    notes,
		"format":   task.Format.instruction(words),
	})
	req := llm.Request{Label: "final", Schema: task.Format.Schema(), Messages: task.Prompt(text)}
	resp, err := r.concludeAfterWorking(ctx, req, task.Format)
	if err != nil {
		return result, fmt.Errorf("%w; the last call failed too: %w", why, err)
	}
	forced, err := r.ReadReply(resp, task)
	if err != nil && forced.Stop != StopDontKnow {
		return result, why
	}
	forced.Citations = citationsOf(forced, &task)
	forced.Confidence, forced.Stop = Confidence{}, StopBudget
	return forced, why
}

// workSoFar returns the latest complete replies and tool results, within a size
// that a small model can read.
func (r *Run) workSoFar() string {
	const maxNotes, maxBytes = 8, 4000
	r.session.mu.Lock()
	steps := r.session.root.steps()
	r.session.mu.Unlock()
	notes := appendWork(nil, steps)
	notes = notes[max(0, len(notes)-maxNotes):]
	for i, note := range notes {
		notes[i] = prompt.From(r).Clip(note, maxBytes/len(notes))
	}
	return strings.Join(notes, "\n")
}

func appendWork(notes []string, steps []Step) []string {
	for _, s := range steps {
		switch {
		case s.Kind == StepTool && s.Error == "":
			notes = append(notes, s.Name+" "+s.Input+": "+s.Text)
		case s.Kind == StepCall && s.Text != "" && s.Finish != llm.FinishLength:
			notes = append(notes, s.Text)
		case s.Kind != StepClassify && s.Kind != StepMemory:
			notes = appendWork(notes, s.Steps)
		}
	}
	return notes
}
