package gateway

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// hold keeps a request within what the gateway's owner allows.
func (h *Handler) hold(req *llm.Request) error {
	e := h.Engine
	model, _ := e.SplitModel(req.Model)
	model = cmp.Or(model, llm.ModelName(e.LLM))
	if _, names := e.LLM.(interface{ ModelName() string }); names && model == "" {
		return badRequest("model is missing, and the gateway has no default; name one")
	}
	if h.Models != nil && !textutil.HasModel(h.Models, model) {
		return h.unknownModel(req.Model, h.Models)
	}
	_, priced := e.Prices[model]
	if _, own := e.Prices[""]; e.Budget.MaxCost > 0 && !priced && (!own || model != llm.ModelName(e.LLM)) {
		return refuse(http.StatusForbidden, "the gateway limits cost, and has no price for this model; use another")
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

func (h *Handler) maxBodyBytes() int64 { return cmp.Or(h.MaxBodyBytes, 16<<20) }

// These bound what would multiply the work on a request. No real one comes near them.
const (
	defaultMaxParts = 250_000
	maxDepth        = 200
	maxStops        = 256
	maxNameBytes    = 1024 // of a model, an effort or a stop string
)

// countParts refuses JSON with too many values, before it is decoded: a value of three bytes
// may become a struct of hundreds. What is wrong with the JSON is for its decoder to say.
func (x *exchange) countParts(data []byte) error {
	limit, depth, inString := cmp.Or(x.h.MaxParts, defaultMaxParts), 0, false
	for at := 0; at < len(data); at++ {
		switch c := data[at]; {
		case c == '\\':
			at++
		case c == '"':
			inString = !inString
		case inString:
		case c == ',':
			x.parts++
		case c == '[' || c == '{':
			x.parts++
			depth++
		case c == ']' || c == '}':
			depth--
		}
		if x.parts > limit {
			return refuse(http.StatusRequestEntityTooLarge, "the request has over %d parts (JSON values); send fewer, or raise the gateway's limit", limit)
		}
		if depth > maxDepth {
			return badRequest("the request is nested over %d deep; flatten it", maxDepth)
		}
	}
	return nil
}

// checkContent refuses what would cost the gateway, or reach on its server, more than it seems to.
func (x *exchange) checkContent(req *llm.Request) error {
	if x.inProcess {
		return nil
	}
	isLong := func(name string) bool { return len(name) > maxNameBytes }
	if isLong(req.Model) || isLong(string(req.Effort)) || slices.ContainsFunc(req.Stop, isLong) {
		return badRequest("a model's name, an effort and a stop string have up to %d bytes; shorten it", maxNameBytes)
	}
	if len(req.Stop) > maxStops {
		return badRequest("the request has over %d stop strings; send fewer", maxStops)
	}
	return cmp.Or(checkImages(req.Messages), checkResults(req.Messages, x.h.maxBodyBytes()))
}

// checkResults refuses a chat that would grow beyond a limit where each result is sent with its call.
func checkResults(messages []llm.Message, limit int64) error {
	sizes := map[string]int64{} // of the calls, by ID
	var repeated int64
	for _, m := range messages {
		for _, call := range m.ToolCalls {
			sizes[call.ID] = int64(len(call.Name) + len(call.Arguments))
		}
		if m.Role == llm.RoleTool {
			repeated += sizes[m.ToolCallID]
		}
	}
	if repeated > limit {
		return badRequest("many results answer one call to a tool; give each call an ID of its own, and one result")
	}
	return nil
}
