package langchaingobridge

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tmc/langchaingo/llms"

	"github.com/reasoning/reasoning/internal/bridge"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

var theirRoles = map[llm.Role]llms.ChatMessageType{
	llm.RoleSystem:    llms.ChatMessageTypeSystem,
	llm.RoleUser:      llms.ChatMessageTypeHuman,
	llm.RoleAssistant: llms.ChatMessageTypeAI,
	llm.RoleTool:      llms.ChatMessageTypeTool,
}

func toMessages(messages []llm.Message) (out []llms.MessageContent) {
	names := map[string]string{} // of the tools, by the IDs of their calls
	for _, m := range messages {
		var parts []llms.ContentPart
		if m.Role == llm.RoleTool {
			parts = append(parts, llms.ToolCallResponse{ToolCallID: m.ToolCallID, Name: names[m.ToolCallID], Content: m.Content})
		} else if m.Content != "" || len(m.ToolCalls) == 0 {
			parts = append(parts, llms.TextPart(m.Content))
		}
		for _, im := range m.Images {
			parts = append(parts, llms.ImageURLPart(wire.ImageURL(im)))
		}
		for _, call := range m.ToolCalls {
			names[call.ID] = call.Name
			parts = append(parts, toCall(call))
		}
		out = append(out, llms.MessageContent{Role: theirRoles[m.Role], Parts: parts})
	}
	return out
}

func fromMessages(messages []llms.MessageContent) (out []llm.Message, err error) {
	for _, message := range messages {
		m := llm.Message{Role: llm.RoleUser}
		for own, theirs := range theirRoles {
			if theirs == message.Role {
				m.Role = own
			}
		}
		for _, part := range message.Parts {
			switch part := part.(type) {
			case llms.TextContent:
				m.Content += part.Text
			case llms.ThinkingContent:
				m.Thinking += part.Thinking
			case llms.ImageURLContent:
				m.Images = append(m.Images, llm.Image{URL: part.URL})
			case llms.BinaryContent:
				if !strings.HasPrefix(part.MIMEType, "image/") {
					return nil, bridge.Unsupported(fmt.Sprintf("a part of the type %q", part.MIMEType))
				}
				m.Images = append(m.Images, llm.Image{Data: part.Data, MediaType: part.MIMEType})
			case llms.ToolCall:
				m.ToolCalls = append(m.ToolCalls, fromCall(part))
			case llms.ToolCallResponse:
				out = append(out, llm.Message{Role: llm.RoleTool, ToolCallID: part.ToolCallID, Content: part.Content})
			default:
				return nil, bridge.Unsupported(fmt.Sprintf("a part of the type %T", part))
			}
		}
		if m.Content != "" || len(m.Images)+len(m.ToolCalls) > 0 {
			out = append(out, m)
		}
	}
	return out, nil
}

func toCall(call llm.ToolCall) llms.ToolCall {
	return llms.ToolCall{ID: call.ID, Type: "function", FunctionCall: &llms.FunctionCall{Name: call.Name, Arguments: wire.Arguments(call)}}
}

func fromCall(call llms.ToolCall) llm.ToolCall {
	function := cmp.Or(call.FunctionCall, &llms.FunctionCall{})
	return llm.ToolCall{ID: call.ID, Name: function.Name, Arguments: function.Arguments}
}
