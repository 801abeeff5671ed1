// Package gemini is an [llm.LLM] for Gemini, on Google's own SDK, through the Gemini API or
// Vertex AI.
//
//	client, err := genai.NewClient(ctx, nil)
//	model := gemini.New(gemini.Config{Client: client, Model: "gemini-3.6-flash"})
//
// It sends thought signatures back, and has properties written in the order of their schema.
// Gemini caches a shared prefix by itself, which the usage shows. When a model refuses a way to
// set its thinking, the client tries the next, and remembers that for requests with the
// same effort.
//
// It is a module of its own, so that other programs do not require the SDK.
package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"time"

	"google.golang.org/genai"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// Config describes a client. Client is required.
type Config struct {
	// Client has the key or the project, and the address. Its own retries are not used.
	Client *genai.Client
	// Model is used for requests that name none.
	Model string
	// Retry says how failed calls are repeated. Default: three attempts.
	Retry llm.Retry
	// Timeout limits one attempt. Default 10 minutes; negative: none.
	Timeout time.Duration
}

// A Client calls one server. It is safe for concurrent use.
type Client struct {
	cfg     *Config // behind a pointer, so that printing a Client shows no key
	learner wire.Learner
}

// New returns a client for cfg.
func New(cfg Config) *Client { return &Client{cfg: &cfg} }

// ModelName returns Config.Model.
func (c *Client) ModelName() string { return c.cfg.Model }

// Thinks reports true unless a model has said that it cannot think. One that does loops at a
// temperature of 0, and nearly all do.
func (c *Client) Thinks(_ context.Context, model string) bool {
	return !c.learner.Knows(cmp.Or(model, c.cfg.Model), thoughtless)
}

var errNoClient = wire.BadRequest("Config.Client is nil", "make one with genai.NewClient")

// Models lists the server's models.
func (c *Client) Models(ctx context.Context) (names []string, err error) {
	if c.cfg.Client == nil {
		return nil, errNoClient
	}
	for model, err := range c.cfg.Client.Models.All(ctx) {
		if err != nil {
			return nil, c.typed(ctx, err)
		}
		names = append(names, strings.TrimPrefix(model.Name, "models/"))
	}
	return names, nil
}

// Generate implements [llm.LLM].
func (c *Client) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	if c.cfg.Client == nil {
		return llm.Response{}, errNoClient
	}
	req.Model = cmp.Or(req.Model, c.cfg.Model)
	return c.learner.Generate(ctx, req, wire.Protocol{
		Attempt: c.attempt, Retry: c.cfg.Retry, ExplainSchema: explainSchema, Explain: explainThinking, Guess: guessMustThink,
	})
}

func (c *Client) attempt(ctx context.Context, req llm.Request, ws wire.Workarounds) (llm.Response, error) {
	contents, config, err := encode(req, ws)
	if err != nil {
		return llm.Response{}, err
	}
	limited := ctx
	if timeout := cmp.Or(c.cfg.Timeout, 10*time.Minute); timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	if server, err := url.Parse(c.cfg.Client.ClientConfig().HTTPOptions.BaseURL); err == nil {
		wire.Calling(ctx, "gcp.gemini", server)
	}

	r := &reply{text: wire.NewText(req), tools: req.Tools}
	err = c.read(limited, req, contents, config, r)
	if err == nil && r.reason == "" {
		err = wire.Broken("the reply ended before the model did")
	}
	if err != nil {
		return llm.Response{Usage: r.resp.Usage}, c.typed(ctx, err)
	}
	r.resp.Warnings = warnings(req, ws)
	return wire.Finish(ctx, req, r.resp, r.text, r.reason), nil
}

func (c *Client) read(ctx context.Context, req llm.Request, contents []*genai.Content, config *genai.GenerateContentConfig, r *reply) error {
	if req.OnDelta == nil {
		whole, err := c.cfg.Client.Models.GenerateContent(ctx, req.Model, contents, config)
		if err == nil {
			r.add(whole)
		}
		return err
	}
	for chunk, err := range c.cfg.Client.Models.GenerateContentStream(ctx, req.Model, contents, config) {
		if err != nil {
			return err
		}
		r.add(chunk)
	}
	return nil
}

func (c *Client) typed(ctx context.Context, err error) error {
	if refused, ok := errors.AsType[genai.APIError](err); ok {
		body, _ := json.Marshal(refused) // it came from JSON
		err = wire.Failure(refused.Code, nil, body)
	}
	return wire.Typed(ctx, err, c.cfg.Client.ClientConfig().APIKey)
}
