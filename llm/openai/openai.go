// Package openai is an [llm.LLM] for servers that speak OpenAI's protocol:
// OpenAI, Azure, vLLM, llama.cpp, OpenRouter, DeepSeek, and the compatible
// endpoints of Gemini and Anthropic.
//
//	model := openai.New(openai.Config{BaseURL: "http://localhost:8080/v1", Model: "smollm3-3b"})
//
// These servers differ in what they accept. When one refuses an optional field,
// such as a temperature, the client sends the request again without it, says so
// in Response.Warnings, and remembers that for requests with the same value of it.
// A value that the server refuses is an error.
//
// For Ollama prefer package ollama: its OpenAI endpoint cuts long prompts in
// silence.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	goopenai "github.com/sashabaranov/go-openai"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// Config describes a server. A mistake in it is reported by the first call.
type Config struct {
	// BaseURL defaults to OpenAI's. One with no path gets "/v1", or "/openai/v1"
	// on Azure.
	BaseURL string
	// APIKey may be empty for a local server. It is not read from the environment.
	APIKey string
	// Model is used for requests that name none. On Azure it is the deployment.
	Model string

	// ClientConfig is a go-openai configuration to start from, for example one
	// for Azure's older API. It is not modified. BaseURL, APIKey and HTTPClient
	// override their counterparts in it.
	ClientConfig *goopenai.ClientConfig
	// HTTPClient defaults to one that follows no redirects.
	HTTPClient *http.Client
	// Header is added to every request.
	Header http.Header
	// Extra is added to the body of every request, and replaces fields of the
	// same name. A nil value removes the field.
	Extra map[string]any

	// API chooses the endpoint. Default: chat completions, except for a call with
	// tools to a model that takes them only through the Responses API.
	API API
	// MaxTokensField is "max_tokens" or "max_completion_tokens". Default: the
	// second for OpenAI's servers and reasoning models, else the first.
	MaxTokensField string

	// Retry says how failed calls are repeated. Default: three attempts.
	Retry llm.Retry
	// Timeout limits one attempt. Default 10 minutes; negative: none.
	Timeout time.Duration
	// MaxReplyBytes limits a reply on the wire. Default 64 MiB; negative: none.
	MaxReplyBytes int64
}

// String describes c without its key, so that printing it is safe.
func (c Config) String() string { return "openai.Config{Model: " + c.Model + "}" }

// GoString is like String.
func (c Config) GoString() string { return c.String() }

// API names an endpoint.
type API string

// The endpoints that a client can use.
const (
	APIChat      API = "chat"
	APIResponses API = "responses"
)

// A Client calls one server. It is safe for concurrent use.
type Client struct {
	// The configuration is behind a pointer, so that printing a Client shows no key.
	cfg    *Config
	api    *goopenai.Client
	base   *url.URL
	sender *wire.Sender
	err    error // what is wrong with the configuration

	learner wire.Learner
}

// New returns a client for the server that cfg describes.
func New(cfg Config) *Client {
	c := &Client{cfg: &cfg}
	c.sender = &wire.Sender{Protocol: "openai", Header: http.Header{}, Timeout: cfg.Timeout, MaxBytes: cfg.MaxReplyBytes}
	key := strings.TrimSpace(cfg.APIKey)
	api := goopenai.DefaultConfig(key)
	if cfg.ClientConfig != nil {
		api = *cfg.ClientConfig
		if plain, ok := api.HTTPClient.(*http.Client); !ok || plain != nil && !isZeroClient(plain) {
			c.sender.Client = api.HTTPClient
		}
	}
	if cfg.HTTPClient != nil {
		c.sender.Client = cfg.HTTPClient
	}
	if api.APIType == goopenai.APITypeAnthropic { // in this mode go-openai sends no key
		api.APIType, api.APIVersion = goopenai.APITypeOpenAI, ""
	}
	azureKey := api.APIType == goopenai.APITypeAzure || api.APIType == goopenai.APITypeCloudflareAzure
	if key != "" && azureKey {
		c.sender.Header.Set(goopenai.AzureAPIKeyHeader, key)
	} else if key != "" {
		c.sender.Header.Set("Authorization", "Bearer "+key)
	}
	for name, values := range cfg.Header.Clone() {
		c.sender.Header[http.CanonicalHeaderKey(name)] = values
	}

	if c.base, c.err = wire.ParseURL(cmp.Or(cfg.BaseURL, api.BaseURL, "https://api.openai.com/v1")); c.err != nil {
		return c
	}
	c.base.Path = strings.TrimSuffix(c.base.Path, "/chat/completions")
	if c.base.Path == "" && !azureKey && api.APIType != goopenai.APITypeAzureAD {
		c.base.Path = "/v1"
		if c.at("azure.com") {
			c.base.Path = "/openai/v1"
		}
	}
	// go-openai appends its paths to a string, so a query is added by the transport.
	bare := *c.base
	bare.RawQuery, bare.Fragment = "", ""
	api.BaseURL, api.HTTPClient = bare.String(), transport{c}
	c.api = goopenai.NewClientWithConfig(api)

	if cfg.API != "" && cfg.API != APIChat && cfg.API != APIResponses {
		c.err = wire.BadRequest("Config.API is "+string(cfg.API), "use APIChat, APIResponses or nothing")
	}
	if f := cfg.MaxTokensField; f != "" && f != "max_tokens" && f != "max_completion_tokens" {
		c.err = wire.BadRequest("Config.MaxTokensField is "+f, "use max_tokens, max_completion_tokens or nothing")
	}
	return c
}

