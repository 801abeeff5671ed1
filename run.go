package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/llm"
)

// A Run is a strategy's only door to the model and to tools. What passes through
// it is counted against the budget, labelled, streamed and traced.
//
// Each nested strategy and each branch gets a Run of its own, which numbers its
// own calls, so labels are the same on every run of a task whatever the
// scheduling. The grammar of labels is stable:
//
//	label   = segment { "/" segment }
//	segment = name | name "#" n | name "[" i "]"
//
// A name is that of a strategy, a call or a set of branches. The second use of a
// name in one Run is name#2, and name[0] is the first of some parallel branches.
// A strategy's first unnamed call has the strategy's own label, and the next is
// "call#2" under it. So "consistency/sample[3]/cot" is the call of the CoT in the
// fourth sample of a vote.
//
// A Run is safe for concurrent use, but calls from goroutines of your own are
// numbered as they come: use [Run.Each]. It is valid until Solve returns.
type Run struct {
	session   *session
	node      *node // where its steps go
	ledger    *runstate.Ledger
	timeLimit context.Context // ends with the innermost budget's time
	settings  CallSettings
	class     *lazyClass // of the task that it is solving
	routes    []Route    // in place of the Engine's; see Routed
	depth     int
	callID    string // of the tool call that it is under
	// effectLock is held while a tool with side effects runs. It is a channel so that waiting can be cancelled.
	effectLock chan struct{}

	temperature   temperatureSource // of that in settings
	reserve       reserveAccess
	skipsThinking bool // see WithoutThinking
	compacting    bool // its calls are about the chat so far, and no part of it
	streams       bool // its reply will be the run's final text
	competing     bool // see Compete
	outermost     bool // the next strategy to start is the one that the trace names
	routed        bool // a route has been chosen, and no strategy has started since
}

// A session is what the Runs of one call to an Engine share.
type session struct {
	engine    *Engine
	task      Task
	prompts   *prompt.Set
	traits    modelTraits
	chat      *chatHistory // nil if the task has no history
	events    emitter
	root      *node
	ledger    *runstate.Ledger
	job       *job
	competing bool // it was started from within an attempt that competes
	// ambiguity is the error of a nested Engine that may be any of several in a resumed run.
	ambiguity error

	// The job's lock guards the rest.
	strategy, route string // of the outermost strategy, for the trace
	class           *Class
	inputs          map[string]string // of the task, once a trace has needed them
	retiredTools    []string          // had a side effect in the resumed run, and are not offered any more
}

// A job is what the outermost session shares with those of the Engines that are called from inside it.
type job struct {
	decisions map[string]Decision
	hasher    llm.Hasher
	abandoned runstate.Abandoned
	saver     *saver // nil if nothing is to be stored

	mu         sync.Mutex // guards the rest, and every node
	id         string
	approved   map[string]string // the names of the calls that were allowed and have not begun, by their IDs
	effects    runstate.Effects
	hasEffect  bool // a run that resumes this one will follow it by labels; see Step.binds
	hasBadCall bool // a call to the model has failed, or was cut off
	storedRun
}

// beginRun returns the Run above the outermost strategy, and its context. If ctx comes
// from another run, the new one is nested in it.
func beginRun(ctx context.Context, e *Engine, task *Task, listen listener) (context.Context, *Run, context.CancelFunc) {
	s := &session{engine: e, task: *task, traits: e.traits()}
	run := &Run{session: s, reserve: reserveForConclusion, streams: true, outermost: true}
	budget := task.Budget.or(e.Budget)
	var outerLedger *runstate.Ledger
	if outer := RunFrom(ctx); outer != nil && !outer.session.isOver() {
		s.job, s.competing = outer.session.job, outer.refusesSideEffects()
		s.root, s.ambiguity = outer.openEngine(task)
		outerLedger, run.depth, run.effectLock = outer.ledger, outer.depth+1, outer.effectLock
	} else {
		budget = budget.withDefaults()
		s.job, s.competing = newJob(s), ctx.Value(competingKey{}) != nil
		s.root = &node{}
		s.root.place.Begin(nil)
		run.effectLock = make(chan struct{}, 1)
	}
	s.ledger = runstate.NewLedger(outerLedger, budget.limits(), budget.MaxCalls > 1)
	s.events.onEvent, s.events.listen = e.OnEvent, listen
	run.node, run.ledger = s.root, s.ledger

	if e.Temperature >= 0 {
		run.settings.Temperature = new(e.Temperature)
	}
	if e.Temperature == 0 {
		run.temperature = greedyByDefault
	}
	ctx, cancel := withTimeLimit(ctx, budget.Timeout)
	run.timeLimit = ctx
	return ctx, run, cancel
}

