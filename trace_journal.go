package reasoning

import (
	"cmp"
	"errors"
	"fmt"
)

// JoinJournal returns the trace to resume from, given the entries that Engine.Journal
// was called with, in that order. They may be those of several runs, each of which
// resumed the one before. A trace that was resumed can stand for the entries before it.
// The steps of the result are a flat list.
func JoinJournal(entries []*Trace) (*Trace, error) {
	var joined *Trace
	placeOf := map[string]int{} // of each step that may come again, in a later state
	for i, entry := range entries {
		switch {
		case entry == nil:
			return nil, fmt.Errorf("reasoning: entry %d of the journal is nil; leave it out", i+1)
		case !entry.Start.IsZero(): // it holds all that came before
			joined = new(*entry)
			joined.Steps, joined.Pending, joined.InDoubt = nil, nil, nil
			clear(placeOf)
		case joined == nil || entry.JournalEntries > joined.JournalEntries+1:
			return nil, fmt.Errorf("reasoning: the journal lacks what came before the entry at place %d; "+
				"give all the entries in order, or first the trace that the run resumed", i+1)
		}
		joined.ID, joined.JournalEntries = cmp.Or(entry.ID, joined.ID), entry.JournalEntries
		for _, step := range listRecords(entry.Steps) {
			if at, begun := placeOf[step.identity()]; begun && joined.Steps[at].isSupersededBy(&step) {
				joined.Steps[at] = step
				continue
			}
			placeOf[step.identity()] = len(joined.Steps)
			joined.Steps = append(joined.Steps, step)
		}
	}
	if joined == nil {
		return nil, errors.New("reasoning: the journal is empty; start the task afresh")
	}
	joined.summarize()
	return joined, nil
}

// identity is the same for each state of a step. A tool call keeps its ID, even at another label.
func (s *Step) identity() string {
	if s.Kind == StepTool && s.Hash != "" {
		return s.Hash
	}
	return string(s.Kind) + " " + s.Label
}

// isSupersededBy reports whether later is a later state of s. A call to the model that was
// made twice was paid for twice, so both stay.
func (s *Step) isSupersededBy(later *Step) bool {
	if s.Kind == StepCall {
		return s.Unfinished || s.Hash == later.Hash && s.Start.Equal(later.Start) && s.Error == later.Error
	}
	return s.Kind != StepEarlier
}

// listRecords returns the steps that a resumed run has a use for, without any under them. Those that
// the run has left behind come last, under one step.
func listRecords(steps []Step) (list []Step) {
	for _, step := range steps {
		under := step.Steps
		if step.Kind == StepEarlier && !step.Unfinished {
			step.Steps = copySteps(under)
			list = append(list, step)
			continue
		}
		if step.isRecord() {
			step.Steps = nil
			list = append(list, step)
		}
		list = append(list, listRecords(under)...)
	}
	return list
}
