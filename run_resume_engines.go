package reasoning

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/runstate"
)

// Engines that a tool or a strategy starts from goroutines arrive in any order. So on a
// resume each gets the label that its task had before, and with it its own records.

// pastEngines are the nested Engines of a stored trace. A task is looked for with its
// wording first, and then by its inputs alone, since a deploy may have changed the wording.
type pastEngines map[placedTask]*alikeEngines

// alikeEngines are those that one task could be.
type alikeEngines struct {
	records []*record
	next    int // the first that may be unused
	// isUnclear says that there are several, and that it matters which is which.
	isChecked, isUnclear bool
}

type placedTask struct{ under, inputs, wording string }

// wordingOf identifies all of a task that is not among its inputs.
func wordingOf(task *Task) string {
	h := sha256.New()
	fmt.Fprintf(h, "%q %q %q", task.ID, task.Instructions, task.Question)
	for _, tool := range task.Tools {
		fmt.Fprintf(h, " %q %q", tool.Name, tool.Description)
	}
	if task.Notes != "" || len(task.Examples) > 0 {
		fmt.Fprintf(h, " %q %q", task.Notes, task.Examples)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// engineStep returns the step of a nested Engine, which says what its task is.
func engineStep(task *Task) *Step {
	return &Step{Kind: StepBranch, Hash: wordingOf(task), Input: digest(task.ID, fmt.Sprint(task.inputs()))}
}

func (p *pastEngines) add(rec *record) {
	if *p == nil {
		*p = pastEngines{}
	}
	for _, wording := range []string{rec.Hash, ""} {
		place := placedTask{under: path.Dir(rec.Label), inputs: rec.Input, wording: wording}
		if (*p)[place] == nil {
			(*p)[place] = &alikeEngines{}
		}
		(*p)[place].records = append((*p)[place].records, rec)
	}
}

// findEngine returns the record of the Engine that step is, under a label, or nil.
func (p *past) findEngine(under string, step *Step) (*record, error) {
	for _, place := range []placedTask{
		{under, step.Input, step.Hash}, {under, step.Input, ""},
		{under, "", step.Hash}, {under, "", ""}, // in a trace that has no inputs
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
			return nil, Halt(fmt.Errorf("reasoning: the nested Engine %s has side effects, "+
				"and cannot be told apart from another with the same inputs; "+
				"give each task an ID, or start them with Run.Each", first.Label))
		}
		if alike.next < len(alike.records) {
			rec := alike.records[alike.next]
			rec.reworded = place.wording == ""
			return rec, nil
		}
	}
	return nil, nil
}

func (p *past) hasEffectUnder(engine *record) bool {
	return slices.ContainsFunc(p.under[engine.Label], func(rec *record) bool {
		return rec.Kind == StepTool && rec.pinned
	})
}

// openEngine starts the step of an Engine that is called from inside r. With an error, its
// place among the stored ones is unclear.
func (r *Run) openEngine(task *Task) (*node, error) {
	s, p := r.session, &r.session.job.past
	step := engineStep(task)
	s.mu.Lock()
	rec, err := p.findEngine(path.Clean(r.node.Label), step)
	if rec != nil {
		s.job.claim(rec)
	}
	s.mu.Unlock()
	if rec != nil {
		engine := r.open(rec.Label, step).node
		engine.isResumed = true
		return engine, nil
	}
	free := r.nextLabel("engine")
	for len(p.under[free]) > 0 && len(p.engines) > 0 { // an older journal lists none, and goes by their order
		free = r.nextLabel("engine")
	}
	engine := r.open(free, step)
	engine.saveLater()
	return engine.node, err
}

// hasEngineAt reports whether a label lies in an Engine that is called from n's step.
func (n *node) hasEngineAt(other string) bool {
	below, ok := strings.CutPrefix(other, runstate.JoinLabel(n.Label, ""))
	return ok && runstate.FirstName(below) == "engine"
}
