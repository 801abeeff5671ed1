package reasoning

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Engines that a tool or a strategy starts from goroutines arrive in any order. So on a
// resume each gets the label that its task had before, and with it its own records.

// pastEngines are the nested Engines of a stored trace. A task is looked for with its
// wording first, and then by its inputs alone, since a deploy may have changed the wording.
type pastEngines map[placedTask][]*record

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
		(*p)[place] = append((*p)[place], rec)
	}
}

// findEngine returns the record of the Engine that step is, under a label, or nil.
func (p *past) findEngine(under string, step *Step) (*record, error) {
	for _, place := range []placedTask{
		{under, step.Input, step.Hash}, {under, step.Input, ""},
		{under, "", step.Hash}, {under, "", ""}, // in a trace that has no inputs
	} {
		alike := p.engines[place]
		at := slices.IndexFunc(alike, func(rec *record) bool { return !rec.used })
		if at < 0 {
			continue
		}
		if len(alike) > 1 && slices.ContainsFunc(alike, p.hasEffectUnder) {
			return nil, Halt(fmt.Errorf("reasoning: the nested Engines %s and %s cannot be told apart, and one has side effects; "+
				"give each task an ID, or start them with Run.Each, and for this run use the instructions and tools that it had",
				alike[0].Label, alike[1].Label))
		}
		return alike[at], nil
	}
	return nil, nil
}

func (p *past) hasEffectUnder(engine *record) bool {
	return slices.ContainsFunc(p.records, func(rec *record) bool {
		return rec.Kind == StepTool && rec.pinned && strings.HasPrefix(rec.Label, engine.Label+"/")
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
	label := r.nextLabel("engine")
	for len(p.byLabel[label]) > 0 || len(p.byStep[label]) > 0 && len(p.engines) > 0 {
		label = r.nextLabel("engine")
	}
	engine := r.open(label, step)
	engine.saveLater()
	return engine.node, err
}
