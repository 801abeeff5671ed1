// Package openaigobridge joins this library and OpenAI's own SDK, openai-go, in both directions.
//
//	engine := &reasoning.Engine{LLM: openaigobridge.LLM(sdk.NewClient(), modelName)}
//	voting := sdk.NewClient(openaigobridge.WithEngine(engine, "consistency"))
package openaigobridge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/gateway"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm/openai"
)

// LLM returns the client of package llm/openai for a model, with its requests sent by client:
// to its address, with its key and through its middleware, but without its retries.
func LLM(client sdk.Client, model string) *openai.Client {
	send := func(req *http.Request) (*http.Response, error) { return execute(&client, req) }
	return openai.New(openai.Config{BaseURL: "http://openai-go/v1", Model: model, HTTPClient: &http.Client{Transport: roundTripper(send)}})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func execute(client *sdk.Client, req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	seeResponse := func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		wire.Calling(ctx, "openai", req.URL)
		return next(req)
	}
	var params any
	if req.Body != nil {
		body, err := readAll(req.Body)
		if err != nil {
			return nil, err
		}
		params = json.RawMessage(body)
	}
	var resp *http.Response
	path := strings.TrimPrefix(req.URL.Path, "/v1/")
	err := client.Execute(ctx, req.Method, path, params, &resp, option.WithMaxRetries(0), option.WithMiddleware(seeResponse))
	if refused, ok := errors.AsType[*sdk.Error](err); ok {
		resp = refused.Response
		body, _ := readAll(resp.Body) // the SDK has it in memory
		resp.Body = io.NopCloser(strings.NewReader(wire.Redact(string(body), refused.Request)))
		return resp, nil
	}
	return resp, err
}

func readAll(body io.ReadCloser) ([]byte, error) {
	defer body.Close()
	return io.ReadAll(body)
}

// Tool returns a tool for a function that you declare to the SDK, and the code that you run for it.
func Tool(declared sdk.FunctionDefinitionParam, run func(ctx context.Context, arguments string) (string, error)) (reasoning.Tool, error) {
	tool := reasoning.Tool{
		Name:        declared.Name,
		Description: declared.Description.Value,
		Func: func(ctx context.Context, arguments json.RawMessage) (string, error) {
			return run(ctx, string(arguments))
		},
	}
	var err error
	if declared.Parameters != nil {
		tool.Parameters, err = json.Marshal(declared.Parameters)
	}
	return tool, err
}

// WithEngine returns an option under which a client's chat completions and responses are made
// by a strategy. In a tool loop the model chooses the calls, and the strategy makes the final
// reply. If e is nil or has no LLM, the strategy's calls go where the request was going.
func WithEngine(e *reasoning.Engine, strategy string) option.RequestOption {
	type nextKey struct{}
	transport := &gateway.Transport{Engine: cmp.Or(e, &reasoning.Engine{}), Base: roundTripper(func(req *http.Request) (*http.Response, error) {
		return req.Context().Value(nextKey{}).(option.MiddlewareNext)(req)
	})}
	return option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		isForReply := strings.HasSuffix(req.URL.Path, "/chat/completions") || strings.HasSuffix(req.URL.Path, "/responses")
		if !isForReply || req.Method != http.MethodPost {
			return next(req)
		}
		if _, err := transport.Engine.Strategy(strategy); err != nil {
			return nil, err
		}
		req = req.Clone(context.WithValue(req.Context(), nextKey{}, next))
		if err := nameStrategy(req, strategy); err != nil {
			return nil, err
		}
		return transport.RoundTrip(req)
	})
}

func nameStrategy(req *http.Request, strategy string) error {
	defer req.Body.Close()
	var members map[string]json.RawMessage // raw members keep the order of a schema's properties
	if err := json.NewDecoder(req.Body).Decode(&members); err != nil {
		return err
	}
	var model string
	_ = json.Unmarshal(members["model"], &model)               // without one, it is the Engine's
	members["model"], _ = json.Marshal(model + "+" + strategy) // a string never fails
	body, err := json.Marshal(members)
	req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return err
}
