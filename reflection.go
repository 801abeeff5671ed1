package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/verdicts"
	"github.com/reasoning/reasoning/llm"
)

// Reflection drafts, critiques and revises (Madaan et al. 2023; Shinn et al. 2023).
// A sound draft costs no revision, a revision that changes nothing is the last, and
// the best draft is returned, which need not be the latest.
//
// With Task.Verify, the real failure takes the place of the critique, the earlier
// failures stay in view, and a draft that never passes ends in [ErrUnverified].
//
// A model that critiques itself unaided turns right answers wrong (Huang et al.
// 2023). So without a verifier, criteria, another critic or a slip in arithmetic, a
// changed short answer counts only if a fresh attempt, which has seen neither the
// draft nor the critique, comes to it too.
type Reflection struct {
	// Of writes the draft and its revisions. Default: [CoT], or [ReAct] if the task has tools.
	Of Strategy
	// MaxRounds is the most revisions. Default 2.
	MaxRounds int
	// Criteria are what the critic holds a draft to. Default: that it is correct.
	Criteria []string
	// CriticLLM and CriticModel choose the critic. Default: the model in use.
	CriticLLM   llm.LLM
	CriticModel string
	// TrustCritic takes a changed answer without the fresh attempt.
	TrustCritic bool
	// CritiqueTemplate takes {draft}, {question} and {criteria}, and must ask for
	// a verdict of correct or incorrect. ReviseTemplate takes {feedback} and {draft}.
	CritiqueTemplate, ReviseTemplate string
}

// Name returns "reflection".
func (Reflection) Name() string { return "reflection" }

const (
	critiqueTemplate = `Question: {question}

Draft:
{draft}

{criteria} Name the flaw in one or two sentences, if there is one. Then give your verdict, and a score from 0 to 10. ` +
		`Reply in JSON: {"critique": "…", "verdict": "correct" or "incorrect", "score": number}`

	reviseTemplate = `An earlier attempt at the question below was:
{draft}

What was wrong: {feedback}

Write a new attempt that fixes this.`
)

var critiqueSchema = json.RawMessage(`{"type":"object","properties":{"critique":{"type":"string"},"verdict":{"type":"string","enum":["correct","incorrect"]},` +
	`"score":{"type":"integer","enum":[0,1,2,3,4,5,6,7,8,9,10]}},"required":["critique","verdict","score"],"additionalProperties":false}`)

// A draft is a result with what was found of it.
type draft struct {
	Result
	round    int
	sound    bool
	feedback string // what to fix; "" if nothing is known
	proven   bool   // the feedback is a fact, and not an opinion
	failure  error  // from Verify
}

// beats reports whether d is known to be better than other. In doubt it is not,
// except that of two which fail Verify, the later has learned more.
func (d draft) beats(other draft) bool {
	switch {
	case d.proven || other.proven:
		return other.proven && (!d.proven || other.failure != nil)
	case d.sound != other.sound:
		return d.sound
	}
	return d.Confidence.Basis == BasisJudge && other.Confidence.Basis == BasisJudge && d.Confidence.Value > other.Confidence.Value
}

// Solve implements [Strategy].
func (r Reflection) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	if r.MaxRounds < 0 {
		return Result{}, errors.New("reasoning: Reflection.MaxRounds is negative; use 0 for the default")
	}
	if err := run.Compete(task); err != nil {
		return Result{}, err
	}
	r.Of = cmp.Or(r.Of, worker(task, CoT{}))
	unchecked := task
	unchecked.Verify = nil
	first, err := run.Solve(ctx, r.Of, unchecked)
	if err != nil {
		return first, err
	}
	best, err := r.review(ctx, run, task, draft{Result: first})
	drafts := []draft{best}
	for round := 1; err == nil && round <= cmp.Or(r.MaxRounds, 2) && drafts[round-1].feedback != ""; round++ {
		var next draft
		if next, err = r.revise(ctx, run, unchecked, drafts); err != nil {
			break
		}
		if slices.ContainsFunc(drafts, func(d draft) bool { return r.unchanged(run, task, d, next) }) {
			run.notef("the revision changes nothing")
			break
		}
		if next, err = r.review(ctx, run, task, next); err != nil && best.proven && ctx.Err() == nil {
			best = next // not known to be wrong, at least
		} else if err == nil && next.beats(best) {
			var ok bool
			if ok, err = r.confirm(ctx, run, unchecked, best, next); ok {
				best = next
			}
		}
		drafts = append(drafts, next)
	}
	if len(drafts) > 1 {
		run.notef("draft %d of %d is the best", best.round+1, len(drafts))
	}
	if errors.Is(err, ErrNoAnswer) { // a revision without an answer spoils nothing
		err = nil
	}
	if err != nil && best.failure != nil {
		best.Stop = stopFor(err)
		return best.Result, fmt.Errorf("%w; %w", err, best.failure)
	}
	return best.Result, cmp.Or(err, best.failure)
}

