package reasoning

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
)

// Engines that a tool or a strategy starts from goroutines arrive in any order. So on a
// resume each gets the label that its task had before, and with it its own records.

// pastEngines are the nested Engines of a stored trace.
type pastEngines struct {
	unclaimed map[placedTask][]string // their labels, in order
	labels    map[string]bool
}

type placedTask struct{ under, hash string }

func hashOfTask(task *Task) string {
	h := sha256.New()
	fmt.Fprintf(h, "%q %q %q", task.ID, task.Instructions, task.Question)
	for _, tool := range task.Tools {
		fmt.Fprintf(h, " %q %q", tool.Name, tool.Description)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

func (p *pastEngines) note(step *Step) {
	if step.Kind != StepBranch || step.Hash == "" {
		return
	}
	if p.labels == nil {
		p.labels, p.unclaimed = map[string]bool{}, map[placedTask][]string{}
	}
	place := placedTask{under: path.Dir(step.Label), hash: step.Hash}
	p.unclaimed[place] = append(p.unclaimed[place], step.Label)
	p.labels[step.Label] = true
}

func (p *pastEngines) claim(place placedTask) (label string, ok bool) {
	labels := p.unclaimed[place]
	if len(labels) == 0 {
		return "", false
	}
	p.unclaimed[place] = labels[1:]
	return labels[0], true
}

// labelForEngine returns the label of an Engine under r whose task has the given hash.
func (r *Run) labelForEngine(hash string) string {
	s := r.session
	engines := &s.job.past.engines
	s.mu.Lock()
	label, ok := engines.claim(placedTask{under: path.Clean(r.node.Label), hash: hash})
	s.mu.Unlock()
	if ok {
		return label
	}
	for {
		if label := r.nextLabel("engine"); !engines.labels[label] {
			return label
		}
	}
}
