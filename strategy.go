package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/llm"
)

// A Strategy says how to think about a task. It must be safe for concurrent
// use, which a value that Solve does not modify is. [StrategyFunc] makes one of a function.
//
// A strategy that only chooses how another runs, as [Using] and [Auto] do, can have a method
//
//	Transparent() bool
//
// If that returns true, it gets no step in the trace and no segment in labels. A type
// that embeds such a strategy has a step all the same.
type Strategy interface {
	// Name is the strategy's segment in labels, and its name in the trace.
	Name() string
	// Solve works on task through run. With an error, the Result is the best so far.
	// To nest a strategy in a step of its own, call [Run.Solve] or
	// [Run.Delegate] and not this method.
	Solve(ctx context.Context, run *Run, task Task) (Result, error)
}

// A Result is what a strategy came to. One of Answer and Text is enough: the Run
// fills in the other, and checks the answer against the task's Format.
type Result struct {
	// Answer is the short value that can be compared and voted on. A long open-ended
	// reply has none here, and so gets no vote. Trace.Answer then holds its Text.
	Answer string
	// Text is the final reply for a person.
	Text string
	// Working is the written reasoning that led to the answer, if there is any.
	Working string
	// Citations are the IDs of the task's Passages that Text or Working cites. The Run
	// fills them in.
	Citations []string
	// Confidence is how sure the strategy is, if it has evidence.
	Confidence Confidence
	// Probabilities has the model's own for each option of a choice, if they are known.
	Probabilities map[string]float64
	// Tally is the vote that the result came from, if any.
	Tally
	// Stop says why the strategy ended. Default: what follows from its error.
	Stop StopReason

	verified *verifyOutcome // what Task.Verify said of it
}

// A solveFunc is the work of a strategy.
type solveFunc = func(context.Context, *Run, Task) (Result, error)

// StrategyFunc makes a [Strategy] of a function, which it runs under [Run.Guard].
func StrategyFunc(name string, solve func(context.Context, *Run, Task) (Result, error)) Strategy {
	return &funcStrategy{name: name, f: solve}
}

type funcStrategy struct {
	name string
	f    solveFunc
}

func (s *funcStrategy) Name() string { return s.name }

func (s *funcStrategy) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, s.solve)
}

func (s *funcStrategy) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	if s.f == nil {
		return Result{}, fmt.Errorf("reasoning: strategy %q has no function; give StrategyFunc one", s.name)
	}
	return s.f(ctx, run, task)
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
	return run.Guard(ctx, task, n.solve)
}

func (n *named) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Delegate(ctx, n.of, task)
}

// Using runs a strategy on another model. It adds nothing to labels, and goes by
// the name of the strategy that it wraps.
type Using struct {
	// LLM is another client. Default: the one in use.
	LLM llm.LLM
	// Model is another model of that client. Default: the client's own.
	Model string
	// Effort says how long a thinking model should think. Default: that in use.
	Effort llm.Effort
	// Of is the strategy to run. Default: [Auto].
	Of Strategy
}

// Name returns the name of u.Of.
func (u Using) Name() string {
	if u.Of == nil {
		return Auto{}.Name()
	}
	return u.Of.Name()
}

// Transparent returns true: Using adds nothing to labels.
func (Using) Transparent() bool { return true }

// Solve implements [Strategy].
func (u Using) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, u.solve)
}

func (u Using) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.With(CallSettings{LLM: u.LLM, Model: u.Model, Effort: u.Effort}).Delegate(ctx, u.Of, task)
}

// Auto is the strategy "auto": it classifies the task and follows the Engine's
// routes, as happens when no strategy is given.
type Auto struct{}

// Name returns "auto".
func (Auto) Name() string { return "auto" }

// Transparent returns true: Auto adds nothing to labels.
func (Auto) Transparent() bool { return true }

// Solve implements [Strategy].
func (a Auto) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, a.solve)
}

func (Auto) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Delegate(ctx, nil, task)
}

// Routed returns a strategy that is like [Auto], but follows routes in place of the Engine's.
// So a route may lead to a strategy that does something around the usual work.
func Routed(routes []Route) Strategy { return &routed{routes: routes} }

