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
	measured := r.session.calibration.conditionsFor(task.MinConfidence)
	otherPrompts, err := r.session.checkConditions(measured, &task)
	if err != nil {
		return Result{Stop: StopError}, err
	}
	r.openChat(ctx)
	run := *r
	result, err := run.dispatch(ctx, nil, &task)
	r.class = run.class
	var unsure error
	result.Confidence, unsure = r.calibrate(result.Confidence, task.MinConfidence, measured)
	if otherPrompts {
		result.Confidence = result.Confidence.markedStale()
		r.Notef("the prompts have changed since the calibration or threshold was measured; measure again")
	}
	if err == nil && unsure != nil {
		result.Stop, err = StopUnsure, unsure
	}
	if needsForcedAnswer(result, err) && r.hasKeptCall(ctx) {
		return r.forceAnswer(ctx, task, result, err)
	}
	return result, err
}

// calibrate returns c as the calibration has it, and an [ErrUnsure] unless it meets least.
// What was measured says nothing of a model that took the calls over, as a fallback does.
func (r *Run) calibrate(c Confidence, least float64, measured Conditions) (Confidence, error) {
	other := ""
	if measured.Model != "" && llm.ModelName(r.session.model) != "" { // or else steps have the server's names
		other = measured.unmeasuredModel(r.stepsSoFar())
	}
	if other == "" {
		c = r.session.calibration.Apply(c)
		return c, c.meets(least)
	}
	why := fmt.Sprintf("the model %q has answered, and the calibration or threshold was not measured with it", other)
	r.Notef("%s", why)
	if least > 0 {
		return c.checked(), fmt.Errorf("%w: %s", ErrUnsure, why)
	}
	return c.checked(), nil
}

func (r *Run) stepsSoFar() []Step {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	return r.session.root.steps()
}

// needsForcedAnswer reports whether the budget ended a strategy that has nothing to
// show. One that stopped at a limit of its own has made its last call already.
func needsForcedAnswer(result Result, err error) bool {
	hasReply := result.Answer != "" || result.Text != "" && result.Stop == StopBudget
	return errors.Is(err, ErrBudget) && !hasReply && result.Stop != StopLimit
}

// forceAnswer asks for an answer from the work so far. If there is none, result stands.
func (r *Run) forceAnswer(ctx context.Context, task Task, result Result, why error) (Result, error) {
	prompts := prompt.From(r)
	notes := r.workSoFar()
	if notes != "" {
		notes = prompts.Render("final.notes", prompt.Values{"notes": notes})
	}
	text := prompts.Render("final", prompt.Values{
		"question": task.Question,
		"notes":    notes,
		"format":   task.Format.instruction(prompts),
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
	notes := appendWork(nil, r.stepsSoFar())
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
