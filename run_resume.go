package reasoning

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file holds a resumed run to its past: its inputs, its route and its approvals.

// checkResume returns why a run's task cannot go on from its Resume with its Decisions, or nil.
func (s *session) checkResume() error {
	task, p := &s.task, &s.job.past
	if s.nested() {
		if task.Resume != nil {
			return errors.New(
				"reasoning: Task.Resume is set inside another run; resume the outermost run, which resumes this one")
		}
		return s.unclearPlace
	}
	if p.bound && task.Resume.Inputs != nil {
		if changed := changedInputs(task.Resume.Inputs, task.inputs()); changed != nil {
			return fmt.Errorf("reasoning: the run in Task.Resume has side effects, and had another %s; "+
				"resume it with the same", strings.Join(changed, " and "))
		}
	}
	mayBeForeseen := task.Resume == nil && task.ID != "" // the IDs of its calls do not depend on chance
	for _, id := range slices.Sorted(maps.Keys(task.Decisions)) {
		switch decision := task.Decisions[id]; {
		case !decision.isKnown():
			return fmt.Errorf("reasoning: Task.Decisions[%q] is %q; %s", id, decision, useADecision)
		case p.byID[id] == nil && !mayBeForeseen:
			return fmt.Errorf("reasoning: Task.Decisions has the ID %q, and Task.Resume has no such call; "+
				"resume the latest trace, with the IDs in its Pending", id)
		}
	}
	return nil
}

// replay makes a record a step of r. The caller holds the lock, so that no checkpoint misses
// the step, and then calls announce with what this returns.
func (r *Run) replay(rec *record, label string) Step {
	r.session.job.claim(rec)
	step := rec.Step
	step.Label, step.Replayed, step.Unfinished = label, true, false
	if step.Fate == FateDetour {
		step.Fate = ""
	}
	r.node.kids = append(r.node.kids, &node{Step: step, parent: r.node, began: time.Now(), done: true})
	r.node.addUsage(step.Usage)
	return step
}

func (j *job) claim(rec *record) {
	rec.used, rec.taken = true, true
	if rec.stale {
		j.saver.outdate()
	}
}

// announce sends the events of a step that was replayed.
func (r *Run) announce(step Step) {
	step.Steps = nil
	r.emitStep(EventStart, r.session.events.copyForEvent(&step))
	r.emitStep(EventStep, r.session.events.copyForEvent(&step))
}

// recallRoute returns the step in which a bound run chose its route at a label, or nil.
func (r *Run) recallRoute(label string) *Step {
	s := r.session
	s.mu.Lock()
	defer s.mu.Unlock()
	var route *Step
	for _, rec := range s.job.past.byLabel[label] {
		if rec.Kind == StepClassify {
			rec.used = true
			if !rec.stale {
				route = &rec.Step
			}
		}
	}
	return route
}

// storedStrategy returns the strategy that a bound run is to follow where it would start s. That
// is another one only if no record lies under the name of s.
func (r *Run) storedStrategy(s Strategy) (Strategy, error) {
	p := &r.session.job.past
	if !p.bound || r.session.nested() {
		return s, nil
	}
	name := runstate.LabelName(cmp.Or(s.Name(), "strategy"))
	r.session.mu.Lock()
	isKnown := slices.ContainsFunc(p.records, func(rec *record) bool {
		return !rec.stale && runstate.FirstName(rec.Label) == name
	})
	effect := p.effectAhead(r.node)
	r.session.mu.Unlock()
	if isKnown || effect == nil {
		return s, nil
	}
	storedName := runstate.FirstName(effect.Label)
	stored, err := r.session.router.named(storedName)
	if err != nil || stored.Name() != storedName {
		return nil, Halt(fmt.Errorf("reasoning: the run in Task.Resume had its side effects under the strategy %q, "+
			"and this one has %q; %s", storedName, name, resumeAsBefore))
	}
	r.Notef("the resumed run had its side effects under %s, so that goes on in place of %s", storedName, name)
	return stored, nil
}

// checkApprovedRan adds to the outcome of a run that a call was approved, and has not run.
func (s *session) checkApprovedRan(result Result, err error) (Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.nested() || len(s.job.approved) == 0 {
		return result, err
	}
	var calls []string
	for _, id := range slices.Sorted(maps.Keys(s.job.approved)) {
		calls = append(calls, strings.TrimSpace(s.job.approved[id]+" with the ID "+id))
	}
	notRun := "an approved call has not run: " + textutil.Line(strings.Join(calls, ", "), 1000)
	if err != nil {
		return result, fmt.Errorf("%w; %s", err, notRun)
	}
	result.Stop = StopError
	return result, fmt.Errorf("reasoning: %s; see the trace for why, and if the run never came to it, %s",
		notRun, resumeAsBefore)
}
