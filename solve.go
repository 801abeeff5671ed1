package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/reasoning/reasoning/llm"
)

// maxDepth stops a strategy, or a route, that leads back to itself.
const maxDepth = 64

// Solve runs a nested strategy as a step of r. If s is nil it is task.Strategy,
// and if that is nil too, the task is classified and routed. A task.Budget limits
// the nested run within r's own.
//
// With a nil error the result is in the task's Format and has passed its Verify.
func (r *Run) Solve(ctx context.Context, s Strategy, task Task) (Result, error) {
	if err := task.validate(); err != nil {
		return Result{Stop: StopError}, err
	}
	if err := task.repeatable(); err != nil && r.competing {
		return Result{Stop: StopError}, err
	}
	nested := *r
	nested.outermost = false
	if task.Budget != (Budget{}) {
		var cancel context.CancelFunc
		nested.ledger = newLedger(r.ledger, task.Budget)
		ctx, cancel = nested.enter(ctx, task.Budget.Timeout)
		defer cancel()
	}
	return nested.solve(ctx, s, task)
}

func (r *Run) solve(ctx context.Context, s Strategy, task Task) (Result, error) {
	if s == nil {
		s = task.Strategy
	}
	task.Strategy, task.Budget, task.Resume = nil, Budget{}, nil
	run := *r
	if run.class == nil || run.question != task.Question {
		run.question, run.class = task.Question, sync.OnceValue(func() Class { return classifyByRules(task) })
	}
	for routed := false; ; {
		if run.depth++; run.depth > maxDepth {
			return Result{Stop: StopError}, fmt.Errorf("reasoning: strategies are nested over %d deep; look for one that leads back to itself", maxDepth)
		}
		switch wrapper := s.(type) {
		case Using:
			run, s = *run.With(wrapper.settings()), wrapper.Of
		case *Using:
			s = *wrapper
		case nil, Auto, *Auto:
			if routed {
				return Result{Stop: StopError}, errors.New("reasoning: a route leads to auto; route to a strategy that does the work")
			}
			var err error
			if s, err = run.route(ctx, &task); err != nil {
				return Result{Stop: stopFor(err)}, err
			}
			routed = true
		default:
			return run.start(ctx, s, task)
		}
	}
}

// start runs s in a step of its own, and holds its result to the task.
func (r *Run) start(ctx context.Context, s Strategy, task Task) (Result, error) {
	name := cmp.Or(s.Name(), "strategy")
	run := r.open(StepStrategy, r.unique(name), Step{Name: name})
	if run.outermost = r.outermost; run.outermost {
		r.session.tree.Lock()
		r.session.strategy = name
		r.session.tree.Unlock()
	}
	ctx, observed := run.observe(run.carry(ctx))
	result, err := s.Solve(ctx, run, task)
	if err == nil {
		result, err = conform(result, task.Format)
	}
	if err == nil {
		result, err = run.Verify(ctx, task, result)
	}
	if cause := ended(ctx); err != nil && cause != nil {
		if result.Stop = StopCancelled; errors.Is(cause, ErrBudget) {
			result.Stop = StopBudget
		}
		if !errors.Is(err, cause) {
			err = fmt.Errorf("%w: %w", cause, err)
		}
	}
	if result.Stop == "" || err != nil && result.Stop == StopAnswered {
		result.Stop = stopFor(err)
	}
	result.Confidence = result.Confidence.checked()
	run.close(err, func(step *Step) {
		step.Answer, step.Stop, step.Tally = result.Answer, result.Stop, result.Tally
		if result.Confidence.Basis != BasisNone {
			step.Confidence = result.Confidence
		}
	})
	observed(err)
	return result, err
}

// conform fills in a result's Answer or Text, and checks it against f.
func conform(result Result, f Format) (Result, error) {
	if result.Answer == "" {
		read, err := readText(result.Text, f)
		if result.Answer = read.Answer; err != nil {
			result.Stop = read.Stop
		}
		return result, err
	}
	result.Text = cmp.Or(result.Text, result.Answer)
	if f.spec == nil {
		return result, nil
	}
	var ok bool
	if result.Answer, ok = f.check(result.Answer); !ok {
		result.Stop = StopNoAnswer
		return result, fmt.Errorf("%w: the strategy's answer is not %s", ErrNoAnswer, f)
	}
	return result, nil
}

