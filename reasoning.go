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
	"maps"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// An Engine solves tasks. Only LLM is required. It is safe for concurrent use,
// as long as its fields do not change.
type Engine struct {
	LLM llm.LLM
	// Sandbox runs the programs that models write, for [Program], [Recursive] and the default routes.
	// Set it to js.Sandbox{}, from package tools/js, to have computed what can be computed.
	// Default: none, and a Program does only arithmetic.
	Sandbox Evaluator

	// Classifier describes a task that names no strategy. Default: [RuleClassifier],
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
	// view. Default: no strategy runs for such a request. The gateway and the bridges always do this.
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
	// Logger gets a line for each run, and at debug level for each call to a model or
	// a tool. Default: none.
	Logger *slog.Logger
	// LogContent adds questions, replies, arguments, results and the text of errors to those lines.
	LogContent bool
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

// SolveAs solves a task whose answer is a T, which takes the place of its Format.
//
// The model is given the JSON Schema of T, as [NewTool] derives it. Its reply is checked against
// the schema here, and by T's method Validate() error if there is one, and what is wrong goes back
// to the model, Task.Reasks times. The trace's Fields has the confidence of each field, from
// [Direct] or [SelfConsistency].
//
// A field's tag "reasoning" has any of these, with commas between:
//
//	set     a list whose order and repeats do not count
//	novote  a value that samples need not agree on, such as a summary; it has no confidence
//	quote   text that must stand in the task's document or passages, or without those in its question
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

func (e *Engine) solve(ctx context.Context, task Task, listen listener) (trace *Trace, err error) {
	if e == nil {
		e = &Engine{}
	}
	e.fillDefaults(&task)
	if e.Observer.Run != nil {
		var end func(*Trace, error)
		ctx, end = e.Observer.Run(ctx, task)
		defer func() { end(cmp.Or(trace, &Trace{Stop: StopError}), err) }() // nil after a panic
	}

	ctx, run, cancel := beginRun(ctx, e, &task, listen)
	defer cancel()
	var result Result
	if err = e.prepare(ctx, run, &task); err == nil {
		result, err = run.session.checkApprovedRan(e.solveOutermost(ctx, run, &task))
	}
	trace = run.end(result, err)
	e.logRun(ctx, trace, err)
	return trace, err
}

// fillDefaults gives task what it leaves to the Engine.
func (e *Engine) fillDefaults(task *Task) {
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

// prepare validates the Engine and the task, before any call is made, and chooses the task's examples.
func (e *Engine) prepare(ctx context.Context, run *Run, task *Task) error {
	prompts, err := prompt.NewSet(e.Prompts)
	if err != nil {
		err = fmt.Errorf("%w (in Engine.Prompts)", err)
	}
	run.session.prompts = prompts
	if err := cmp.Or(e.validate(), err, task.Validate()); err != nil {
		return err
	}
	if err := run.session.checkResume(); err != nil {
		return err
	}
	return e.keepNearestExamples(ctx, run, task)
}

func (e *Engine) validate() error {
	if e.LLM == nil {
		return errors.New("reasoning: Engine.LLM is nil; set it to a client from llm/openai or llm/ollama")
	}
	if err := e.validateRoutes(e.Routes); err != nil {
		return fmt.Errorf("%w (in Engine.Routes)", err)
	}
	for model, price := range e.Prices {
		if !(price.Input >= 0 && price.Output >= 0 && price.CachedInput >= 0 && price.CacheWrite >= 0) {
			return fmt.Errorf("reasoning: the price of model %q is negative or NaN; correct Engine.Prices", model)
		}
	}
	return e.Budget.validate()
}

func (e *Engine) validateRoutes(routes []Route) error {
	for _, route := range routes {
		_, err := e.Strategy(route.Strategy)
		for _, name := range []string{route.IfTooLong, route.IfNoAnswer, route.IfHard} {
			if err == nil && name != "" {
				_, err = e.Strategy(name)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// solveOutermost solves the Engine's task, and holds the answer to its MinConfidence. If the calls
// run out before there is an answer, it spends the reserved one on getting one.
func (e *Engine) solveOutermost(ctx context.Context, run *Run, task *Task) (Result, error) {
	measured := e.Calibration.conditionsFor(task.MinConfidence)
	if err := e.checkModel(measured, task); err != nil {
		return Result{Stop: StopError}, err
	}

	run.openChat(ctx)
	result, err := run.dispatch(ctx, nil, task)

	if unsure := e.calibrate(run, &result, task, measured); err == nil && unsure != nil {
		result.Stop, err = StopUnsure, unsure
	}
	if needsForcedAnswer(result, err) && run.hasReservedCall(ctx) {
		return forceAnswer(ctx, run, task, result, err)
	}
	return result, err
}

// Conditions returns e's model and prompts, for a [Calibration] that was fitted on its runs.
func (e *Engine) Conditions() Conditions {
	return Conditions{Model: llm.ModelName(e.LLM), Prompts: prompt.Digest(e.Prompts, e.Instructions)}
}

// checkModel refuses a task that would go to another model than the one that was measured.
func (e *Engine) checkModel(measured Conditions, task *Task) error {
	using, _ := task.Strategy.(Using) // as for a request that names a model
	chosen := cmp.Or(using.Model, llm.ModelName(using.LLM))
	if chosen != "" && measured.includes(chosen) {
		return nil
	}
	return measured.checkModel(cmp.Or(chosen, llm.ModelName(e.LLM)))
}

// calibrate applies the calibration to a result and its fields, and returns an [ErrUnsure] unless it meets the
// task's MinConfidence. What was measured says nothing of a model that took the calls over, as a fallback does.
func (e *Engine) calibrate(run *Run, result *Result, task *Task, measured Conditions) (unsure error) {
	calibration, mismatch := e.Calibration, ""
	if basis := result.Confidence.Basis; measured.Basis != "" && basis != measured.Basis {
		const otherBasis = "the confidence has the basis %q, and the threshold was measured on %q"
		mismatch = fmt.Sprintf(otherBasis, basis, measured.Basis)
	}
	if measured.Model != "" && llm.ModelName(e.LLM) != "" { // or else steps have the server's names
		if other := measured.unmeasuredModel(run.session.stepsSoFar()); other != "" {
			const unmeasured = "the model %q has answered, and the calibration or threshold was not measured with it"
			calibration, mismatch = nil, fmt.Sprintf(unmeasured, other)
		}
	}
	result.Confidence, result.Fields = calibration.applyToRecord(result.Confidence, result.Fields)
	unsure = result.Confidence.meets(task.MinConfidence)
	if mismatch != "" {
		run.Notef("%s", mismatch)
		if task.MinConfidence > 0 {
			unsure = fmt.Errorf("%w: %s", ErrUnsure, mismatch)
		}
	}

	isStale := measured.Prompts != "" && measured.Prompts != prompt.Digest(e.Prompts, task.Instructions)
	if isStale {
		run.Notef("the prompts have changed since the calibration or threshold was measured; measure again")
		result.Confidence = result.Confidence.markedStale()
		for path, field := range result.Fields {
			result.Fields[path] = field.markedStale()
		}
	}
	return unsure
}

// needsForcedAnswer reports whether the budget ended a strategy that has nothing to
// show. One that stopped at a limit of its own has made its last call already.
func needsForcedAnswer(result Result, err error) bool {
	hasReply := result.Answer != "" || result.Text != "" && result.Stop == StopBudget
	return errors.Is(err, ErrBudget) && !hasReply && result.Stop != StopLimit
}

// forceAnswer asks for an answer from the work so far. If there is none, result stands.
func forceAnswer(ctx context.Context, run *Run, task *Task, result Result, why error) (Result, error) {
	prompts := prompt.From(run)
	notes := workSoFar(run)
	if notes != "" {
		notes = prompts.Render("final.notes", prompt.Values{"notes": notes})
	}
	text := prompts.Render("final", prompt.Values{
		"question": task.Question,
		"notes":    notes,
		"format":   task.Format.instruction(prompts),
	})
	req := llm.Request{Label: "final", Schema: task.Format.Schema(), Messages: task.Prompt(text)}
	resp, err := run.call(ctx, &req, intentToAnswer(task.Format))
	if err != nil {
		return result, fmt.Errorf("%w; the last call failed too: %w", why, err)
	}
	forced, err := run.ReadReply(resp, *task)
	if err != nil && forced.Stop != StopDontKnow {
		return result, why
	}
	forced.Citations = citationsOf(forced, task)
	forced.Confidence, forced.Stop = Confidence{}, StopBudget
	return forced, why
}

// workSoFar returns the latest complete replies and tool results, within a size
// that a small model can read.
func workSoFar(run *Run) string {
	const maxNotes, maxBytes = 8, 4000
	notes := appendWork(nil, run.session.stepsSoFar())
	notes = notes[max(0, len(notes)-maxNotes):]
	for i, note := range notes {
		notes[i] = prompt.From(run).Clip(note, maxBytes/len(notes))
	}
	return strings.Join(notes, "\n")
}

func appendWork(notes []string, steps []Step) []string {
	for _, s := range steps {
		switch {
		case s.Kind == StepTool && s.Error == "":
			notes = append(notes, s.Name+" "+s.Input+": "+s.Text)
		case s.Kind == StepCall && s.Text != "" && s.Finish != llm.FinishLength:
			notes = append(notes, s.Text)
		case s.Kind != StepClassify && s.Kind != StepMemory:
			notes = appendWork(notes, s.Steps)
		}
	}
	return notes
}

// Strategies by name.

// builtin has the strategies that every Engine knows by name.
var builtin = map[string]Strategy{
	"auto":          Auto{},
	"bare":          Bare{},
	"direct":        Direct{},
	"cot":           CoT{},
	"fewshot":       FewShotCoT{},
	"program":       Program{},
	"program-tools": Program{NoProse: true},
	"consistency":   SelfConsistency{},
	"crosscheck":    crosscheck(CoT{}, Program{}),
	"fullvote":      SelfConsistency{MaxSamples: 16, Waves: AllSamples},
	"bestof":        BestOf{},
	"bestof-verify": BestOf{OneAtATime: true},
	"cascade":       Cascade{},
	"think":         ThinkIfNeeded{},
	"tot":           TreeOfThought{},
	"reflection":    Reflection{},
	"revise":        Reflection{Of: Bare{}},
	"leasttomost":   LeastToMost{},
	"decompose":     Decompose{},
	"react":         ReAct{},
	"react-verify":  ReAct{MaxCorrections: 2},
	"supervisor":    Supervisor{},
	"recursive":     Recursive{},
}

// crosscheck takes the first answer that two attempts agree on. Going on from there gains
// little, since a model's programs for one problem are nearly copies of each other.
func crosscheck(chain, program Strategy) Strategy {
	untilTwoAgree := func(t Tally, _ int) int {
		if len(t.Votes) > 0 && t.Votes[0].Count >= 2 {
			return 0
		}
		return max(1, 2-t.Samples())
	}
	return SelfConsistency{Mix: []Strategy{chain, program}, MaxSamples: 5, Waves: untilTwoAgree}
}

// builtinNamed returns a built-in strategy. Those that check a chain with a program get the
// Engine's own "cot" and "program", if it has replaced them.
func (e *Engine) builtinNamed(name string) Strategy {
	chain, program := e.Strategies["cot"], e.Strategies["program"]
	switch name {
	case "crosscheck":
		return crosscheck(cmp.Or(chain, builtin["cot"]), cmp.Or(program, builtin["program"]))
	case "think":
		return ThinkIfNeeded{Check: program}
	}
	return builtin[name]
}

// Strategy returns the strategy of the given name, from e.Strategies or else the
// built-in one. The error for an unknown name lists the known ones.
func (e *Engine) Strategy(name string) (Strategy, error) {
	if s := e.Strategies[name]; s != nil {
		return s, nil
	}
	if key := strings.ToLower(strings.TrimSpace(name)); builtin[key] != nil {
		return cmp.Or(e.Strategies[key], e.builtinNamed(key)), nil
	}
	known := strings.Join(e.StrategyNames(), ", ")
	return nil, fmt.Errorf("reasoning: unknown strategy %q; use one of %s", name, known)
}

// known returns the strategy of a name that has been validated, or is built in. For any other it is nil.
func (e *Engine) known(name string) Strategy {
	s, _ := e.Strategy(name)
	return s
}

// StrategyNames returns the names that [Engine.Strategy] knows, sorted.
func (e *Engine) StrategyNames() []string {
	names := slices.Collect(maps.Keys(builtin))
	for name, s := range e.Strategies {
		if s != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// The nearest examples.

// Embeddings finds the examples that are nearest to a question in meaning, for Engine.Embeddings.
// It embeds the first 2000 bytes of each question, and of each example, whose vector it keeps in memory.
// Those calls are in no budget, usage or recording. If one fails, so does the run.
// It is safe for concurrent use, and Engines may share it.
type Embeddings struct {
	modelName string
	meaning   *retrieve.Meaning
}

// NewEmbeddings returns Embeddings that come from model.
func NewEmbeddings(model llm.Embedder) *Embeddings {
	if model == nil {
		return &Embeddings{}
	}
	return &Embeddings{modelName: cmp.Or(model.ModelName(), "default"), meaning: retrieve.ByMeaning(model.Embed)}
}

// ModelName returns the name of the model, or "" if e is nil.
func (e *Embeddings) ModelName() string {
	if e == nil {
		return ""
	}
	return e.modelName
}

// Embed returns a vector of length 1 for each text.
func (e *Embeddings) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if e == nil || e.meaning == nil {
		return nil, errNoEmbedder
	}
	vectors, err := e.meaning.Vectors(ctx, texts)
	if err != nil {
		return nil, fmt.Errorf("reasoning: the embedding model %s: %w", e.modelName, err)
	}
	return vectors, nil
}

var errNoEmbedder = errors.New("reasoning: Engine.Embeddings has no model; give one to NewEmbeddings")

// keepNearestExamples leaves task only the examples that are most like its question, and puts those
// in its Notes, which every strategy shows.
func (e *Engine) keepNearestExamples(ctx context.Context, run *Run, task *Task) error {
	all := task.Examples
	isBare := task.Strategy != nil && task.Strategy.Name() == (Bare{}).Name()
	if e.NearestExamples <= 0 || len(all) == 0 || isBare {
		return nil
	}
	nearest, err := e.nearestExamples(ctx, task)
	if err != nil {
		return err
	}
	prompts := prompt.From(run)
	var shown []string
	task.Examples = nil
	// The closest goes last, next to the question.
	for _, at := range slices.Backward(nearest) {
		task.Examples = append(task.Examples, all[at])
		shown = append(shown, renderExample(prompts, all[at]))
	}
	task.hasExamplesInNotes = true
	*task = task.WithNotes(prompts.Render("examples", prompt.Values{"examples": strings.Join(shown, "\n\n")}))
	return nil
}

// nearestExamples returns places in the task's Examples, the nearest first.
func (e *Engine) nearestExamples(ctx context.Context, task *Task) ([]int, error) {
	count, entry := len(task.Examples), entriesOf(task.Examples, task.Format)
	if e.Embeddings == nil {
		return retrieve.ByParts.Index(count, entry).Nearest(task.Question, e.NearestExamples), nil
	}
	if e.Embeddings.meaning == nil {
		return nil, errNoEmbedder
	}
	nearest, err := e.Embeddings.meaning.Nearest(ctx, task.Question, e.NearestExamples, count, entry)
	if err != nil {
		name := e.Embeddings.modelName
		return nil, fmt.Errorf("reasoning: the embedding model %s, for the nearest examples: %w", name, err)
	}
	return nearest, nil
}

// manyClasses is the number of labels from which an example is also judged by the others
// with its label. With fewer, one label would crowd out the rest.
const manyClasses = 10

func entriesOf(examples []Example, format Format) func(i int) retrieve.Entry {
	options := format.rules().Options
	hasManyClasses := len(options) >= manyClasses && !slices.ContainsFunc(options, isLettered)
	return func(i int) retrieve.Entry {
		if hasManyClasses {
			return retrieve.Entry{Text: examples[i].Question, Class: examples[i].Answer}
		}
		return retrieve.Entry{Text: examples[i].Question}
	}
}

// isLettered reports whether an option is one of a multiple choice, whose letter says nothing of the question.
func isLettered(option answer.Option) bool { return len(option.Name) == 1 || option.HasLetterAndText() }

func renderExample(prompts prompt.Renderer, example Example) string {
	answer := example.Answer
	if len(example.Steps) > 0 {
		steps := strings.Join(example.Steps, "\n")
		answer = prompts.Render("examples.worked", prompt.Values{"steps": steps, "answer": answer})
	}
	return prompts.Render("examples.one", prompt.Values{"question": example.Question, "answer": answer})
}
