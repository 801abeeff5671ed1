package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/jsontext"
	"github.com/reasoning/reasoning/llm"
)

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

var levels = []Level{LevelSimple, LevelModerate, LevelComplex, LevelAmbiguous}

// String returns text such as "moderate, short answer".
func (c Class) String() string {
	words := []string{string(c.Level)}
	for i, set := range []bool{c.NeedsTools, c.Dependent, c.Independent, c.Explore, c.ShortAnswer, c.HighStakes} {
		if set {
			words = append(words, [...]string{"needs tools", "dependent parts", "independent parts", "several approaches", "short answer", "high stakes"}[i])
		}
	}
	return strings.Join(words, ", ")
}

// RuleClassifier classifies by the task's wording and shape, with no call. Its
// rules know English, and arithmetic in any language. Where none applies it says
// moderate, and sets Unsure.
type RuleClassifier struct{}

// Classify implements [Classifier]. It does not use run, and never fails.
func (RuleClassifier) Classify(_ context.Context, _ *Run, task Task) (Class, error) {
	return classifyByRules(task), nil
}

// ModelClassifier asks a model, in one call. If it cannot read the reply it says
// moderate, and Why says so.
type ModelClassifier struct {
	// LLM and Model choose a model, usually a cheaper one. Default: the one in use.
	LLM   llm.LLM
	Model string
	// Template is the prompt, with {question}. It must ask for a JSON object with
	// "level", and may ask for the other members of a [Class].
	Template string
}

const classifyTemplate = `Classify this task. Do not solve it.

Task: {question}

Reply in JSON. level: simple (a fact or chat), moderate (a few steps), complex (many steps) or ambiguous (unclear). ` +
	`parts: one, dependent (each needs the last) or independent. short_answer: a number or a few words? ` +
	`explore: must several approaches be tried? needs_tools: does it need live data?`

var classifySchema = json.RawMessage(`{"type":"object","properties":{` +
	`"level":{"type":"string","enum":["simple","moderate","complex","ambiguous"]},"parts":{"type":"string","enum":["one","dependent","independent"]},` +
	`"short_answer":{"type":"boolean"},"explore":{"type":"boolean"},"needs_tools":{"type":"boolean"}},` +
	`"required":["level","parts","short_answer","explore","needs_tools"],"additionalProperties":false}`)

// Classify implements [Classifier].
func (m ModelClassifier) Classify(ctx context.Context, run *Run, task Task) (Class, error) {
	question := clip(task.Question, 4000)
	if n := len(task.History); n > 0 {
		question += "\n(It follows this in a chat: " + clip(task.History[n-1].Content, 300) + ")"
	}
	for _, tool := range task.Tools {
		question += "\n(Tool at hand: " + tool.Name + ". " + clip(tool.Description, 100) + ")"
	}
	prompt, err := fill(cmp.Or(m.Template, classifyTemplate), "{question}", question)
	if err != nil {
		return Class{}, err
	}
	// No small token limit here: a thinking model would spend it before it replied.
	resp, err := run.With(CallSettings{LLM: m.LLM, Model: m.Model}).
		Generate(ctx, llm.Request{Messages: []llm.Message{llm.User(prompt)}, Schema: classifySchema})
	if err != nil {
		return Class{}, err
	}
	class, ok := readClass(resp)
	if !ok {
		return Class{Level: LevelModerate, NeedsTools: len(task.Tools) > 0, Unsure: true,
			Why: "the model's reply could not be read, so moderate is the fallback"}, nil
	}
	return class, nil
}

func readClass(resp llm.Response) (Class, bool) {
	var reply struct {
		Class
		Parts string `json:"parts"`
	}
	if raw, ok := jsontext.Find(resp.Message.Content); !ok || json.Unmarshal(raw, &reply) != nil {
		reply.Class = Class{Level: Level(strings.Trim(resp.Message.Content, " \n.*\""))} // the bare word will do
	}
	c := reply.Class
	c.Level, c.HighStakes, c.Why = Level(strings.ToLower(string(c.Level))), false, "the model says so"
	c.Dependent, c.Independent = c.Dependent || reply.Parts == "dependent", c.Independent || reply.Parts == "independent"
	return c, resp.Finish != llm.FinishLength && slices.Contains(levels, c.Level)
}

// HybridClassifier is the default. It uses [RuleClassifier], and asks the model
// only when the rules are unsure and the budget has calls to spare. If that call
// fails in a way that the next may not, the rules' guess stands.
type HybridClassifier struct {
	Model ModelClassifier
}

