package wire

import (
	"cmp"
	"context"
	"encoding/json"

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
	// MaxTokens is for requests that set none. Default 16384, or 128000 for a model that thinks.
	MaxTokens int
	NoCache   bool
	Retry     llm.Retry

	learner Learner
	warming warming
}

const (
	defaultMaxTokens = 16384
	// thinkingMaxTokens is the most that any model writes. Thinking counts against the limit.
	thinkingMaxTokens = 128_000
	// longestUnstreamed is the most tokens that Anthropic expects to write within the ten
	// minutes for which a silent connection lasts.
	longestUnstreamed = 21333
)

// ModelName returns c.Model.
func (c *MessagesClient) ModelName() string { return c.Model }

// Thinks reports whether a model has thought in an earlier reply, without being asked to.
func (c *MessagesClient) Thinks(_ context.Context, model string) bool {
	return c.learner.Knows(cmp.Or(model, c.Model), ThinksUnasked)
}

// Generate implements [llm.LLM].
func (c *MessagesClient) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	req.Model = cmp.Or(req.Model, c.Model)
	maxTokens := defaultMaxTokens
	if req.Effort != llm.EffortNone && (req.Effort != "" || c.Thinks(ctx, req.Model)) {
		maxTokens = thinkingMaxTokens
	}
	return c.learner.Generate(ctx, req, Protocol{
		Attempt: c.attempt, Retry: c.Retry, MaxTokens: cmp.Or(c.MaxTokens, maxTokens),
		Given: unenforceableSchema, ExplainSchema: explainFormat, Explain: explainThinking,
	})
}

func (c *MessagesClient) attempt(ctx context.Context, req llm.Request, ws Workarounds) (llm.Response, error) {
	p := c.plan(req, ws)
	body, prefix, err := p.body(req)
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
	resp := r.response(prefix)
	resp.Warnings = append(resp.Warnings, p.warnings...)
	return Finish(ctx, req, resp, r.text, r.reason), nil
}
