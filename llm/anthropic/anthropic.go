// Package anthropic is an [llm.LLM] for Claude, on Anthropic's own SDK. Through that SDK's
// options it reaches Amazon Bedrock and Google's Vertex AI too.
//
//	model := anthropic.New(anthropic.Config{Client: sdk.NewClient(), Model: "claude-sonnet-5-6"})
//
// It sends thinking back with its signatures, and marks for the prompt cache what the samples of
// a vote and the rounds of a tool loop share. When a model refuses a setting, such as a
// temperature, the client sends the request again without it, says so in Response.Warnings, and
// remembers that for requests with the same value of it.
//
// It is a module of its own, so that other programs do not require the SDK.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// Config describes a client. Client is required.
type Config struct {
	// Client has the key, the address and any middleware. Its own retries are not used.
	Client sdk.Client
	// Model is used for requests that name none.
	Model string
	// MaxTokens is for requests that set none, since the API needs one. Default 16384.
	MaxTokens int
	// NoCache marks nothing for the prompt cache. By default the system prompt and the tools are
	// marked, and the messages too unless they are a lone question.
	NoCache bool
	// Retry says how failed calls are repeated. Default: three attempts.
	Retry llm.Retry
	// Timeout limits one attempt. Default 10 minutes; negative: none.
	Timeout time.Duration
}

// A Client calls one server. It is safe for concurrent use.
type Client struct {
	// These are behind pointers, so that printing a Client shows no key.
	cfg      *Config
	protocol *wire.MessagesClient
}

// New returns a client for cfg.
func New(cfg Config) *Client {
	c := &Client{cfg: &cfg}
	c.protocol = &wire.MessagesClient{Send: c.send, Model: cfg.Model, MaxTokens: cfg.MaxTokens, NoCache: cfg.NoCache, Retry: cfg.Retry}
	return c
}

// ModelName returns Config.Model.
func (c *Client) ModelName() string { return c.cfg.Model }

// Thinks reports whether a model has thought in an earlier reply, without being asked to.
func (c *Client) Thinks(ctx context.Context, model string) bool { return c.protocol.Thinks(ctx, model) }

// Generate implements [llm.LLM].
func (c *Client) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	if c.cfg.Client.Options == nil {
		return llm.Response{}, wire.BadRequest("Config.Client is not set", "make one with the SDK's NewClient")
	}
	return c.protocol.Generate(ctx, req)
}

// Models lists the server's models.
func (c *Client) Models(ctx context.Context) ([]string, error) {
	var names []string
	pages := c.cfg.Client.Models.ListAutoPaging(ctx, sdk.ModelListParams{})
	for pages.Next() {
		names = append(names, pages.Current().ID)
	}
	return names, typed(ctx, pages.Err())
}

// noTimeout stands for none, which the SDK would replace with its own.
const noTimeout = 365 * 24 * time.Hour

func (c *Client) send(ctx context.Context, body json.RawMessage, stream bool, handle func([]byte) error) error {
	timeout := cmp.Or(c.cfg.Timeout, 10*time.Minute)
	if timeout < 0 {
		timeout = noTimeout
	}
	seeResponse := func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		wire.Calling(ctx, "anthropic", req.URL)
		return next(req)
	}
	options := []option.RequestOption{option.WithMaxRetries(0), option.WithRequestTimeout(timeout), option.WithMiddleware(seeResponse)}
	// The SDK's own types would sort the properties of a schema.
	params := param.Override[sdk.MessageNewParams](body)

	if !stream {
		message, err := c.cfg.Client.Messages.New(ctx, params, options...)
		if err == nil {
			err = handle([]byte(message.RawJSON()))
		}
		return typed(ctx, err)
	}
	events := c.cfg.Client.Messages.NewStreaming(ctx, params, options...)
	defer events.Close() //nolint:errcheck // all that matters has been read
	for events.Next() {
		if err := handle([]byte(events.Current().RawJSON())); err != nil {
			return typed(ctx, err)
		}
	}
	return typed(ctx, events.Err())
}

func typed(ctx context.Context, err error) error {
	if refused, ok := errors.AsType[*sdk.Error](err); ok && refused.Response != nil && refused.Request != nil {
		status := refused.StatusCode
		if status == http.StatusOK { // it came inside a stream
			status = 0
		}
		err = wire.Failure(status, refused.Response.Header, []byte(wire.Redact(refused.RawJSON(), refused.Request)))
	}
	return wire.Typed(ctx, err)
}
