package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"github.com/reasoning/reasoning/internal/label"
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
	ledger    *ledger
	settings  CallSettings
	question  string
	class     func() Class // of that question
	depth     int
	callID    string        // of the tool call that it is under
	turn      chan struct{} // held while a tool with side effects runs
	competing bool          // see Compete
	// outermost is set for the Run of the strategy that the Engine started.
	outermost bool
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
	with, old := *r, r.settings
	if s.LLM != nil {
		old = CallSettings{LLM: s.LLM, Temperature: old.Temperature, Seed: old.Seed}
	}
	with.settings = CallSettings{old.LLM, cmp.Or(s.Model, old.Model), cmp.Or(s.Effort, old.Effort),
		cmp.Or(s.Temperature, old.Temperature), cmp.Or(s.Seed, old.Seed)}
	return &with
}

// Class describes the task that r is solving: the Classifier's verdict if the
// task was routed, and otherwise that of [RuleClassifier], which is free.
func (r *Run) Class() Class { return r.class() }

// Compete declares that r's strategy makes competing or repeated attempts at task,
// and is the first thing that such a strategy does. Unless the task allows repeated
// side effects, it returns an error if one of its tools is not ReadOnly, and any such
// tool that a nested strategy brings along is refused too.
func (r *Run) Compete(task Task) error {
	r.competing = r.competing || !task.RepeatSideEffects
	return task.repeatable()
}

// Usage returns what has been spent under r so far.
func (r *Run) Usage() Usage {
	r.session.tree.Lock()
	defer r.session.tree.Unlock()
	return r.node.Usage
}

// Each calls f for each i from 0 to n-1, all at once, each with the Run of a
// branch, and waits for them all. A failure does not stop the others. It returns
// their errors joined in order, and a panic in f is raised again in the caller.
//
// Branches are labelled name[0], name[1] and so on. A further Each with the same
// name goes on counting in its labels, while i starts again from 0.
func (r *Run) Each(ctx context.Context, name string, n int, f func(ctx context.Context, run *Run, i int) error) error {
	if n <= 0 {
		return nil
	}
	name = label.Name(cmp.Or(name, "branch"))
	first := r.session.count(r.node, name+"[]", n)
	var wg sync.WaitGroup
	errs, panics := make([]error, n), make([]any, n)
	for i := range n {
		branch := r.open(StepBranch, name+"["+strconv.Itoa(first+i)+"]", Step{})
		wg.Go(func() {
			errs[i] = errExited
			defer func() {
				panics[i] = withStack(recover())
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

var errExited = errors.New("reasoning: the goroutine exited without a result")

// A carriedPanic is a panic on its way to the caller's goroutine.
type carriedPanic struct {
	value any
	stack []byte
}

func (p carriedPanic) Error() string { return fmt.Sprintf("%v\n\n%s", p.value, p.stack) }

func withStack(value any) any {
	if _, carried := value.(carriedPanic); carried || value == nil {
		return value
	}
	return carriedPanic{value, debug.Stack()}
}

// Note adds a step to the trace, such as a thought or a decision. Its Kind
// defaults to [StepNote].
func (r *Run) Note(step Step) {
	step.Kind, step.Label, step.Usage = cmp.Or(step.Kind, StepNote), r.node.Label, Usage{}
	step.Start = wallClock(time.Now())
	n := &node{Step: step, done: true}
	noted := r.session.listened(n)
	r.session.attach(r.node, n)
	r.session.emitStep(EventStep, noted)
}

func (r *Run) notef(format string, args ...any) { r.Note(Step{Text: fmt.Sprintf(format, args...)}) }

// unique returns the segment for the next use of name in r.
func (r *Run) unique(name string) string {
	name = label.Name(name)
	if n := r.session.count(r.node, name, 1); n > 0 {
		return name + "#" + strconv.Itoa(n+1)
	}
	return name
}

// label returns the label of a step under r. An empty segment keeps r's own.
func (r *Run) label(segment string) string {
	if segment == "" {
		return r.node.Label
	}
	return label.Join(r.node.Label, segment)
}

// open starts a step under r and returns its Run.
func (r *Run) open(kind StepKind, segment string, step Step) *Run {
	both := &struct { // in one allocation
		Run
		node node
	}{Run: *r, node: node{Step: step, began: time.Now()}}
	child, n := &both.Run, &both.node
	child.outermost, child.node = false, n
	n.Kind, n.Label, n.Start = kind, r.label(segment), wallClock(n.began)
	started := r.session.listened(n)
	r.session.attach(r.node, n)
	r.session.emitStep(EventStart, started)
	return child
}

// close ends r's step, after fill has added to it.
func (r *Run) close(err error, fill func(*Step)) {
	n := r.node
	r.session.tree.Lock()
	if fill != nil {
		fill(&n.Step)
	}
	if n.Duration, n.done = time.Since(n.began), true; err != nil {
		n.Error = err.Error()
	}
	step := r.session.listened(n)
	r.session.tree.Unlock()
	r.session.emitStep(EventStep, step)
}

type runKey struct{}

// carry puts r in ctx, where an Engine that is called from inside r finds it.
func (r *Run) carry(ctx context.Context) context.Context { return context.WithValue(ctx, runKey{}, r) }

// enter is like carry, and starts the clock of a budget.
func (r *Run) enter(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout <= 0 {
		return r.carry(ctx), func() {}
	}
	return context.WithTimeoutCause(r.carry(ctx), timeout, timeoutError(timeout))
}