// end returns the trace of a run that is over, and sends its last events.
func (r *Run) end(result Result, err error) *Trace {
	s := r.session
	trace := s.snapshot(result, err)
	s.job.mu.Lock()
	s.root.Duration, s.root.Answer, s.root.Error = trace.Duration, trace.Answer, trace.Error
	s.root.place.End(trace.Duration)
	s.job.mu.Unlock()
	r.emitEnd(trace, err)
	return trace
}

// nested reports whether s is that of an Engine that was called from inside another run.
func (s *session) nested() bool { return s.root.parent != nil }

// isOver reports whether the run has returned. A context can outlive it.
func (s *session) isOver() bool {
	s.job.mu.Lock()
	defer s.job.mu.Unlock()
	return s.root.place.HasEnded()
}

func (s *session) nameStrategy(name string) {
	s.job.mu.Lock()
	defer s.job.mu.Unlock()
	s.strategy = name
}

type runKey struct{}

// carry puts r in ctx, where an Engine that is called from inside r finds it.
func (r *Run) carry(ctx context.Context) context.Context { return context.WithValue(ctx, runKey{}, r) }

// RunFrom returns the Run that a tool or a Verify function was called from, or nil.
// With it the function can call the model as a step under its own.
func RunFrom(ctx context.Context) *Run {
	run, _ := ctx.Value(runKey{}).(*Run)
	return run
}

// Runs with other settings.

// CallSettings fill in what the requests of a [Run] leave unset.
type CallSettings struct {
	// LLM replaces the client, and with it the model, unless Model is set too.
	LLM         llm.LLM
	Model       string
	Effort      llm.Effort
	Temperature *float64
	// MaxTokens limits each reply, if it is below Engine.MaxReplyTokens.
	MaxTokens int
	// Seed is mixed with each call's label, so that every call gets a seed of its
	// own, and the same one on every run.
	Seed *int64
}

// With returns a Run like r, with the same labels and budget, whose calls take
// the settings that s sets.
func (r *Run) With(s CallSettings) *Run {
	with := *r
	if s.LLM != nil {
		with.settings.LLM = s.LLM
		with.settings.Model = "" // one client's model means nothing to another
	}
	with.settings.Model = cmp.Or(s.Model, with.settings.Model)
	with.settings.Effort = cmp.Or(s.Effort, with.settings.Effort)
	if s.Temperature != nil {
		with.settings.Temperature, with.temperature = s.Temperature, chosenByUser
	}
	with.settings.MaxTokens = cmp.Or(s.MaxTokens, with.settings.MaxTokens)
	with.settings.Seed = cmp.Or(s.Seed, with.settings.Seed)
	return &with
}

// A temperatureSource says why a Run has the temperature that it has.
type temperatureSource uint8

const (
	chosenByUser temperatureSource = iota
	greedyByDefault
	samplingByDefault
)

// sampleTemperature is the default for calls that should differ from each other.
const sampleTemperature = 0.7

// WithSampling returns a Run like r for calls that should differ from each other: they
// take the default temperature for samples, or a thinking model's own, and each a seed
// of its own.
func (r *Run) WithSampling() *Run {
	with := r.With(CallSettings{Temperature: new(sampleTemperature), Seed: new(int64(0))})
	with.temperature = samplingByDefault
	return with
}

