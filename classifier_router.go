package reasoning

import (
	"cmp"
	"context"
	"errors"

	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/llm"
)

// An engineRouter routes tasks by an Engine's classifier and routes.
type engineRouter struct{ engine *Engine }

func (engineRouter) guess(task Task) Class { return classifyByRules(task) }

func (r engineRouter) named(name string) (Strategy, error) { return r.engine.Strategy(name) }

func (r engineRouter) route(ctx context.Context, run *Run, task Task, stored *Step) (routing, error) {
	class, err := r.classify(ctx, run, task)
	if err != nil {
		return routing{}, err
	}
	route := r.firstThatFits(class, task)
	if kept, ok := r.storedRoute(stored); ok {
		route, class = kept, *cmp.Or(stored.Class, &class)
	}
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

func (r engineRouter) classify(ctx context.Context, run *Run, task Task) (Class, error) {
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

func (r engineRouter) firstThatFits(class Class, task Task) Route {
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

// storedRoute returns the route that a resumed run took, if the Engine still has its strategy.
func (r engineRouter) storedRoute(stored *Step) (Route, bool) {
	if stored == nil {
		return Route{}, false
	}
	if _, err := r.engine.Strategy(stored.Name); err != nil {
		return Route{}, false
	}
	for _, route := range r.routes() {
		if route.Strategy == stored.Name && cmp.Or(route.Name, route.Strategy) == stored.Route {
			return route, true
		}
	}
	return Route{Name: stored.Route, Strategy: stored.Name}, true
}

func (r engineRouter) doesOnlyArithmetic(name string) bool {
	strategy, err := r.engine.Strategy(name)
	return err == nil && isOnlyArithmetic(strategy)
}

func (r engineRouter) routes() []Route {
	if r.engine.Routes == nil {
		return defaultRoutes
	}
	return r.engine.Routes
}

// ifTooLong runs a second strategy if the model has no room for the first one's prompt.
type ifTooLong struct{ first, then Strategy }

func (s ifTooLong) Name() string { return s.first.Name() }

func (ifTooLong) Transparent() bool { return true }

func (s ifTooLong) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	first := run
	if mayBeCut := retrieve.IsLong(task.Document); mayBeCut {
		first = run.WithDrafts()
	}
	result, err := first.Delegate(ctx, s.first, task)
	// A loop with side effects may have had some, and must not start again.
	if !errors.Is(err, llm.ErrContextOverflow) || task.checkRepeatable() != nil {
		return result, err
	}
	run.Notef("the document does not fit the model's context, so %s takes over", s.then.Name())
	return run.Delegate(ctx, s.then, task)
}
