package gateway

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"github.com/reasoning/reasoning/llm"
)

// dearOptions would multiply a call's cost, or get round its limits, on some server.
var dearOptions = []string{"n", "best_of", "n_cmpl", "n_predict", "num_predict", "max_tokens", "max_completion_tokens", "max_output_tokens", "max_new_tokens",
	"min_tokens", "ignore_eos", "models", "route", "fallbacks", "plugins", "web_search_options", "service_tier", "extra_body", "provider", "api_base", "base_url", "api_key"}

// hold keeps a request within what the gateway's owner allows.
func (h *Handler) hold(req *llm.Request) error {
	e := h.Engine
	model, _ := e.SplitModel(req.Model)
	model = cmp.Or(model, llm.ModelName(e.LLM))
	if _, names := e.LLM.(interface{ ModelName() string }); names && model == "" {
		return badRequest("model is missing, and the gateway has no default; name one")
	}
	if h.Models != nil && !has(h.Models, model) {
		return h.unknownModel(req.Model, h.Models)
	}
	_, priced := e.Prices[model]
	if _, own := e.Prices[""]; e.Budget.MaxCost > 0 && !priced && (!own || model != llm.ModelName(e.LLM)) {
		return refuse(http.StatusForbidden, "the gateway limits cost, and has no price for this model; use another")
	}
	for _, name := range slices.Sorted(maps.Keys(req.Options)) {
		if listed(dearOptions, name) && !usualTier(name, req.Options[name]) {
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

func usualTier(name string, value any) bool {
	raw, _ := value.(json.RawMessage)
	return name == "service_tier" && slices.Contains([]string{`"auto"`, `"default"`, `"flex"`}, string(raw))
}
