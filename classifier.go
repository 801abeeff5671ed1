package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/classify"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// A Class describes a task.
type Class struct {
	Level Level `json:"level"`
	// NeedsTools: the answer takes a lookup or an action.
	NeedsTools bool `json:"needs_tools,omitempty"`
	// Dependent: it has parts that build on each other.
	Dependent bool `json:"dependent,omitempty"`
	// Independent: it has parts that can be answered apart.
	Independent bool `json:"independent,omitempty"`
	// Explore: several approaches should be tried.
	Explore bool `json:"explore,omitempty"`
	// ShortAnswer: the answer is a number, a choice or a few words.
	ShortAnswer bool `json:"short_answer,omitempty"`
	// Computable: a program would get the answer more surely than working in prose, as with long
	// arithmetic, or work on strings, lists and grids.
	Computable bool `json:"computable,omitempty"`
	// Labelling: the answer is a label for a text, and there is nothing to work out.
	Labelling bool `json:"labelling,omitempty"`
	// FreeReply: the task is open-ended. The reply is the product,
	// as in writing, code, advice and chat, and not the way to one answer that could be checked.
	FreeReply bool `json:"free_reply,omitempty"`
	// HighStakes is set if the task is marked so.
	HighStakes bool `json:"high_stakes,omitempty"`
	// Unsure marks a guess.
	Unsure bool `json:"unsure,omitempty"`
	// Why gives the reasons, for the trace.
	Why string `json:"why,omitempty"`
}

// A Level says how hard a task is.
type Level string

// The levels.
const (
	LevelSimple    Level = "simple"    // a lookup, a greeting, one operation
	LevelModerate  Level = "moderate"  // a few steps
	LevelComplex   Level = "complex"   // many steps, or a design
	LevelAmbiguous Level = "ambiguous" // it can be read, or answered, in several ways
)

// String returns text such as "moderate, short answer".
func (c Class) String() string {
	words := []string{string(c.Level)}
	add := func(set bool, word string) {
		if set {
			words = append(words, word)
		}
	}
	add(c.NeedsTools, "needs tools")
	add(c.Dependent, "dependent parts")
	add(c.Independent, "independent parts")
	add(c.Explore, "several approaches")
	add(c.ShortAnswer, "short answer")
	add(c.Computable, "computable")
	add(c.Labelling, "labelling")
	add(c.FreeReply, "open-ended")
	add(c.HighStakes, "high stakes")
	return strings.Join(words, ", ")
}

// A Classifier describes a task, so that a [Route] can pick its strategy. Calls
// that it makes through run are labelled "classify" and count against the budget.
type Classifier interface {
	Classify(ctx context.Context, run *Run, task Task) (Class, error)
}

// ClassifierFunc makes a [Classifier] of a function.
type ClassifierFunc func(ctx context.Context, run *Run, task Task) (Class, error)

// Classify calls f.
func (f ClassifierFunc) Classify(ctx context.Context, run *Run, task Task) (Class, error) {
	return f(ctx, run, task)
}

// RuleClassifier classifies by the task's wording and shape, with no call.
// What it does not take for a problem, in any language, is open-ended.
type RuleClassifier struct{}

// Classify implements [Classifier], and never fails. The run may be nil.
func (RuleClassifier) Classify(_ context.Context, _ *Run, task Task) (Class, error) {
	return classifyByRules(&task), nil
}

func classifyByRules(task *Task) Class {
	c := classify.ByRules(classify.Task{
		Question:        task.Question,
		HasFormat:       !task.Format.IsZero(),
		HasPassages:     len(task.Passages) > 0,
		NeedsConfidence: task.MinConfidence > 0,
	})
	return Class{
		Level:       Level(c.Level),
		NeedsTools:  len(task.Tools) > 0,
		Dependent:   c.Dependent,
		Explore:     c.Explore,
		ShortAnswer: c.ShortAnswer,
		Computable:  c.Computable && task.Format.Options() == nil && !task.Format.isLiteral(),
		Labelling:   isLabelling(task),
		FreeReply:   c.FreeReply,
		HighStakes:  task.HighStakes,
		Why:         c.Why,
	}
}

