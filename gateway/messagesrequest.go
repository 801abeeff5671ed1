package gateway

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// A messagesRequest is one to /v1/messages.
type messagesRequest struct {
	Model    string
	System   json.RawMessage
	Messages []struct {
		Role    string
		Content json.RawMessage
	}
	Stream, Trace bool

	Temperature *float64
	TopP        *float64     `json:"top_p"`
	TopK        *wholeNumber `json:"top_k"`
	MaxTokens   wholeNumber  `json:"max_tokens"`
	Stop        []string     `json:"stop_sequences"`
	Thinking    struct{ Type string }
	Output      struct {
		Effort llm.Effort
		Format struct {
			Type   string
			Schema json.RawMessage
		}
	} `json:"output_config"`
	Tools []struct {
		Type, Name, Description string
		Schema                  json.RawMessage `json:"input_schema"`
		Strict                  bool
	}
	ToolChoice struct {
		Type, Name string
		OneAtATime bool `json:"disable_parallel_tool_use"`
	} `json:"tool_choice"`
}

var messagesMembers = memberRules{
	fields: strings.Fields("model system messages stream trace temperature top_p top_k max_tokens stop_sequences " +
		"thinking output_config tools tool_choice cache_control context_management service_tier"),
	refused: map[string]string{"output_format": "that is the form of a beta; use output_config.format"},
}

func (in *messagesRequest) showsThinking() bool {
	return in.Thinking.Type != "" && !in.turnsThinkingOff()
}

// turnsThinkingOff takes between_tools for that too, which is the least that some models have.
func (in *messagesRequest) turnsThinkingOff() bool {
	return in.Thinking.Type == "disabled" || in.Thinking.Type == "between_tools"
}

func (in *messagesRequest) request(x *exchange) (req llm.Request, err error) {
	switch {
	case len(in.Messages) == 0:
		return req, badRequest("messages is missing or empty")
	case in.MaxTokens < 0:
		return req, badRequest("max_tokens cannot be negative")
	}
	req = llm.Request{Model: in.Model, Temperature: in.Temperature, TopP: in.TopP, MaxTokens: int(in.MaxTokens), Stop: in.Stop, Effort: in.Output.Effort}
	// Beside a strategy, thinking asks to see its reasoning, whatever the model is.
	if _, strategy := x.h.Engine.SplitModel(in.Model); in.turnsThinkingOff() {
		req.Effort = llm.EffortNone
	} else if in.showsThinking() && strategy == "" {
		req.Effort = cmp.Or(req.Effort, llm.EffortOn)
	}
	if in.TopK != nil {
		req.Options = map[string]any{"top_k": *in.TopK}
	}
	if req.Schema, err = schemaOf("output_config.format", in.Output.Format.Type, in.Output.Format.Schema); err != nil {
		return req, err
	}
	if err := in.setTools(x, &req); err != nil {
		return req, err
	}
	req.Messages, err = in.conversation(x)
	return req, err
}

func (in *messagesRequest) setTools(x *exchange, req *llm.Request) error {
	for _, t := range in.Tools {
		if t.Type != "" && t.Type != "custom" {
			return errToolType(t.Type)
		}
		req.Tools = append(req.Tools, llm.ToolSpec{Name: t.Name, Description: t.Description, Parameters: t.Schema, Strict: t.Strict})
	}
	if in.ToolChoice.OneAtATime {
		x.warnings = append(x.warnings, "disable_parallel_tool_use was left out")
	}
	choices := map[string]string{"": "", "auto": "", "any": "required", "none": "none", "tool": in.ToolChoice.Name}
	choice, isKnown := choices[in.ToolChoice.Type]
	if !isKnown {
		return badRequest("tool_choice must be of the type auto, any, none or tool")
	}
	req.ToolChoice = choice
	return nil
}

func (in *messagesRequest) conversation(x *exchange) (all []llm.Message, err error) {
	if all, err = x.messagesOfBlocks(llm.RoleSystem, in.System); err != nil {
		return nil, err
	}
	for i, turn := range in.Messages {
		role, err := roleOf(i, turn.Role)
		if err != nil {
			return nil, err
		}
		more, err := x.messagesOfBlocks(role, turn.Content)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	if len(all) == 0 {
		return nil, badRequest("the messages have no content")
	}
	return all, nil
}

// messagesOfBlocks returns one message for each tool's result in a turn, and one for the rest.
func (x *exchange) messagesOfBlocks(role llm.Role, content json.RawMessage) (all []llm.Message, err error) {
	blocks, err := blocksOf(content)
	if err != nil {
		return nil, err
	}
	m := llm.Message{Role: role}
	var texts []string
	var thinking strings.Builder
	var carried state
	for _, b := range blocks {
		switch {
		case b.Type == "text":
			texts = append(texts, b.Text)
		case b.Type == "image" && b.Source != nil && b.Source.Type == "base64":
			m.Images = append(m.Images, llm.Image{URL: "data:" + b.Source.MediaType + ";base64," + b.Source.Data})
		case b.Type == "image" && b.Source != nil && b.Source.Type == "url":
			m.Images = append(m.Images, llm.Image{URL: b.Source.URL})
		case b.Type == "thinking" && b.Thinking != nil:
			thinking.WriteString(*b.Thinking)
		case b.Type == "redacted_thinking":
			if err := x.openState(b.Data, &carried); err != nil {
				return nil, err
			}
		case b.Type == "tool_reference": // every tool is offered from the start
			texts = append(texts, "The tool "+b.ToolName+" can be called.")
		case b.Type == "tool_use":
			m.ToolCalls = append(m.ToolCalls, llm.ToolCall{ID: b.ID, Name: b.Name, Arguments: string(b.Input)})
		case b.Type == "tool_result" && role == llm.RoleUser:
			result, err := x.resultOf(b)
			if err != nil {
				return nil, err
			}
			all = append(all, result)
		default:
			return nil, badRequest("the gateway cannot honour this block of the type %s; send text, images, or calls to tools and their results",
				textutil.Line(b.Type, 60))
		}
	}
	m.Content, m.Thinking = strings.Join(texts, "\n"), thinking.String()
	carried.restore(&m)
	if m.Content != "" || len(m.Images)+len(m.ToolCalls) > 0 {
		all = append(all, m)
	}
	return all, nil
}

func (x *exchange) resultOf(b wire.Block) (llm.Message, error) {
	inner, err := x.messagesOfBlocks(llm.RoleTool, b.Content)
	result := llm.Message{Role: llm.RoleTool, ToolCallID: b.ToolUseID}
	if len(inner) > 0 {
		result.Content, result.Images = inner[0].Content, inner[0].Images
	}
	if b.IsError {
		result.Content = "Error: " + result.Content
	}
	return result, err
}

func blocksOf(content json.RawMessage) (blocks []wire.Block, err error) {
	var text string
	switch {
	case content == nil:
	case json.Unmarshal(content, &text) == nil:
		blocks = []wire.Block{{Type: "text", Text: text}}
	case json.Unmarshal(content, &blocks) != nil:
		err = badRequest("content must be a string or a list of blocks")
	}
	return blocks, err
}