// review finds what is wrong with d, from the most reliable source there is.
func (r Reflection) review(ctx context.Context, run *Run, task Task, d draft) (draft, error) {
	var err error
	if d.Result, err = run.Verify(ctx, task, d.Result); errors.Is(err, ErrUnverified) {
		d.failure, d.proven = err, true
		d.feedback = clip(strings.TrimPrefix(err.Error(), ErrUnverified.Error()+": "), 4000)
		return d, nil
	}
	if d.sound = task.Verify != nil && r.Criteria == nil; err != nil || d.sound {
		return d, err
	}
	if slip := CheckArithmetic(d.written()); slip != nil && task.Verify == nil {
		d.feedback, d.proven = slip.Error()+".", true
		run.Note(Step{Name: "critique", Text: d.feedback})
		return d, nil
	}
	return r.critique(ctx, run, task, d)
}

func (r Reflection) critique(ctx context.Context, run *Run, task Task, d draft) (draft, error) {
	criteria := "Check each step of the draft against the question."
	if r.Criteria != nil {
		criteria = "The draft is correct only if it meets all of these:\n- " + strings.Join(r.Criteria, "\n- ") + "\n"
	}
	prompt, err := fill(cmp.Or(r.CritiqueTemplate, critiqueTemplate), "{draft}", d.written(), "{question}", task.Question, "{criteria}", criteria)
	if err != nil {
		return d, err
	}
	req := llm.Request{Label: "critique", Messages: task.Prompt(prompt)}
	if r.CritiqueTemplate == "" {
		req.Schema = critiqueSchema
	}
	ok, err := askUntil(ctx, run.With(CallSettings{LLM: r.CriticLLM, Model: r.CriticModel}).Generate, task, req, func(reply string) error {
		sound, critique, ok := verdicts.Verdict(reply)
		if !ok {
			return errNoVerdict
		}
		if d.sound = sound; !sound {
			d.feedback = clip(cmp.Or(critique, "A critic found it incorrect."), 4000)
		}
		if d.Confidence = (Confidence{}); task.Verify != nil {
			d.Confidence = Confidence{Value: 1, Basis: BasisVerifier}
		} else if score, ok := verdicts.Score(reply); ok && (sound || score <= 0.6) { // a high score for a rejected draft means nothing
			d.Confidence = Confidence{Value: score, Basis: BasisJudge}
		}
		return nil
	})
	if !ok && err == nil {
		run.notef("the critic's verdict could not be read: that is no pass, and nothing to revise by")
	}
	return d, err
}

// revise asks for a new draft, with the latest feedback and the earlier lessons.
func (r Reflection) revise(ctx context.Context, run *Run, task Task, drafts []draft) (draft, error) {
	last := drafts[len(drafts)-1]
	feedback := last.feedback
	for _, d := range drafts[max(0, len(drafts)-6) : len(drafts)-1] {
		feedback += fmt.Sprintf("\nBefore that, %q was wrong too: %s", clip(cmp.Or(d.Answer, d.Text), 200), clip(d.feedback, 400))
	}
	notes, err := fill(cmp.Or(r.ReviseTemplate, reviseTemplate), "{feedback}", feedback, "{draft}", last.written())
	if err != nil {
		return draft{}, err
	}
	result, err := run.Solve(ctx, named("revise", r.Of), task.withNotes(notes))
	return draft{Result: result, round: len(drafts)}, err
}

// unchanged reports whether next is d again. Where only the short answer is at
// stake, other words for it are no change.
func (r Reflection) unchanged(run *Run, task Task, d, next draft) bool {
	if !d.proven && r.Criteria == nil && run.Class().ShortAnswer && d.Answer != "" {
		return SameAnswer(d.Answer, next.Answer, task.Format)
	}
	return slices.Equal(strings.Fields(d.written()), strings.Fields(next.written()))
}

// confirm reports whether next may replace best.
func (r Reflection) confirm(ctx context.Context, run *Run, task Task, best, next draft) (bool, error) {
	aided := best.proven || r.Criteria != nil || r.CriticLLM != nil || r.CriticModel != ""
	if aided || r.TrustCritic || !run.Class().ShortAnswer || best.Answer == "" {
		return true, nil
	}
	task.Reasks = -1
	fresh, err := run.With(sampling).Solve(ctx, named("confirm", r.Of), task)
	if err == nil && SameAnswer(fresh.Answer, next.Answer, task.Format) {
		return true, nil
	}
	run.notef("a fresh attempt does not come to the changed answer, so it is not taken")
	return false, err
}
