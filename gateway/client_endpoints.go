package gateway

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/openai"
)

// An endpoint is a kind of request that a Transport can answer.
type endpoint struct {
	pathEnd, route string
	serve          func(*exchange) error
	// upstream returns a model at an address of this kind.
	upstream func(address string, keys http.Header, client *http.Client) llm.LLM
}

var endpoints = []endpoint{
	{pathEnd: "/chat/completions", route: "/v1/chat/completions", serve: openaiChat, upstream: openaiAt(openai.APIChat)},
	{pathEnd: "/responses", route: "/v1/responses", serve: openaiResponses, upstream: openaiAt(openai.APIResponses)},
	{pathEnd: "/v1/messages", route: "/v1/messages", serve: anthropicMessages, upstream: anthropicAt},
}

// endpointOf returns nil for any other request.
func endpointOf(r *http.Request) *endpoint {
	at := slices.IndexFunc(endpoints, func(e endpoint) bool { return strings.HasSuffix(r.URL.Path, e.pathEnd) })
	if at < 0 || r.Method != http.MethodPost || r.Body == nil {
		return nil
	}
	return &endpoints[at]
}

func openaiAt(api openai.API) func(string, http.Header, *http.Client) llm.LLM {
	return func(address string, keys http.Header, client *http.Client) llm.LLM {
		return openai.New(openai.Config{BaseURL: address, Header: keys, HTTPClient: client, API: api})
	}
}

func anthropicAt(address string, keys http.Header, client *http.Client) llm.LLM {
	return &wire.MessagesClient{Send: wire.MessagesOver(&wire.Sender{Protocol: "anthropic", Client: client, Header: keys}, address)}
}

// A head is as much of a request to any endpoint as says whether a strategy can take it.
type head struct {
	Model           string
	Tools           []rawObject
	Functions       []json.RawMessage
	Messages, Input json.RawMessage

	Previous          string `json:"previous_response_id"`
	Conversation      json.RawMessage
	Store, Background bool
}

// whyNoStrategy returns "" if one can.
func (h *head) whyNoStrategy() string {
	switch {
	case h.Input != nil && (h.Previous != "" || wire.Present(h.Conversation) || h.Store || h.Background):
		return "the request needs a stored response"
	case len(h.Functions) > 0:
		return `the request has "functions", and not "tools"`
	case slices.ContainsFunc(h.Tools, isNoFunction):
		return "the request has a tool that is no function"
	case h.isLastTurnAssistants():
		return "the last turn is not the user's"
	}
	return ""
}

func isNoFunction(tool rawObject) bool {
	return textAt(tool, "type") != "function" && tool["input_schema"] == nil
}

func (h *head) isLastTurnAssistants() bool {
	var turns []struct{ Type, Role string }
	if json.Unmarshal(h.Messages, &turns) != nil {
		_ = json.Unmarshal(h.Input, &turns) // a string is the user's
	}
	for _, turn := range slices.Backward(turns) {
		if turn.Role != "system" && turn.Role != "developer" {
			return turn.Role != "user" && turn.Role != "tool" && turn.Type != "function_call_output"
		}
	}
	return false
}
