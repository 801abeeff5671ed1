package otelreasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"

	"go.opentelemetry.io/otel/attribute"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

type attributes []attribute.KeyValue

func (a attributes) with(known bool, kv attribute.KeyValue) attributes {
	if known {
		return append(a, kv)
	}
	return a
}

func requestAttributes(req llm.Request) attributes {
	a := attributes{}.with(req.Label != "", stepLabel.String(req.Label)).with(req.Model != "", requestModel.String(req.Model)).
		with(req.MaxTokens > 0, requestMaxTokens.Int(req.MaxTokens)).with(len(req.Stop) > 0, requestStop.StringSlice(req.Stop)).
		with(req.OnDelta != nil, requestStream.Bool(true)).with(len(req.Schema) > 0, outputType.String("json"))
	if req.Temperature != nil {
		a = append(a, requestTemperature.Float64(*req.Temperature))
	}
	if req.TopP != nil {
		a = append(a, requestTopP.Float64(*req.TopP))
	}
	if req.Seed != nil {
		a = append(a, requestSeed.Int64(*req.Seed))
	}
	return a
}

// responseAttributes takes the server's own reason for stopping, if an adapter has told it.
func responseAttributes(resp llm.Response, serversReason string) attributes {
	u, reason := resp.Usage, cmp.Or(serversReason, finishNames[resp.Finish])
	return attributes{}.
		with(resp.Model+resp.Fallback != "", responseModel.String(cmp.Or(resp.Model, resp.Fallback))).
		with(reason != "", finishReasons.StringSlice([]string{reason})).
		with(u.Known(), inputTokens.Int(u.InputTokens)).
		with(u.Known(), outputTokens.Int(u.OutputTokens)).
		with(u.ThinkingTokens > 0, thinkingTokens.Int(u.ThinkingTokens)).
		with(u.CachedTokens > 0, cachedTokens.Int(u.CachedTokens)).
		with(u.CacheWriteTokens > 0, cacheWriteTokens.Int(u.CacheWriteTokens))
}

// finishNames are those of the conventions.
var finishNames = map[llm.Finish]string{
	llm.FinishStop: "stop", llm.FinishLength: "length", llm.FinishToolCalls: "tool_call", llm.FinishFiltered: "content_filter",
}

func serverAttributes(server *url.URL) attributes {
	port, _ := strconv.Atoi(cmp.Or(server.Port(), map[string]string{"http": "80", "https": "443"}[server.Scheme]))
	return attributes{}.with(server.Host != "", serverAddress.String(server.Hostname())).with(port > 0, serverPort.Int(port))
}

func confidence(c reasoning.Confidence) attributes {
	if c.Basis == "" || c.Basis == reasoning.BasisNone {
		return nil
	}
	return attributes{confidenceValue.Float64(c.Value), confidenceBasis.String(string(c.Basis))}
}

var errorTypes = []struct {
	err  error
	name string
}{
	{reasoning.ErrBudget, "budget"}, {reasoning.ErrPaused, "paused"}, {reasoning.ErrStuck, "stuck"}, {reasoning.ErrUnverified, "unverified"},
	{reasoning.ErrUnsure, "unsure"}, {reasoning.ErrNoAnswer, "no_answer"}, {context.Canceled, "cancelled"}, {context.DeadlineExceeded, "timeout"},
	{llm.ErrAuth, "auth"}, {llm.ErrQuota, "quota"}, {llm.ErrRateLimit, "rate_limit"}, {llm.ErrContextOverflow, "context_overflow"},
	{llm.ErrUnknownModel, "unknown_model"}, {llm.ErrUnreachable, "unreachable"}, {llm.ErrUnavailable, "unavailable"},
	{llm.ErrBadRequest, "bad_request"}, {llm.ErrUnsupported, "unsupported"}, {llm.ErrToolsUnsupported, "unsupported"},
}

// typeOf returns one of a few names, none of which holds any of the error's text.
func typeOf(err error) string {
	for _, t := range errorTypes {
		if errors.Is(err, t.err) {
			return t.name
		}
	}
	return "_OTHER"
}

// messages returns JSON in the conventions' form: roles, each with typed parts.
func messages(finish string, list ...llm.Message) string {
	type part map[string]any
	out := make([]map[string]any, len(list))
	for i, m := range list {
		parts := []part{}
		if m.Thinking != "" {
			parts = append(parts, part{"type": "reasoning", "content": m.Thinking})
		}
		if m.Role == llm.RoleTool {
			parts = append(parts, part{"type": "tool_call_response", "id": m.ToolCallID, "response": m.Content})
		} else if m.Content != "" {
			parts = append(parts, part{"type": "text", "content": m.Content})
		}
		for _, call := range m.ToolCalls {
			parts = append(parts, part{"type": "tool_call", "id": call.ID, "name": call.Name, "arguments": call.Arguments})
		}
		if out[i] = map[string]any{"role": m.Role, "parts": parts}; finish != "" {
			out[i]["finish_reason"] = finish
		}
	}
	data, _ := json.Marshal(out) // it is all strings
	return string(data)
}