func isZeroClient(c *http.Client) bool {
	return c.Transport == nil && c.CheckRedirect == nil && c.Jar == nil && c.Timeout == 0
}

// at reports whether the server is in the given domain.
func (c *Client) at(domain string) bool {
	return strings.HasSuffix("."+strings.ToLower(c.base.Hostname()), "."+domain)
}

// ModelName returns Config.Model.
func (c *Client) ModelName() string { return c.cfg.Model }

// Models lists the server's models.
func (c *Client) Models(ctx context.Context) ([]string, error) {
	if c.err != nil {
		return nil, c.err
	}
	var list struct{ Data []struct{ ID string } }
	err := c.exchange(ctx, exchange{read: func(r io.Reader) error { return json.NewDecoder(r).Decode(&list) }}, func(ctx context.Context) error {
		_, err := c.api.ListModels(ctx)
		return err
	})
	var names []string
	for _, m := range list.Data {
		names = append(names, m.ID)
	}
	return names, err
}

// Thinks reports whether a model has thought in an earlier reply, without being asked to,
// since the protocol has no way to ask. Gemini's and DeepSeek's do so from the start.
func (c *Client) Thinks(_ context.Context, model string) bool {
	return c.err == nil && (c.quirksOfServer().Has(wire.ThinksUnasked) || c.learner.Knows(cmp.Or(model, c.cfg.Model), wire.ThinksUnasked))
}

// Generate implements [llm.LLM].
func (c *Client) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	req.Model = cmp.Or(req.Model, c.cfg.Model)
	if err := cmp.Or(c.err, checkImages(req)); err != nil {
		return llm.Response{}, err
	}
	return c.learner.Generate(ctx, req, wire.Protocol{
		Attempt: c.attempt, Retry: c.cfg.Retry, Given: c.given, ExplainSchema: explainSchema, Explain: explain, Guess: c.guess,
	})
}

func (c *Client) attempt(ctx context.Context, req llm.Request, ws wire.Workarounds) (llm.Response, error) {
	send, warnings := c.chat, []string(nil)
	if req.Effort != effortFor(req, ws) {
		warnings = append(warnings, wire.LeastThinking)
	}
	if c.useResponses(req, ws) {
		send = c.respond
		if req.Seed != nil {
			warnings = append(warnings, wire.LeftOut("a seed"))
		}
	}
	req.Effort, req.Schema = effortFor(req, ws), schemaFor(req, ws)
	resp, err := send(ctx, req, ws)
	if err == nil {
		resp.Warnings = append(resp.Warnings, warnings...)
	}
	return resp, err
}

func (c *Client) useResponses(req llm.Request, ws wire.Workarounds) bool {
	if c.cfg.API != "" {
		return c.cfg.API == APIResponses
	}
	return ws.Has(onlyResponses) || len(req.Tools) > 0 && ws.Has(toolsNeedResponses)
}

func checkImages(req llm.Request) error {
	for _, m := range req.Messages {
		if len(m.Images) > 0 && m.Role != llm.RoleUser {
			return &llm.Error{Kind: llm.ErrUnsupported, Message: "an image in a message of role " + string(m.Role),
				Remedy: "put it in a user message"}
		}
	}
	return nil
}
