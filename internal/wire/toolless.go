package wire

import (
	"errors"

	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/llm"
)

// Toolless remembers the models that have refused tools, so that the server is not asked again.
type Toolless struct{ refused store.Cache[Key, bool] }

// Refusal returns the error that req is known to end in, or nil. It has none of the server's
// words, which were for another caller.
func (t *Toolless) Refusal(req llm.Request) error {
	if len(req.Tools) == 0 || !t.refused.Of(shapeOf(req)) {
		return nil
	}
	return Complete(&llm.Error{Kind: llm.ErrToolsUnsupported, Message: req.Model + " does not support tools"}, nil)
}

// Note learns from the error of req, which may be nil. No success confirms this workaround, so it
// is not taken if the server may only have quoted req.
func (t *Toolless) Note(req llm.Request, err error) {
	if errors.Is(err, llm.ErrToolsUnsupported) && !Mentions(req, saysNoTools) {
		t.refused.Set(shapeOf(req), true)
	}
}
