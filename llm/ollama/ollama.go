// Package ollama is an [llm.LLM] for Ollama's native API.
//
//	model := ollama.New(ollama.Config{Model: "qwen3:8b", ContextSize: 16384})
//
// Left to itself, Ollama drops the oldest messages of a prompt that outgrows
// the context, and answers as if nothing had happened. This client turns that
// off, so the call fails with [llm.ErrContextOverflow] instead, and it lets you
// set the size of the context.
package ollama

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// Config describes a server. A mistake in it is reported by the first call.
type Config struct {
	// BaseURL defaults to http://localhost:11434. It takes any value of
	// OLLAMA_HOST, such as "gpu-box" or "0.0.0.0:8080".
	BaseURL string
	// Model is used for requests that name none.
	Model string

	// ContextSize is the context in tokens. Default: the model's own setting, or
	// else the server's, which is 4096 on most machines.
	ContextSize int
	// Options are Ollama's other model options, such as "top_k". A request's
	// own fields come first. "repeat_penalty" defaults to 1, off, because
	// reasoning has to repeat its numbers. A nil value leaves an option out.
	Options map[string]any
	// KeepAlive is how long the model stays loaded after a call. Default: the
	// server's; negative: for ever.
	KeepAlive time.Duration

	// HTTPClient defaults to one that follows no redirects.
	HTTPClient *http.Client
	// Header is added to every request, for example a proxy's Authorization.
	Header http.Header
	// Retry says how failed calls are repeated. Default: three attempts.
	Retry llm.Retry
	// Timeout limits one attempt, and includes the wait in Ollama's queue.
	// Default 10 minutes; negative: none.
	Timeout time.Duration
	// MaxReplyBytes limits a reply on the wire. Default 64 MiB; negative: none.
	MaxReplyBytes int64
}

// A Client calls one server. It is safe for concurrent use.
type Client struct {
	cfg    *Config
	url    *url.URL
	sender *wire.Sender
	err    error // what is wrong with the configuration

	cards   store.Cache[string, *card] // by model
	learner wire.Learner
}

// New returns a client for the server that cfg describes.
func New(cfg Config) *Client {
	c := &Client{cfg: &cfg, sender: &wire.Sender{
		Protocol: "ollama", Header: cfg.Header.Clone(), Timeout: cfg.Timeout, MaxBytes: cfg.MaxReplyBytes,
		Remedies: map[error]string{
			llm.ErrUnreachable:     "start Ollama with 'ollama serve', or check Config.BaseURL",
			llm.ErrUnknownModel:    "get it with 'ollama pull', or pick one from 'ollama list'",
			llm.ErrContextOverflow: "raise Config.ContextSize, or shorten the input or history",
		},
	}}
	if cfg.HTTPClient != nil {
		c.sender.Client = cfg.HTTPClient
	}
	c.url, c.err = wire.OllamaURL(cfg.BaseURL)
	if cfg.ContextSize < 0 {
		c.err = wire.BadRequest("Config.ContextSize is negative", "use 0 for the default")
	}
	return c
}

// ModelName returns Config.Model.
func (c *Client) ModelName() string { return c.cfg.Model }

// Generate implements [llm.LLM].
func (c *Client) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	req.Model = cmp.Or(req.Model, c.cfg.Model)
	if c.err != nil {
		return llm.Response{}, c.err
	}
	resp, err := c.learner.Generate(ctx, req, wire.Protocol{Attempt: c.chat, Retry: c.cfg.Retry, Explain: explainThinking})
	if err == nil && req.ToolChoice != "" && req.ToolChoice != "none" && len(resp.Message.ToolCalls) == 0 {
		resp.Warnings = append(resp.Warnings, "Ollama cannot make a model call a tool, and this one called none")
	}
	return resp, err
}

func explainThinking(sent llm.Request, _ wire.Workarounds, refusal wire.Refusal) (more wire.Workarounds) {
	more.AddIf(sent.Effort != "" && refusal.Names("think", "thinking"), wire.NoEffort)
	return more
}

// Models lists the server's models, the latest first, without those that only embed.
func (c *Client) Models(ctx context.Context) ([]string, error) {
	if c.err != nil {
		return nil, c.err
	}
	var list struct {
		Models []struct {
			Name, Model string
			Details     struct{ Family string }
		}
	}
	err := c.sender.Get(ctx, c.url.JoinPath("api", "tags"), &list)
	var names []string
	for _, m := range list.Models {
		if name := cmp.Or(m.Name, m.Model); !strings.Contains(name, "embed") && !strings.HasSuffix(m.Details.Family, "bert") {
			names = append(names, name)
		}
	}
	return names, err
}

func (c *Client) chat(ctx context.Context, req llm.Request, _ wire.Workarounds) (llm.Response, error) {
	chat, err := c.encode(req)
	if err != nil {
		return llm.Response{}, err
	}
	if err := c.checkVision(ctx, req); err != nil {
		return llm.Response{}, err
	}
	r := &reply{text: wire.NewText(req)}
	if c.ignoresEffort(ctx, req) {
		r.resp.Warnings = []string{wire.LeftOut("this effort")}
	}
	switch err := c.post(ctx, "chat", chat, r.read); {
	case errors.Is(err, wire.ErrRepetition):
		r.reason = "length"
	case err != nil:
		return llm.Response{Usage: r.resp.Usage}, err
	}
	resp := wire.Finish(ctx, req, r.resp, r.text, r.reason)
	if c.outgrewContext(ctx, chat, resp.Usage) {
		resp.Finish = llm.FinishLength
		resp.Warnings = append(resp.Warnings, "the reply outgrew the context, so the model lost sight of the prompt; raise Config.ContextSize")
	}
	return resp, nil
}

func (c *Client) post(ctx context.Context, route string, body any, read func(io.Reader) error) error {
	return c.sender.Post(ctx, c.url.JoinPath("api", route), body, read)
}
