package reasoning

import (
	"cmp"
	"errors"
	"path"
	"time"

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
	engines pastEngines
	// finishes are the steps that say in which order the branches of races finished.
	finishes []Step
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
		case step.Kind == StepFinish:
			p.finishes = append(p.finishes, step)
		case step.Kind == StepTool && step.hasOutcome():
			rec := &record{Step: step, call: keyOfCall(step.Name, step.Input)}
			p.add(rec)
			p.byCall[rec.call] = append(p.byCall[rec.call], rec)
		case step.Kind == StepTool:
			p.open[placedCall{label: step.Label, call: keyOfCall(step.Name, step.Input)}] = true
			p.remember(step.Steps)
		default:
			p.engines.note(&step)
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
	for _, rec := range p.byLabel[label] {
		answered := rec.Kind == StepCall && rec.Error == "" && !rec.Unfinished
		if answered && !rec.used && rec.Hash == hash {
			return rec.take(), true
		}
	}
	return Step{}, false
}

// recallTool returns the stored outcome of a tool call, and makes it a step of r.
func (r *Run) recallTool(use *toolUse) (Step, bool) {
	words := prompt.From(r)
	effects := &r.session.job.effects
	return r.recall(use.label, func(p *past) (Step, bool) {
		rec := p.findTool(use)
		if rec == nil {
			refusal := p.refusalOf(words, use)
			if refusal == nil {
				return Step{}, false
			}
			why := cmp.Or(words.Tell(refusal), refusal.Error())
			return Step{Kind: StepTool, Name: use.call.Name, Input: use.call.Arguments, Error: why}, true
		}
		step := rec.take()
		switch {
		case step.Fate == FateInDoubt:
			doubt := use.phrase("tool.in_doubt")
			use.replayed = !step.Unfinished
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

// findTool returns the record of a call, which is known by its place. A side effect is
// also found at another turn of the same step, where a changed prompt may have moved it.
func (p *past) findTool(use *toolUse) *record {
	call := keyOfCall(use.call.Name, use.call.Arguments)
	for _, rec := range p.byLabel[use.label] {
		if rec.Kind == StepTool && rec.call == call {
			return rec
		}
	}
	if !use.hasSideEffect() || p.leftOpen(use) {
		return nil
	}
	for _, rec := range p.byCall[call] {
		if !rec.used && path.Dir(rec.Label) == path.Dir(use.label) {
			return rec
		}
	}
	return nil
}

// refusalOf returns why a side effect that has no record must not run, or nil. This run
// may have taken another path to one that has happened: the model may have given it other
// arguments, or asked for it in another step. A parallel branch's call is its own, though.
func (p *past) refusalOf(words prompt.Writer, use *toolUse) *prompt.Phrase {
	if !use.hasSideEffect() || p.leftOpen(use) {
		return nil
	}
	because := func(name string, rec *record) *prompt.Phrase {
		result := cmp.Or(rec.Text, words.Say("tool.unknown_result", nil))
		return prompt.New(name, prompt.Values{"name": rec.Name, "arguments": rec.Input, "result": result})
	}
	for _, rec := range p.byLabel[use.label] {
		if rec.Name == use.call.Name && rec.isUnclaimedEffect() {
			return because("tool.already_called", rec)
		}
	}
	for _, rec := range p.byCall[keyOfCall(use.call.Name, use.call.Arguments)] {
		if rec.isUnclaimedEffect() && !use.in.isBeside(rec.Label) {
			return because("tool.called_elsewhere", rec)
		}
	}
	return nil
}

// isUnclaimedEffect reports whether a tool may have taken effect, and this run has not come to it.
func (rec *record) isUnclaimedEffect() bool {
	return !rec.used && (rec.Error == "" || rec.Fate == FateInDoubt)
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
		r.node.kids = append(r.node.kids, &node{Step: step, parent: r.node, began: time.Now(), done: true})
		r.node.addUsage(step.Usage)
	}
	s.mu.Unlock()
	if !ok {
		return Step{}, false
	}
	s.choice.Settle()
	step.Steps = nil
	r.emitStep(EventStart, s.events.copyForEvent(&step))
	r.emitStep(EventStep, s.events.copyForEvent(&step))
	return step, true
}
