package gateway

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/bridge"
	"github.com/reasoning/reasoning/llm"
)

// An openaiRequest is one for a chat completion. go-openai's type would refuse a single
// stop string, and could not tell a temperature of 0 from none.
type openaiRequest struct {
	Model         string
	Messages      []openaiTurn
	Stream, Trace bool
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`

	Temperature         *float64
	TopP                *float64 `json:"top_p"`
	Seed                *wholeNumber
	MaxTokens           wholeNumber `json:"max_tokens"`
	MaxCompletionTokens wholeNumber `json:"max_completion_tokens"`
	Stop                stringList
	Effort              llm.Effort `json:"reasoning_effort"`
	Tools               []tool
	ToolChoice          json.RawMessage `json:"tool_choice"`
	Format              struct {
		Type       string
		JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
	} `json:"response_format"`

	logProbsRequest

	// These ask for a reply of another shape.
	N          int
	Functions  []any
	Modalities []string
}

var openaiMembers = memberRules{
	fields: strings.Fields("model messages stream trace stream_options temperature top_p seed max_tokens max_completion_tokens stop " +
		"reasoning_effort tools tool_choice response_format n logprobs top_logprobs functions modalities"),
}

type openaiTurn struct {
	Role, Name       string
	Content          json.RawMessage
	Reasoning        string
	ReasoningContent string          `json:"reasoning_content"`
	ToolCalls        []openaiCall    `json:"tool_calls"`
	ToolCallID       string          `json:"tool_call_id"`
	Provider         json.RawMessage `json:"provider_state"`
}

type openaiCall struct {
	Index    *int   `json:"index,omitempty"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Provider json.RawMessage `json:"provider_state,omitempty"`
}

func (in *openaiRequest) request(x *exchange) (req llm.Request, err error) {
	switch {
	case in.N > 1 || len(in.Functions) > 0 || slices.Contains(in.Modalities, "audio"):
		return req, badRequest("the gateway gives one reply in text, so it cannot honour n, functions or audio; leave them out")
	case len(in.Messages) == 0:
		return req, badRequest("messages is missing or empty")
	case in.MaxTokens < -1 || in.MaxCompletionTokens < -1:
		return req, badRequest("max_tokens cannot be negative")
	}
	req = llm.Request{Model: in.Model, Temperature: in.Temperature, TopP: in.TopP, Seed: (*int64)(in.Seed), Stop: in.Stop, Effort: in.Effort,
		MaxTokens: int(max(0, cmp.Or(in.MaxCompletionTokens, in.MaxTokens))), Messages: make([]llm.Message, len(in.Messages))}
	req.LogProbs = in.wanted()
	if req.Schema, err = schemaOf("response_format", in.Format.Type, in.Format.JSONSchema.Schema); err != nil {
		return req, err
	}
	if req.ToolChoice, err = toolChoiceOf(in.ToolChoice); err != nil {
		return req, err
	}
	for i, turn := range in.Messages {
		if req.Messages[i], err = turn.message(i, x); err != nil {
			return req, err
		}
	}
	req.Tools, err = specsOf(in.Tools)
	return req, err
}

func (t openaiTurn) message(i int, x *exchange) (m llm.Message, err error) {
	m = llm.Message{Thinking: cmp.Or(t.ReasoningContent, t.Reasoning), ToolCallID: t.ToolCallID, Provider: bridge.Signatures(t.Provider)}
	if m.Role, err = roleOf(i, t.Role); err != nil {
		return m, err
	}
	if t.Name != "" && m.Role != llm.RoleTool {
		x.leftOut("the names on messages")
	}
	for _, call := range t.ToolCalls {
		m.ToolCalls = append(m.ToolCalls, llm.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments,
			Provider: bridge.Signatures(call.Provider)})
	}
	if t.Content == nil || json.Unmarshal(t.Content, &m.Content) == nil {
		return m, nil
	}
	var parts []struct {
		Type, Text, Refusal string
		ImageURL            json.RawMessage `json:"image_url"`
	}
	if json.Unmarshal(t.Content, &parts) != nil {
		return m, badRequest("the content of message %d must be a string or a list of parts", i)
	}
	var texts []string
	for _, part := range parts {
		var image struct{ URL, Detail string }
		switch {
		case part.Type == "text" || part.Type == "refusal":
			texts = append(texts, part.Text+part.Refusal)
		case part.Type == "image_url" && (json.Unmarshal(part.ImageURL, &image) == nil || json.Unmarshal(part.ImageURL, &image.URL) == nil):
			if m.Images = append(m.Images, llm.Image{URL: image.URL}); image.Detail != "" && image.Detail != "auto" {
				x.leftOut("the detail settings of images")
			}
		default:
			return m, badRequest("message %d has a part that is neither text nor image_url; leave it out", i)
		}
	}
	m.Content = strings.Join(texts, "\n")
	return m, nil
}

func (x *exchange) leftOut(what string) {
	if warning := what + " were left out"; !slices.Contains(x.warnings, warning) {
		x.warnings = append(x.warnings, warning)
	}
}