type routed struct{ routes []Route }

func (*routed) Name() string { return "routed" }

func (s *routed) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, s.solve)
}

func (s *routed) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	if err := run.session.engine.validateRoutes(s.routes); err != nil {
		return Result{}, fmt.Errorf("%w (in the routes of Routed)", err)
	}
	with := *run
	with.routes = append([]Route{}, s.routes...)
	return with.Delegate(ctx, nil, task)
}

// Running a strategy.

// Solve runs a nested strategy as a step of r. If s is nil it is task.Strategy,
// and if that is nil too, the task is classified and routed. A task.Budget limits
// the nested run within r's own.
//
// With a nil error the result is in the task's Format and has passed its Verify.
func (r *Run) Solve(ctx context.Context, s Strategy, task Task) (Result, error) {
	aside := r.nonFinal()
	return aside.Delegate(ctx, s, task)
}

// Delegate is [Run.Solve] for a strategy that has the last word: the caller returns its
// result as it is. So s may do what the caller could: spend the budget's reserved
// call, and stream its reply as the final text.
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
	guard.streams = guard.streams && task.Question == r.class.task.Question
	return guard.solveAndCheck(ctx, solve, &task)
}

// adopt readies a valid task for a strategy, which must not pass on what was meant for the Run.
func (r *Run) adopt(task *Task) {
	task.Strategy, task.Budget, task.Resume, task.Decisions = nil, Budget{}, nil, nil
	if prompts := r.session.prompts; prompts.Replaces("document") || len(task.Passages) > 0 {
		task.prompts = prompts
	}
}

// maxDepth stops a strategy, or a route, that leads back to itself.
const maxDepth = 64

// dispatch runs s on a valid task. If s is nil it is the task's own strategy, or else that of its route.
// It changes r and task, so the caller gives it copies.
func (r *Run) dispatch(ctx context.Context, s Strategy, task *Task) (Result, error) {
	if s == nil {
		s = task.Strategy
	}
	r.adopt(task)
	if r.class == nil || r.class.task.Question != task.Question {
		r.class = &lazyClass{task: task}
	}
	r.depth++
	if r.depth > maxDepth {
		return Result{Stop: StopError}, fmt.Errorf(
			"reasoning: strategies are nested over %d deep; look for one that leads back to itself", maxDepth)
	}

	if s == nil {
		return r.route(ctx, task)
	}
	if _, isDirect := s.(Direct); isDirect && r.outermost && task.MinConfidence > 0 && task.Format.isChoice() {
		return r.session.engine.orElseVote(starting(s, task), s, task)(ctx, r)
	}
	return r.start(ctx, s, task)
}

// start runs s in a step of its own, unless it is transparent.
func (r *Run) start(ctx context.Context, s Strategy, task *Task) (Result, error) {
	if r.outermost && !isTransparent(s) {
		var err error
		if s, err = r.storedStrategy(s); err != nil {
			return Result{Stop: StopError}, err
		}
	}
	if isTransparent(s) {
		return r.solveAndCheck(ctx, unguarded(s), task)
	}

	name := cmp.Or(s.Name(), "strategy")
	if r.outermost {
		r.session.nameStrategy(name)
	}
	step := r.open(r.node.place.NextLabel(name), &Step{Kind: StepStrategy, Name: name})
	step.reserve, step.streams, step.routed = r.reserve, r.streams, false
	ctx, observed := step.observe(step.carry(ctx))
	result, err := step.solveAndCheck(ctx, unguarded(s), task)
	step.close(err, func(step *Step) {
		step.Answer, step.Stop, step.Tally = result.Answer, result.Stop, result.Tally
		if result.Confidence.Basis != BasisNone {
			step.Confidence = result.Confidence
		}
	})
	observed(err)
	return result, err
}

// unguarded returns the work of s without its call to [Run.Guard], which would validate the task and
// check the result a second time. That is safe only for this package's own types: another that
// embeds one has its method solve too, and may have a Solve that does something else.
func unguarded(s Strategy) solveFunc {
	own, hasSolve := s.(interface {
		solve(context.Context, *Run, Task) (Result, error)
	})
	if hasSolve && concreteType(s).PkgPath() == packagePath {
		return own.solve
	}
	return s.Solve
}

