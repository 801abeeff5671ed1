package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
)

// This file gets a person's decision on a call to a tool.

// A ToolRequest is a tool call that a person may have to look at.
type ToolRequest struct {
	// ID is the same each time the run is resumed, and for no other run, call or
	// arguments. The tool gets it from [CallID].
	ID        string `json:"id"`
	Label     string `json:"label"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// A Decision is the answer to a [ToolRequest]: one of the constants, or what [Deny] or [AllowWith] returns.
type Decision string

// The decisions. Any other value is an error in Task.Decisions, and pauses if Engine.Approve returns it.
const (
	DecisionAllow Decision = "allow"
	DecisionDeny  Decision = "deny"  // the model is told, and the run goes on
	DecisionPause Decision = "pause" // the run ends in [ErrPaused], to be resumed
)

// Deny is [DecisionDeny] with a reason, which the model is told. Its text is "deny: " and the reason.
func Deny(reason string) Decision { return DecisionDeny + ": " + Decision(reason) }

// AllowWith is [DecisionAllow] with other arguments. The model is told of them, and the step keeps
// the model's own as Proposed. If they do not fit the tool's Parameters, the run stays paused,
// and its error says why. Its text is "allow: " and the JSON.
func AllowWith(arguments json.RawMessage) Decision { return DecisionAllow + ": " + Decision(arguments) }

// split returns the constant that d starts with, and any reason or arguments.
func (d Decision) split() (kind Decision, detail string, hasDetail bool) {
	before, detail, hasDetail := strings.Cut(string(d), ":")
	return Decision(before), strings.TrimSpace(detail), hasDetail
}

func (d Decision) allows() bool {
	kind, _, _ := d.split()
	return kind == DecisionAllow
}

func (d Decision) isKnown() bool {
	kind, _, _ := d.split()
	return kind == DecisionAllow || kind == DecisionDeny || d == DecisionPause
}

const useADecision = `use "allow", "deny" or "pause"`

// approve gets a decision on a call: from the task, from the earlier run, or from Engine.Approve.
func (r *Run) approve(ctx context.Context, use *toolUse, request ToolRequest) (out outcome, allowed bool) {
	decision, decided := r.session.job.decisions[request.ID]
	if wasAllowed := use.stored != nil && use.stored.Approved && !use.wasPending(); wasAllowed && !decided {
		decision, decided = DecisionAllow, true // as when an Engine in the tool has paused since
	}
	if hook := r.session.engine.Approve; !decided && hook != nil {
		var err error
		decision, err = hook(r.carry(ctx), request)
		if err != nil {
			return outcome{stop: fmt.Errorf("%w: Engine.Approve failed: %w", ErrPaused, err), fate: FatePending}, false
		}
	}
	switch kind, detail, hasDetail := decision.split(); kind {
	case DecisionAllow:
		if hasDetail {
			if err := r.editCall(use, detail); err != nil {
				refused := fmt.Errorf("%w: the edited arguments do not fit %s: %w", ErrPaused, request.Name, err)
				return outcome{stop: refused, fate: FatePending}, false
			}
		}
		r.session.job.mu.Lock()
		defer r.session.job.mu.Unlock()
		r.session.job.noteApproved(request.ID, request.Name)
		r.node.Approved = true
		return outcome{}, true
	case DecisionDeny:
		denied := outcome{failure: use.feedback("tool.denied"), fate: FateDenied}
		if detail != "" {
			values := prompt.Values{"name": request.Name, "reason": detail}
			denied.failure = prompt.NewFeedback("tool.denied_because", values)
		}
		r.remember(use, denied) // so that nobody is asked twice
		return denied, false
	}
	paused := fmt.Errorf("%w: %s needs approval; resume with Task.Decisions[%q], as in Trace.Pending",
		ErrPaused, request.Name, request.ID)
	if decision != "" && !decision.isKnown() {
		paused = fmt.Errorf("%w (Engine.Approve returned %q; %s)", paused, decision, useADecision)
	}
	return outcome{stop: paused, fate: FatePending}, false
}

// editCall gives a call the arguments that a person has approved. Here r is its step.
func (r *Run) editCall(use *toolUse, arguments string) error {
	if use.tool.Func == nil {
		return use.mistake
	}
	if !json.Valid([]byte(arguments)) { // a model's would be repaired, but these must be exact
		return errors.New("they are not valid JSON")
	}
	args, err := schema.CheckArguments(use.tool.Parameters, arguments)
	if err != nil {
		return err
	}
	use.args, use.call.Arguments, use.mistake = args, string(args), nil
	r.update(func(s *Step) { s.Proposed, s.Input = cmp.Or(s.Proposed, s.Input), string(args) })
	return nil
}

func (j *job) noteApproved(id, name string) {
	if j.approved == nil {
		j.approved = map[string]string{}
	}
	j.approved[id] = name
}
