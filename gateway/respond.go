package gateway

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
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
