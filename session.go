package reasoning

import (
	"context"
	"strings"
	"sync"
	"time"
)

// A session is what the Runs of one call to Solve share.
type session struct {
	engine *Engine
	// tree guards all nodes and ledgers. An Engine called from inside another
	// run shares it with that run.
	tree      *sync.Mutex
	root      *node
	ledger    *ledger
	job       *job
	decisions map[string]Decision

	// Set by the outermost Run, under the lock of the tree.
	strategy, route string
	class           *Class

	listening bool
	events    sync.Mutex // held while an event is delivered; guards the rest
	yield     func(Event)
	said      strings.Builder // the final text that has been streamed
	finished  bool
}

// A node is a step while the trace is being built.
type node struct {
	Step
	parent *node
	kids   []*node
	uses   map[string]int // how often each name has been used under it
	began  time.Time
	done   bool
}

// newRun returns the Run above the outermost strategy, and its limits.
func (e *Engine) newRun(ctx context.Context, task Task, yield func(Event)) (*Run, Budget) {
	s := &session{engine: e, decisions: task.Decisions, yield: yield, listening: yield != nil || e.OnEvent != nil}
	limit := task.Budget.or(e.Budget)
	run := &Run{session: s, outermost: true}
	if outer := RunFrom(ctx); outer != nil && !outer.session.over() {
		s.tree, run.depth, run.turn = outer.session.tree, outer.depth+1, outer.turn
		s.job, s.decisions = outer.session.job, outer.session.decisions
		s.root, s.ledger = outer.open(StepBranch, outer.unique("engine"), Step{}).node, newLedger(outer.ledger, limit)
	} else {
		limit, run.turn = limit.or(defaultBudget), make(chan struct{}, 1)
		s.job = newJob(task)
		s.tree, s.root, s.ledger = new(sync.Mutex), &node{began: time.Now()}, newLedger(nil, limit)
	}
	s.ledger.keepsOne = limit.MaxCalls > 1
	run.node, run.ledger = s.root, s.ledger
	if e.Temperature >= 0 {
		run.settings.Temperature = new(e.Temperature)
	}
	return run, limit
}

// end closes the root, which is a step of the outer run if there is one.
func (s *session) end(t *Trace) {
	s.tree.Lock()
	defer s.tree.Unlock()
	s.root.Duration, s.root.Answer, s.root.Error, s.root.done = t.Duration, t.Answer, t.Error, true
}

// over reports whether the run has returned. A context can outlive it.
func (s *session) over() bool {
	s.tree.Lock()
	defer s.tree.Unlock()
	return s.root.done
}

// count adds n uses of name under a node, and returns how many there were.
func (s *session) count(under *node, name string, n int) int {
	s.tree.Lock()
	defer s.tree.Unlock()
	if under.uses == nil {
		under.uses = map[string]int{}
	}
	under.uses[name] += n
	return under.uses[name] - n
}

func (s *session) attach(parent, child *node) {
	s.tree.Lock()
	defer s.tree.Unlock()
	child.parent, parent.kids = parent, append(parent.kids, child)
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

// wallClock returns t as it comes back from JSON.
func wallClock(t time.Time) time.Time { return t.UTC().Round(0) }
