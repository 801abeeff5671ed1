package reasoning

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/label"
	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// This file answers the calls of a resumed run from its past, and holds the run to that.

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

// recallCall returns the stored step of a call, and makes it a step of r. If there is none,
// the fate is what the new call's step is to have.
func (r *Run) recallCall(req *llm.Request, hash string) (step Step, fate Fate, ok bool) {
	s, p := r.session, &r.session.job.past
	s.mu.Lock()
	r.node.turns++
	rec := p.findCall(req.Label, hash, r.compacting)
	switch {
	case rec != nil:
		step = r.replay(rec, req.Label)
	case p.bound && !r.compacting:
		if p.leaveTail(r.node, req.Label) {
			s.job.saver.outdate()
		}
		if p.effectAhead(r.node) != nil {
			fate = FateDetour
		}
	}
	s.mu.Unlock()
	if rec != nil {
		r.announce(step)
	}
	return step, fate, rec != nil
}

// findCall returns the record that a call is to follow, or else one of the same request. Notes on a
// chat are only ever for the same request, and so is a spoilt reply that nothing has rested on.
func (p *past) findCall(label, hash string, writesNotes bool) (sameRequest *record) {
	for _, rec := range p.byLabel[label] {
		answered := rec.Error == "" && !rec.Unfinished
		isWhole := answered && rec.Finish != llm.FinishLength && rec.Finish != llm.FinishFiltered
		switch {
		case rec.Kind != StepCall || rec.used:
		case !writesNotes && (rec.pinned || isWhole && !rec.stale):
			return rec
		case answered && rec.Hash == hash:
			sameRequest = rec
		}
	}
	return sameRequest
}

// skipRejectedTries replays the tries of a named call that a bound run asked again after. Today's
// limits might take one of them, but the run's side effects rest on the last.
func (r *Run) skipRejectedTries(name string) {
	p := &r.session.job.past
	if !p.bound {
		return
	}
	name = label.Name(cmp.Or(name, "call"))
	pinnedAt := func(n int) *record {
		r.session.mu.Lock()
		defer r.session.mu.Unlock()
		for _, rec := range p.byLabel[r.labelOfCall(name, n)] {
			if rec.Kind == StepCall && rec.pinned && !rec.used {
				return rec
			}
		}
		return nil
	}
	for n := r.countUses(name, 0) + 1; ; n++ {
		try, next := pinnedAt(n), pinnedAt(n+1)
		if try == nil || next == nil || !next.Retry {
			return
		}
		r.skip(try)
	}
}

func (r *Run) labelOfCall(name string, n int) string {
	switch {
	case n > 1:
		name += "#" + strconv.Itoa(n)
	case name == "call" && r.node.Label != "":
		return r.node.Label
	}
	return label.Join(r.node.Label, name)
}

// skip replays a record under r's step that nothing is going to ask for, and counts its label as used.
func (r *Run) skip(rec *record) Step {
	r.skipTo(label.Use(r.segmentOf(rec)))
	r.session.mu.Lock()
	r.node.turns++
	step := r.replay(rec, rec.Label)
	r.session.mu.Unlock()
	r.announce(step)
	return step
}

// segmentOf returns the segment of a record's label that comes after r's own.
func (r *Run) segmentOf(rec *record) string {
	segment, _, _ := strings.Cut(strings.TrimPrefix(rec.Label[len(r.node.Label):], "/"), "/")
	return cmp.Or(segment, "call") // a step's first call has the step's own label
}

// Resuming reports whether the run has yet to come to a side effect that an earlier run had, or
// waited for, in r's step. Until then a strategy should not let a limit of its own turn it aside.
func (r *Run) Resuming() bool {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	return r.session.job.past.unclaimedEffect(func(rec *record) bool {
		return !rec.stale && strings.HasPrefix(rec.Label, label.Join(r.node.Label, ""))
	}) != nil
}

// A storedError is a failure that an earlier run went on from. It is any error whose text it has.
type storedError string

func (e storedError) Error() string { return string(e) }

func (e storedError) Is(target error) bool { return strings.Contains(string(e), target.Error()) }

