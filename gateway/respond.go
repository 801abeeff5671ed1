package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// respond has the Engine answer req. If chunkOf is not nil, the reply streams meanwhile.
func (x *exchange) respond(req llm.Request, chunkOf func(llm.Delta) any) error {
	x.model = cmp.Or(req.Model, llm.ModelName(x.h.Engine.LLM))
	ctx, cancel := context.WithCancel(x.r.Context())
	defer cancel()
	if err := x.h.hold(&req); err != nil {
		return err
	}
	// A run has this limit of its own, and what is left of the run is worth sending.
	if timeout := cmp.Or(x.h.Engine.Budget.Timeout, 30*time.Minute); timeout > 0 {
		ctx, cancel = context.WithTimeout(ctx, timeout+timeout/10)
		defer cancel()
	}
	var s *stream
	if chunkOf != nil {
		s = x.newStream(chunkOf, cancel)
		defer s.stop()
		req.OnDelta = s.send
	}
	var err error
	if x.resp, x.trace, err = x.h.Engine.Respond(ctx, req); err == nil && s != nil {
		s.catchUp(x.resp.Message)
	}
	return err
}

// dearOptions would multiply a call's cost, or get round its limits, on some server.
var dearOptions = []string{"n", "best_of", "n_cmpl", "n_predict", "num_predict", "max_tokens", "max_completion_tokens", "max_output_tokens", "max_new_tokens",
	"min_tokens", "ignore_eos", "models", "route", "fallbacks", "plugins", "web_search_options", "api_base", "base_url", "api_key"}

// hold keeps a request within what the gateway's owner allows.
func (h *Handler) hold(req *llm.Request) error {
	e := h.Engine
	model, _ := e.SplitModel(req.Model)
	model = cmp.Or(model, llm.ModelName(e.LLM))
	if h.Models != nil && !has(h.Models, model) {
		return h.unknownModel(req.Model, h.Models)
	}
	_, priced := e.Prices[model]
	if _, own := e.Prices[""]; e.Budget.MaxCost > 0 && !priced && (!own || model != llm.ModelName(e.LLM)) {
		return refuse(http.StatusForbidden, "the gateway limits cost, and has no price for this model; use another")
	}
	for _, name := range slices.Sorted(maps.Keys(req.Options)) {
		if listed(dearOptions, name) {
			return badRequest("the gateway does not pass %s on, since it could raise the cost of a request; leave it out", name)
		}
	}
	for _, p := range []*float64{req.Temperature, req.TopP} {
		if p != nil && *p < 0 {
			return badRequest("temperature and top_p cannot be negative")
		}
	}
	for _, limit := range []int{e.MaxReplyTokens, e.Budget.MaxTokens} {
		if limit > 0 && req.MaxTokens > limit {
			req.MaxTokens = limit
		}
	}
	req.MaxTokens = cmp.Or(req.MaxTokens, max(0, e.MaxReplyTokens))
	return nil
}

// A stream sends deltas, and empty ones when there have been none for a while. Until
// the first, an error can still have a status of its own.
type stream struct {
	x       *exchange
	chunkOf func(llm.Delta) any
	cancel  func()

	mu       sync.Mutex
	timer    *time.Timer
	streamed bool
	stopped  bool
}

func (x *exchange) newStream(chunkOf func(llm.Delta) any, cancel func()) *stream {
	s := &stream{x: x, chunkOf: chunkOf, cancel: cancel}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(x.h.keepAlive(), func() { s.send(llm.Delta{}) })
	return s
}

func (h *Handler) keepAlive() time.Duration { return cmp.Or(max(0, h.KeepAlive), 10*time.Second) }

func (s *stream) send(d llm.Delta) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streamed = s.streamed || d != llm.Delta{}
	if s.stopped {
		return
	}
	chunk := s.chunkOf(d)
	if chunk == nil {
		return
	}
	if s.x.chunk(chunk) != nil {
		s.stopped = true
		s.cancel()
		return
	}
	s.timer.Reset(s.x.h.keepAlive())
}

// catchUp sends the reply of a model that did not stream.
func (s *stream) catchUp(m llm.Message) {
	s.mu.Lock()
	streamed := s.streamed
	s.mu.Unlock()
	if d := (llm.Delta{Content: m.Content, Thinking: m.Thinking}); !streamed && d != (llm.Delta{}) {
		s.send(d)
	}
}

func (s *stream) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	s.timer.Stop()
}

// An account is the member "reasoning" of a reply.
type account struct {
	Strategy   string                `json:"strategy,omitempty"`
	Answer     string                `json:"answer,omitempty"`
	Confidence *reasoning.Confidence `json:"confidence,omitempty"`
	Stop       reasoning.StopReason  `json:"stop,omitempty"`
	Usage      *reasoning.Usage      `json:"usage,omitempty"`
	Warnings   []string              `json:"warnings,omitempty"`
	Trace      *reasoning.Trace      `json:"trace,omitempty"`
}

// account returns what there is to say beside the reply, or nil, and sets headers to match.
func (x *exchange) account(withTrace bool) *account {
	t, a := x.trace, &account{Warnings: append(x.warnings, x.resp.Warnings...)}
	if t == nil && a.Warnings == nil {
		return nil
	} else if t == nil {
		return a
	}
	a.Strategy, a.Answer, a.Confidence, a.Stop, a.Usage = t.Strategy, t.Answer, &t.Confidence, t.Stop, &t.Usage
	if asked, _ := strconv.ParseBool(x.r.Header.Get("X-Reasoning-Trace")); asked || withTrace {
		a.Trace = t
	}
	if !x.streams {
		x.w.Header().Set("X-Reasoning-Strategy", t.Strategy)
		x.w.Header().Set("X-Reasoning-Confidence", t.Confidence.String())
	}
	return a
}

// A stringList is a JSON string or a list of them.
type stringList []string

func (l *stringList) UnmarshalJSON(data []byte) error {
	var one string
	if data[0] == '"' && json.Unmarshal(data, &one) == nil {
		*l = stringList{one}
		return nil
	}
	if json.Unmarshal(data, (*[]string)(l)) != nil {
		return errors.New("stop must be a string or a list of strings")
	}
	return nil
}

// A tool is declared alike in both APIs.
type tool struct {
	Type     string
	Function llm.ToolSpec
}

func specsOf(tools []tool) (specs []llm.ToolSpec, err error) {
	for _, t := range tools {
		if t.Type != "" && t.Type != "function" {
			return nil, badRequest("only tools of the type function can be passed on")
		}
		if string(t.Function.Parameters) == "null" {
			t.Function.Parameters = nil
		}
		specs = append(specs, t.Function)
	}
	return specs, nil
}

func roleOf(i int, name string) (llm.Role, error) {
	switch role := llm.Role(name); role {
	case llm.RoleSystem, llm.RoleUser, llm.RoleAssistant, llm.RoleTool:
		return role, nil
	case "developer":
		return llm.RoleSystem, nil
	}
	return "", badRequest("message %d needs the role system, developer, user, assistant or tool", i)
}

// optionsOf returns the members that are set and have no field in a Request.
func optionsOf(members map[string]json.RawMessage, taken []string) (options map[string]any) {
	for name, value := range members {
		if !listed(taken, name) && string(value) != "null" {
			if options == nil {
				options = map[string]any{}
			}
			options[name] = value
		}
	}
	return options
}

var anyObject = json.RawMessage(`{"type":"object"}`)