// ModelClassifier asks a model, in one call. If it cannot read the reply it says
// moderate, and Why says so.
type ModelClassifier struct {
	// LLM and Model choose a model, usually a cheaper one. Default: the one in use.
	LLM   llm.LLM
	Model string
	// Template is the prompt, with {question}. It must ask for a JSON object with "level", and may
	// ask for "parts", "short_answer", "explore" and "needs_tools".
	Template string
}

// classifySchema describes a classifiedAs.
var classifySchema = json.RawMessage(`{"type":"object","properties":{` +
	`"level":{"type":"string","enum":["simple","moderate","complex","ambiguous"]},` +
	`"parts":{"type":"string","enum":["one","dependent","independent"]},` +
	`"short_answer":{"type":"boolean"},"explore":{"type":"boolean"},"needs_tools":{"type":"boolean"}},` +
	`"required":["level","parts","short_answer","explore","needs_tools"],"additionalProperties":false}`)

type classifiedAs struct {
	Class
	Parts string `json:"parts"`
}

// Classify implements [Classifier].
func (m ModelClassifier) Classify(ctx context.Context, run *Run, task Task) (Class, error) {
	prompts, err := prompt.From(run).With(prompt.Override{Name: "classify", Template: m.Template})
	if err != nil {
		return Class{}, err
	}
	text := prompts.Render("classify", prompt.Values{"question": describeTask(prompts, task)})
	// No small token limit here: a thinking model would spend it before it replied.
	req := llm.Request{Messages: []llm.Message{llm.User(text)}, Schema: classifySchema}
	resp, err := run.With(CallSettings{LLM: m.LLM, Model: m.Model}).WithoutThinking().Generate(ctx, req)
	if err != nil {
		return Class{}, err
	}
	if class, ok := readClass(resp); ok {
		byRules := classifyByRules(&task)
		class.FreeReply, class.Computable = !class.ShortAnswer && byRules.FreeReply, byRules.Computable
		class.Labelling = byRules.Labelling
		return class, nil
	}
	return Class{
		Level:      LevelModerate,
		NeedsTools: len(task.Tools) > 0,
		Unsure:     true,
		Why:        "the model's reply could not be read, so moderate is the fallback",
	}, nil
}

// describeTask returns the question, with what a classifier should know of its setting.
func describeTask(prompts prompt.Renderer, task Task) string {
	lines := []string{prompts.Clip(task.Question, 4000)}
	if n := len(task.History); n > 0 {
		last := prompts.Clip(task.History[n-1].Content, 300)
		lines = append(lines, prompts.Render("classify.history", prompt.Values{"message": last}))
	}
	for _, tool := range task.Tools {
		values := prompt.Values{"name": tool.Name, "description": prompts.Clip(tool.Description, 100)}
		lines = append(lines, prompts.Render("classify.tool", values))
	}
	return strings.Join(lines, "\n")
}

func readClass(resp llm.Response) (Class, bool) {
	var said classifiedAs
	if raw, ok := schema.FindJSON(resp.Message.Content); !ok || json.Unmarshal(raw, &said) != nil {
		said.Class = Class{Level: Level(strings.Trim(resp.Message.Content, " \n.*\""))} // the bare word will do
	}
	c := said.Class
	c.Level = Level(strings.ToLower(string(c.Level)))
	c.Dependent = c.Dependent || said.Parts == "dependent"
	c.Independent = c.Independent || said.Parts == "independent"
	c.HighStakes = false // only the caller can say so
	c.Why = "the model says so"
	known := slices.Contains([]Level{LevelSimple, LevelModerate, LevelComplex, LevelAmbiguous}, c.Level)
	return c, known && resp.Finish != llm.FinishLength
}

// HybridClassifier is the same as [RuleClassifier]: the rules are never unsure, so its Model is never asked.
type HybridClassifier struct {
	Model ModelClassifier
}

// Classify implements [Classifier].
func (HybridClassifier) Classify(_ context.Context, _ *Run, task Task) (Class, error) {
	return classifyByRules(&task), nil
}

