package reasoning

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// runSettings are what an Engine hands a run. Its fields of like names describe them.
type runSettings struct {
	model          llm.LLM
	temperature    float64
	effort         llm.Effort
	maxReplyTokens int
	budget         Budget
	prices         map[string]Price
	calibration    *Calibration
	router         router
	traits         *modelTraits
	memory         Memory

	checkConditions func(Conditions, *Task) (otherPrompts bool, err error)

	approve    func(context.Context, ToolRequest) (Decision, error)
	checkpoint func(context.Context, *Trace) error
	journal    func(context.Context, *Trace) error
	onEvent    func(Event)
	observer   Observer
	logger     *slog.Logger
}

// A router finds the strategy for a task that names none.
type router interface {
	// route may make calls through run. If stored is not nil, it is the step whose decision is to be kept.
	route(ctx context.Context, run *Run, task Task, stored *Step) (routing, error)
	// named returns the strategy of a name.
	named(name string) (Strategy, error)
	// guess describes a task without a call.
	guess(task Task) Class
}

// A routing is a router's decision.
type routing struct {
	class        Class
	route        string
	strategy     Strategy
	strategyName string
	dropTools    bool
}

// A session is what the Runs of one call to an Engine share.
type session struct {
	runSettings
	prompts *prompt.Set

	task      Task
	chat      *runChat // nil if the task has no history
	job       *job
	competing bool // it was started from within an attempt that competes
	events    emitter
	inputs    map[string]string // of the task, once a trace has needed them
	// retiredTools had a side effect in the resumed run, and are not offered any more.
	retiredTools []string
	// unclearPlace is the error of a nested Engine that may be any of several in a resumed run.
	unclearPlace error

	// mu guards the nodes, the ledgers, the job and chosen. The session of an Engine
	// that is called from inside another run shares it with that run.
	mu     *sync.Mutex
	root   *node
	ledger *ledger
	chosen chosen
}

// chosen is how the outermost strategy was come by, for the trace.
type chosen struct {
	strategy, route string
	class           *Class
}

// A job is what a run shares with the Engines that are called from inside it.
type job struct {
	mu        sync.Mutex // the lock of its sessions
	id        string
	decisions map[string]Decision
	approved  map[string]string // the names of the calls that were allowed and have not begun, by their IDs
	hasher    llm.Hasher
	past      past
	effects   effects
	saver     *saver // nil if nothing is to be stored
}

// beginRun returns the Run above the outermost strategy, and its context. If ctx comes
// from another run, the new one is nested in it.
func beginRun(
	ctx context.Context, settings runSettings, task Task, listen listener,
) (context.Context, *Run, context.CancelFunc) {
	s := &session{runSettings: settings, task: task}
	run := &Run{session: s, lastCall: lastCallForConclusion, streams: true, outermost: true}
	limit := task.Budget.or(settings.budget)
	if outer := RunFrom(ctx); outer != nil && !outer.session.over() {
		run.nestIn(outer, limit)
	} else {
		limit = limit.withDefaults()
		run.standAlone(ctx, limit)
	}
	s.ledger.keepsOne = limit.MaxCalls > 1
	run.node, run.ledger = s.root, s.ledger
	if settings.temperature >= 0 {
		run.settings.Temperature = new(settings.temperature)
	}
	if settings.temperature == 0 {
		run.temperature = greedyByDefault
	}
	ctx, cancel := withTimeLimit(ctx, limit.Timeout)
	run.limits = ctx
	s.events.onEvent, s.events.listen = settings.onEvent, listen
	return ctx, run, cancel
}

func (r *Run) nestIn(outer *Run, limit Budget) {
	s := r.session
	s.job = outer.session.job
	s.mu = outer.session.mu
	s.competing = outer.refusesSideEffects()
	s.root, s.unclearPlace = outer.openEngine(&s.task)
	s.ledger = newLedger(outer.ledger, limit)
	r.depth = outer.depth + 1
	r.turn = outer.turn
}

func (r *Run) standAlone(ctx context.Context, limit Budget) {
	s := r.session
	s.job = &job{id: s.task.ID, decisions: s.task.Decisions}
	if earlier := s.task.Resume; earlier != nil {
		s.job.id = cmp.Or(earlier.ID, s.task.ID)
		s.job.past = newPast(earlier, s.task.Tools)
	}
	for id, decision := range s.task.Decisions {
		switch rec := s.job.past.byID[id]; {
		case decision != DecisionAllow:
		case rec == nil:
			s.job.noteApproved(id, "a call")
		case !rec.hasOutcome():
			s.job.noteApproved(id, rec.Name)
		}
	}
	s.job.saver = newSaver(s)
	s.mu = &s.job.mu
	s.competing = ctx.Value(competingKey{}) != nil
	s.root = &node{began: time.Now()}
	s.ledger = newLedger(nil, limit)
	r.turn = make(chan struct{}, 1)
}

func (j *job) noteApproved(id, name string) {
	if j.approved == nil {
		j.approved = map[string]string{}
	}
	j.approved[id] = name
}

// nested reports whether s is that of an Engine that was called from inside another run.
func (s *session) nested() bool { return s.root.parent != nil }

// end returns the trace of a run that is over, and sends its last events.
func (r *Run) end(result Result, err error) *Trace {
	s := r.session
	trace := s.snapshot(result, err)
	s.mu.Lock()
	s.root.Duration, s.root.Answer, s.root.Error = trace.Duration, trace.Answer, trace.Error
	s.root.done = true
	s.mu.Unlock()
	r.emitEnd(trace)
	return trace
}

// over reports whether the run has returned. A context can outlive it.
func (s *session) over() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.root.done
}
