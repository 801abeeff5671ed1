package reasoning

import (
	"slices"

	"github.com/reasoning/reasoning/internal/classify"
)

// A Route sends the tasks that fit it to a strategy.
type Route struct {
	// Name says in the trace why the strategy was chosen.
	Name string
	// When reports whether a task fits. Nil fits all.
	When func(Class, Task) bool
	// Strategy is a name that [Engine.Strategy] knows.
	Strategy string
	// IfTooLong names a strategy that takes over if the task has a Document, and the
	// model's context overflows.
	IfTooLong string
	// IfHard names a strategy that takes over if the reply shows difficulty: a slip in its
	// arithmetic, hedging, or many steps. Many steps are no reason to start a vote whose
	// [Program] has no Evaluator. A vote whose Mix starts with Strategy counts the reply as
	// its first sample. If the check fails, or the model thinks, the reply stands.
	IfHard string

	// dropsUnneededTools keeps the tools from a task whose Class does not need them, so
	// that a vote does not refuse one that it is not going to use. The default routes set it.
	dropsUnneededTools bool
	// worksOnLetters marks the route of [lettersByProgram]. It is passed over if its Strategy
	// is a Program that does only arithmetic.
	worksOnLetters bool
}

// DefaultRoutes returns the routes that an Engine uses if it has none, in a new
// slice to add to or change.
func DefaultRoutes() []Route { return slices.Clone(defaultRoutes) }

// maxDocumentInPrompt is the size in bytes above which no model is likely to have room.
const maxDocumentInPrompt = 2 << 20

var defaultRoutes = readingLongDocuments(droppingUnneededTools([]Route{
	{
		Name:     "tools and a verifier",
		Strategy: "react-verify",
		When:     func(c Class, t Task) bool { return c.NeedsTools && len(t.Tools) > 0 && t.Verify != nil },
	},
	{
		Name:     "tools",
		Strategy: "react",
		When:     func(c Class, t Task) bool { return c.NeedsTools && len(t.Tools) > 0 },
	},
	{
		Name:     "a very long document",
		Strategy: "recursive",
		When:     func(_ Class, t Task) bool { return len(t.Document) > maxDocumentInPrompt },
	},
	{
		Name:     "a free reply that matters or is checked",
		Strategy: "revise",
		When:     func(c Class, t Task) bool { return c.FreeReply && (needsCare(c, t) || t.Verify != nil) },
	},
	{
		Name:     "a free reply",
		Strategy: "bare",
		When:     func(c Class, t Task) bool { return c.FreeReply && (len(t.Examples) == 0 || c.Level == LevelSimple) },
	},
	{
		Name:     "a verifier",
		Strategy: "reflection",
		When:     func(_ Class, t Task) bool { return t.Verify != nil },
	},
	{
		// A tree solved fewer than the bare call did; docs/figures.md has the trial.
		Name:     "a search puzzle",
		Strategy: "bare",
		When:     func(c Class, t Task) bool { return c.Explore && isPlain(t) && !needsCare(c, t) },
	},
	{
		Name:     "a problem that matters",
		Strategy: "crosscheck",
		When:     func(c Class, t Task) bool { return mayBeComputed(c, t) && needsCare(c, t) },
	},
	{
		Name:     "a short answer that matters",
		Strategy: "consistency",
		When:     func(c Class, t Task) bool { return c.ShortAnswer && needsCare(c, t) },
	},
	{
		Name:     "high stakes",
		Strategy: "reflection",
		When:     needsCare,
	},
	{
		Name:     "simple",
		Strategy: "direct",
		When:     func(c Class, _ Task) bool { return c.Level == LevelSimple },
	},
	{
		Name:     "examples",
		Strategy: "fewshot",
		When:     func(_ Class, t Task) bool { return len(t.Examples) > 0 },
	},
	{
		Name:           "work on letters",
		Strategy:       "program",
		When:           isWorkOnLetters,
		worksOnLetters: true,
	},
	{
		Name:     "moderate",
		Strategy: "cot",
		IfHard:   "crosscheck",
		When:     mayBeComputed,
	},
	{
		Name:     "moderate",
		Strategy: "cot",
	},
}))

// mayBeComputed reports whether a program could give a second opinion: the task is a problem
// that stands by itself, and its answer is no label, object or code.
func mayBeComputed(c Class, t Task) bool {
	standsAlone := t.Document == "" && len(t.Passages) == 0 && len(t.Images) == 0
	isLabel := t.Format.Options() != nil && classify.Read(t.Question).Options() < 0
	return c.ShortAnswer && c.Level != LevelSimple && standsAlone && !isLabel && !t.Format.isLiteral()
}

func isWorkOnLetters(c Class, t Task) bool {
	return mayBeComputed(c, t) && classify.Read(t.Question).WorksOnLetters()
}

// isPlain reports whether a task asks for nothing that the bare call would leave out.
func isPlain(t Task) bool { return t.Format.IsZero() && len(t.Examples) == 0 }

// needsCare reports whether the caller has asked for more than one reply can give.
func needsCare(c Class, t Task) bool { return c.HighStakes || t.MinConfidence > 0 }

func readingLongDocuments(routes []Route) []Route {
	for i := range routes {
		if routes[i].Strategy != "recursive" {
			routes[i].IfTooLong = "recursive"
		}
	}
	return routes
}

func droppingUnneededTools(routes []Route) []Route {
	for i := range routes {
		routes[i].dropsUnneededTools = true
	}
	return routes
}