// Routes.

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
	// IfNoAnswer names a strategy that takes over if Strategy ends in [ErrNoAnswer] or [ErrUnverified],
	// unless the task has a tool with side effects.
	IfNoAnswer string
	// IfHard names a strategy that takes over if the reply shows difficulty: a slip in its
	// arithmetic, or hedging. A vote whose Mix starts with Strategy counts the reply as its
	// first sample. The reply stands if the model thinks, or if that strategy ends in an error.
	IfHard string

	// dropsUnneededTools keeps the tools from a task whose Class does not need them, so
	// that a vote does not refuse one that it is not going to use. The default routes set it.
	dropsUnneededTools bool
	// needsSandbox has the route passed over if its Strategy is a Program that the Engine cannot run in full.
	needsSandbox bool
}

// DefaultRoutes returns the routes that an Engine uses if it has none, in a new
// slice to add to or change.
func DefaultRoutes() []Route { return slices.Clone(defaultRoutes) }

// maxDocumentInPrompt is the size in bytes above which no model is likely to have room.
const maxDocumentInPrompt = 2 << 20

var defaultRoutes = withCommonSettings([]Route{
	{
		Name:     "tools and a verifier",
		Strategy: "react-verify",
		When:     func(c Class, t Task) bool { return c.NeedsTools && len(t.Tools) > 0 && t.Verify != nil },
	},
	{
		Name:         "a number from read-only tools",
		Strategy:     "program-tools",
		IfNoAnswer:   "react",
		When:         isLookupOfNumber,
		needsSandbox: true,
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
		Name:       "a label, with a verifier",
		Strategy:   "direct",
		IfNoAnswer: "bestof-verify",
		When:       func(c Class, t Task) bool { return isOneCallLabel(c, t) && t.Verify != nil },
	},
	{
		Name:     "a label",
		Strategy: "direct",
		When:     isOneCallLabel,
	},
	{
		// A check of the whole says nothing of how sure each field is.
		Name:     "fields that matter",
		Strategy: "consistency",
		When:     func(c Class, t Task) bool { return t.Format.typed != nil && needsCare(c, t) },
	},
	{
		Name:         "computable, with a verifier",
		Strategy:     "program",
		IfNoAnswer:   "bestof-verify",
		When:         func(c Class, t Task) bool { return isComputable(c, t) && t.Verify != nil },
		needsSandbox: true,
	},
	{
		Name:     "a verifier",
		Strategy: "bestof-verify",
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
		Name:         "computable",
		Strategy:     "program",
		IfNoAnswer:   "cot",
		When:         isComputable,
		needsSandbox: true,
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
})

// mayBeComputed reports whether a program could give a second opinion: the task is a problem
// that stands by itself, and its answer is no label, object or code.
func mayBeComputed(c Class, t Task) bool {
	isLabel := t.Format.Options() != nil && classify.Read(t.Question).Options() < 0
	return c.ShortAnswer && c.Level != LevelSimple && standsAlone(t) && !isLabel && !t.Format.isLiteral()
}

// isOneCallLabel leaves out the labels that must cite a passage, or get more care, or whose examples
// only FewShotCoT would show.
func isOneCallLabel(c Class, t Task) bool {
	examplesAreShown := len(t.Examples) == 0 || t.hasExamplesInNotes
	return c.Labelling && !c.HighStakes && len(t.Passages) == 0 && examplesAreShown
}

func isComputable(c Class, t Task) bool { return c.Computable && mayBeComputed(c, t) }

// isLookupOfNumber reports whether a program could stand in for a tool loop: the caller wants a value and
// no reply, and a loop can still take over, since nothing will have changed.
func isLookupOfNumber(c Class, t Task) bool {
	hasSideEffect := func(tool Tool) bool { return !tool.ReadOnly }
	onlyLooks := len(t.Tools) > 0 && !slices.ContainsFunc(t.Tools, hasSideEffect)
	return c.NeedsTools && onlyLooks && t.Format == Number && standsAlone(t)
}

func standsAlone(t Task) bool { return t.Document == "" && len(t.Passages) == 0 && len(t.Images) == 0 }

// isPlain reports whether a task asks for nothing that the bare call would leave out.
func isPlain(t Task) bool { return t.Format.IsZero() && len(t.Examples) == 0 }

// needsCare reports whether the caller has asked for more than one reply can give.
func needsCare(c Class, t Task) bool { return c.HighStakes || t.MinConfidence > 0 }

func withCommonSettings(routes []Route) []Route {
	for i := range routes {
		routes[i].dropsUnneededTools = true
		if routes[i].Strategy != "recursive" {
			routes[i].IfTooLong = "recursive"
		}
	}
	return routes
}

func (r Route) name() string { return cmp.Or(r.Name, r.Strategy) }

// route classifies a task, as a step of r, and solves it as its route says. It changes r and task.
func (r *Run) route(ctx context.Context, task *Task) (Result, error) {
	if r.routed {
		err := errors.New("reasoning: a route leads to auto; route to a strategy that does the work")
		return Result{Stop: StopError}, err
	}
	s := r.session
	step := r.open(r.node.place.NextLabel("classify"), &Step{Kind: StepClassify})
	stored := r.recallRoute(step.node.Label)
	class, route, err := s.engine.chooseRoute(step.carry(ctx), step, *task, stored)
	if err != nil {
		step.close(err, nil)
		return Result{Stop: stopFor(err)}, err
	}
	step.close(nil, func(step *Step) {
		step.Name, step.Class, step.Route = route.Strategy, &class, route.name()
		step.Text = class.String() + " → " + route.Strategy
		if class.Why != "" {
			step.Text += " (" + class.Why + ")"
		}
		if r.outermost {
			s.class, s.route = step.Class, step.Route
		}
	})
	if stored == nil {
		step.saveLater()
	}

	mayHaveUsedTools := r.outermost && s.job.past.IsBound() && stored == nil
	if route.dropsUnneededTools && !class.NeedsTools && !mayHaveUsedTools {
		task.Tools = nil
	}
	r.class, r.routed = knownClass(task, class), true
	solve := s.engine.follow(route, task)
	if r.outermost && task.MinConfidence > 0 && !class.FreeReply {
		solve = s.engine.orElseVote(solve, s.engine.known(route.Strategy), task)
	}
	return solve(ctx, r)
}

// chooseRoute classifies a task and returns the first route that fits, or that of a stored step.
func (e *Engine) chooseRoute(ctx context.Context, run *Run, task Task, stored *Step) (Class, Route, error) {
	// This runs even if the route is stored, so that the classifier's calls are replayed into the trace.
	class, err := cmp.Or(e.Classifier, Classifier(RuleClassifier{})).Classify(ctx, run, task)
	if err != nil {
		return Class{}, Route{}, err
	}
	class.Level = cmp.Or(class.Level, LevelModerate)
	class.HighStakes = class.HighStakes || task.HighStakes
	class.ShortAnswer = class.ShortAnswer || !task.Format.IsZero()
	class.FreeReply = class.FreeReply && task.Format.IsZero()

	routes := run.routes
	if routes == nil {
		routes = e.routes()
	}
	if route, ok := e.storedRoute(stored, routes); ok {
		return *cmp.Or(stored.Class, &class), route, nil
	}
	for _, route := range routes {
		switch {
		case route.When != nil && !route.When(class, task):
		case route.needsSandbox && !e.canRun(e.known(route.Strategy), class.NeedsTools):
			run.Notef("a program would solve this, if the Engine had a Sandbox")
		default:
			return class, route, nil
		}
	}
	return class, Route{Name: "no route fits", Strategy: "cot"}, nil
}

// storedRoute returns the route that a resumed run took, if the Engine still has its strategy.
func (e *Engine) storedRoute(stored *Step, routes []Route) (Route, bool) {
	if stored == nil {
		return Route{}, false
	}
	if _, err := e.Strategy(stored.Name); err != nil {
		return Route{}, false
	}
	for _, route := range routes {
		if route.Strategy == stored.Name && route.name() == stored.Route {
			return route, true
		}
	}
	return Route{Name: stored.Route, Strategy: stored.Name}, true
}

func (e *Engine) routes() []Route {
	if e.Routes == nil {
		return defaultRoutes
	}
	return e.Routes
}

// follow returns the work of a route: its strategy, within its fallbacks.
func (e *Engine) follow(route Route, task *Task) attempt {
	strategy := e.known(route.Strategy)
	solve := starting(strategy, task)
	if route.IfNoAnswer != "" {
		solve = orElseIfNoAnswer(solve, e.known(route.IfNoAnswer), task)
	}
	if route.IfHard != "" {
		solve = orElseIfHard(solve, strategy, e.known(route.IfHard), task)
	}
	if route.IfTooLong != "" && task.Document != "" {
		solve = orElseIfTooLong(solve, e.known(route.IfTooLong), task)
	}
	return solve
}

func starting(s Strategy, task *Task) attempt {
	return func(ctx context.Context, run *Run) (Result, error) { return run.start(ctx, s, task) }
}

// orElseIfTooLong has a strategy take over if the model has no room for the first one's prompt.
func orElseIfTooLong(first attempt, then Strategy, task *Task) attempt {
	return orElse(func(ctx context.Context, run *Run) (Result, string, error) {
		if mayBeCut := retrieve.IsLong(task.Document); mayBeCut {
			run = run.WithDrafts()
		}
		result, err := first(ctx, run)
		// A loop with side effects may have had some, and must not start again.
		if !errors.Is(err, llm.ErrContextOverflow) || !task.isRepeatable() {
			return result, "", err
		}
		return result, "the document does not fit the model's context, so " + then.Name() + " takes over", err
	}, starting(then, task))
}

// orElseIfNoAnswer has a strategy take over if the first attempt has no answer that stands.
func orElseIfNoAnswer(first attempt, then Strategy, task *Task) attempt {
	return orElse(func(ctx context.Context, run *Run) (Result, string, error) {
		result, err := first(ctx, run)
		if !errors.Is(err, ErrNoAnswer) && !errors.Is(err, ErrUnverified) || !task.isRepeatable() {
			return result, "", err
		}
		return result, "there is no answer that stands, so " + then.Name() + " takes over", err
	}, starting(then, task))
}

// orElseIfHard has a strategy check the first attempt, which is one of attempted, if that shows difficulty.
func orElseIfHard(first attempt, attempted, check Strategy, task *Task) attempt {
	var unchecked Result
	return orElse(func(ctx context.Context, run *Run) (_ Result, whyNext string, err error) {
		if unchecked, err = first(ctx, run.WithDrafts()); err != nil {
			return unchecked, "", err
		}
		difficulty := reply.FirstFlaw(unchecked.Working)
		// A model that thinks has spent more on a hard problem by itself.
		if difficulty == "" || run.HasThought() || !task.isRepeatable() {
			return unchecked, "", nil
		}
		return unchecked, "the first attempt " + difficulty + ", so it is checked", nil
	}, func(ctx context.Context, run *Run) (Result, error) {
		once := *task
		once.Reasks = cmp.Or(task.Reasks, -1) // a sample that fails stands aside, which costs less than asking it again
		checked, err := run.start(ctx, startingWith(check, attempted, unchecked), &once)
		if err == nil {
			return checked, nil
		}
		if ctx.Err() != nil {
			return Result{Stop: checked.Stop}, err
		}
		run.Notef("the check came to nothing, so the first attempt stands")
		if run.outermost {
			run.session.nameStrategy(attempted.Name())
		}
		return unchecked, nil
	})
}

// canRun is false for a Program that has no sandbox, or none that can call the tools that it needs.
func (e *Engine) canRun(s Strategy, needsTools bool) bool {
	program, isProgram := s.(Program)
	if !isProgram {
		return true
	}
	evaluator := program.evaluatorOr(e.Sandbox)
	_, isCalculator := evaluator.(calculator)
	_, callsTools := evaluator.(ToolEvaluator)
	return !isCalculator && (callsTools || !needsTools)
}

// startingWith returns then, with an attempt that has been made as its first sample, if
// it is a vote whose Mix starts with the strategy of that attempt.
func startingWith(then, attempted Strategy, result Result) Strategy {
	vote, isVote := then.(SelfConsistency)
	if !isVote || len(vote.Mix) == 0 || vote.Mix[0] == nil || vote.Mix[0].Name() != attempted.Name() {
		return then
	}
	vote.First = &result
	return vote
}