// WithModelTemperature returns a Run like r whose calls leave the temperature to the model,
// unless the Engine or a strategy around them has set one.
func (r *Run) WithModelTemperature() *Run {
	with := *r
	if with.temperature == greedyByDefault {
		with.settings.Temperature = nil
	}
	return &with
}

// WithoutThinking returns a Run like r for calls that classify, judge or pick, which gain
// little from thinking. A model that is known to think is told not to, whatever
// Engine.Effort says, unless an effort was set for a strategy around them, as by [Using].
func (r *Run) WithoutThinking() *Run {
	with := *r
	with.skipsThinking = true
	return &with
}

// WithDrafts returns a Run like r whose replies stream as drafts. It is for a strategy that
// will change the reply or may set it aside, so that no text has to be withdrawn.
func (r *Run) WithDrafts() *Run {
	with := *r
	with.streams = false
	return &with
}

// A reserveAccess says which calls of a Run may spend the one that the budget reserves for a final answer.
type reserveAccess uint8

const (
	reserveForNone reserveAccess = iota
	reserveForConclusion
	reserveForAny
)

// WithLastCall returns a Run like r for a strategy that has an answer to fall back on. The budget
// reserves its last call for getting an answer; through this Run any call or nested strategy may
// spend it. That holds only in the outermost strategy, and in those that it has delegated to.
func (r *Run) WithLastCall() *Run {
	with := *r
	if with.reserve == reserveForConclusion {
		with.reserve = reserveForAny
	}
	return &with
}

// nonFinal returns a copy of r for work whose result is not the final answer. It neither streams
// as the final text nor spends the reserved call.
func (r *Run) nonFinal() Run {
	run := *r
	run.streams, run.outermost = false, false
	if run.reserve == reserveForConclusion {
		run.reserve = reserveForNone
	}
	return run
}

// Sandbox returns the Engine's, which may be nil.
func (r *Run) Sandbox() Evaluator { return r.session.engine.Sandbox }

// Model returns the name of the model that r's calls go to, or "" if that is unknown.
func (r *Run) Model() string { return r.targetOf(r.settings.Model).name }

// Embeddings returns the Engine's, which may be nil.
func (r *Run) Embeddings() *Embeddings { return r.session.engine.Embeddings }

// Class describes the task that r is solving: the Classifier's verdict if the
// task was routed, and otherwise that of [RuleClassifier], which is free.
func (r *Run) Class() Class {
	c := r.class
	c.once.Do(func() { c.class = classifyByRules(c.task) })
	return c.class
}

// A lazyClass is worked out only if it is asked for.
type lazyClass struct {
	task  *Task
	once  sync.Once
	class Class
}

func knownClass(task *Task, class Class) *lazyClass {
	c := &lazyClass{task: task}
	c.once.Do(func() { c.class = class })
	return c
}

// Compete declares that r's strategy makes competing or repeated attempts at task, and comes
// before the first of them. It changes r, so that their replies stream as drafts.
//
// Unless the task allows repeated side effects, it returns an error if one of its tools
// is not ReadOnly. Any other such tool is refused too, however deep it lies: in a nested
// strategy, or in an Engine that is called with the context of an attempt.
func (r *Run) Compete(task Task) error {
	r.competing = r.competing || !task.RepeatSideEffects
	r.streams = false
	return task.checkRepeatable()
}

// refusesSideEffects reports whether r is within an attempt that competes.
func (r *Run) refusesSideEffects() bool { return r.competing || r.session.competing }

// Halted reports whether err means that the run itself cannot go on: it is paused,
// cancelled or out of budget, or err comes from [Halt]. After any other error, such as
// that of a nested strategy with a smaller budget, a strategy may try something else.
func (r *Run) Halted(ctx context.Context, err error) bool {
	switch {
	case err == nil:
		return false
	case ctx.Err() != nil, errors.Is(err, ErrPaused), isA[haltError](err):
		return true
	}
	_, budgetLeft := r.Remaining(ctx)
	return errors.Is(err, ErrBudget) && !budgetLeft
}

