// Package reasoning gets better answers out of a language model by choosing how
// it should think, and shows its work.
//
// An [Engine] classifies a [Task], routes it to a [Strategy], and returns a
// [Trace] with the answer, how sure it is, every step, and what it all cost:
//
//	engine := &reasoning.Engine{LLM: ollama.New(ollama.Config{Model: "qwen3:8b"})}
//	trace, err := engine.Ask(ctx, "A box holds 17 eggs. How many are in 5 boxes?")
//	fmt.Println(trace.Answer)
//
// Strategies are small values that nest. They reach the model only through a
// [Run], which keeps the budget, the labels, the events and the trace, so a
// strategy of your own can do all that the built-in ones do.
//
// A nil error means that the answer is complete and in the task's [Format]. With
// any other error comes the trace so far and the best answer so far, marked
// Partial.
//
// Package llm/llmtest has a fake model for unit tests.
package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning/llm"
)

// An Engine solves tasks. Only LLM is required. It is safe for concurrent use,
// as long as its fields do not change.
type Engine struct {
	LLM llm.LLM

	// Classifier describes a task that names no strategy. Default: [HybridClassifier].
	Classifier Classifier
	// Routes picks the strategy for a class; the first that fits wins, and if
	// none does it is "cot". Default: [DefaultRoutes].
	Routes []Route
	// Strategies adds names beside the built-in ones, or replaces them: an entry
	// "cot" is what every route to "cot" runs.
	Strategies map[string]Strategy

	// Instructions, Examples and Tools are used for a task that has none of its own.
	Instructions string
	Examples     []Example
	Tools        []Tool

	// Budget limits each run. A task may override its fields.
	Budget Budget
	// Prices gives the cost of calls, by model name. The name "" stands for the
	// Engine's LLM when a call names no other model.
	Prices map[string]Price
	// Calibration is applied to the confidence of each run. Default: none.
	Calibration *Calibration

	// Temperature is used for calls that are not samples. Default 0, so that
	// runs repeat; negative leaves it to the server.
	Temperature float64
	// MaxReplyTokens limits each reply, thinking included. Default: the server's.
	MaxReplyTokens int

	// Approve decides on each call to a tool that NeedsApproval, unless the task's
	// Decisions do. Its error pauses the run. Default: pause.
	Approve func(ctx context.Context, request ToolRequest) (Decision, error)
	// Checkpoint is given the trace so far, to store for Task.Resume: after each call
	// to the model or a tool, and before each side effect, one call at a time for each
	// run. If it fails, the run ends, and the side effect does not begin.
	Checkpoint func(ctx context.Context, trace *Trace) error

	// OnEvent is told of each event as it happens, one at a time for each run, on
	// any goroutine. Setting it makes the model stream. The run waits for it.
	OnEvent func(Event)
	// Observer stands around runs, strategies, calls and tools, for tracing.
	Observer Observer
	// Logger gets a line for each run, and at debug level for each call. It gets
	// no prompts and no answers. Default: none.
	Logger *slog.Logger
}

