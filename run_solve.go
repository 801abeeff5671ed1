package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// This file runs strategies, and holds their results to the task.

// StrategyFunc makes a [Strategy] of a function, which it runs under [Run.Guard].
func StrategyFunc(name string, solve func(context.Context, *Run, Task) (Result, error)) Strategy {
	return &funcStrategy{name: name, solve: solve}
}

type funcStrategy struct {
	name  string
	solve func(context.Context, *Run, Task) (Result, error)
}

func (f *funcStrategy) Name() string { return f.name }

func (f *funcStrategy) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	if f.solve == nil {
		return Result{}, fmt.Errorf("reasoning: strategy %q has no function; give StrategyFunc one", f.name)
	}
	return run.Guard(ctx, task, f.solve)
}

// Named returns a strategy that runs s in a step of the given name, so that its labels
// say what it is for.
func Named(name string, s Strategy) Strategy { return &named{name: name, of: s} }

type named struct {
	name string
	of   Strategy
}

func (n *named) Name() string { return n.name }

func (n *named) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, func(ctx context.Context, run *Run, task Task) (Result, error) {
		return run.Delegate(ctx, n.of, task)
	})
}

// Solve runs a nested strategy as a step of r. If s is nil it is task.Strategy,
// and if that is nil too, the task is classified and routed. A task.Budget limits
// the nested run within r's own.
//
// With a nil error the result is in the task's Format and has passed its Verify.
func (r *Run) Solve(ctx context.Context, s Strategy, task Task) (Result, error) {
	aside := r.aside()
	return aside.Delegate(ctx, s, task)
}

// Delegate is [Run.Solve] for a strategy that has the last word: the caller returns its
// result as it is. So s may do what the caller could: spend the call that the budget
// keeps back, and stream its reply as the final text.
func (r *Run) Delegate(ctx context.Context, s Strategy, task Task) (Result, error) {
	if err := task.Validate(); err != nil {
		return Result{Stop: StopError}, err
	}
	if err := task.checkRepeatable(); err != nil && r.competing {
		return Result{Stop: StopError}, err
	}
	nested := *r
	ctx, cancel := nested.limitTo(ctx, task.Budget)
	defer cancel()
	return nested.dispatch(ctx, s, &task)
}

// Guard runs solve in r's own step, and holds it to task as [Run.Solve] would: the task
// is checked and its Budget applies, and with a nil error the result is in its Format and
// has passed its Verify.
//
// The Solve method of every built-in strategy is a call to Guard, so that none of this is
// lost where that method is called directly. Do the same in a strategy for others to use.
func (r *Run) Guard(
	ctx context.Context, task Task, solve func(context.Context, *Run, Task) (Result, error),
) (Result, error) {
	if err := task.Validate(); err != nil {
		return Result{Stop: StopError}, err
	}
	guard := *r
	ctx, cancel := guard.limitTo(ctx, task.Budget)
	defer cancel()
	guard.adopt(&task)

	own := guard // a copy, so that Compete binds this strategy and not its caller
	own.streams = own.streams && task.Question == r.class.task.Question
	result, err := solve(own.carry(ctx), &own, task)
	err = guard.hold(ctx, &task, &result, err)
	return result, err
}

// adopt readies task for a strategy, which must not pass on what was meant for the Run.
func (r *Run) adopt(task *Task) {
	task.Strategy, task.Budget, task.Resume, task.Decisions = nil, Budget{}, nil, nil
	if prompts := r.session.prompts; prompts.Replaces("document") || len(task.Passages) > 0 {
		task.prompts = prompts
	}
}

// maxDepth stops a strategy, or a route, that leads back to itself.
const maxDepth = 64

// dispatch finds the strategy for a task and runs it. It changes r, which must be a copy.
func (r *Run) dispatch(ctx context.Context, s Strategy, task *Task) (Result, error) {
	if s == nil {
		s = task.Strategy
	}
	r.adopt(task)
	if r.class == nil || r.class.task.Question != task.Question {
		r.class = &lazyClass{task: *task}
	}
	r.depth++
	if r.depth > maxDepth {
		return Result{Stop: StopError}, fmt.Errorf(
			"reasoning: strategies are nested over %d deep; look for one that leads back to itself", maxDepth)
	}
	if s == nil {
		var err error
		if s, err = r.route(ctx, task); err != nil {
			return Result{Stop: stopFor(err)}, err
		}
	}
	if r.outermost && !isTransparent(s) {
		var err error
		if s, err = r.storedStrategy(s); err != nil {
			return Result{Stop: StopError}, err
		}
	}
	if isTransparent(s) {
		result, err := s.Solve(r.carry(ctx), r, *task)
		err = r.hold(ctx, task, &result, err)
		return result, err
	}
	return r.start(ctx, s, task)
}

// route classifies a task, as a step of r, and returns its strategy.
func (r *Run) route(ctx context.Context, task *Task) (Strategy, error) {
	if r.routed {
		return nil, errors.New("reasoning: a route leads to auto; route to a strategy that does the work")
	}
	s := r.session
	step := r.open(r.nextLabel("classify"), &Step{Kind: StepClassify})
	stored := r.recallRoute(step.node.Label)
	decided, err := s.router.route(step.carry(ctx), step, *task, stored)
	if err != nil {
		step.close(err, nil)
		return nil, err
	}
	step.close(nil, func(step *Step) {
		step.Text, step.Name = decided.String(), decided.strategyName
		step.Class, step.Route = &decided.class, decided.route
	})
	if stored == nil {
		step.saveLater()
	}
	if mayHaveUsedTools := r.outermost && s.job.past.bound && stored == nil; decided.dropTools && !mayHaveUsedTools {
		task.Tools = nil
	}
	r.class = knownClass(*task, decided.class)
	r.routed = true
	if r.outermost {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.chosen.class, s.chosen.route = &decided.class, decided.route
	}
	return decided.strategy, nil
}