// Futile reports whether a further attempt on the same model would end in err too. That
// is so if the run has [Run.Halted], and after a bad key, a spent quota, an unknown
// model, a broken template or a refused side effect.
func (r *Run) Futile(ctx context.Context, err error) bool {
	misuse := isA[prompt.Error](err) || isA[repeatError](err)
	noAccess := errors.Is(err, llm.ErrAuth) || errors.Is(err, llm.ErrQuota) || errors.Is(err, llm.ErrUnknownModel)
	return misuse || noAccess || r.Halted(ctx, err)
}

// The budget.

// Remaining returns what is left of the budget, without the reserved call, and whether
// the model can still be called. An unlimited field is negative.
func (r *Run) Remaining(ctx context.Context) (left Budget, ok bool) {
	limits, canCall := r.ledger.Remaining(r.reserveFor(forWorking))
	left = Budget{
		MaxCalls:     limits.Calls,
		MaxTokens:    limits.Tokens,
		MaxCost:      limits.Cost,
		MaxParallel:  limits.Parallel,
		MaxToolCalls: limits.ToolCalls,
		Timeout:      -1,
	}
	if deadline, ok := ctx.Deadline(); ok {
		left.Timeout = max(0, time.Until(deadline))
	}
	return left, canCall && ctx.Err() == nil
}

// reserveFor returns the ledger whose reserved call r may spend on a purpose, or nil.
func (r *Run) reserveFor(why purpose) *runstate.Ledger {
	if r.reserve == reserveForAny || r.reserve == reserveForConclusion && why != forWorking {
		return r.session.ledger
	}
	return nil
}

// hasReservedCall reports whether a call was reserved for a final answer, and can still be made.
func (r *Run) hasReservedCall(ctx context.Context) bool {
	_, canCall := r.ledger.Remaining(r.reserveFor(forAnswer))
	return canCall && r.ledger.ReservesCall() && ctx.Err() == nil
}

// limitTo gives r, which must be a copy, a budget within its present one.
func (r *Run) limitTo(ctx context.Context, limit Budget) (context.Context, context.CancelFunc) {
	if limit != (Budget{}) {
		r.ledger = runstate.NewLedger(r.ledger, limit.limits(), false)
	}
	ctx, cancel := withTimeLimit(ctx, limit.Timeout)
	if limit.Timeout > 0 {
		r.timeLimit = ctx
	}
	return ctx, cancel
}

func withTimeLimit(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout <= 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, timeout, timeoutError(timeout))
}

// Parallel work.

// Each calls f for each i from 0 to n-1, all at once, each with the Run of a
// branch, and waits for them all. A failure does not stop the others. It returns
// their errors joined in order, and a panic in f is raised again in the caller.
//
// Branches are labelled name[0], name[1] and so on. A further Each with the same
// name goes on counting in its labels, while i starts again from 0.
func (r *Run) Each(
	ctx context.Context, name string, n int, f func(ctx context.Context, run *Run, i int) error,
) error {
	if n <= 0 {
		return nil
	}
	batch := r.node.place.NextBatch(cmp.Or(name, "branch"), n)
	errs := make([]error, n)
	panics := make([]any, n)
	var wg sync.WaitGroup
	for i := range n {
		branch := r.openBranch(batch, i)
		wg.Go(func() {
			errs[i] = runstate.ErrExited
			defer func() {
				panics[i] = runstate.WithStack(recover())
				branch.close(errs[i], nil)
			}()
			errs[i] = f(branch.carry(ctx), branch, i)
		})
	}
	wg.Wait()
	for _, p := range panics {
		if p != nil {
			panic(p)
		}
	}
	return errors.Join(errs...)
}

