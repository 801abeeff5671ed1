package ollama

import (
	"context"
	"encoding/json"
	"io"
	"slices"

	"github.com/reasoning/reasoning/llm"
)

// checkVision refuses images for a model that cannot see, because Ollama would
// drop them and answer anyway. If the server does not say, the call goes ahead.
func (c *Client) checkVision(ctx context.Context, req llm.Request) error {
	if !slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return len(m.Images) > 0 }) {
		return nil
	}
	if _, ok := c.sighted.Load(req.Model); ok {
		return nil
	}
	var show struct{ Capabilities []string }
	err := c.post(ctx, "show", map[string]string{"model": req.Model}, func(r io.Reader) error { return json.NewDecoder(r).Decode(&show) })
	if err != nil || len(show.Capabilities) == 0 {
		return ctx.Err()
	}
	if !slices.Contains(show.Capabilities, "vision") {
		return &llm.Error{Kind: llm.ErrUnsupported, Message: req.Model + " cannot see images", Remedy: "use a vision model"}
	}
	c.sighted.Store(req.Model, true)
	return nil
}
