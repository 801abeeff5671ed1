package reasoning

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/runstate"
)

// A run is resumed by running it again from the start. Labels are the same on every run, so
// each call finds its own record in the stored trace, and takes the result from there.
//
// Until a run has come to a side effect, a record is only a saving: it is used if the request
// is the same. From then on the run is bound to its course, since a model that is asked again
// may decide otherwise. Records are then followed by label alone, whatever has been reworded.
//
// This file reads the stored trace. The files run_resume*.go use it.

// A past is what earlier runs of a job did. The job's lock guards it.
type past struct {
	bound   bool
	records []*record // in the order in which they were made
	byLabel map[string][]*record
	under   map[string][]*record // by the label of each step that they lie in
	byID    map[string]*record   // the tool calls
	engines pastEngines

	effects []*record // those that bind; claimed ones are dropped as they are met
	tail    []*record // those that no side effect has followed
	// overruled has the calls that were given the record of one with other arguments.
	overruled map[callKey]bool
}

// A record is a step that a resumed run can use: a call, a route, a nested Engine or a finish.
type record struct {
	Step
	call  callKey // of a tool's step
	used  bool    // it is in this run's trace
	taken bool    // a call has found it, and no other may
	// stale marks a record from a course that the run has left. Only the same request finds it.
	stale bool
	// pinned marks a record that led up to a side effect, and is not stale. It is followed even if it is a failure.
	pinned bool
	// reworded marks a nested Engine that a task with other instructions or tools has taken.
	reworded bool
}

// newPast reads a trace. It needs the task's tools for one that does not say which had side effects.
func newPast(trace *Trace, tools []Tool) past {
	p := past{
		byLabel: map[string][]*record{}, under: map[string][]*record{}, byID: map[string]*record{},
		overruled: map[callKey]bool{},
	}
	steps := copySteps(trace.Steps)
	if trace.Inputs == nil {
		steps = migrateSteps(trace, steps, tools)
	}
	p.collect(steps, false)
	p.nestUnderTools()
	for _, rec := range p.records {
		p.index(rec)
	}
	p.pin()
	return p
}

func (p *past) collect(steps []Step, stale bool) {
	for _, step := range steps {
		under := step.Steps
		if step.Kind == StepTool && step.hasOutcome() { // it does not run again, and neither does what it ran
			under = nil
		} else {
			step.Steps = nil
		}
		if step.isRecord() {
			abandoned := step.Kind == StepCall && step.Unfinished || step.Fate == FateDetour
			p.records = append(p.records, &record{Step: step, stale: stale || abandoned})
		}
		p.collect(under, stale || step.Kind == StepEarlier && !step.Unfinished)
	}
}

// nestUnderTools gives each finished tool the steps that it ran, which a journal lists beside it.
func (p *past) nestUnderTools() {
	finished := map[string]*record{}
	for _, rec := range p.records {
		if rec.Kind == StepTool && rec.hasOutcome() && !rec.stale {
			finished[rec.Label] = rec
		}
	}
	p.records = slices.DeleteFunc(p.records, func(rec *record) bool {
		for above := range runstate.LabelPrefixes(rec.Label) {
			if tool := finished[above]; tool != nil && tool != rec {
				tool.Steps = append(tool.Steps, rec.Step)
				return true
			}
		}
		return false
	})
	for _, tool := range finished {
		tool.Usage = sumUsage(tool.Steps)
	}
}

func (p *past) index(rec *record) {
	switch rec.Kind {
	case StepTool:
		rec.call = keyOfCall(rec.Name, rec.Input)
		walk([]Step{rec.Step}, func(step Step) bool {
			if step.Kind == StepTool && step.Hash != "" {
				p.byID[step.Hash] = &record{Step: step}
			}
			return true
		})
	case StepBranch:
		p.engines.add(rec)
	}
	for _, other := range p.byLabel[rec.Label] {
		if isRedone := other.Kind == rec.Kind && other.Kind != StepTool && !rec.stale; isRedone {
			other.stale = true
		}
	}
	p.byLabel[rec.Label] = append(p.byLabel[rec.Label], rec)
	p.under[""] = append(p.under[""], rec)
	for above := range runstate.LabelPrefixes(rec.Label) {
		p.under[above] = append(p.under[above], rec)
	}
	if !walk([]Step{rec.Step}, func(step Step) bool { return !step.binds() }) {
		p.bound = true
		p.effects = append(p.effects, rec)
	}
}