// Classify implements [Classifier].
func (h HybridClassifier) Classify(ctx context.Context, run *Run, task Task) (Class, error) {
	guess := classifyByRules(task)
	if !guess.Unsure {
		return guess, nil
	}
	if left, ok := run.Remaining(ctx); !ok || left.MaxCalls == 1 {
		guess.Why += "; no call to spare for asking the model"
		return guess, nil
	}
	class, err := h.Model.Classify(ctx, run, task)
	if errors.Is(err, llm.ErrBadRequest) || errors.Is(err, llm.ErrUnsupported) || errors.Is(err, llm.ErrUnavailable) || errors.Is(err, llm.ErrRateLimit) {
		guess.Why += "; asking the model failed"
		return guess, ended(ctx)
	}
	if class.Unsure {
		class.ShortAnswer = guess.ShortAnswer
	}
	class.Why = guess.Why + "; " + class.Why
	return class, err
}

// A Route sends the tasks that fit it to a strategy.
type Route struct {
	// Name says in the trace why the strategy was chosen.
	Name string
	// When reports whether a task fits. Nil fits all.
	When func(Class, Task) bool
	// Strategy is a name that [Engine.Strategy] knows.
	Strategy string
}

// DefaultRoutes returns the routes that an Engine uses if it has none, in a new
// slice to add to or change.
func DefaultRoutes() []Route { return slices.Clone(defaultRoutes) }

var defaultRoutes = []Route{
	{"tools", func(c Class, t Task) bool { return c.NeedsTools && len(t.Tools) > 0 }, "react"},
	{"a long document", func(_ Class, t Task) bool { return len(t.Document) > longDocument }, "recursive"},
	{"simple", func(c Class, _ Task) bool { return c.Level == LevelSimple }, "direct"},
	{"ambiguous", func(c Class, _ Task) bool { return c.Level == LevelAmbiguous }, "consistency"},
	{"a short answer that is hard or matters", func(c Class, _ Task) bool { return c.ShortAnswer && (c.Level == LevelComplex || c.HighStakes) }, "consistency"},
	{"several approaches, or high stakes", func(c Class, _ Task) bool { return c.Explore || c.HighStakes }, "tot"},
	{"dependent parts", func(c Class, _ Task) bool { return c.Dependent }, "leasttomost"},
	{"independent parts", func(c Class, _ Task) bool { return c.Independent }, "decompose"},
	{"complex", func(c Class, _ Task) bool { return c.Level == LevelComplex }, "reflection"},
	{"examples", func(_ Class, t Task) bool { return len(t.Examples) > 0 }, "fewshot"},
	{"moderate", nil, "cot"},
}

// route classifies a task, as a step of r, and returns its strategy.
func (r *Run) route(ctx context.Context, task *Task) (Strategy, error) {
	e := r.session.engine
	classifier := e.Classifier
	if classifier == nil {
		classifier = HybridClassifier{}
	}
	step := r.open(StepClassify, r.unique("classify"), Step{})
	class, err := classifier.Classify(step.carry(ctx), step, *task)
	if err != nil {
		step.close(err, nil)
		return nil, err
	}
	class.Level = cmp.Or(class.Level, LevelModerate)
	class.HighStakes = class.HighStakes || task.HighStakes
	class.ShortAnswer = class.ShortAnswer || task.Format.spec != nil

	routes, chosen := e.Routes, Route{Name: "no route fits", Strategy: "cot"}
	if routes == nil {
		routes = defaultRoutes
	}
	if i := slices.IndexFunc(routes, func(route Route) bool { return route.When == nil || route.When(class, *task) }); i >= 0 {
		chosen = routes[i]
	}
	if e.Routes == nil && !class.NeedsTools {
		task.Tools = nil // or a vote would refuse tools that it is not going to use
	}
	step.close(nil, func(s *Step) {
		if s.Text = fmt.Sprintf("%v → %s", class, chosen.Strategy); class.Why != "" {
			s.Text += " (" + class.Why + ")"
		}
	})
	if r.class = func() Class { return class }; r.outermost {
		r.session.tree.Lock()
		r.session.class, r.session.route = &class, cmp.Or(chosen.Name, chosen.Strategy)
		r.session.tree.Unlock()
	}
	return e.Strategy(chosen.Strategy)
}