// recallTool returns the stored outcome of a tool call, and makes it a step of r. If an earlier
// run came to the call and has no outcome, it sets use.stored. The error is for a new side
// effect that must not begin.
func (r *Run) recallTool(use *toolUse) (step Step, ok bool, err error) {
	s, p := r.session, &r.session.job.past
	if len(p.records) == 0 {
		return Step{}, false, nil
	}
	s.mu.Lock()
	rec := p.findTool(use)
	switch {
	case rec == nil:
		err = p.checkNewEffect(use)
	case rec.hasOutcome():
		r.settleStored(rec, use)
		step, ok = r.replay(rec, use.label), true
	default:
		use.stored, rec.taken = rec, true
	}
	s.mu.Unlock()
	if ok {
		r.announce(step)
	}
	return step, ok, err
}

// findTool returns the record of a call, which is known by its place. A strategy that makes its
// calls in another order, or with other arguments, still finds its side effects.
func (p *past) findTool(use *toolUse) *record {
	call := keyOfCall(use.call.Name, use.call.Arguments)
	isSame := func(rec *record) bool {
		return rec.Name == use.call.Name && (rec.call == call || rec.Input == use.written)
	}
	var stale, reworded *record
	for _, rec := range p.byLabel[use.label] {
		switch {
		case rec.Kind != StepTool || rec.Name != use.call.Name:
		case !isSame(rec) && rec.pinned:
			reworded = rec
		case !isSame(rec) || rec.taken:
		case rec.stale:
			stale = rec
		default:
			return rec
		}
	}
	// Another step's call is its own, unless the two seem to have changed places.
	moved := p.unclaimedEffect(func(rec *record) bool {
		return isSame(rec) && (reworded != nil || path.Dir(rec.Label) == path.Dir(use.label))
	})
	if found := cmp.Or(stale, moved); found != nil || reworded == nil || reworded.taken {
		return found
	}
	p.overruled[reworded.call] = true
	return reworded
}

// checkNewEffect refuses a side effect that has no record, if it may be one that has.
func (p *past) checkNewEffect(use *toolUse) error {
	if !use.hasSideEffect() {
		return nil
	}
	call := keyOfCall(use.call.Name, use.call.Arguments)
	if p.overruled[call] {
		return Halt(fmt.Errorf("reasoning: %s did not run at %s, since the resumed run made that call at another place; %s",
			use.call.Name, use.label, resumeAsBefore))
	}
	leftBehind := func(rec *record) bool { return rec.call == call && !use.in.isBeside(rec.Label) }
	if rec := cmp.Or(p.effectAhead(use.in), p.unclaimedEffect(leftBehind)); rec != nil {
		return Halt(fmt.Errorf("reasoning: %s did not run at %s, since the run has not come to its stored call of %s at %s; %s",
			use.call.Name, use.label, rec.Name, rec.Label, resumeAsBefore))
	}
	return nil
}

const resumeAsBefore = "resume it with the strategy, workers and nested tasks that it had"

// settleStored remembers a stored outcome, so that the call is not made again. The caller holds the lock.
func (r *Run) settleStored(rec *record, use *toolUse) {
	effects := &r.session.job.effects
	if use.tool.Func == nil && rec.SideEffect {
		r.session.retiredTools = append(r.session.retiredTools, rec.Name)
	}
	switch {
	case rec.Fate == FateInDoubt:
		doubt := use.phrase("tool.in_doubt")
		use.replayed = !rec.Unfinished
		rec.Error = cmp.Or(rec.Error, prompt.From(r).Tell(doubt), doubt.Error())
		effects.settle(use, outcome{fate: FateInDoubt})
	case rec.Fate == FateDenied:
		effects.settle(use, outcome{failure: errors.New(rec.Error), fate: FateDenied})
	case use.tool.NeedsApproval && rec.Error == "":
		effects.settle(use, outcome{text: rec.Text})
	}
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
	name := label.Name(cmp.Or(s.Name(), "strategy"))
	r.session.mu.Lock()
	isKnown := slices.ContainsFunc(p.records, func(rec *record) bool { return !rec.stale && label.First(rec.Label) == name })
	effect := p.effectAhead(r.node)
	r.session.mu.Unlock()
	if isKnown || effect == nil {
		return s, nil
	}
	storedName := label.First(effect.Label)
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
	notRun := "an approved call has not run: " + plain.Line(strings.Join(calls, ", "), 1000)
	if err != nil {
		return result, fmt.Errorf("%w; %s", err, notRun)
	}
	result.Stop = StopError
	return result, fmt.Errorf("reasoning: %s; see the trace for why, and if the run never came to it, %s", notRun, resumeAsBefore)
}
