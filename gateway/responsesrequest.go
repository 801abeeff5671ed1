package gateway

import (
	"encoding/json"
	"net/http"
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
	Store         *bool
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

	toolset toolset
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
	in.toolset.byFunction = map[string]clientTool{}
	for i, raw := range in.Tools {
		var t responsesTool
		if json.Unmarshal(raw, &t) != nil {
			return req, badRequest("tool %d must be an object with a type and a name", i)
		}
		in.toolset.add("", []responsesTool{t})
	}
	if req.Messages, err = in.conversation(x); err != nil {
		return req, err
	}
	if req.Tools, err = in.toolset.offered(x); err != nil {
		return req, err
	}
	if req.ToolChoice, err = toolChoiceOf(in.ToolChoice); err != nil {
		return req, err
	}
	if in.Parallel != nil && !*in.Parallel && len(req.Tools) > 0 && req.ToolChoice != "none" {
		req.Options = map[string]any{"parallel_tool_calls": false}
	}
	return req, nil
}

type inputItem struct {
	Type, Role, ID   string
	Content, Output  json.RawMessage
	CallID           string `json:"call_id"`
	Namespace, Name  string
	Arguments, Input string
	Tools            []responsesTool
	Summary          []struct{ Text string }
	State            string `json:"encrypted_content"`
}

func (in *responsesRequest) conversation(x *exchange) ([]llm.Message, error) {
	c := conversation{x: x, toolset: &in.toolset}
	if in.Instructions != "" {
		c.messages = append(c.messages, llm.System(in.Instructions))
	}
	var question string
	var items []inputItem
	switch {
	case json.Unmarshal(in.Input, &question) == nil && question != "":
		return append(c.messages, llm.User(question)), nil
	case json.Unmarshal(in.Input, &items) != nil || len(items) == 0:
		return nil, badRequest("input must be a string or a list of items, and not empty")
	}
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
	toolset  *toolset
	referred int64 // bytes of the items that came as references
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
	case "additional_tools":
		c.toolset.add("", item.Tools)
	case "custom_tool_call":
		arguments, _ := json.Marshal(textInput{&item.Input}) // it is a string
		item.Arguments = string(arguments)
		fallthrough
	case "function_call":
		name := clientTool{namespace: item.Namespace, name: item.Name}.function()
		c.turn.Role = llm.RoleAssistant
		c.turn.ToolCalls = append(c.turn.ToolCalls, llm.ToolCall{ID: item.CallID, Name: name, Arguments: item.Arguments})
	case "function_call_output", "custom_tool_call_output":
		c.endTurn()
		m, err := messageOfParts(i, item.Output)
		m.Role, m.ToolCallID = llm.RoleTool, item.CallID
		c.messages = append(c.messages, m)
		return err
	case "", "message":
		return c.addMessage(i, item)
	case "item_reference":
		return c.addReferred(i, item.ID)
	default:
		return badRequest("the gateway cannot honour input item %d, of the type %s; leave it out", i, textutil.Line(item.Type, 60))
	}
	return nil
}

func (c *conversation) addReferred(i int, id string) error {
	kept := c.x.h.items.find(id)
	var item inputItem
	switch c.referred += int64(len(kept)); {
	case c.referred > c.x.h.maxBodyBytes():
		return refuse(http.StatusRequestEntityTooLarge, "the items that the request refers to are over %d bytes; send less", c.x.h.maxBodyBytes())
	case json.Unmarshal(kept, &item) != nil:
		return badRequest("the gateway no longer has the item_reference of input item %d; set store to false, and send the items themselves", i)
	}
	return c.add(i, item)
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
