package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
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

// Solve implements [Strategy].
func (r Reflection) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, r.solve)
}

func (r Reflection) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	loop, err := r.newLoop(run, task)
	if err != nil {
		return Result{}, err
	}
	first, err := run.Solve(ctx, loop.Of, loop.taskWithoutVerify())
	if err != nil {
		return first, err
	}
	loop.run = run.WithLastCall()

	best, err := loop.refine(ctx, first)
	if len(loop.drafts) > 1 {
		run.Notef("draft %d of %d is the best", best.round+1, len(loop.drafts))
	}
	return best.outcome(err)
}

// refine reviews and revises until a draft is sound, or the rounds run out. It returns the best draft.
func (r *reflectionLoop) refine(ctx context.Context, first Result) (draft, error) {
	best, err := r.review(ctx, draft{Result: first})
	r.drafts = append(r.drafts, best)
	for latest := best; err == nil && latest.feedback != "" && latest.round < r.MaxRounds; {
		if latest, err = r.revise(ctx); err != nil {
			break
		}
		if r.isRepeat(latest) {
			r.run.Notef("the revision changes nothing")
			break
		}

		latest, err = r.review(ctx, latest)
		r.drafts = append(r.drafts, latest)
		if err == nil {
			best, err = r.better(ctx, best, latest)
		} else if best.knownWrong && ctx.Err() == nil {
			best = latest // not known to be wrong, at least
		}
	}
	return best, err
}

// A reflectionLoop is one run of a Reflection.
type reflectionLoop struct {
	Reflection // with its defaults filled in
	run        *Run
	prompts    prompt.Renderer
	task       Task
	drafts     []draft // those that have been reviewed
}

func (r Reflection) newLoop(run *Run, task Task) (*reflectionLoop, error) {
	if r.MaxRounds < 0 {
		return nil, errors.New("reasoning: Reflection.MaxRounds is negative; use 0 for the default")
	}
	r.MaxRounds = cmp.Or(r.MaxRounds, 2)
	r.Of = orDefault(r.Of, task)
	r.Criteria = slices.DeleteFunc(slices.Clone(r.Criteria), func(c string) bool { return strings.TrimSpace(c) == "" })
	prompts, err := prompt.From(run).With(
		prompt.Override{Name: "reflection.critique", Template: r.CritiqueTemplate},
		prompt.Override{Name: "reflection.revise", Template: r.ReviseTemplate},
	)
	if err != nil {
		return nil, err
	}
	return &reflectionLoop{Reflection: r, run: run, prompts: prompts, task: task}, run.Compete(task)
}

// taskWithoutVerify returns the task for writing a draft, which review then verifies.
func (r *reflectionLoop) taskWithoutVerify() Task {
	task := r.task
	task.Verify = nil
	return task
}

func (r *reflectionLoop) written(d draft) string {
	return r.prompts.Solution(d.Working, d.Text, d.Answer)
}

// maxFeedback is how many bytes of a failure or a critique a revision is shown.
const maxFeedback = 4000

// review finds what is wrong with d, from the most reliable source there is.
func (r *reflectionLoop) review(ctx context.Context, d draft) (draft, error) {
	var err error
	d.Result, err = r.run.Verify(ctx, r.task, d.Result)
	switch verified := r.task.Verify != nil; {
	case errors.Is(err, ErrUnverified):
		d.failure, d.knownWrong = err, true
		d.feedback = r.prompts.Clip(verifyFailure(err), maxFeedback)
		return d, nil
	case err != nil:
		return d, err
	case verified && len(r.Criteria) == 0:
		d.sound = true
		return d, nil
	case verified:
		return r.critique(ctx, d)
	}
	if slips := reply.Slips(r.written(d)); len(slips) > 0 {
		d.feedback, d.knownWrong = strings.Join(r.prompts.RenderAll(slips), "; ")+".", true
		r.run.Note(Step{Name: "critique", Text: d.feedback, Aside: true})
		return d, nil
	}
	return r.critique(ctx, d)
}

// critique asks the critic about d.
func (r *reflectionLoop) critique(ctx context.Context, d draft) (draft, error) {
	criteria := r.prompts.Render("reflection.check", nil)
	if len(r.Criteria) > 0 {
		list := "- " + strings.Join(r.Criteria, "\n- ")
		criteria = r.prompts.Render("reflection.criteria", prompt.Values{"criteria": list})
	}
	text := r.prompts.Render("reflection.critique", prompt.Values{
		"question": r.task.Question,
		"draft":    r.written(d),
		"criteria": criteria,
	})
	req := judging(r.task.Prompt(text), schemaUnless(r.CritiqueTemplate, reply.VerdictSchema))
	req.Label = "critique"
	verdict, err := askForVerdict(ctx, r.run.With(CallSettings{LLM: r.CriticLLM, Model: r.CriticModel}), r.task, req)
	if errors.Is(err, ErrNoAnswer) {
		r.run.Notef("the critic's verdict could not be read: that is no pass, and nothing to revise by")
		return d, nil
	}
	if err != nil {
		return d, err
	}

	d.sound = verdict.sound
	if !d.sound {
		d.feedback = r.prompts.Clip(cmp.Or(verdict.critique, r.prompts.Render("reflection.rejected", nil)), maxFeedback)
	}
	if r.task.Verify == nil {
		d.Confidence = verdict.score
		if !d.sound && verdict.score.Value > 0.6 { // a high score for a rejected draft means nothing
			d.Confidence = Confidence{}
		}
	}
	return d, nil
}