var packagePath = reflect.TypeFor[Result]().PkgPath()

// concreteType returns the type of s, or the one that it points to.
func concreteType(s Strategy) reflect.Type {
	t := reflect.TypeOf(s)
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

type transparent interface{ Transparent() bool }

func isTransparent(s Strategy) bool {
	wrapper, ok := s.(transparent)
	return ok && wrapper.Transparent() && !embedsTransparent(concreteType(s))
}

func embedsTransparent(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for field := range t.Fields() {
		if field.Anonymous && field.Type.Implements(reflect.TypeFor[transparent]()) {
			return true
		}
	}
	return false
}

func (r *Run) solveAndCheck(ctx context.Context, solve solveFunc, task *Task) (Result, error) {
	own := *r // a copy, so that Compete binds this strategy, and not its caller or the check
	result, err := solve(own.carry(ctx), &own, *task)
	err = r.check(ctx, task, &result, err)
	return result, err
}

// Checking its result.

// check completes what a strategy returned, and holds it to the task's Format, Passages and Verify.
func (r *Run) check(ctx context.Context, task *Task, result *Result, err error) error {
	if err == nil {
		err = conform(result, task.Format)
	}
	if err == nil {
		err = checkQuotes(result.Answer, task)
	}
	if v := result.verified; v != nil && v.answer != result.Answer && result.Confidence.Basis == BasisVerifier {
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
		result.Stop, err = interrupted(ctx, err)
	}
	if result.Stop == "" || err != nil && result.Stop == StopAnswered {
		result.Stop = stopFor(err)
	}
	result.Confidence = result.Confidence.checked()
	return err
}

// interrupted returns why a strategy stopped whose context has ended, and its error with that cause.
func interrupted(ctx context.Context, err error) (StopReason, error) {
	cause := contextError(ctx)
	if !errors.Is(err, ctx.Err()) || !errors.Is(err, context.Cause(ctx)) {
		err = fmt.Errorf("%w: %w", cause, err)
	}
	if errors.Is(cause, ErrBudget) {
		return StopBudget, err
	}
	return StopCancelled, err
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
// the confidence that follows from it: a pass leaves that of a vote or a probability as it is.
// The error is an [ErrUnverified], of which [errors.Unwrap] gives the function's own. With no
// Verify function, result passes as it is.
//
// The Run does this for every strategy's result, and does not ask one function twice in
// a row about the same one, so a strategy calls it only to choose between its attempts.
func (r *Run) Verify(ctx context.Context, task Task, result Result) (Result, error) {
	if task.Verify == nil {
		return result, nil
	}
	if verifier := runstate.FuncIDOf(task.Verify); !result.verified.isOn(result, verifier) {
		check := r.open(r.node.place.NextLabel("verify"), &Step{Kind: StepVerify, Answer: result.Answer})
		err := task.Verify(check.carry(ctx), result)
		check.close(err, nil)
		if err != nil && ctx.Err() != nil {
			return result, contextError(ctx)
		}
		result.verified = &verifyOutcome{
			verifier: verifier,
			answer:   result.Answer,
			text:     result.Text,
			working:  result.Working,
			err:      err,
		}
	}
	if err := result.verified.err; err != nil {
		result.Confidence, result.Stop = Confidence{Basis: BasisVerifier}, StopUnverified
		return result, unverifiedError{err}
	}
	if result.Stop == StopUnverified { // by another function
		result.Stop = StopAnswered
	}
	if basis := result.Confidence.Basis; basis != BasisVotes && basis != BasisProbability && basis != BasisMargin {
		result.Confidence = Confidence{Value: 1, Basis: BasisVerifier}
	}
	return result, nil
}

// A verifyOutcome is what one Verify function said of one result.
type verifyOutcome struct {
	verifier              runstate.FuncID
	answer, text, working string
	err                   error
}

func (v *verifyOutcome) isOn(result Result, verifier runstate.FuncID) bool {
	return v != nil && v.verifier == verifier &&
		v.answer == result.Answer && v.text == result.Text && v.working == result.Working
}
