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
// strategy of your own has them too: see [StrategyFunc].
// The built-in prompts are yours to replace, through Engine.Prompts.
//
// A nil error means that the answer is complete and in the task's [Format]. With
// an error comes the trace so far and the best answer so far, marked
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

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// An Engine solves tasks. Only LLM is required. It is safe for concurrent use,
// as long as its fields do not change.
type Engine struct {
	LLM llm.LLM

	// Classifier describes a task that names no strategy. Default: [HybridClassifier],
	// which makes no call.
	Classifier Classifier
	// Routes picks the strategy for a class; the first that fits wins, and if
	// none does it is "cot". Default: [DefaultRoutes].
	Routes []Route
	// Strategies adds names beside the built-in ones, or replaces them: an entry
	// "cot" is what every route to "cot" runs.
	Strategies map[string]Strategy

	// Prompts replaces default prompts, by the names in [DefaultPrompts]. An unknown name
	// or placeholder is an error. A strategy's own Template comes first.
	Prompts map[string]string

	// These are used for a task that has none of its own.
	Instructions  string
	Examples      []Example
	Tools         []Tool
	Format        Format
	MinConfidence float64
	// NearestExamples is how many of a task's Examples, those most like its question, are
	// shown under any strategy but "bare". Default: none, and only [FewShotCoT] uses them.
	NearestExamples int
	// Embeddings finds those by meaning. Default: by the words that they share with the question.
	Embeddings *Embeddings

	// ReasonAfterTools is for [Engine.Respond]. A request with tools of its own goes to the model
	// first, and if that calls none, the strategy makes the reply, with their results so far in
	// view. Default: no strategy runs for such a request.
	ReasonAfterTools bool

	// Memory says what becomes of a chat that outgrows the model's context.
	Memory Memory

	// Budget limits each run. A task may override its fields.
	Budget Budget
	// Prices gives the cost of calls, by model name. The name "" stands for the
	// Engine's LLM when a call names no other model.
	Prices map[string]Price
	// Calibration is applied to the confidence of each run. Default: none.
	Calibration *Calibration

	// Temperature is used for calls that are not samples; negative leaves it to the server.
	// Default: 0, except that [Bare] and a model that thinks keep the model's own.
	Temperature float64
	// Effort says how long a thinking model should think, in the calls that set none.
	// Those that classify, judge or pick do not think; see [Run.WithoutThinking].
	// Default: the model's own.
	Effort llm.Effort
	// MaxReplyTokens limits each reply, thinking included. Default: the server's.
	MaxReplyTokens int

	// Approve decides on each call to a tool that NeedsApproval, unless the task's
	// Decisions do. Its error pauses the run. Default: pause.
	Approve func(ctx context.Context, request ToolRequest) (Decision, error)
	// Checkpoint is given the trace so far, to store for Task.Resume: after each call
	// to the model or a tool, and before each side effect, one call at a time for each
	// run. If it fails, the run ends, and the side effect does not begin.
	Checkpoint func(ctx context.Context, trace *Trace) error
	// Journal is called when Checkpoint is, with only what is new, so that its cost does
	// not grow with the run. Append each entry to a log; [JoinJournal] makes a trace of them.
	Journal func(ctx context.Context, entry *Trace) error

	// OnEvent is told of each event as it happens, one at a time for each run, on
	// any goroutine. Setting it makes the model stream. The run waits for it.
	OnEvent func(Event)
	// Observer stands around runs, strategies, calls and tools, for tracing.
	Observer Observer
	// Logger gets a line for each run, and at debug level for each call. It gets
	// no prompts and no answers. Default: none.
	Logger *slog.Logger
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

func (e *Engine) solve(ctx context.Context, task Task, listen listener) (trace *Trace, err error) {
	if e == nil {
		e = &Engine{}
	}
	e.complete(&task)
	if e.Observer.Run != nil {
		var end func(*Trace, error)
		ctx, end = e.Observer.Run(ctx, task)
		defer func() { end(cmp.Or(trace, &Trace{Stop: StopError}), err) }() // nil after a panic
	}
	ctx, run, cancel := beginRun(ctx, e.runSettings(), task, listen)
	defer cancel()

	result, err := e.solveIn(ctx, run)
	trace = run.end(result, err)
	e.logRun(ctx, trace, err)
	return trace, err
}

// complete gives task what it leaves to the Engine.
func (e *Engine) complete(task *Task) {
	task.Instructions = cmp.Or(task.Instructions, e.Instructions)
	if task.Examples == nil {
		task.Examples = e.Examples
	}
	if task.Tools == nil {
		task.Tools = e.Tools
	}
	task.Tools = withDistinctNames(task.Tools)
	task.Format = cmp.Or(task.Format, e.Format)
	task.MinConfidence = cmp.Or(task.MinConfidence, e.MinConfidence)
}

func (e *Engine) runSettings() runSettings {
	return runSettings{
		model:          e.LLM,
		temperature:    e.Temperature,
		effort:         e.Effort,
		maxReplyTokens: e.MaxReplyTokens,
		budget:         e.Budget,
		prices:         e.Prices,
		calibration:    e.Calibration,
		router:         engineRouter{engine: e},
		traits:         e.traits(),
		memory:         e.Memory,
		approve:        e.Approve,
		checkpoint:     e.Checkpoint,
		journal:        e.Journal,
		onEvent:        e.OnEvent,
		observer:       e.Observer,
		logger:         e.Logger,

		checkConditions: e.checkConditions,
	}
}

// solveIn solves a run's task.
func (e *Engine) solveIn(ctx context.Context, run *Run) (Result, error) {
	s := run.session
	var err error
	if s.prompts, err = prompt.NewSet(e.Prompts); err != nil {
		err = fmt.Errorf("%w (in Engine.Prompts)", err)
	}
	if err := cmp.Or(e.validate(), err, s.task.Validate()); err != nil {
		return Result{}, err
	}
	if err := s.checkResume(); err != nil {
		return Result{}, err
	}
	task, err := e.withNearestExamples(ctx, run, s.task)
	if err != nil {
		return Result{}, err
	}
	return s.checkApprovedRan(run.solveOutermost(ctx, task))
}

func (e *Engine) logRun(ctx context.Context, trace *Trace, err error) {
	if e.Logger == nil {
		return
	}
	level := slog.LevelInfo
	if err != nil {
		level = slog.LevelWarn
	}
	e.Logger.LogAttrs(ctx, level, "reasoning run", slog.Any("trace", trace))
}

func (e *Engine) validate() error {
	if e.LLM == nil {
		return errors.New("reasoning: Engine.LLM is nil; set it to a client from llm/openai or llm/ollama")
	}
	for _, route := range e.Routes {
		_, err := e.Strategy(route.Strategy)
		for _, name := range []string{route.IfTooLong, route.IfHard} {
			if err == nil && name != "" {
				_, err = e.Strategy(name)
			}
		}
		if err != nil {
			return fmt.Errorf("%w (in Engine.Routes)", err)
		}
	}
	for model, price := range e.Prices {
		if !(price.Input >= 0 && price.Output >= 0 && price.CachedInput >= 0 && price.CacheWrite >= 0) {
			return fmt.Errorf("reasoning: the price of model %q is negative or NaN; correct Engine.Prices", model)
		}
	}
	return e.Budget.validate()
}

// SolveAs solves a task whose answer is a T, which takes the place of its Format.
//
// The model is given the JSON Schema of T, as [NewTool] derives it, behind a
// member for its reasoning. Its reply is checked against the schema here, and by
// T's method Validate() error if there is one, and what is wrong goes back to the
// model, Task.Reasks times. [SelfConsistency] votes on a struct field by field,
// and gives the confidence of each in the trace's Fields.
//
// The trace's Answer is the value as JSON. Beside an error, the value is the best
// so far, or zero.
func SolveAs[T any](ctx context.Context, e *Engine, task Task) (T, *Trace, error) {
	var value T
	task.Format = FormatFor[T]()
	trace, err := e.Solve(ctx, task)
	if trace.Answer != "" {
		if decodeErr := schema.Decode([]byte(trace.Answer), &value); err == nil {
			err = decodeErr
		}
	}
	return value, trace, err
}
