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
	ToolChoice      json.RawMessage `json:"tool_choice"`
	Messages, Input json.RawMessage

	Previous          string `json:"previous_response_id"`
	Conversation      json.RawMessage
	Store, Background bool
}

// whyNoStrategy returns "" if one can.
func (h *head) whyNoStrategy(reasonsAfterTools bool) string {
	var choice struct{ Type string }
	if json.Unmarshal(h.ToolChoice, &choice.Type) != nil {
		_ = json.Unmarshal(h.ToolChoice, &choice) // what is wrong with it is for the server to say
	}
	switch {
	case h.Input != nil && (h.Previous != "" || wire.Present(h.Conversation) || h.Store || h.Background):
		return "the request needs a stored response"
	case len(h.Functions) > 0, len(h.Tools) > 0 && choice.Type != "none" && !reasonsAfterTools:
		return "the request brings its own tools"
	case slices.ContainsFunc(h.Tools, isNoFunction):
		return "the request has a tool that is no function"
	}
	if last := h.lastRole(); last == llm.RoleAssistant || last == llm.RoleTool && !reasonsAfterTools {
		return "the last turn is not the user's"
	}
	return ""
}

func isNoFunction(tool rawObject) bool {
	return textAt(tool, "type") != "function" && tool["input_schema"] == nil
}

func (h *head) lastRole() llm.Role {
	var turns []struct {
		Type, Role string
		Content    json.RawMessage
	}
	if json.Unmarshal(h.Messages, &turns) != nil {
		_ = json.Unmarshal(h.Input, &turns) // a string is the user's
	}
	for _, turn := range slices.Backward(turns) {
		blocks, _ := blocksOf(turn.Content)
		endsInResult := len(blocks) > 0 && blocks[len(blocks)-1].Type == "tool_result"
		switch {
		case turn.Role == "tool" || turn.Type == "function_call_output" || endsInResult:
			return llm.RoleTool
		case turn.Role == "user":
			return llm.RoleUser
		case turn.Role != "system" && turn.Role != "developer":
			return llm.RoleAssistant
		}
	}
	return llm.RoleUser
}
