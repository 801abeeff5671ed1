package reasoning

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/reasoning/reasoning/internal/prompt"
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
	session  *session
	node     *node // where its steps go
	ledger   *ledger
	limits   context.Context // ends with the innermost budget's time
	settings CallSettings
	class    *lazyClass // of the task that it is solving
	depth    int
	callID   string        // of the tool call that it is under
	turn     chan struct{} // held while a tool with side effects runs

	temperature temperatureSource // of that in settings
	judging     bool              // see WithoutThinking

	compacting bool // its calls are about the chat so far, and no part of it

	lastCall  lastCallRight
	streams   bool // its reply will be the run's final text
	competing bool // see Compete
	outermost bool // the next strategy to start is the one that the trace names
	routed    bool // a route has been chosen, and no strategy has started since
}

// A lastCallRight says which calls of a Run may spend the one that the budget keeps back.
type lastCallRight uint8

const (
	lastCallForNone lastCallRight = iota
	lastCallForConclusion
	lastCallForAny
)

// aside returns a copy of r for work that is not the last word.
func (r *Run) aside() Run {
	run := *r
	run.streams, run.outermost = false, false
	if run.lastCall == lastCallForConclusion {
		run.lastCall = lastCallForNone
	}
	return run
}

// CallSettings fill in what the requests of a [Run] leave unset.
type CallSettings struct {
	// LLM replaces the client, and with it the model, unless Model is set too.
	LLM         llm.LLM
	Model       string
	Effort      llm.Effort
	Temperature *float64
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
	with.settings.Seed = cmp.Or(s.Seed, with.settings.Seed)
	return &with
}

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

// WithLastCall returns a Run like r for a strategy that has an answer to fall back on.
// The call that the budget keeps back for getting one is then not needed for that, and any
// call or nested strategy may spend it. Where [Run.Conclude] could not, nothing changes.
func (r *Run) WithLastCall() *Run {
	with := *r
	if with.lastCall == lastCallForConclusion {
		with.lastCall = lastCallForAny
	}
	return &with
}

// WithDrafts returns a Run like r whose replies stream as drafts. It is for a strategy that
// will change the reply or may set it aside, so that no text has to be withdrawn.
func (r *Run) WithDrafts() *Run {
	with := *r
	with.streams = false
	return &with
}

// Class describes the task that r is solving: the Classifier's verdict if the
// task was routed, and otherwise that of [RuleClassifier], which is free.
func (r *Run) Class() Class {
	c := r.class
	c.once.Do(func() { c.class = r.session.router.guess(c.task) })
	return c.class
}

// A lazyClass is worked out only if it is asked for.
type lazyClass struct {
	task  Task
	once  sync.Once
	class Class
}

func knownClass(task Task, class Class) *lazyClass {
	c := &lazyClass{task: task}
	c.once.Do(func() { c.class = class })
	return c
}

// Compete declares that r's strategy makes competing or repeated attempts at task,
// and is the first thing that such a strategy does. Their replies then stream as drafts.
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

type runKey struct{}

// carry puts r in ctx, where an Engine that is called from inside r finds it.
func (r *Run) carry(ctx context.Context) context.Context { return context.WithValue(ctx, runKey{}, r) }

// RunFrom returns the Run that a tool or a Verify function was called from, or nil.
// With it the function can call the model as a step under its own.
func RunFrom(ctx context.Context) *Run {
	run, _ := ctx.Value(runKey{}).(*Run)
	return run
}
