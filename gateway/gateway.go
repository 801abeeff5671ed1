// Package gateway serves an Engine to clients of Ollama's, OpenAI's and Anthropic's APIs.
// A client changes its base URL, asks for a model such as "qwen3:8b+consistency", and gets the
// final reply as content. It gets the working as thinking, unless that could hold
// something of the server's, such as a tool's result.
//
//	handler := &gateway.Handler{Engine: engine}
//	listener, err := handler.Listen("localhost:8080")
//	if err == nil {
//		err = handler.Serve(ctx, listener)
//	}
//
// Replicas of a [Handler] share nothing. [Client] does the same inside a program, with no server.
package gateway

import (
	"cmp"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// A Handler serves all three APIs. Only Engine is required. Its fields must not change once
// it is in use.
//
// It spends the keys of the Engine's models, so by default it answers only this
// machine, and no web page from elsewhere.
type Handler struct {
	// Engine answers each request as [reasoning.Engine.Respond] does, within its Budget
	// and with its Tools. A client can change neither.
	Engine *reasoning.Engine
	// Models, if set, are the only ones that clients may use. Default: the server's.
	Models []string
	// Embedder returns the embedding model of a name, or nil. Default: there are none.
	Embedder func(model string) llm.Embedder

	// ShowWorking gives clients all of a run's working as thinking, and the full text of its
	// errors. That includes the arguments and results of tools, whatever the model repeats of
	// instructions, passages and examples, and answers that are then rejected.
	ShowWorking bool
	// AllowTrace lets a client ask for the whole trace, with all that the run has read.
	AllowTrace bool
	// Options names more members of a request that go on to the model's server, under the
	// Engine's keys. Default: those that only shape one reply, such as top_k, do, and a request
	// with any other gets a 400.
	Options []string

	// APIKey, if set, must come with each request, as a bearer token or as X-Api-Key.
	APIKey string
	// NoAuth serves other machines without a key, as behind a proxy that checks one.
	NoAuth bool
	// Hosts are names beside localhost by which it may be reached over loopback
	// without a key. Origins are the web pages beside local ones that may call it, such
	// as "https://chat.example.com".
	Hosts, Origins []string

	// MaxRequests is how many are served at once; more get a 429. Default 1024.
	MaxRequests int
	// MaxBodyBytes limits a request; a larger one gets a 413. Default 16 MiB.
	MaxBodyBytes int64
	// MaxParts limits the JSON values in a request, such as its messages, blocks and tools and
	// their members; one with more gets a 413. Default 250,000.
	MaxParts int
	// ClientTimeout limits the sending of a request, and the wait for a client to take
	// each piece of a reply. Default 30 seconds.
	ClientTimeout time.Duration
	// KeepAlive is the silence after which a stream gets an empty chunk. Default 10 seconds.
	KeepAlive time.Duration
	// ShutdownTimeout is how long [Handler.Serve] lets requests finish. Default 30 seconds.
	ShutdownTimeout time.Duration

	// Logger gets a line for each request, with no prompt and no reply. Default: none.
	Logger *slog.Logger

	active atomic.Int64
	items  recentItems
}

// A route serves a path. Its error is sent in the form that the path's clients read.
type route struct {
	method string
	serve  func(*exchange) error
	open   bool // it tells nothing and costs nothing, so it needs no key and no slot
}

const anyMethod = ""

var routes = map[string]route{
	"":                           {http.MethodGet, func(x *exchange) error { return x.text("Ollama is running") }, true},
	"/healthz":                   {http.MethodGet, func(x *exchange) error { return x.text("ok\n") }, true},
	"/api/version":               {http.MethodGet, ollamaVersion, false},
	"/api/ps":                    {http.MethodGet, ollamaPs, false},
	"/api/tags":                  {http.MethodGet, ollamaTags, false},
	"/api/show":                  {http.MethodPost, ollamaShow, false},
	"/api/pull":                  {http.MethodPost, ollamaPull, false},
	"/api/chat":                  {http.MethodPost, ollamaChat, false},
	"/api/generate":              {http.MethodPost, ollamaGenerate, false},
	"/api/embed":                 {http.MethodPost, ollamaEmbed, false},
	"/v1/embeddings":             {http.MethodPost, openaiEmbeddings, false},
	"/v1/messages/count_tokens":  {http.MethodPost, countMessagesTokens, false},
	"/v1/responses/input_tokens": {http.MethodPost, countResponsesTokens, false},
	"/v1/models":                 {http.MethodGet, openaiModels, false},
	"/v1/models/":                {http.MethodGet, openaiModel, false},
	"/v1/chat/completions":       {http.MethodPost, openaiChat, false},
	"/v1/responses":              {http.MethodPost, openaiResponses, false},
	"/v1/responses/":             {anyMethod, storedResponse, false},
	"/v1/messages":               {http.MethodPost, anthropicMessages, false},
	"/v1/messages/":              {anyMethod, anthropicOther, false},
}

// ServeHTTP implements [http.Handler].
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := h.newExchange(w, r)
	x.route = routeOf(r.URL.Path)
	x.end(h.serve(x))
}

func routeOf(path string) string {
	path = strings.TrimRight(path, "/")
	for _, whole := range []string{path, "/v1" + path} { // a base URL may lack its /v1
		if _, known := routes[whole]; known {
			return whole
		}
	}
	for _, parent := range []string{"/v1/models/", "/v1/responses/", "/v1/messages/"} {
		if strings.HasPrefix(path, parent) {
			return parent
		}
	}
	return path
}

func (h *Handler) serve(x *exchange) error {
	to, known := routes[x.route]
	if err := h.guard(x, to.open); err != nil {
		return err
	}
	switch method := x.r.Method; {
	case method == http.MethodOptions:
		x.begin(http.StatusNoContent, "text/plain")
		return nil
	case !known:
		return refuse(http.StatusNotFound, "there is no such route; this gateway serves /api/chat, /api/generate, /v1/chat/completions, /v1/responses, /v1/messages, embeddings and lists of models")
	case to.method != anyMethod && method != to.method && (method != http.MethodHead || to.method != http.MethodGet):
		x.w.Header().Set("Allow", to.method)
		return refuse(http.StatusMethodNotAllowed, "use %s for this route", to.method)
	case to.open:
		return to.serve(x)
	case h.Engine == nil || h.Engine.LLM == nil:
		return refuse(http.StatusInternalServerError, "the gateway has no model; set Handler.Engine and its LLM")
	}
	defer h.active.Add(-1)
	if limit := cmp.Or(h.MaxRequests, 1024); h.active.Add(1) > int64(limit) {
		return &failure{status: http.StatusTooManyRequests, retryAfter: time.Second, message: "the gateway is serving as many requests as it may; try again shortly"}
	}
	return to.serve(x)
}
