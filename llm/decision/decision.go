// Package decision is an [llm.LLM] for decision models, which give a probability for each
// option of a choice and write no text. It speaks System One (/v1/systemone), as Ollama,
// llama.cpp, vLLM and others serve it, and OpenAI's Decisions API.
//
//	engine := &reasoning.Engine{LLM: decision.New(decision.Config{Model: "nimble"})}
//	trace, err := engine.Solve(ctx, reasoning.Task{
//		Instructions: "Which team should handle this?",
//		Question:     "I was charged twice.",
//		Format:       reasoning.OneOf("billing", "shipping"),
//		Strategy:     reasoning.Direct{},
//	})
//
// The system messages are the question, and the others what it is about. A request whose
// schema has no choice fails with [llm.ErrUnsupported].
package decision

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// Config describes a server. A mistake in it is reported by the first call.
type Config struct {
	// API chooses the endpoint. Default: [APISystemOne].
	API API
	// BaseURL defaults to a local Ollama's, or for [APIOpenAI] to OpenAI's. One with no path gets "/v1".
	BaseURL string
	// APIKey may be empty for a local server. It is not read from the environment.
	APIKey string
	// Model is used for requests that name none.
	Model string
	// Question is asked if a request has no system message. Default: "What is the answer?"
	Question string

	// HTTPClient defaults to one that follows no redirects.
	HTTPClient *http.Client
	// Retry says how failed calls are repeated. Default: three attempts.
	Retry llm.Retry
	// Timeout limits one attempt. Default 10 minutes; negative: none.
	Timeout time.Duration
}

// String describes c without its key, so that printing it is safe.
func (c Config) String() string { return "decision.Config{Model: " + c.Model + "}" }

// GoString is like String.
func (c Config) GoString() string { return c.String() }

// API names an endpoint.
type API string

// The endpoints that a client can use.
const (
	APISystemOne API = "systemone"
	APIOpenAI    API = "decisions"
)

// A protocol writes the questions of one API, and reads their answers.
type protocol struct {
	defaultURL string
	write      func(model string, d *decision) (body any, err error)
	read       func(answers json.RawMessage, d *decision) ([]answer, error)
}

var protocols = map[API]protocol{
	APISystemOne: {defaultURL: "http://localhost:11434", write: writeSystemOne, read: readSystemOne},
	APIOpenAI:    {defaultURL: "https://api.openai.com", write: writeOpenAI, read: readOpenAI},
}

// A Client calls one server. It is safe for concurrent use.
type Client struct {
	cfg    *Config // behind a pointer, so that printing a Client shows no key
	url    *url.URL
	sender *wire.Sender
	err    error // what is wrong with the configuration
}

// New returns a client for the server that cfg describes.
func New(cfg Config) *Client {
	cfg.API = cmp.Or(cfg.API, APISystemOne)
	c := &Client{cfg: &cfg, sender: &wire.Sender{Protocol: string(cfg.API), Header: http.Header{}, Timeout: cfg.Timeout}}
	if key := strings.TrimSpace(cfg.APIKey); key != "" {
		c.sender.Header.Set("Authorization", "Bearer "+key)
	}
	if cfg.HTTPClient != nil {
		c.sender.Client = cfg.HTTPClient
	}
	p, isKnown := protocols[cfg.API]
	if !isKnown {
		c.err = wire.BadRequest("Config.API is "+string(cfg.API), "use APISystemOne or APIOpenAI")
		return c
	}
	if c.url, c.err = wire.ParseURL(cmp.Or(cfg.BaseURL, p.defaultURL)); c.err == nil {
		route := "/" + string(cfg.API)
		c.url.Path = cmp.Or(strings.TrimSuffix(c.url.Path, route), "/v1") + route
	}
	return c
}

// ModelName returns Config.Model.
func (c *Client) ModelName() string { return c.cfg.Model }

// Generate implements [llm.LLM]. The reply is a JSON object that has only the choice.
func (c *Client) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	req.Model = cmp.Or(req.Model, c.cfg.Model)
	if err := cmp.Or(c.err, wire.Check(req)); err != nil {
		return llm.Response{}, err
	}
	resp, err := llm.WithRetry(llm.Func(c.decide), c.cfg.Retry).Generate(ctx, req)
	if err == nil && req.OnDelta != nil {
		req.OnDelta(llm.Delta{Content: resp.Message.Content})
	}
	return resp, err
}

func (c *Client) decide(ctx context.Context, req llm.Request) (llm.Response, error) {
	d, err := decisionIn(ctx, req, cmp.Or(c.cfg.Question, "What is the answer?"))
	if err != nil {
		return llm.Response{}, err
	}
	p := protocols[c.cfg.API]
	body, err := p.write(req.Model, d)
	if err != nil {
		return llm.Response{}, err
	}
	var reply struct {
		Model   string
		Answers json.RawMessage
		Usage   struct {
			Input   int `json:"input_tokens"`
			Output  int `json:"output_tokens"`
			Details struct {
				Cached int `json:"cached_tokens"`
			} `json:"input_tokens_details"`
		}
	}
	if err := c.sender.Post(ctx, c.url, body, func(r io.Reader) error { return json.NewDecoder(r).Decode(&reply) }); err != nil {
		return llm.Response{}, err
	}

	resp := llm.Response{Model: reply.Model}
	resp.Usage = llm.Usage{InputTokens: reply.Usage.Input, OutputTokens: reply.Usage.Output, CachedTokens: reply.Usage.Details.Cached}
	answers, err := p.read(reply.Answers, d)
	if err != nil {
		return resp, wire.Broken("the reply has no answers that fit: " + err.Error())
	}
	err = d.settle(answers, &resp)
	return resp, err
}