// Race is [Run.Each] for a strategy that acts on each branch as soon as it has finished.
// It starts n branches, and calls finished with the number of each that ends, one at a time
// and on the caller's goroutine. That returns how many more to start, or stop, upon which
// the branches that are left are cancelled and finished is not called again.
//
// Branches are numbered from 0 in the order in which they start. Race returns when all have
// ended, with an error only if a checkpoint fails. Traces and recordings keep the order
// of finishing, so a run that is resumed or replayed takes the same course. A second race
// of one name has the labels name#2[0] and so on.
func (r *Run) Race(
	ctx context.Context, name string, n int,
	f func(ctx context.Context, run *Run, i int),
	finished func(i int) (more int, stop bool),
) error {

	batch := &runstate.Batch{Group: r.node.place.NextLabel(cmp.Or(name, "branch")), Size: math.MaxInt}
	question := fnv.New64a()
	fmt.Fprint(question, r.class.task.Question)
	keyInRecordings := fmt.Sprintf("%s %016x", batch.Group, question.Sum64())
	race := runstate.NewRace(ctx, keyInRecordings, r.recallOrder(batch.Group), func(i int) func(context.Context) {
		branch := r.openBranch(batch, i)
		return func(ctx context.Context) {
			defer func() { branch.close(context.Cause(ctx), nil) }()
			f(branch.carry(ctx), branch, i)
		}
	})
	defer race.End()

	for stop := false; !stop; {
		race.Start(n)
		i, ok := race.Next()
		if !ok {
			break
		}
		if ctx.Err() == nil { // a branch that the end of the run cut short has not finished
			step := r.open(batch.Label(i), &Step{Kind: StepFinish, Aside: true})
			step.close(nil, nil)
			if err := step.save(ctx, race.FollowsResumed()); err != nil {
				return err
			}
		}
		n, stop = finished(i)
	}
	return nil
}

func (r *Run) openBranch(batch *runstate.Batch, i int) *Run {
	branch := r.open(batch.Label(i), &Step{Kind: StepBranch})
	branch.node.place.Batch = batch
	return branch
}

// The tree of steps.

// A node is a step while the trace is being built. The job's lock guards it.
type node struct {
	Step
	place  runstate.Place
	parent *node
	kids   []*node
	sent   []llm.Message // the latest conversation that could be sent as it was
}

// Name returns the name of the strategy or the tool whose step r is.
func (r *Run) Name() string { return r.node.Name }

// Note adds a step to the trace, such as a thought or a decision. Its Kind
// defaults to [StepNote].
func (r *Run) Note(step Step) {
	step.Kind = cmp.Or(step.Kind, StepNote)
	step.Label = r.node.Label
	step.Usage = Usage{}
	r.attach(&node{Step: step}, EventStep)
}

// Notef notes a decision in words, which it formats as [fmt.Sprintf] does.
func (r *Run) Notef(format string, args ...any) { r.Note(Step{Text: fmt.Sprintf(format, args...)}) }

// Usage returns what has been spent under r so far.
func (r *Run) Usage() Usage {
	r.session.job.mu.Lock()
	defer r.session.job.mu.Unlock()
	return r.node.Usage
}

// HasThought reports whether the model has thought in any call under r's step so far.
func (r *Run) HasThought() bool {
	r.session.job.mu.Lock()
	defer r.session.job.mu.Unlock()
	return r.node.hasThinking()
}

func (n *node) hasThinking() bool {
	return n.Usage.ThinkingTokens > 0 || n.Thinking != "" || slices.ContainsFunc(n.kids, (*node).hasThinking)
}

// open starts a step under r, with the given label, and returns its Run.
func (r *Run) open(label string, step *Step) *Run {
	both := &struct { // in one allocation
		run  Run
		node node
	}{run: r.nonFinal(), node: node{Step: *step}}
	both.node.Label = label
	both.run.node = &both.node
	r.attach(&both.node, EventStart)
	return &both.run
}

// attach puts n under r's step, and sends its first event. If that is an EventStep, n is over at once.
func (r *Run) attach(n *node, kind EventKind) {
	s := r.session
	s.job.mu.Lock()
	r.node.add(n)
	n.Start = wallClock(n.place.Began())
	if kind == EventStep {
		n.place.End(n.Duration)
	}
	event := s.events.copyForEvent(&n.Step)
	s.job.mu.Unlock()
	r.emitStep(kind, event)
}