// A Task is a question, with all that is needed to answer it. Only Question is
// required.
type Task struct {
	Question string
	// Format is what the answer must look like. Default: anything.
	Format Format
	// Strategy, if set, is used without classifying the task.
	Strategy Strategy

	// Instructions is the system prompt.
	Instructions string
	// History is the chat so far, usually the Messages of the previous Trace.
	History []llm.Message
	// Images go with the question.
	Images []llm.Image
	// Document is a text that the question is about.
	Document string
	// Notes is what is known so far. It is shown just before the question, and is
	// how one strategy hands its findings to another.
	Notes string
	// Examples are worked examples for [FewShotCoT].
	Examples []Example
	// Tools are what the model may call.
	Tools []Tool
	// RepeatSideEffects lets strategies that make competing attempts, such as a vote,
	// use tools that are not ReadOnly, which may then run once for each attempt.
	RepeatSideEffects bool

	// HighStakes asks for a more careful, and dearer, route.
	HighStakes bool
	// Verify checks a result, and its error says what is wrong. A run whose
	// result does not pass ends in [ErrUnverified]. Strategies that make several
	// attempts use it to choose between them, and may call it concurrently.
	Verify func(ctx context.Context, result Result) error
	// MinConfidence, from 0 to 1, makes a run with less end in [ErrUnsure], so that
	// you can hand the task to a person. The structure of one chain counts only if
	// it is calibrated.
	MinConfidence float64
	// Reasks is how often a model is asked again for a reply that could not be
	// used. Default 1; negative: never.
	Reasks int
	// Budget overrides the fields of the Engine's that it sets.
	Budget Budget

	// Resume is the trace or the last checkpoint of an earlier run of this same task.
	// The calls in it are not made again, and do not count against the budget.
	Resume *Trace
	// Decisions answers the requests in Resume.Pending, by their IDs.
	Decisions map[string]Decision
	// ID makes the IDs of tool calls depend on it, and not on chance, so that they are
	// the same even if the task is started afresh. It must be this task's alone.
	ID string
}

// maxQuestion is the longest question, in bytes. No model reads more; a longer
// text belongs in Task.Document.
const maxQuestion = 16 << 20

// Sub returns a part of t, for a strategy to solve on the way to its answer. It
// keeps the instructions, tools and context, but not Format, Verify or Strategy.
func (t Task) Sub(question string) Task {
	return Task{
		Question: question, Instructions: t.Instructions, History: t.History, Images: t.Images,
		Document: t.Document, Notes: t.Notes, Examples: t.Examples, Tools: t.Tools, RepeatSideEffects: t.RepeatSideEffects, Reasks: t.Reasks,
	}
}

// Prompt returns the messages that put text to the model in t's setting: the
// instructions, any turns given, the history, and then text with the document,
// the notes and the images.
func (t Task) Prompt(text string, turns ...llm.Message) []llm.Message {
	msgs := make([]llm.Message, 0, len(turns)+len(t.History)+2)
	history, system := t.History, t.Instructions
	for ; len(history) > 0 && history[0].Role == llm.RoleSystem; history = history[1:] {
		if history[0].Content != t.Instructions { // many templates allow only one
			system = strings.TrimSpace(system + "\n\n" + history[0].Content)
		}
	}
	if system != "" {
		msgs = append(msgs, llm.System(system))
	}
	if t.Notes != "" {
		text = t.Notes + "\n\n" + text
	}
	if t.Document != "" {
		text = "<document>\n" + t.Document + "\n</document>\n\n" + text
	}
	return append(append(append(msgs, turns...), history...), llm.User(text, t.Images...))
}

// repeatable returns an error if solving t twice could repeat a side effect.
func (t Task) repeatable() error {
	for _, tool := range t.Tools {
		if !tool.ReadOnly && !t.RepeatSideEffects {
			return errRepeats(tool)
		}
	}
	return nil
}

func errRepeats(tool Tool) error {
	return misuseError{fmt.Errorf("reasoning: this strategy makes several attempts, and could run tool %q in each; "+
		"mark the tool ReadOnly, or set Task.RepeatSideEffects", tool.Name)}
}

func (t Task) reasks() int { return max(0, cmp.Or(t.Reasks, 1)) }

func (t Task) validate() error {
	switch {
	case len(t.Question) > maxQuestion:
		return errors.New("reasoning: the question is over 16 MiB; put long text in Task.Document")
	case strings.TrimSpace(t.Question) == "" && len(t.Images) == 0:
		return errors.New("reasoning: the question is empty; set Task.Question")
	case t.Resume != nil && t.Resume.Question != strings.ToValidUTF8(t.Question, "\uFFFD") && t.Resume.Question != t.Question:
		return errors.New("reasoning: Task.Resume is the trace of another question; resume with the same task")
	case !(t.MinConfidence >= 0 && t.MinConfidence <= 1):
		return fmt.Errorf("reasoning: Task.MinConfidence is %g; use a value from 0 to 1", t.MinConfidence)
	}
	return cmp.Or(t.Format.validate(), t.Budget.validate(), validateTools(t.Tools))
}