func (d routing) String() string {
	text := d.class.String() + " → " + d.strategyName
	if d.class.Why != "" {
		text += " (" + d.class.Why + ")"
	}
	return text
}

// start runs s in a step of its own.
func (r *Run) start(ctx context.Context, s Strategy, task *Task) (Result, error) {
	name := cmp.Or(s.Name(), "strategy")
	if r.outermost {
		r.session.nameStrategy(name)
	}
	run := r.open(r.nextLabel(name), &Step{Kind: StepStrategy, Name: name})
	run.lastCall, run.streams = r.lastCall, r.streams
	run.routed = false
	ctx, observed := run.observe(run.carry(ctx))
	result, err := s.Solve(ctx, run, *task)
	err = run.hold(ctx, task, &result, err)
	run.close(err, func(step *Step) {
		step.Answer, step.Stop, step.Tally = result.Answer, result.Stop, result.Tally
		if result.Confidence.Basis != BasisNone {
			step.Confidence = result.Confidence
		}
	})
	observed(err)
	return result, err
}

func (s *session) nameStrategy(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chosen.strategy = name
}

// hold completes what a strategy returned, and holds it to the task's Format and Verify.
func (r *Run) hold(ctx context.Context, task *Task, result *Result, err error) error {
	if err == nil {
		err = conform(result, task.Format)
	}
	if v := result.verdict; v != nil && v.answer != result.Answer && result.Confidence.Basis == BasisVerifier {
		result.Confidence = Confidence{} // it was another answer's
	}
	var miscited error
	if len(task.Passages) > 0 {
		if cited := citationsOf(*result, task); len(cited) > 0 || err != nil {
			result.Citations = cited
		}
		miscited = checkCitations(result.Text, task)
		err = cmp.Or(err, miscited)
	}
	declines := err != nil && (result.Stop == StopDontKnow || result.Stop == StopQuestion)
	if declines && (task.Verify != nil || !task.Format.IsZero() || miscited != nil) {
		err = uncheckedError{err}
	}
	if err == nil && task.Verify != nil {
		*result, err = r.Verify(ctx, *task, *result)
	}
	if err != nil && ctx.Err() != nil {
		cause := contextError(ctx)
		result.Stop = StopCancelled
		if errors.Is(cause, ErrBudget) {
			result.Stop = StopBudget
		}
		if !errors.Is(err, ctx.Err()) || !errors.Is(err, context.Cause(ctx)) {
			err = fmt.Errorf("%w: %w", cause, err)
		}
	}
	if result.Stop == "" || err != nil && result.Stop == StopAnswered {
		result.Stop = stopFor(err)
	}
	result.Confidence = result.Confidence.checked()
	return err
}

// An uncheckedError is that of a reply that declines, and so has not passed the checks of its task.
type uncheckedError struct{ error }

func (e uncheckedError) Unwrap() error { return e.error }

// conform fills in a result's Answer or Text, and checks it against f.
func conform(result *Result, f Format) error {
	if result.Answer == "" {
		read, err := readText(result.Text, f)
		result.Answer = read.Answer
		if err != nil {
			result.Stop = read.Stop
		}
		return err
	}
	result.Text = cmp.Or(result.Text, result.Answer)
	if f.IsZero() {
		return nil
	}
	checked, ok := f.check(result.Answer)
	result.Answer = checked
	if !ok {
		result.Stop = StopNoAnswer
		return fmt.Errorf("%w: the strategy's answer is not %s", ErrNoAnswer, f)
	}
	return nil
}

// Verify runs task.Verify on result, as a step of r, and returns the result with
// the confidence that follows from it. The error is an [ErrUnverified], of which
// [errors.Unwrap] gives the function's own. With no Verify function, result passes as it is.
//
// The Run does this for every strategy's result, and does not ask one function twice in
// a row about the same one, so a strategy calls it only to choose between its attempts.
func (r *Run) Verify(ctx context.Context, task Task, result Result) (Result, error) {
	if task.Verify == nil {
		return result, nil
	}
	if verifier := idOf(&task.Verify); !result.verdict.isOn(result, verifier) {
		check := r.open(r.nextLabel("verify"), &Step{Kind: StepVerify, Answer: result.Answer})
		err := task.Verify(check.carry(ctx), result)
		check.close(err, nil)
		if err != nil && ctx.Err() != nil {
			return result, contextError(ctx)
		}
		result.verdict = &verdict{
			verifier: verifier,
			answer:   result.Answer,
			text:     result.Text,
			working:  result.Working,
			err:      err,
		}
	}
	if err := result.verdict.err; err != nil {
		result.Confidence, result.Stop = Confidence{Basis: BasisVerifier}, StopUnverified
		return result, unverifiedError{err}
	}
	if result.Stop == StopUnverified { // by another function
		result.Stop = StopAnswered
	}
	result.Confidence = Confidence{Value: 1, Basis: BasisVerifier}
	return result, nil
}
