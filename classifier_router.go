package reasoning

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/reasoning/reasoning/internal/document"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/llm"
)

// An engineRouter routes tasks by an Engine's classifier and routes.
type engineRouter struct {
	engine   *Engine
	defaults *versionedDefaults
}

func (r *engineRouter) guess(task Task) Class { return r.defaults.rules(task) }

func (r *engineRouter) route(ctx context.Context, run *Run, task Task) (routing, error) {
	class, err := r.classify(ctx, run, task)
	if err != nil {
		return routing{}, err
	}
	route := r.firstThatFits(class, task)
	strategy, err := r.engine.Strategy(route.Strategy)
	if err == nil && route.worksOnLetters {
		fallback := lettersByProgram{program: strategy}
		fallback.then, err = r.engine.Strategy("cot")
		strategy = fallback
	}
	if err == nil && route.IfHard != "" {
		checked := ifHard{first: strategy}
		checked.then, err = r.engine.Strategy(route.IfHard)
		strategy = checked
	}
	if err == nil && route.IfTooLong != "" && task.Document != "" {
		fallback := ifTooLong{first: strategy}
		fallback.then, err = r.engine.Strategy(route.IfTooLong)
		strategy = fallback
	}
	return routing{
		class:        class,
		route:        cmp.Or(route.Name, route.Strategy),
		strategy:     strategy,
		strategyName: route.Strategy,
		dropTools:    route.dropsUnneededTools && !class.NeedsTools,
	}, err
}

func (r *engineRouter) classify(ctx context.Context, run *Run, task Task) (Class, error) {
	classifier := r.engine.Classifier
	if classifier == nil {
		classifier = HybridClassifier{}
	}
	class, err := classifier.Classify(ctx, run, task)
	class.Level = cmp.Or(class.Level, LevelModerate)
	class.HighStakes = class.HighStakes || task.HighStakes
	class.ShortAnswer = class.ShortAnswer || !task.Format.IsZero()
	class.FreeReply = class.FreeReply && task.Format.IsZero()
	return class, err
}

func (r *engineRouter) firstThatFits(class Class, task Task) Route {
	for _, route := range r.routes() {
		if route.worksOnLetters && r.doesOnlyArithmetic(route.Strategy) {
			continue
		}
		if route.When == nil || route.When(class, task) {
			return route
		}
	}
	return Route{Name: "no route fits", Strategy: "cot"}
}

func (r *engineRouter) doesOnlyArithmetic(name string) bool {
	strategy, err := r.engine.Strategy(name)
	return err == nil && isOnlyArithmetic(strategy)
}

// routes returns the Engine's. If they hold all of [DefaultRoutes] as it gave them, those
// stand for the defaults of the run's version, which may be older.
func (r *engineRouter) routes() []Route {
	own, newest := r.engine.Routes, newestDefaults().routes
	if own == nil {
		return r.defaults.routes
	}
	for at := 0; at+len(newest) <= len(own); at++ {
		if slices.EqualFunc(own[at:at+len(newest)], newest, sameRoute) {
			return slices.Concat(own[:at], r.defaults.routes, own[at+len(newest):])
		}
	}
	return own
}

func sameRoute(a, b Route) bool {
	sameSettings := a.dropsUnneededTools == b.dropsUnneededTools && a.IfTooLong == b.IfTooLong && a.IfHard == b.IfHard
	return a.Name == b.Name && a.Strategy == b.Strategy && idOf(&a.When) == idOf(&b.When) && sameSettings
}

// ifTooLong runs a second strategy if the model has no room for the first one's prompt.
type ifTooLong struct{ first, then Strategy }

func (s ifTooLong) Name() string { return s.first.Name() }

func (ifTooLong) Transparent() bool { return true }

func (s ifTooLong) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	first := run
	mayBeCut := document.IsLong(task.Document)
	if mayBeCut {
		first = run.WithDrafts()
	}
	result, err := first.Delegate(ctx, s.first, task)
	tooLong := errors.Is(err, llm.ErrContextOverflow) || mayBeCut && !run.Halted(ctx, err) && run.promptWasCut()
	// A loop with side effects may have had some, and must not start again.
	if !tooLong || task.checkRepeatable() != nil {
		return result, err
	}
	run.Notef("the document does not fit the model's context, so %s takes over", s.then.Name())
	return run.Delegate(ctx, s.then, task)
}

// promptWasCut reports whether a server has read only a part of a prompt of r's latest step.
// Some do that in place of refusing it.
func (r *Run) promptWasCut() bool {
	r.session.mu.Lock()
	steps := r.node.steps()
	r.session.mu.Unlock()
	latest := Trace{Steps: steps[max(0, len(steps)-1):]}
	for step := range latest.All() {
		if slices.ContainsFunc(step.Warnings, reply.SaysPromptWasCut) {
			return true
		}
	}
	return false
}
