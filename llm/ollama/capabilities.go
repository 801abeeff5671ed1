package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// Thinks reports whether the server says that a model can think, which it then does unless
// it is told not to. The server is asked once for each model.
func (c *Client) Thinks(ctx context.Context, model string) bool {
	model = cmp.Or(model, c.cfg.Model)
	return c.err == nil && model != "" && slices.Contains(c.capabilitiesOf(ctx, model), "thinking")
}

// checkVision refuses images for a model that cannot see, because Ollama would
// drop them and answer anyway. If the server does not say, the call goes ahead.
func (c *Client) checkVision(ctx context.Context, req llm.Request) error {
	if !slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return len(m.Images) > 0 }) {
		return nil
	}
	can := c.capabilitiesOf(ctx, req.Model)
	if len(can) > 0 && !slices.Contains(can, "vision") {
		c.capabilities.Set(req.Model, nil) // it may be replaced by one that can
		return &llm.Error{Kind: llm.ErrUnsupported, Message: req.Model + " cannot see images", Remedy: "use a vision model"}
	}
	return ctx.Err()
}

// capabilitiesOf returns what the server says that a model can do, or nil if it does not say.
func (c *Client) capabilitiesOf(ctx context.Context, model string) []string {
	if known := c.capabilities.Of(model); known != nil {
		return *known
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second) // the call does not depend on it
	defer cancel()
	var show struct{ Capabilities []string }
	read := func(r io.Reader) error { return json.NewDecoder(r).Decode(&show) }
	err := c.post(ctx, "show", map[string]string{"model": model}, read)
	if mayChange := errors.Is(err, llm.ErrUnreachable) || errors.Is(err, llm.ErrUnknownModel) || ctx.Err() != nil; !mayChange {
		c.capabilities.Set(model, &show.Capabilities)
	}
	return show.Capabilities
}

// smallestContext is the least that Ollama gives a model unasked.
const smallestContext = 4096

// outgrewContext reports whether Ollama has made room for a reply by forgetting the start of the
// prompt. A request can forbid that, but Ollama then loads the model afresh whenever another
// client's request does not.
func (c *Client) outgrewContext(ctx context.Context, chat chatRequest, u llm.Usage) bool {
	used := u.InputTokens + u.OutputTokens
	if size, isSet := chat.Options["num_ctx"].(int); isSet {
		return used > size
	}
	if used <= smallestContext {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var loaded struct {
		Models []struct {
			Name    string
			Context int `json:"context_length"`
		}
	}
	_ = c.sender.Get(ctx, c.url.JoinPath("api", "ps"), &loaded) // if the server does not say, the reply stands
	for _, m := range loaded.Models {
		if textutil.SameModel(m.Name, chat.Model) {
			return m.Context > 0 && used > m.Context
		}
	}
	return false
}
