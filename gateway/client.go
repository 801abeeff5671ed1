package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/llm"
)

// Client returns an HTTP client that gives strategies to code that calls OpenAI's or Anthropic's
// API, with go-openai or any other library, in one line:
//
//	config.HTTPClient = gateway.Client(nil)
//
// See [Transport] for what it does with e, which may be nil.
func Client(e *reasoning.Engine) *http.Client { return &http.Client{Transport: &Transport{Engine: e}} }

// A Transport answers the chat completions, responses and messages whose model names a strategy,
// as a [Handler] would. Every other request goes on byte for byte, but for the thinking of a strategy's
// earlier replies, which the server would refuse. One that no strategy can take, as
// when it needs a stored response, loses only the suffix, and its reply has the header X-Reasoning-Warning.
type Transport struct {
	// Engine has the budget, the tools and your own strategies, and may be nil. If it has
	// no LLM, the strategy's calls go where the request was going, with its headers.
	Engine *reasoning.Engine
	// Base sends the requests. Default: [http.DefaultTransport].
	Base http.RoundTripper

	mu       sync.Mutex
	upstream llm.LLM // the latest, which remembers what its server takes
	identity string  // its address and key
}

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	to := endpointOf(r)
	if to == nil {
		return t.base().RoundTrip(r)
	}
	body, err := io.ReadAll(r.Body)
	if r.Body.Close(); err != nil {
		return nil, err
	}
	engine := &reasoning.Engine{}
	if t.Engine != nil {
		*engine = *t.Engine
	}
	var members map[string]json.RawMessage
	var head head
	_, _ = json.Unmarshal(body, &members), json.Unmarshal(body, &head) // what is wrong with it is for the server to say
	model, strategy := engine.SplitModel(head.Model)
	r = r.Clone(r.Context())
	if ownID().MatchString(head.Previous) {
		return serveInProcess(&Handler{}, r, to.route, func(*exchange) error { return errOwnResponse }), nil
	}
	if strategy == "" {
		if dropOwnParts(members) {
			body, _ = json.Marshal(members) // they came from JSON
		}
		resp, err := t.base().RoundTrip(withBody(r, body))
		if err == nil && resp.StatusCode == http.StatusNotFound && strings.Contains(head.Model, "+") {
			resp.Body.Close()
			return serveInProcess(&Handler{}, r, to.route, func(*exchange) error {
				return (&Handler{Engine: engine}).unknownModel(head.Model, []string{"the server's"})
			}), nil
		}
		return resp, err
	}
	// Azure has the model in the path, where go-openai has taken out dots and colons.
	for _, separator := range []string{"+", "--"} {
		r.URL.Path, r.URL.RawPath = strings.Replace(r.URL.Path, separator+strategy+"/chat/", "/chat/", 1), ""
	}
	if why := head.whyNoStrategy(); why != "" {
		if engine.MinConfidence > 0 {
			return serveInProcess(&Handler{}, r, to.route, func(*exchange) error { return runstate.ErrUnchecked(why) }), nil
		}
		dropOwnParts(members)
		members["model"], _ = json.Marshal(model) // these two cannot fail
		body, _ = json.Marshal(members)
		resp, err := t.base().RoundTrip(withBody(r, body))
		if err == nil {
			resp.Header.Set("X-Reasoning-Warning", "no strategy ran, because "+why)
		}
		return resp, err
	}
	if engine.LLM == nil {
		engine.LLM = t.upstreamOf(r, to)
	}
	r = withBody(r.WithContext(context.WithValue(r.Context(), originalKey{}, r)), body)
	// The request is the program's own, as the Engine is, so no size is too much and no trace is secret.
	h := &Handler{Engine: engine, MaxBodyBytes: math.MaxInt32, MaxParts: math.MaxInt32, AllowTrace: true}
	resp := serveInProcess(h, r, to.route, to.serve)
	if err := r.Context().Err(); err != nil {
		resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

func (t *Transport) base() http.RoundTripper {
	if t.Base == nil {
		return http.DefaultTransport
	}
	return t.Base
}

func withBody(r *http.Request, body []byte) *http.Request {
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return r
}

func (t *Transport) upstreamOf(r *http.Request, to *endpoint) llm.LLM {
	keys := http.Header{} // given to the client, so that it keeps them out of its errors
	for _, name := range []string{"Authorization", "Api-Key", "X-Api-Key"} {
		if values := r.Header.Values(name); values != nil {
			keys[name] = values
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if identity := fmt.Sprint(r.URL, keys); identity != t.identity {
		base := url.URL{Scheme: r.URL.Scheme, Host: r.URL.Host, Path: r.URL.Path, RawQuery: r.URL.RawQuery}
		client := &http.Client{Transport: asOriginal{t.base()}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		t.identity, t.upstream = identity, to.upstream(base.String(), keys, client)
	}
	return t.upstream
}

type originalKey struct{}

// asOriginal gives a call the address and the headers of the request that it is for.
type asOriginal struct{ base http.RoundTripper }

func (t asOriginal) RoundTrip(r *http.Request) (*http.Response, error) {
	original := r.Context().Value(originalKey{}).(*http.Request)
	if r = r.Clone(r.Context()); r.Method == http.MethodPost {
		r.URL = original.URL
	}
	for name, values := range original.Header {
		// These describe one request, and a run makes several.
		if r.Header[name] == nil && !listed([]string{"Accept", "Accept-Encoding", "Content-Length", "Idempotency-Key"}, name) {
			r.Header[name] = values
		}
	}
	return t.base.RoundTrip(r)
}

// serveInProcess returns the reply as soon as it has a status. Closing its body cancels it.
func serveInProcess(h *Handler, r *http.Request, route string, serve func(*exchange) error) *http.Response {
	ctx, cancel := context.WithCancel(r.Context())
	reader, writer := io.Pipe()
	w := &pipeWriter{PipeWriter: writer, header: http.Header{}, begun: make(chan *http.Response, 1)}
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer writer.Close()
		defer stop()
		x := h.newExchange(w, r.WithContext(ctx))
		x.route, x.inProcess = route, true
		defer func() { // the caller could not recover it here
			if p := recover(); p != nil {
				x.end(fmt.Errorf("gateway: the run panicked: %v", p))
			}
		}()
		x.end(serve(x))
	}()
	resp := <-w.begun
	resp.Request, resp.Body = r, cancelling{reader, cancel}
	return resp
}

type pipeWriter struct {
	*io.PipeWriter
	header http.Header
	begun  chan *http.Response
}

func (w *pipeWriter) Header() http.Header { return w.header }

func (w *pipeWriter) WriteHeader(status int) {
	w.begun <- &http.Response{StatusCode: status, Status: fmt.Sprint(status, " ", http.StatusText(status)),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: w.header.Clone(), ContentLength: -1}
}

type cancelling struct {
	io.ReadCloser
	cancel func()
}

func (c cancelling) Close() error {
	c.cancel()
	return c.ReadCloser.Close()
}
