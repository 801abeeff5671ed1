package reasoning

import (
	"fmt"

	"github.com/reasoning/reasoning/internal/store"
)

var traceFormat = store.Format{Name: "reasoning-trace", Version: 1}

type traceFields Trace // without the methods

// MarshalJSON adds the members "format" and "version".
func (t Trace) MarshalJSON() ([]byte, error) { return traceFormat.Marshal(traceFields(t)) }

// UnmarshalJSON reads a trace of this release or an earlier one.
func (t *Trace) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var fields traceFields
	if err := traceFormat.Unmarshal(data, &fields); err != nil {
		return fmt.Errorf("reasoning: %w", err)
	}
	*t = Trace(fields)
	return nil
}

// Save writes t to a JSON file, which it replaces in one step.
func (t *Trace) Save(path string) error { return store.Save(path, t) }

// LoadTrace reads a file that [Trace.Save] wrote.
func LoadTrace(path string) (*Trace, error) { return store.Load[Trace](path) }
