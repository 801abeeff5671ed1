package gateway

import (
	"encoding/json"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// A responsesRequest is one to /v1/responses.
type responsesRequest struct {
	Model         string
	Input         json.RawMessage
	Instructions  string
	Stream, Trace bool
	Metadata      json.RawMessage

	Temperature *float64
	TopP        *float64    `json:"top_p"`
	MaxTokens   wholeNumber `json:"max_output_tokens"`
	Reasoning   struct{ Effort llm.Effort }
	Text        struct {
		Format struct {
			Type   string
			Schema json.RawMessage
		}
	}
	Tools      []json.RawMessage
	ToolChoice json.RawMessage `json:"tool_choice"`
	Parallel   *bool           `json:"parallel_tool_calls"`
}

var responsesMembers = memberRules{
	fields: strings.Fields("model input instructions stream trace temperature top_p max_output_tokens " +
		"reasoning text tools tool_choice parallel_tool_calls include stream_options truncation service_tier"),
	refused: map[string]string{"top_logprobs": "this route gives no probabilities; use /v1/chat/completions"},
}

func (in *responsesRequest) request(x *exchange) (req llm.Request, err error) {
	if in.MaxTokens < 0 {
		return req, badRequest("max_output_tokens cannot be negative")
	}
	req = llm.Request{Model: in.Model, Temperature: in.Temperature, TopP: in.TopP, MaxTokens: int(in.MaxTokens), Effort: in.Reasoning.Effort}
	if req.Schema, err = schemaOf("text.format", in.Text.Format.Type, in.Text.Format.Schema); err != nil {
		return req, err
	}
	if req.Tools, err = in.specs(); err != nil {
		return req, err
	}
	if req.ToolChoice, err = toolChoiceOf(in.ToolChoice); err != nil {
		return req, err
	}
	if in.Parallel != nil && !*in.Parallel && len(req.Tools) > 0 && req.ToolChoice != "none" {
		req.Options = map[string]any{"parallel_tool_calls": false}
	}
	if req.Messages, err = x.messagesOfInput(in.Input); in.Instructions != "" {
		req.Messages = append([]llm.Message{llm.System(in.Instructions)}, req.Messages...)
	}
	return req, err
}

func (in *responsesRequest) specs() ([]llm.ToolSpec, error) {
	tools := make([]tool, len(in.Tools))
	for i, raw := range in.Tools {
		var kind struct{ Type string }
		if json.Unmarshal(raw, &kind) != nil || json.Unmarshal(raw, &tools[i].Function) != nil {
			return nil, badRequest("tool %d must be an object with a type and a name", i)
		}
		tools[i].Type = kind.Type
	}
	return specsOf(tools)
}

type inputItem struct {
	Type, Role      string
	Content, Output json.RawMessage
	CallID          string `json:"call_id"`
	Name, Arguments string
	Summary         []struct{ Text string }
	State           string `json:"encrypted_content"`
}

func (x *exchange) messagesOfInput(input json.RawMessage) ([]llm.Message, error) {
	var question string
	var items []inputItem
	switch {
	case json.Unmarshal(input, &question) == nil && question != "":
		return []llm.Message{llm.User(question)}, nil
	case json.Unmarshal(input, &items) != nil || len(items) == 0:
		return nil, badRequest("input must be a string or a list of items, and not empty")
	}
	c := conversation{x: x}
	for i, item := range items {
		if err := c.add(i, item); err != nil {
			return nil, err
		}
	}
	c.endTurn()
	return c.messages, nil
}

// A conversation gathers the items of one turn of the model's into one message.
type conversation struct {
	x        *exchange
	messages []llm.Message
	turn     llm.Message // with no role until it has begun
	thinking strings.Builder
	state    state
}

func (c *conversation) endTurn() {
	if c.turn.Role != "" {
		c.turn.Thinking = c.thinking.String()
		c.state.restore(&c.turn)
		c.messages = append(c.messages, c.turn)
	}
	c.turn, c.state = llm.Message{}, state{}
	c.thinking.Reset()
}

func (c *conversation) add(i int, item inputItem) error {
	switch item.Type {
	case "reasoning":
		for _, part := range item.Summary {
			c.thinking.WriteString(part.Text)
		}
		return c.x.openState(item.State, &c.state)
	case "function_call":
		c.turn.Role = llm.RoleAssistant
		c.turn.ToolCalls = append(c.turn.ToolCalls, llm.ToolCall{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
	case "function_call_output":
		c.endTurn()
		m, err := messageOfParts(i, item.Output)
		m.Role, m.ToolCallID = llm.RoleTool, item.CallID
		c.messages = append(c.messages, m)
		return err
	case "", "message":
		return c.addMessage(i, item)
	case "item_reference":
		return badRequest("the gateway cannot honour item_reference, since %s", storesNothing)
	default:
		return badRequest("the gateway cannot honour input item %d, of the type %s; leave it out", i, textutil.Line(item.Type, 60))
	}
	return nil
}

func (c *conversation) addMessage(i int, item inputItem) error {
	m, err := messageOfParts(i, item.Content)
	if err != nil {
		return err
	}
	if m.Role, err = roleOf(i, item.Role); m.Role != llm.RoleAssistant {
		c.endTurn()
		c.messages = append(c.messages, m)
		return err
	}
	if c.turn.Content != "" {
		c.endTurn()
	}
	c.turn.Role, c.turn.Content = m.Role, m.Content
	return nil
}

func messageOfParts(i int, content json.RawMessage) (m llm.Message, err error) {
	if content == nil || json.Unmarshal(content, &m.Content) == nil {
		return m, nil
	}
	var parts []struct {
		Type, Text, Refusal string
		ImageURL            string `json:"image_url"`
	}
	if json.Unmarshal(content, &parts) != nil {
		return m, badRequest("the content of input item %d must be a string or a list of parts", i)
	}
	var texts []string
	for _, part := range parts {
		switch {
		case part.Type == "input_text" || part.Type == "output_text" || part.Type == "refusal":
			texts = append(texts, part.Text+part.Refusal)
		case part.Type == "input_image" && part.ImageURL != "":
			m.Images = append(m.Images, llm.Image{URL: part.ImageURL})
		default:
			return m, badRequest("the gateway cannot honour the part of the type %s in input item %d; send text, or an image by its image_url",
				textutil.Line(part.Type, 60), i)
		}
	}
	m.Content = strings.Join(texts, "\n")
	return m, nil
}
