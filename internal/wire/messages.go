package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/llm"
)

// This file speaks Anthropic's Messages protocol, over any way of sending it: the
// official SDK in llm/anthropic, and plain HTTP where that is not linked.

// A MessagesSender makes one attempt. It gives handle each event of a stream, or else the whole
// message, and its error is the context's or an *llm.Error.
type MessagesSender func(ctx context.Context, body json.RawMessage, stream bool, handle func(event []byte) error) error

// A MessagesClient is an [llm.LLM]. Its fields must not change once it is in use.
type MessagesClient struct {
	Send  MessagesSender
	Model string
	// MaxTokens is for requests that set none. Default 16384.
	MaxTokens int
	NoCache   bool
	Retry     llm.Retry

	workarounds Workarounds[adjustments]
	schemaless  Schemaless
	thinking    store.Cache[string, bool] // by model: it thinks unasked
	warming     warming
}

const (
	defaultMaxTokens = 16384
	// longestUnstreamed is the most tokens that Anthropic expects to write within the ten
	// minutes for which a silent connection lasts.
	longestUnstreamed = 21333
)

// ModelName returns c.Model.
func (c *MessagesClient) ModelName() string { return c.Model }

// Thinks reports whether a model has thought in an earlier reply, without being asked to.
func (c *MessagesClient) Thinks(_ context.Context, model string) bool {
	return c.thinking.Of(cmp.Or(model, c.Model))
}

// Generate implements [llm.LLM].
func (c *MessagesClient) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	req.Model = cmp.Or(req.Model, c.Model)
	if err := Check(req); err != nil {
		return llm.Response{}, err
	}
	known := c.adjustmentsFor(req)
	adjust := known
	for {
		plan := c.plan(req, adjust)
		resp, err := c.send(ctx, req, plan)
		if err == nil {
			if thought := resp.Message.Provider != nil || resp.Message.Thinking != ""; thought && LeavesThinking(req) {
				c.thinking.Set(req.Model, true)
			}
			if adjust != known && !adjust.blamesChat {
				c.workarounds.Remember(req, adjust)
			}
			if adjust.noSchema && !known.noSchema {
				resp.Usage = resp.Usage.Add(c.schemaless.Note(ctx, req, llm.Func(c.sendAsItIs)))
			}
			resp.Warnings = slices.Concat(resp.Warnings, plan.warnings)
			return resp, nil
		}
		before := adjust
		if adjust.learn(plan, RefusalIn(err)); adjust == before {
			return resp, err
		}
	}
}

func (c *MessagesClient) send(ctx context.Context, req llm.Request, p *plan) (llm.Response, error) {
	once := llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) { return c.attempt(ctx, req, p) })
	return llm.WithRetry(once, c.Retry).Generate(ctx, req)
}

func (c *MessagesClient) sendAsItIs(ctx context.Context, req llm.Request) (llm.Response, error) {
	return c.send(ctx, req, c.plan(req, adjustments{}))
}

func (c *MessagesClient) attempt(ctx context.Context, req llm.Request, p *plan) (llm.Response, error) {
	body, err := p.body(req)
	if err != nil {
		return llm.Response{}, err
	}
	stream := req.OnDelta != nil || p.MaxTokens > longestUnstreamed
	begun := func() {}
	if p.sharesPrompt {
		var isFirst bool
		if begun, isFirst = c.warming.wait(ctx, body); isFirst {
			stream = true // to hear when the server has read the prompt
		}
		defer begun()
	}
	r := &reply{text: NewText(req), blocks: map[int]*block{}}
	err = c.Send(ctx, body, stream, func(event []byte) error {
		begun()
		return r.add(event)
	})
	if err == nil && r.reason == "" {
		err = Complete(Broken("the stream ended before the reply did"), nil)
	}
	if err != nil {
		return llm.Response{Usage: r.usage.counts()}, err
	}
	return Finish(ctx, req, r.response(), r.text, r.reason), nil
}