// Ask solves a task that is only a question.
func (e *Engine) Ask(ctx context.Context, question string) (*Trace, error) {
	return e.Solve(ctx, Task{Question: question})
}

// Solve solves a task. The Trace is never nil.
//
// Called with the context that a tool, a Verify function or a strategy was
// given, it runs inside that run: it spends that run's budget, and its steps
// appear in that run's trace too.
func (e *Engine) Solve(ctx context.Context, task Task) (*Trace, error) {
	return e.solve(ctx, task, nil)
}

func (e *Engine) solve(ctx context.Context, task Task, yield func(Event)) (trace *Trace, err error) {
	if e == nil {
		e = &Engine{}
	}
	task.Instructions = cmp.Or(task.Instructions, e.Instructions)
	if task.Examples == nil {
		task.Examples = e.Examples
	}
	if task.Tools == nil {
		task.Tools = e.Tools
	}
	if e.Observer.Run != nil {
		var end func(*Trace, error)
		ctx, end = e.Observer.Run(ctx, task)
		defer func() { end(cmp.Or(trace, &Trace{Stop: StopError}), err) }() // nil after a panic
	}
	start := time.Now()
	run, limit := e.newRun(ctx, task, yield)
	ctx, cancel := run.enter(ctx, limit.Timeout)
	defer cancel()

	if e.Checkpoint != nil && run.node.parent == nil {
		run.checkpointTo(e.Checkpoint, task, start)
	}

	var result Result
	err = cmp.Or(e.validate(), task.validate())
	if task.Resume != nil && run.node.parent != nil {
		err = errors.New("reasoning: Task.Resume is set inside another run; resume the outermost run, which resumes this one")
	}
	if err == nil {
		result, err = run.solveOutermost(ctx, task)
	}
	trace = run.snapshot(task, result, err, start)
	run.session.end(trace)
	run.session.finish(trace)
	if e.Logger != nil {
		level := slog.LevelInfo
		if err != nil {
			level = slog.LevelWarn
		}
		e.Logger.LogAttrs(ctx, level, "reasoning run", slog.Any("trace", trace))
	}
	return trace, err
}

func (e *Engine) validate() error {
	if e.LLM == nil {
		return errors.New("reasoning: Engine.LLM is nil; set it to a client from llm/openai or llm/ollama")
	}
	for _, route := range e.Routes {
		if _, err := e.Strategy(route.Strategy); err != nil {
			return fmt.Errorf("%w (in Engine.Routes)", err)
		}
	}
	for model, price := range e.Prices {
		if !(price.Input >= 0 && price.Output >= 0 && price.CachedInput >= 0) {
			return fmt.Errorf("reasoning: the price of model %q is negative or NaN; correct Engine.Prices", model)
		}
	}
	return e.Budget.validate()
}

var builtin = []Strategy{Auto{}, Direct{}, CoT{}, FewShotCoT{}, SelfConsistency{}, Cascade{}, TreeOfThought{}, Reflection{}, LeastToMost{}, Decompose{}, ReAct{}, Supervisor{}, Recursive{}}

// Strategy returns the strategy of the given name, from e.Strategies or else the
// built-in one. The error for an unknown name lists the known ones.
func (e *Engine) Strategy(name string) (Strategy, error) {
	if s := e.Strategies[name]; s != nil {
		return s, nil
	}
	for _, s := range builtin {
		if strings.EqualFold(s.Name(), strings.TrimSpace(name)) {
			return cmp.Or(e.Strategies[s.Name()], s), nil
		}
	}
	return nil, fmt.Errorf("reasoning: unknown strategy %q; use one of %s", name, strings.Join(e.StrategyNames(), ", "))
}

// StrategyNames returns the names that [Engine.Strategy] knows, sorted.
func (e *Engine) StrategyNames() []string {
	var names []string
	for _, s := range builtin {
		names = append(names, s.Name())
	}
	for name, s := range e.Strategies {
		if s != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
