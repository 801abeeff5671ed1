package runstate

import (
	"fmt"
	"path"
	"slices"
)

// Engines that a tool or a strategy starts from goroutines arrive in any order. So on a
// resume each gets the label that its task had before, and with it its own records.

// A placedTask is how an Engine is looked for: with its wording first, and then by its
// inputs alone, since a deploy may have changed the wording.
type placedTask struct{ under, inputs, wording string }

// alikeEngines are those that one task could be.
type alikeEngines struct {
	records []*Record
	next    int // the first that may be unused
	// isUnclear says that there are several, and that it matters which is which.
	isChecked, isUnclear bool
}

func (p *Past) addEngine(rec *Record) {
	for _, wording := range []string{rec.Hash, ""} {
		task := placedTask{under: path.Dir(rec.Label), inputs: rec.Input, wording: wording}
		if p.engines[task] == nil {
			p.engines[task] = &alikeEngines{}
		}
		p.engines[task].records = append(p.engines[task].records, rec)
	}
}

// EngineLabel returns the label for an Engine that is called from a step, given the digests of its
// task, and whether it has a record. With an error it may be any of several, and gets a new label.
func (p *Past) EngineLabel(in *Place, inputs, wording string) (label string, isResumed bool, err error) {
	rec, err := p.findEngine(path.Clean(in.Label), inputs, wording)
	if rec != nil {
		p.Claim(rec)
		return rec.Label, true, nil
	}
	label = in.NextLabel("engine")
	for len(p.under[label]) > 0 && len(p.engines) > 0 { // an older journal lists none, and goes by their order
		label = in.NextLabel("engine")
	}
	return label, false, err
}

func (p *Past) findEngine(under string, inputs, wording string) (*Record, error) {
	for _, place := range []placedTask{
		{under, inputs, wording}, {under, inputs, ""},
		{under, "", wording}, {under, "", ""}, // in a trace that has no inputs
	} {
		alike := p.engines[place]
		if alike == nil {
			continue
		}
		for alike.next < len(alike.records) && alike.records[alike.next].used {
			alike.next++
		}
		first := alike.records[0]
		tookByMistake := place.wording != "" && first.reworded && p.hasEffectUnder(first)
		if len(alike.records) > 1 && !alike.isChecked {
			alike.isChecked, alike.isUnclear = true, slices.ContainsFunc(alike.records, p.hasEffectUnder)
		}
		if tookByMistake || alike.isUnclear && alike.next < len(alike.records) {
			return nil, fmt.Errorf("reasoning: the nested Engine %s has side effects, "+
				"and cannot be told apart from another with the same inputs; "+
				"give each task an ID, or start them with Run.Each", first.Label)
		}
		if alike.next < len(alike.records) {
			rec := alike.records[alike.next]
			rec.reworded = place.wording == ""
			return rec, nil
		}
	}
	return nil, nil
}

func (p *Past) hasEffectUnder(engine *Record) bool {
	return slices.ContainsFunc(p.under[engine.Label], func(rec *Record) bool {
		return rec.Kind == ToolRecord && rec.pinned
	})
}