// pin sorts the records into those that led up to a side effect, and the tail.
func (p *past) pin() {
	var later runstate.LabelSet
	effects := p.effects
	for _, rec := range slices.Backward(p.records) {
		isEffect := len(effects) > 0 && effects[len(effects)-1] == rec
		if isEffect {
			effects = effects[:len(effects)-1]
		}
		rec.stale = rec.stale || !p.bound
		rec.pinned = !rec.stale && (isEffect || later.InSequenceWith(rec.Label))
		switch {
		case rec.pinned:
			later.Add(rec.Label)
		case !rec.stale && rec.Kind != StepBranch && rec.Kind != StepFinish:
			p.tail = append(p.tail, rec)
		}
	}
}

// leaveTail notes that a call is made anew. What came after it in the earlier run rested on
// another reply, and is not followed any more. It reports whether there was such a thing.
func (p *past) leaveTail(from *node, callLabel string) (left bool) {
	p.tail = slices.DeleteFunc(p.tail, func(rec *record) bool {
		if rec.used || from.isBeside(rec.Label) {
			return rec.used
		}
		rec.stale = true
		left = left || rec.Label != callLabel
		return true
	})
	return left
}

// effectAhead returns a stored side effect that should come before anything new in a step, or nil.
func (p *past) effectAhead(in *node) *record {
	return p.unclaimedEffect(func(rec *record) bool { return !rec.stale && !in.isBeside(rec.Label) })
}

func (p *past) unclaimedEffect(fits func(*record) bool) *record {
	for len(p.effects) > 0 && p.effects[0].taken {
		p.effects = p.effects[1:]
	}
	for _, rec := range p.effects {
		if !rec.taken && fits(rec) {
			return rec
		}
	}
	return nil
}

// leftovers returns the records that this run has not come to. They stay in the
// trace, so that nothing is lost if it has to be resumed once more.
func (p *past) leftovers() []Step {
	ahead := Step{Kind: StepEarlier, Text: "from before the run was resumed, and not reached", Unfinished: true}
	behind := Step{Kind: StepEarlier, Text: "from before the run was resumed, and not used again"}
	for _, rec := range p.records {
		switch {
		case rec.used:
		case rec.stale:
			behind.Steps = append(behind.Steps, rec.Step)
		default:
			ahead.Steps = append(ahead.Steps, rec.Step)
		}
	}
	if ahead.Steps == nil && behind.Steps == nil {
		return nil
	}
	return copySteps(slices.DeleteFunc([]Step{ahead, behind}, func(s Step) bool { return s.Steps == nil }))
}

// migrateSteps fills in what traces did not say before they had Inputs.
func migrateSteps(trace *Trace, steps []Step, tools []Tool) []Step {
	readOnly := map[string]bool{}
	for _, tool := range tools {
		readOnly[tool.Name] = tool.ReadOnly
	}
	var migrate func([]Step)
	migrate = func(steps []Step) {
		for i := range steps {
			step := &steps[i]
			if step.Kind == StepTool {
				step.SideEffect = step.Hash != "" && !readOnly[step.Name]
			}
			if step.Kind == StepClassify && step.Name == "" { // its text is "class → strategy (why)"
				_, strategy, _ := strings.Cut(step.Text, " → ")
				step.Name, _, _ = strings.Cut(strategy, " (")
			}
			if step.Kind == StepClassify && step.Label == "classify" && step.Class == nil {
				step.Class, step.Route = trace.Class, trace.Route
			}
			if step.Kind == StepCall {
				step.Retry = strings.HasPrefix(step.Input, "That will not do: ")
			}
			migrate(step.Steps)
		}
	}
	migrate(steps)
	if len(steps) == 1 && steps[0].Kind == StepEarlier { // a resume that failed before it began
		steps[0].Unfinished = true
	}
	return steps
}
