package reasoning

import (
	"cmp"
	"context"

	"github.com/reasoning/reasoning/internal/document"
)

// A Route sends the tasks that fit it to a strategy.
type Route struct {
	// Name says in the trace why the strategy was chosen.
	Name string
	// When reports whether a task fits. Nil fits all.
	When func(Class, Task) bool
	// Strategy is a name that [Engine.Strategy] knows.
	Strategy string
	// DropUnneededTools keeps the tools from a task whose Class does not need them, so
	// that a vote does not refuse one that it is not going to use. The default routes set it.
	DropUnneededTools bool
}

var routesV1 = droppingUnneededTools([]Route{
	{
		Name:     "tools",
		Strategy: "react",
		When:     func(c Class, t Task) bool { return c.NeedsTools && len(t.Tools) > 0 },
	},
	{
		Name:     "a long document",
		Strategy: "recursive",
		When:     func(_ Class, t Task) bool { return document.IsLong(t.Document) },
	},
	{
		Name:     "simple",
		Strategy: "direct",
		When:     func(c Class, _ Task) bool { return c.Level == LevelSimple },
	},
	{
		Name:     "ambiguous",
		Strategy: "consistency",
		When:     func(c Class, _ Task) bool { return c.Level == LevelAmbiguous },
	},
	{
		Name:     "a short answer that is hard or matters",
		Strategy: "consistency",
		When:     func(c Class, _ Task) bool { return c.ShortAnswer && (c.Level == LevelComplex || c.HighStakes) },
	},
	{
		Name:     "several approaches, or high stakes",
		Strategy: "tot",
		When:     func(c Class, _ Task) bool { return c.Explore || c.HighStakes },
	},
	{
		Name:     "dependent parts",
		Strategy: "leasttomost",
		When:     func(c Class, _ Task) bool { return c.Dependent },
	},
	{
		Name:     "independent parts",
		Strategy: "decompose",
		When:     func(c Class, _ Task) bool { return c.Independent },
	},
	{
		Name:     "complex",
		Strategy: "reflection",
		When:     func(c Class, _ Task) bool { return c.Level == LevelComplex },
	},
	{
		Name:     "examples",
		Strategy: "fewshot",
		When:     func(_ Class, t Task) bool { return len(t.Examples) > 0 },
	},
	{
		Name:     "moderate",
		Strategy: "cot",
	},
})

func droppingUnneededTools(routes []Route) []Route {
	for i := range routes {
		routes[i].DropUnneededTools = true
	}
	return routes
}

// An engineRouter routes tasks by an Engine's classifier and routes.
type engineRouter struct {
	engine        *Engine
	defaultRoutes []Route
}

func (*engineRouter) guess(task Task) Class { return classifyByRules(task) }

func (r *engineRouter) route(ctx context.Context, run *Run, task Task) (routing, error) {
	class, err := r.classify(ctx, run, task)
	if err != nil {
		return routing{}, err
	}
	route := r.firstThatFits(class, task)
	strategy, err := r.engine.Strategy(route.Strategy)
	return routing{
		class:        class,
		route:        cmp.Or(route.Name, route.Strategy),
		strategy:     strategy,
		strategyName: route.Strategy,
		dropTools:    route.DropUnneededTools && !class.NeedsTools,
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
	return class, err
}

func (r *engineRouter) firstThatFits(class Class, task Task) Route {
	routes := r.engine.Routes
	if routes == nil {
		routes = r.defaultRoutes
	}
	for _, route := range routes {
		if route.When == nil || route.When(class, task) {
			return route
		}
	}
	return Route{Name: "no route fits", Strategy: "cot"}
}
