package reasoning

import (
	"cmp"
	"errors"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/llm"
)

// A run is resumed by running it again from the start. Labels are the same on
// every run, so each call finds its own record in the stored trace, and takes the
// result from there instead of from the model or the tool.

// A past is what earlier runs of a job did. The job's lock guards it.
type past struct {
	records []*record // the calls that were paid for, and the tools that were run
	byLabel map[string][]*record
	byCall  map[callKey][]*record // the tools' records
	open    map[placedCall]bool   // the tool calls that were reached, and have no outcome
	// diverged is set once this run has left their path, as it does after a prompt has
	// changed. From then on, a label no longer says which call is which.
	diverged bool
}

type record struct {
	Step
	call callKey // of a tool's step
	used bool
}

type placedCall struct {
	label string
	call  callKey
}

func pastOf(trace *Trace) past {
	p := past{byLabel: map[string][]*record{}, byCall: map[callKey][]*record{}, open: map[placedCall]bool{}}
	p.remember(trace.Steps)
	return p
}

func (p *past) remember(steps []Step) {
	for _, step := range steps {
		switch {
		case step.Kind == StepCall:
			p.add(&record{Step: step})
		case step.Kind == StepTool && step.hasOutcome():
			rec := &record{Step: step, call: keyOfCall(step.Name, step.Input)}
			p.add(rec)
			p.byCall[rec.call] = append(p.byCall[rec.call], rec)
		case step.Kind == StepTool:
			p.open[placedCall{label: step.Label, call: keyOfCall(step.Name, step.Input)}] = true
			p.remember(step.Steps)
		default:
			p.remember(step.Steps)
		}
	}
}

func (p *past) add(rec *record) {
	p.records = append(p.records, rec)
	p.byLabel[rec.Label] = append(p.byLabel[rec.Label], rec)
}

// hasOutcome reports whether a tool's step is not to be run again.
func (s *Step) hasOutcome() bool {
	return s.Fate == FateInDoubt || !s.Unfinished && s.Fate != FatePending
}

// leftOpen reports whether an earlier run came to this very call, and ended before its outcome.
func (p *past) leftOpen(use *toolUse) bool {
	return p.open[placedCall{label: use.label, call: keyOfCall(use.call.Name, use.call.Arguments)}]
}

// leftovers returns the records that this run has not come to. They stay in the
// trace, so that nothing is lost if it has to be resumed once more.
func (p *past) leftovers() []Step {
	var left []Step
	for _, rec := range p.records {
		if !rec.used {
			left = append(left, rec.Step)
		}
	}
	if left == nil {
		return nil
	}
	const text = "from before the run was resumed, and not used again"
	return []Step{{Kind: StepEarlier, Text: text, Steps: copySteps(left)}}
}

// take marks a record as used, and returns its step. Only the first taker gets the steps
// under it, so that their usage counts once.
func (rec *record) take() Step {
	step := rec.Step
	step.Replayed = true
	step.Steps = copySteps(step.Steps)
	if rec.used {
		step.Steps, step.Usage = nil, Usage{}
	}
	rec.used = true
	return step
}

// recallCall returns the stored reply to a request, and makes it a step of r.
func (r *Run) recallCall(req *llm.Request, hash string) (llm.Response, bool) {
	step, ok := r.recall(req.Label, func(p *past) (Step, bool) { return p.findCall(req.Label, hash) })
	if !ok {
		return llm.Response{}, false
	}
	return reply.Normalize(step.recordedReply(), req.Stop), true
}

func (p *past) findCall(label, hash string) (Step, bool) {
	changed := false
	for _, rec := range p.byLabel[label] {
		if rec.Kind != StepCall || rec.used || rec.Error != "" || rec.Unfinished {
			continue
		}
		if rec.Hash == hash {
			return rec.take(), true
		}
		changed = true
	}
	p.diverged = p.diverged || changed
	return Step{}, false
}

// recallTool returns the stored outcome of a tool call, and makes it a step of r.
func (r *Run) recallTool(use *toolUse) (Step, bool) {
	words := prompt.From(r)
	effects := &r.session.job.effects
	return r.recall(use.label, func(p *past) (Step, bool) {
		rec := p.findTool(use)
		if rec == nil {
			return p.refuseOtherWords(words, use)
		}
		step := rec.take()
		switch {
		case step.Fate == FateInDoubt:
			doubt := use.phrase("tool.in_doubt")
			step.Unfinished = false
			step.Error = cmp.Or(step.Error, words.Tell(doubt), doubt.Error())
			effects.settle(use, outcome{fate: FateInDoubt})
		case step.Fate == FateDenied:
			effects.settle(use, outcome{failure: errors.New(step.Error), fate: FateDenied})
		case use.tool.NeedsApproval && step.Error == "":
			effects.settle(use, outcome{text: step.Text})
		}
		return step, true
	})
}

func (u *toolUse) hasSideEffect() bool { return u.tool.Func != nil && !u.tool.ReadOnly }

// findTool returns the record of a call, which is known by its place. Only in a run that
// has diverged is a side effect looked for elsewhere, since it must not be repeated.
func (p *past) findTool(use *toolUse) *record {
	call := keyOfCall(use.call.Name, use.call.Arguments)
	for _, rec := range p.byLabel[use.label] {
		if rec.Kind == StepTool && rec.call == call {
			return rec
		}
	}
	if !p.diverged || !use.hasSideEffect() || p.leftOpen(use) {
		return nil
	}
	for _, rec := range p.byCall[call] {
		if !rec.used {
			return rec
		}
	}
	return nil
}

// refuseOtherWords returns the step for a side effect that has had its turn at this place,
// if the model has now given it other arguments.
func (p *past) refuseOtherWords(words prompt.Writer, use *toolUse) (Step, bool) {
	if !use.hasSideEffect() {
		return Step{}, false
	}
	for _, rec := range p.byLabel[use.label] {
		mayHaveTakenEffect := rec.Error == "" || rec.Fate == FateInDoubt
		if rec.used || rec.Name != use.call.Name || !mayHaveTakenEffect {
			continue
		}
		refusal := prompt.New("tool.already_called", prompt.Values{
			"name":      rec.Name,
			"arguments": rec.Input,
			"result":    cmp.Or(rec.Text, words.Say("tool.unknown_result", nil)),
		})
		why := cmp.Or(words.Tell(refusal), refusal.Error())
		return Step{Kind: StepTool, Name: use.call.Name, Input: use.call.Arguments, Error: why}, true
	}
	return Step{}, false
}

// recall moves a record into the tree under one hold of the lock, so that no checkpoint misses it.
func (r *Run) recall(label string, find func(*past) (Step, bool)) (Step, bool) {
	s := r.session
	if len(s.job.past.records) == 0 {
		return Step{}, false
	}
	s.mu.Lock()
	step, ok := find(&s.job.past)
	if ok {
		step.Label = label
		r.node.kids = append(r.node.kids, &node{Step: step, parent: r.node, done: true})
		r.node.addUsage(step.Usage)
	}
	s.mu.Unlock()
	if !ok {
		return Step{}, false
	}
	s.choice.Settle()
	step.Steps = nil
	s.events.emitStep(EventStart, s.events.copyForEvent(&step))
	s.events.emitStep(EventStep, s.events.copyForEvent(&step))
	return step, true
}
