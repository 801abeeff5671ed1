package genkitbridge

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/firebase/genkit/go/ai"

	"github.com/reasoning/reasoning/internal/bridge"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// A config is the common one of Genkit's, which can tell a temperature of 0 from none.
type config struct {
	Temperature *float64 `json:"temperature,omitempty"`
	TopP        *float64 `json:"topP,omitempty"`
	MaxTokens   int      `json:"maxOutputTokens,omitempty"`
	Stop        []string `json:"stopSequences,omitempty"`
}

// vendorNames are those of the plugins that read their vendor's settings, and not the common ones.
var vendorNames = map[string]map[string]string{
	"openai":    {"maxOutputTokens": "max_completion_tokens", "topP": "top_p", "stopSequences": "stop"},
	"anthropic": {"maxOutputTokens": "max_tokens", "topP": "top_p", "stopSequences": "stop_sequences"},
}

func toRequest(plugin string, req llm.Request) (*ai.ModelRequest, error) {
	common, err := bridge.Convert[map[string]any](config{Temperature: req.Temperature, TopP: req.TopP, MaxTokens: req.MaxTokens, Stop: req.Stop})
	if err != nil {
		return nil, err
	}
	settings := map[string]any{}
	maps.Copy(settings, req.Options)
	for name, value := range common {
		settings[cmp.Or(vendorNames[plugin][name], name)] = value
	}
	request := &ai.ModelRequest{Config: settings}

	for _, t := range req.Tools {
		if isLeftOut := !slices.Contains([]string{"", "none", "required", t.Name}, req.ToolChoice); isLeftOut {
			continue // Genkit cannot name the tool to call
		}
		parameters, err := bridge.Convert[map[string]any](wire.Parameters(t))
		if err != nil {
			return nil, wire.BadRequest("the parameters of tool "+t.Name+" are no object", "pass a JSON Schema")
		}
		request.Tools = append(request.Tools, &ai.ToolDefinition{Name: t.Name, Description: t.Description, InputSchema: parameters})
	}
	switch {
	case request.Tools == nil || req.ToolChoice == "":
	case req.ToolChoice == "none":
		request.ToolChoice = ai.ToolChoiceNone
	default:
		request.ToolChoice = ai.ToolChoiceRequired
	}

	names := map[string]string{}
	for _, m := range req.Messages {
		message := toMessage(m, names)
		if last := len(request.Messages) - 1; last >= 0 && m.Role == llm.RoleTool && request.Messages[last].Role == ai.RoleTool {
			request.Messages[last].Content = append(request.Messages[last].Content, message.Content...)
		} else {
			request.Messages = append(request.Messages, message)
		}
	}
	return request, nil
}

func fromRequest(request *ai.ModelRequest) (llm.Request, error) {
	c, err := bridge.Convert[config](request.Config)
	req := llm.Request{Temperature: c.Temperature, TopP: c.TopP, MaxTokens: c.MaxTokens, Stop: c.Stop}
	if err != nil {
		return req, err
	}
	if request.ToolChoice != ai.ToolChoiceAuto {
		req.ToolChoice = string(request.ToolChoice)
	}
	if output := request.Output; output != nil && output.Schema != nil && output.Constrained {
		if req.Schema, err = json.Marshal(output.Schema); err != nil {
			return req, err
		}
	}
	for _, definition := range request.Tools {
		spec, err := specOf(definition)
		if err != nil {
			return req, err
		}
		req.Tools = append(req.Tools, spec)
	}
	for _, message := range request.Messages {
		m, results, err := fromMessage(message)
		if err != nil {
			return req, err
		}
		if results == nil {
			results = []llm.Message{m}
		}
		req.Messages = append(req.Messages, results...)
	}
	return req, nil
}

func specOf(definition *ai.ToolDefinition) (spec llm.ToolSpec, err error) {
	spec = llm.ToolSpec{Name: definition.Name, Description: definition.Description}
	if definition.InputSchema != nil {
		spec.Parameters, err = json.Marshal(definition.InputSchema)
	}
	return spec, err
}

// toMessage notes the tools of m's calls in names, by the IDs, and finds that of a result there.
func toMessage(m llm.Message, names map[string]string) *ai.Message {
	out := &ai.Message{Role: ai.Role(m.Role)}
	if m.Role == llm.RoleAssistant {
		out.Role = ai.RoleModel
	}
	if m.Thinking != "" || m.Provider != nil {
		out.Content = append(out.Content, &ai.Part{Kind: ai.PartReasoning, Text: m.Thinking, Metadata: metadataOf(m.Provider)})
	}
	if m.Role == llm.RoleTool {
		out.Content = append(out.Content, ai.NewToolResponsePart(&ai.ToolResponse{Ref: m.ToolCallID, Name: names[m.ToolCallID], Output: m.Content}))
	} else if m.Content != "" {
		out.Content = append(out.Content, ai.NewTextPart(m.Content))
	}
	for _, im := range m.Images {
		im = wire.Unpacked(im)
		if len(im.Data) > 0 {
			im.MediaType = wire.ImageType(im)
		}
		out.Content = append(out.Content, ai.NewMediaPart(im.MediaType, wire.ImageURL(im)))
	}
	for _, call := range m.ToolCalls {
		names[call.ID] = call.Name
		input, _ := bridge.Convert[map[string]any](wire.ArgumentObject(call)) // it is an object
		part := ai.NewToolRequestPart(&ai.ToolRequest{Ref: call.ID, Name: call.Name, Input: input})
		part.Metadata = metadataOf(call.Provider)
		out.Content = append(out.Content, part)
	}
	return out
}

// metadataOf gives a signature back as the bytes that Genkit's plugins expect.
func metadataOf(payload json.RawMessage) map[string]any {
	metadata := bridge.Extras(payload)
	if encoded, ok := metadata["signature"].(string); ok {
		metadata["signature"], _ = base64.StdEncoding.DecodeString(encoded) // JSON has encoded it
	}
	return metadata
}

// fromMessage returns a message, and apart from it the results of tools that it holds.
func fromMessage(message *ai.Message) (m llm.Message, results []llm.Message, err error) {
	m.Role = llm.Role(message.Role)
	if message.Role == ai.RoleModel {
		m.Role = llm.RoleAssistant
	}
	for _, part := range message.Content {
		text := ""
		switch {
		case part.IsReasoning():
			m.Thinking += part.Text
			m.Provider = bridge.Payload(part.Metadata)
		case part.IsText():
			m.Content += part.Text
		case part.IsImage(), part.IsMedia() && part.ContentType == "":
			m.Images = append(m.Images, llm.Image{URL: part.Text})
		case part.IsToolRequest():
			text, err = textOf(part.ToolRequest.Input)
			m.ToolCalls = append(m.ToolCalls, llm.ToolCall{ID: part.ToolRequest.Ref, Name: part.ToolRequest.Name, Arguments: text, Provider: bridge.Payload(part.Metadata)})
		case part.IsToolResponse():
			text, err = textOf(part.ToolResponse.Output)
			results = append(results, llm.Message{Role: llm.RoleTool, ToolCallID: part.ToolResponse.Ref, Content: text})
		default:
			err = bridge.Unsupported(fmt.Sprintf("a part of the type %q", part.ContentType))
		}
		if err != nil {
			return m, nil, err
		}
	}
	return m, results, nil
}

// textOf returns a string as it is, nothing for nil, and any other value as JSON.
func textOf(value any) (string, error) {
	if text, isText := value.(string); isText || value == nil {
		return text, nil
	}
	data, err := json.Marshal(value)
	return string(data), err
}
