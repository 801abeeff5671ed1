package reasoning

import (
	"cmp"
	"strings"

	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/llm"
)

// This file answers the calls to a model in a resumed run.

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
	for n := r.countUses(callName(name), 0) + 1; ; n++ {
		try, next := pinnedAt(n), pinnedAt(n+1)
		if try == nil || next == nil || !next.Retry {
			return
		}
		r.skip(try)
	}
}

// skip replays a record under r's step that nothing is going to ask for, and counts its label as used.
func (r *Run) skip(rec *record) Step {
	r.skipTo(runstate.SplitUse(r.segmentOf(rec)))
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
	return cmp.Or(segment, callName("")) // a step's first call has the step's own label
}

// Resuming reports whether the run has yet to come to a side effect that an earlier run had, or
// waited for, in r's step. Until then a strategy should not let a limit of its own turn it aside.
func (r *Run) Resuming() bool {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	return r.session.job.past.unclaimedEffect(func(rec *record) bool {
		return !rec.stale && strings.HasPrefix(rec.Label, runstate.JoinLabel(r.node.Label, ""))
	}) != nil
}

// A storedError is a failure that an earlier run went on from. It is any error whose text it has.
type storedError string

func (e storedError) Error() string { return string(e) }

func (e storedError) Is(target error) bool { return strings.Contains(string(e), target.Error()) }
