package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"

	goopenai "github.com/sashabaranov/go-openai"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// maxStops is how many stop strings OpenAI takes.
const maxStops = 4

// chat makes one attempt on the chat completions endpoint.
func (c *Client) chat(ctx context.Context, req llm.Request, ws wire.Workarounds) (llm.Response, error) {
	body := goopenai.ChatCompletionRequest{Model: req.Model, Stop: ws.Stops(req, maxStops)}
	if req.OnDelta != nil && !ws.Has(noStreamOptions) {
		body.StreamOptions = &goopenai.StreamOptions{IncludeUsage: true}
	}
	switch inJSONMode := ws.Has(wire.NoSchema) || schema.IsAnyObject(req.Schema); {
	case len(req.Schema) == 0 || inJSONMode && ws.Has(noJSONMode):
	case inJSONMode:
		body.ResponseFormat = &goopenai.ChatCompletionResponseFormat{Type: goopenai.ChatCompletionResponseFormatTypeJSONObject}
	default:
		body.ResponseFormat = &goopenai.ChatCompletionResponseFormat{
			Type:       goopenai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &goopenai.ChatCompletionResponseFormatJSONSchema{Name: "reply", Schema: req.Schema, Strict: strict(req.Schema, ws)},
		}
	}

	// go-openai refuses these fields by the model's name alone, whatever the
	// server. As patches they get past it, and the server decides.
	patch := settings(req, false)
	patch["messages"] = c.chatMessages(req, ws)
	if req.MaxTokens > 0 {
		patch[tokenField(ws)] = req.MaxTokens
	}
	if req.Seed != nil {
		patch["seed"] = *req.Seed
	}
	if req.LogProbs > 0 {
		patch["logprobs"] = true
	}
	maps.Copy(patch, thinkingFields(req.Effort, ws))
	if len(req.Tools) > 0 {
		tools := make([]goopenai.Tool, len(req.Tools))
		for i, t := range req.Tools {
			tools[i] = goopenai.Tool{Type: goopenai.ToolTypeFunction, Function: &goopenai.FunctionDefinition{
				Name: t.Name, Description: t.Description, Parameters: parameters(t, ws), Strict: t.Strict,
			}}
		}
		patch["tools"] = tools
	}

	reply := &chatReply{text: wire.NewText(req)}
	err := c.exchange(ctx, exchange{patch, reply.read}, func(ctx context.Context) error {
		_, err := c.api.CreateChatCompletion(ctx, body)
		return err
	})
	if errors.Is(err, wire.ErrRepetition) {
		reply.reason = "length"
	} else if err != nil {
		return llm.Response{Usage: reply.resp.Usage}, err
	}
	reply.payload.Details = reply.details.whole()
	reply.resp.Message.Provider = c.seal(reply.payload)
	for _, call := range reply.calls {
		if call.name != "" {
			reply.resp.Message.ToolCalls = append(reply.resp.Message.ToolCalls, llm.ToolCall{
				ID: call.id, Name: call.name, Arguments: call.arguments.String(),
				Provider: c.seal(payload{ExtraContent: call.extra}),
			})
		}
	}
	return wire.Finish(ctx, req, reply.resp, reply.text, reply.reason), nil
}

// A chatMessage always has its content, and carries what servers want back.
type chatMessage struct {
	Role             llm.Role          `json:"role"`
	Content          any               `json:"content"`
	ToolCalls        []chatCall        `json:"tool_calls,omitempty"`
	ToolCallID       string            `json:"tool_call_id,omitempty"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningDetails []reasoningDetail `json:"reasoning_details,omitempty"`
	ExtraContent     json.RawMessage   `json:"extra_content,omitempty"`
}

type chatCall struct {
	goopenai.ToolCall
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

// unsigned is what Gemini accepts for a call that another model made.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func (c *Client) chatMessages(req llm.Request, ws wire.Workarounds) []chatMessage {
	var out []chatMessage
	for _, m := range withSchemaPrompt(req, ws) {
		p := c.open(m.Provider)
		msg := chatMessage{Role: m.Role, Content: m.Content, ToolCallID: m.ToolCallID,
			ReasoningDetails: p.reasoningDetails(), ExtraContent: p.signature()}
		if len(m.Images) > 0 {
			msg.Content = chatParts(m)
		}
		if m.Role == llm.RoleAssistant && (len(req.Tools) > 0 || len(m.ToolCalls) > 0) {
			if p.ThinkingField == "reasoning_content" || ws.Has(needsThinkingBack) {
				msg.ReasoningContent = &m.Thinking
			} else if p.ThinkingField == "reasoning" && p.Details == nil {
				msg.Reasoning = m.Thinking
			}
		}
		for i, call := range m.ToolCalls {
			extra := c.open(call.Provider).signature()
			if extra == nil && i == 0 && ws.Has(needsSignature) { // of parallel calls, only the first is signed
				extra = json.RawMessage(unsigned)
			}
			msg.ToolCalls = append(msg.ToolCalls, chatCall{goopenai.ToolCall{
				ID: cmp.Or(call.ID, call.Name), Type: goopenai.ToolTypeFunction,
				Function: goopenai.FunctionCall{Name: call.Name, Arguments: wire.Arguments(call)},
			}, extra})
		}
		out = append(out, msg)
	}
	return out
}

func chatParts(m llm.Message) []goopenai.ChatMessagePart {
	var parts []goopenai.ChatMessagePart
	if m.Content != "" {
		parts = append(parts, goopenai.ChatMessagePart{Type: goopenai.ChatMessagePartTypeText, Text: m.Content})
	}
	for _, im := range m.Images {
		parts = append(parts, goopenai.ChatMessagePart{
			Type: goopenai.ChatMessagePartTypeImageURL, ImageURL: &goopenai.ChatMessageImageURL{URL: wire.ImageURL(im)},
		})
	}
	return parts
}
