package reasoning

import (
	"cmp"
	"errors"
	"fmt"
	"path"

	"github.com/reasoning/reasoning/internal/prompt"
)

// This file answers the calls to tools in a resumed run.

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
		return Halt(fmt.Errorf("reasoning: %s did not run at %s, "+
			"since the resumed run made that call at another place; %s", use.call.Name, use.label, resumeAsBefore))
	}
	leftBehind := func(rec *record) bool { return rec.call == call && !use.in.isBeside(rec.Label) }
	if rec := cmp.Or(p.effectAhead(use.in), p.unclaimedEffect(leftBehind)); rec != nil {
		return Halt(fmt.Errorf("reasoning: %s did not run at %s, "+
			"since the run has not come to its stored call of %s at %s; %s",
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
		rec.Error = cmp.Or(rec.Error, prompt.From(r).RenderError(doubt), doubt.Error())
		effects.settle(use, outcome{fate: FateInDoubt})
	case rec.Fate == FateDenied:
		effects.settle(use, outcome{failure: errors.New(rec.Error), fate: FateDenied})
	case use.tool.NeedsApproval && rec.Error == "":
		effects.settle(use, outcome{text: rec.Text})
	}
}
