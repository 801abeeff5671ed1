package reasoning

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/reasoning/reasoning/internal/stored"
)

const (
	traceFormat  = "reasoning-trace"
	traceVersion = 1
)

type traceFields Trace // without the methods

// MarshalJSON adds the members "format" and "version".
func (t Trace) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Format  string `json:"format"`
		Version int    `json:"version"`
		traceFields
	}{traceFormat, traceVersion, traceFields(t)})
}

// UnmarshalJSON reads a trace of this release or an earlier one.
func (t *Trace) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var fields traceFields
	if err := stored.Decode(data, traceFormat, traceVersion, &fields); err != nil {
		return fmt.Errorf("reasoning: %w", err)
	}
	*t = Trace(fields)
	return nil
}

// Save writes t to a JSON file, which it replaces in one step.
func (t *Trace) Save(path string) error { return stored.Save(path, t) }

// LoadTrace reads a file that [Trace.Save] wrote.
func LoadTrace(path string) (*Trace, error) { return stored.Load[Trace](path) }

// JoinJournal returns the trace to resume from, given the entries that Engine.Journal
// was called with, in that order. They may be those of several runs, each of which
// resumed the one before. The steps of the trace are a flat list.
func JoinJournal(entries []*Trace) (*Trace, error) {
	var joined *Trace
	toolAt := map[string]int{} // the place of each tool call in the steps, by its label and ID
	for i, entry := range entries {
		switch {
		case entry == nil:
			return nil, fmt.Errorf("reasoning: entry %d of the journal is nil; leave it out", i+1)
		case !entry.Start.IsZero(): // a run's first entry, which holds all that came before
			joined = new(*entry)
			joined.Steps, joined.InDoubt = nil, nil
			clear(toolAt)
		case joined == nil:
			return nil, errors.New("reasoning: the journal lacks its first entry; give all the entries, in order")
		}
		joined.ID = cmp.Or(entry.ID, joined.ID)
		for _, step := range copySteps(entry.Steps) {
			if step.Kind == StepTool {
				key := step.Label + " " + step.Hash
				if at, begun := toolAt[key]; begun {
					joined.Steps[at] = step
					continue
				}
				toolAt[key] = len(joined.Steps)
			}
			joined.Steps = append(joined.Steps, step)
		}
	}
	if joined == nil {
		return nil, errors.New("reasoning: the journal is empty; start the task afresh")
	}
	joined.summarize()
	return joined, nil
}
