package reasoning

import (
	"encoding/json"
	"fmt"

	"github.com/reasoning/reasoning/internal/store"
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
	if err := store.Decode(data, traceFormat, traceVersion, &fields); err != nil {
		return fmt.Errorf("reasoning: %w", err)
	}
	*t = Trace(fields)
	return nil
}

// Save writes t to a JSON file, which it replaces in one step.
func (t *Trace) Save(path string) error { return store.Save(path, t) }

// LoadTrace reads a file that [Trace.Save] wrote.
func LoadTrace(path string) (*Trace, error) { return store.Load[Trace](path) }
