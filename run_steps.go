package reasoning

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"
	"time"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/llm"
)

// This file builds a run's tree of steps, and makes a Trace of it.

// A node is a step while the trace is being built. The session's lock guards it.
type node struct {
	Step
	parent    *node
	kids      []*node
	uses      map[string]int // how often each name has been used under it
	batch     *batch         // of a branch
	turns     int            // how many calls to the model it has made
	sent      []llm.Message  // the latest conversation that could be sent as it was
	isResumed bool           // it is a nested Engine that has found its record
	began     time.Time
	done      bool
}

// Note adds a step to the trace, such as a thought or a decision. Its Kind
// defaults to [StepNote].
func (r *Run) Note(step Step) {
	step.Kind = cmp.Or(step.Kind, StepNote)
	step.Label = r.node.Label
	step.Usage = Usage{}
	now := time.Now()
	step.Start = wallClock(now)
	r.attach(&node{Step: step, began: now, done: true}, EventStep)
}

// Notef notes a decision in words, which it formats as [fmt.Sprintf] does.
func (r *Run) Notef(format string, args ...any) { r.Note(Step{Text: fmt.Sprintf(format, args...)}) }

// Usage returns what has been spent under r so far.
func (r *Run) Usage() Usage {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	return r.node.Usage
}

// countUses adds n uses of name in r, and returns how many there were before.
func (r *Run) countUses(name string, n int) int {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	if r.node.uses == nil {
		r.node.uses = map[string]int{}
	}
	before := r.node.uses[name]
	r.node.uses[name] = before + n
	return before
}

// nextSegment returns the segment for the next use of name in r.
func (r *Run) nextSegment(name string) string {
	name = runstate.LabelName(name)
	return nthSegment(name, r.countUses(name, 1)+1)
}

// nthSegment returns the segment for the nth use of a name, from 1.
func nthSegment(name string, n int) string {
	if n == 1 {
		return name
	}
	return name + "#" + strconv.Itoa(n)
}

// nextLabel returns the label for the next use of name in r.
func (r *Run) nextLabel(name string) string {
	return runstate.JoinLabel(r.node.Label, r.nextSegment(name))
}

// open starts a step under r, with the given label, and returns its Run.
func (r *Run) open(label string, step *Step) *Run {
	both := &struct { // in one allocation
		run  Run
		node node
	}{run: r.aside()}
	n := &both.node
	n.Step = *step
	n.began = time.Now()
	n.Label = label
	n.Start = wallClock(n.began)
	both.run.node = n
	r.attach(n, EventStart)
	return &both.run
}

// attach puts n under r's step, and tells of it.
func (r *Run) attach(n *node, kind EventKind) {
	s := r.session
	s.mu.Lock()
	n.parent = r.node
	r.node.kids = append(r.node.kids, n)
	told := s.events.copyForEvent(&n.Step)
	s.mu.Unlock()
	r.emitStep(kind, told)
}

// update changes r's step.
func (r *Run) update(change func(*Step)) {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	change(&r.node.Step)
}

// step returns a copy of r's step, without those under it.
func (r *Run) step() Step {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	return r.node.Step
}

// close ends r's step, after fill, if it is not nil, has added to it.
func (r *Run) close(err error, fill func(*Step)) {
	s, n := r.session, r.node
	s.mu.Lock()
	if fill != nil {
		fill(&n.Step)
	}
	n.Duration = time.Since(n.began)
	n.done = true
	if err != nil {
		n.Error = err.Error()
	}
	told := s.events.copyForEvent(&n.Step)
	s.mu.Unlock()
	r.emitStep(EventStep, told)
}

// observe tells the Observer that r's step begins. What it returns tells of its end,
// after r is closed.
func (r *Run) observe(ctx context.Context) (context.Context, func(error)) {
	begin := r.session.observer.Step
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
		if !kid.done {
			steps[i].Unfinished = true
		}
	}
	return steps
}

// snapshot returns the trace as it stands.
func (s *session) snapshot(result Result, err error) *Trace {
	t := &Trace{
		Question:   s.task.Question,
		Answer:     result.Answer,
		Text:       result.Text,
		Citations:  result.Citations,
		Confidence: result.Confidence.checked(),
		Tally:      result.Tally,
		Stop:       cmp.Or(result.Stop, stopFor(err)),
		Defaults:   prompt.Stamp,
		Start:      wallClock(s.root.began),
		Duration:   time.Since(s.root.began),
	}
	t.Partial = err != nil || t.Stop == StopRunning
	if err != nil {
		t.Error = err.Error()
	} else {
		t.Answer = cmp.Or(t.Answer, t.Text)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t.Strategy, t.Class, t.Route = s.chosen.strategy, s.chosen.class, s.chosen.route
	t.ID = s.job.id
	t.Steps = s.root.steps()
	if !s.nested() {
		t.Steps = append(t.Steps, s.job.past.leftovers()...)
		s.identify(t)
	}
	t.Messages = s.messagesAfter(t, result.isRejected(&s.task, err))
	t.summarize()
	return t
}

// identify says in t which run it is, so that it can be resumed. That stays as it was if this
// run was given another task. The caller holds the lock.
func (s *session) identify(t *Trace) {
	t.JournalEntries = s.job.saver.journalled()
	task := s.task
	if earlier := task.Resume; earlier != nil {
		t.Question, task.Question = earlier.Question, earlier.Question
		t.Strategy = cmp.Or(t.Strategy, earlier.Strategy)
		if s.job.past.bound && earlier.Inputs != nil {
			s.inputs = maps.Clone(earlier.Inputs)
		}
	}
	if s.inputs == nil && (t.ID != "" || s.job.saver != nil) {
		s.inputs = task.inputs()
	}
	t.Inputs = s.inputs
}

// wallClock returns t as it comes back from JSON.
func wallClock(t time.Time) time.Time { return t.UTC().Round(0) }