// A verdict is what a critic has said.
type verdict struct {
	sound    bool
	critique string
	score    Confidence
}

// askForVerdict asks a critic until its verdict can be read.
func askForVerdict(ctx context.Context, critic *Run, task Task, req llm.Request) (v verdict, err error) {
	err = critic.WithoutThinking().GenerateUntil(ctx, task, req, func(resp llm.Response) error {
		sound, critique, ok := reply.Verdict(resp.Message.Content)
		if !ok {
			return prompt.NewFeedback("problem.no_verdict", nil)
		}
		v = verdict{sound: sound, critique: critique, score: scoreIn(resp)}
		return nil
	})
	return v, err
}

// revise asks for a new draft, with the latest feedback and the earlier lessons.
func (r *reflectionLoop) revise(ctx context.Context) (draft, error) {
	const maxLessons = 5
	earlier, last := r.drafts[:len(r.drafts)-1], r.drafts[len(r.drafts)-1]
	feedback := []string{last.feedback}
	for _, d := range earlier[max(0, len(earlier)-maxLessons):] {
		feedback = append(feedback, r.prompts.Render("reflection.earlier", prompt.Values{
			"answer":   strconv.Quote(r.prompts.Clip(cmp.Or(d.Answer, d.Text), 200)),
			"feedback": r.prompts.Clip(d.feedback, 400),
		}))
	}
	notes := r.prompts.Render("reflection.revise", prompt.Values{
		"draft":    r.written(last),
		"feedback": strings.Join(feedback, "\n"),
	})
	result, err := r.run.Solve(ctx, Named("revise", r.Of), r.taskWithoutVerify().WithNotes(notes))
	return draft{Result: result, round: len(r.drafts)}, err
}

// isRepeat reports whether next is one of the drafts again. Where only the short answer
// is at stake, other words for it are no change.
func (r *reflectionLoop) isRepeat(next draft) bool {
	return slices.ContainsFunc(r.drafts, func(d draft) bool {
		if !d.knownWrong && len(r.Criteria) == 0 && r.run.Class().ShortAnswer && d.Answer != "" {
			return SameAnswer(d.Answer, next.Answer, r.task.Format)
		}
		return slices.Equal(strings.Fields(r.written(d)), strings.Fields(r.written(next)))
	})
}

// better returns the draft to keep. A short answer that the model has changed unaided
// is kept only if a fresh attempt comes to it too.
func (r *reflectionLoop) better(ctx context.Context, best, next draft) (draft, error) {
	if !next.beats(best) {
		return best, nil
	}
	aided := best.knownWrong || len(r.Criteria) > 0 || r.CriticLLM != nil || r.CriticModel != ""
	if aided || r.TrustCritic || !r.run.Class().ShortAnswer || best.Answer == "" {
		return next, nil
	}
	task := r.taskWithoutVerify()
	task.Reasks = -1
	fresh, err := r.run.WithSampling().Solve(ctx, Named("confirm", r.Of), task)
	if err == nil && SameAnswer(fresh.Answer, next.Answer, task.Format) {
		return next, nil
	}
	r.run.Notef("a fresh attempt does not come to the changed answer, so it is not taken")
	return best, err
}

// A draft is a result with what was found of it.
type draft struct {
	Result
	round      int
	sound      bool
	feedback   string // what to fix; "" if nothing is known
	knownWrong bool   // the feedback is a fact, and not an opinion
	failure    error  // from Verify
}

// beats reports whether d is known to be better than other. In doubt it is not,
// except that of two which fail Verify, the later has learned more.
func (d draft) beats(other draft) bool {
	switch {
	case d.knownWrong && other.knownWrong:
		return other.failure != nil
	case d.knownWrong || other.knownWrong:
		return other.knownWrong
	case d.sound != other.sound:
		return d.sound
	}
	bothScored := d.Confidence.Basis == BasisJudge && other.Confidence.Basis == BasisJudge
	return bothScored && d.Confidence.Value > other.Confidence.Value
}

// outcome returns d as the result of a loop that ended in err, which may be nil.
func (d draft) outcome(err error) (Result, error) {
	if err == nil || errors.Is(err, ErrNoAnswer) { // a revision without an answer spoils nothing
		return d.Result, d.failure
	}
	if d.failure == nil {
		return d.Result, err
	}
	d.Stop = stopFor(err)
	return d.Result, fmt.Errorf("%w; %w", err, d.failure)
}