// A verdict is what a Verify function said of one answer and text.
type verdict struct {
	question, answer, text string
	err                    error
}

// Verify runs task.Verify on result, as a step of r, and returns the result with
// the confidence that follows from it. The error wraps [ErrUnverified] and the
// function's own. With no Verify function, result passes as it is.
//
// The Run does this for every strategy's result, and never twice for the same
// one, so a strategy calls it only to choose between attempts of its own.
func (r *Run) Verify(ctx context.Context, task Task, result Result) (Result, error) {
	if task.Verify == nil {
		return result, nil
	}
	v := result.verdict
	if v == nil || v.question != task.Question || v.answer != result.Answer || v.text != result.Text {
		v = &verdict{question: task.Question, answer: result.Answer, text: result.Text}
		check := r.open(StepVerify, r.unique("verify"), Step{Answer: result.Answer})
		v.err = task.Verify(check.carry(ctx), result)
		check.close(v.err, nil)
		if v.err != nil && ctx.Err() != nil {
			return result, ended(ctx)
		}
		result.verdict = v
	}
	if v.err != nil {
		result.Confidence, result.Stop = Confidence{Basis: BasisVerifier}, StopUnverified
		return result, fmt.Errorf("%w: %w", ErrUnverified, v.err)
	}
	result.Confidence = Confidence{Value: 1, Basis: BasisVerifier}
	return result, nil
}

// solveOutermost solves the Engine's task. If the calls run out before there is
// an answer, it spends the one that was kept back on getting one.
func (r *Run) solveOutermost(ctx context.Context, task Task) (Result, error) {
	result, err := r.solve(ctx, nil, task)
	if result.Confidence = r.session.engine.Calibration.Apply(result.Confidence); err == nil {
		if err = result.Confidence.meets(task.MinConfidence); err != nil {
			result.Stop = StopUnsure
		}
	}
	if !errors.Is(err, ErrBudget) || result.Answer != "" || result.Text != "" && result.Stop == StopBudget || result.Stop == StopLimit || !r.canConclude(ctx) {
		return result, err
	}
	return r.force(ctx, task, result, err)
}

// force asks for an answer from the work so far. If there is none, result stands.
func (r *Run) force(ctx context.Context, task Task, result Result, err error) (Result, error) {
	prompt := task.Question
	if notes := r.workSoFar(); notes != "" {
		prompt += "\n\nNotes so far:\n" + notes
	}
	resp, callErr := r.Conclude(ctx, llm.Request{Label: "final", Schema: task.Format.Schema(), Messages: task.Prompt(prompt + "\n\nAnswer now. " + task.Format.Instruction())})
	if callErr != nil {
		return result, fmt.Errorf("%w; the last call failed too: %w", err, callErr)
	}
	if forced, readErr := ReadReply(resp, task); readErr == nil || forced.Stop == StopDontKnow {
		forced.Confidence, forced.Stop = Confidence{}, StopBudget
		return forced, err
	}
	return result, err
}

// workSoFar returns the latest complete replies and tool results, within a size
// that a small model can read.
func (r *Run) workSoFar() string {
	r.session.tree.Lock()
	steps := r.session.root.steps()
	r.session.tree.Unlock()
	var notes []string
	var collect func([]Step)
	collect = func(steps []Step) {
		for _, s := range steps {
			switch {
			case s.Kind == StepTool && s.Error == "":
				notes = append(notes, s.Name+" "+s.Input+": "+s.Text)
			case s.Kind == StepCall && s.Text != "" && s.Finish != llm.FinishLength:
				notes = append(notes, s.Text)
			case s.Kind != StepClassify:
				collect(s.Steps)
			}
		}
	}
	collect(steps)
	notes = notes[max(0, len(notes)-8):]
	for i, note := range notes {
		notes[i] = clip(note, 4000/len(notes))
	}
	return strings.Join(notes, "\n")
}
