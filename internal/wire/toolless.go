package wire

import (
	"errors"
	"sync"

	"github.com/reasoning/reasoning/llm"
)

// Toolless remembers the models that have refused tools, so that the server is not asked again.
type Toolless struct {
	mu       sync.Mutex
	refusals map[string]error // by model
}

// maxToolless bounds the memory of a client whose callers choose the model.
const maxToolless = 1000

// Refusal returns the error that req is known to end in, or nil.
func (t *Toolless) Refusal(req llm.Request) error {
	if len(req.Tools) == 0 {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.refusals[req.Model]
}

// Note learns from the error of req, which may be nil.
func (t *Toolless) Note(req llm.Request, err error) {
	if !errors.Is(err, llm.ErrToolsUnsupported) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.refusals == nil || len(t.refusals) >= maxToolless {
		t.refusals = map[string]error{}
	}
	t.refusals[req.Model] = err
}