// add puts kid under n, as a step that begins now. The caller holds the lock.
func (n *node) add(kid *node) {
	kid.parent, n.kids = n, append(n.kids, kid)
	kid.place.Label, kid.place.Name = kid.Label, kid.Name
	kid.place.Begin(&n.place)
}

// update changes r's step.
func (r *Run) update(change func(*Step)) {
	r.session.job.mu.Lock()
	defer r.session.job.mu.Unlock()
	change(&r.node.Step)
}

// step returns a copy of r's step, without those under it.
func (r *Run) step() Step {
	r.session.job.mu.Lock()
	defer r.session.job.mu.Unlock()
	return r.node.Step
}

// close ends r's step, after fill, if it is not nil, has added to it.
func (r *Run) close(err error, fill func(*Step)) {
	s, n := r.session, r.node
	s.job.mu.Lock()
	if fill != nil {
		fill(&n.Step)
	}
	n.Duration = time.Since(n.place.Began())
	n.place.End(n.Duration)
	s.job.hasEffect = s.job.hasEffect || n.binds()
	if err != nil {
		n.Error = err.Error()
	}
	event := s.events.copyForEvent(&n.Step)
	s.job.mu.Unlock()
	r.emitStep(EventStep, event)
}

// observe tells the Observer that r's step begins. Call the function that it returns
// after r is closed.
func (r *Run) observe(ctx context.Context) (context.Context, func(error)) {
	begin := r.session.engine.Observer.Step
	if begin == nil {
		return ctx, func(error) {}
	}
	ctx, end := begin(ctx, r.step())
	return ctx, func(err error) { end(r.step(), err) }
}

// addUsage adds to the usage of n and the nodes above it. The caller holds the lock.
func (n *node) addUsage(usage Usage) {
	for ; n != nil; n = n.parent {
		n.Usage = n.Usage.Add(usage)
	}
}

// steps copies the tree under n. The caller holds the lock.
func (n *node) steps() []Step {
	if len(n.kids) == 0 {
		return copySteps(n.Steps)
	}
	steps := make([]Step, len(n.kids))
	for i, kid := range n.kids {
		steps[i] = kid.Step
		steps[i].Steps = kid.steps()
		if !kid.place.HasEnded() {
			steps[i].Unfinished = true
		}
	}
	return steps
}

func (s *session) stepsSoFar() []Step {
	s.job.mu.Lock()
	defer s.job.mu.Unlock()
	return s.root.steps()
}

// snapshot returns the trace as it stands.
func (s *session) snapshot(result Result, err error) *Trace {
	t := &Trace{
		Question:      s.task.Question,
		Answer:        result.Answer,
		Text:          result.Text,
		Citations:     result.Citations,
		Confidence:    result.Confidence.checked(),
		Probabilities: result.Probabilities,
		Tally:         result.Tally,
		Stop:          cmp.Or(result.Stop, stopFor(err)),
		Defaults:      prompt.Stamp,
		Start:         wallClock(s.root.place.Began()),
		Duration:      time.Since(s.root.place.Began()),
	}
	t.Partial = err != nil || t.Stop == StopRunning
	if err != nil {
		t.Error = err.Error()
	} else {
		t.Answer = cmp.Or(t.Answer, t.Text)
	}
	s.job.mu.Lock()
	defer s.job.mu.Unlock()
	t.Strategy, t.Class, t.Route = s.strategy, s.class, s.route
	t.ID = s.job.id
	t.Steps = s.root.steps()
	if !s.nested() {
		t.Steps = append(t.Steps, s.job.unusedSteps()...)
		s.identify(t)
	}
	t.Messages = s.messagesAfter(t, result.isRejected(&s.task, err))
	t.summarize()
	return t
}

// wallClock returns t as it comes back from JSON.
func wallClock(t time.Time) time.Time { return t.UTC().Round(0) }
