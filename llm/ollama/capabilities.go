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
	return c.err == nil && model != "" && slices.Contains(c.show(ctx, model).Capabilities, "thinking")
}

// checkVision refuses images for a model that cannot see, because Ollama would
// drop them and answer anyway. If the server does not say, the call goes ahead.
func (c *Client) checkVision(ctx context.Context, req llm.Request) error {
	if !slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return len(m.Images) > 0 }) {
		return nil
	}
	can := c.show(ctx, req.Model).Capabilities
	if len(can) > 0 && !slices.Contains(can, "vision") {
		c.cards.Set(req.Model, nil) // it may be replaced by one that can
		return &llm.Error{Kind: llm.ErrUnsupported, Message: req.Model + " cannot see images", Remedy: "use a vision model"}
	}
	return ctx.Err()
}

// A card is what the server says of a model. It is empty if the server does not say.
type card struct {
	Capabilities []string
	Thinking     struct{ Values []any } // those that "think" may have
}

// ignoresEffort reports whether the model lacks the level that req asks for. Ollama then takes the default.
func (c *Client) ignoresEffort(ctx context.Context, req llm.Request) bool {
	if req.Effort == "" || req.Effort == llm.EffortNone || req.Effort == llm.EffortOn {
		return false
	}
	levels := c.show(ctx, req.Model).Thinking.Values
	return levels != nil && !slices.Contains(levels, any(string(req.Effort)))
}

func (c *Client) show(ctx context.Context, model string) card {
	if known := c.cards.Of(model); known != nil {
		return *known
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second) // the call does not depend on it
	defer cancel()
	var show card
	read := func(r io.Reader) error { return json.NewDecoder(r).Decode(&show) }
	err := c.post(ctx, "show", map[string]string{"model": model}, read)
	if mayChange := errors.Is(err, llm.ErrUnreachable) || errors.Is(err, llm.ErrUnknownModel) || ctx.Err() != nil; !mayChange {
		c.cards.Set(model, &show)
	}
	return show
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
