package reasoning

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// This file gives a call its ID, and has it approved.

// identify gives the call its ID, which covers the run, the place in it and the arguments.
func (r *Run) identify(use *toolUse) ToolRequest {
	s := r.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.job.id == "" {
		s.job.id = rand.Text()
	}
	if r.node.Hash == "" {
		sum := sha256.Sum256([]byte(s.job.id + "\n" + use.label + "\n" + use.call.Name + "\n" + string(use.args)))
		r.node.Hash = hex.EncodeToString(sum[:16])
	}
	r.callID = r.node.Hash
	return r.node.request()
}

func (r *Run) approve(ctx context.Context, use *toolUse, request ToolRequest) (out outcome, allowed bool) {
	decision, decided := r.session.job.decisions[request.ID]
	if wasAllowed := use.stored != nil && use.stored.Approved && !use.wasPending(); wasAllowed && !decided {
		decision, decided = DecisionAllow, true // as when an Engine in the tool has paused since
	}
	if hook := r.session.approve; !decided && hook != nil {
		var err error
		decision, err = hook(r.carry(ctx), request)
		if err != nil {
			return outcome{stop: fmt.Errorf("%w: Engine.Approve failed: %w", ErrPaused, err), fate: FatePending}, false
		}
	}
	switch decision {
	case DecisionAllow:
		r.session.mu.Lock()
		defer r.session.mu.Unlock()
		r.session.job.noteApproved(request.ID, request.Name)
		r.node.Approved = true
		return outcome{}, true
	case DecisionDeny:
		denied := outcome{failure: use.phrase("tool.denied"), fate: FateDenied}
		r.settle(use, denied) // so that nobody is asked twice
		return denied, false
	}
	paused := fmt.Errorf("%w: %s needs approval; resume with Task.Decisions[%q], as in Trace.Pending",
		ErrPaused, request.Name, request.ID)
	if decision != "" && !decision.isKnown() {
		paused = fmt.Errorf("%w (Engine.Approve returned %q; %s)", paused, decision, useADecision)
	}
	return outcome{stop: paused, fate: FatePending}, false
}
