package einobridge

import (
	"cmp"
	"encoding/base64"
	"encoding/json"

	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/schema"
	"github.com/eino-contrib/jsonschema"

	"github.com/reasoning/reasoning/internal/bridge"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

func optionsOf(req llm.Request) (options []model.Option, err error) {
	if req.Model != "" {
		options = append(options, model.WithModel(req.Model))
	}
	if req.Temperature != nil {
		options = append(options, model.WithTemperature(float32(*req.Temperature)))
	}
	if req.TopP != nil {
		options = append(options, model.WithTopP(float32(*req.TopP)))
	}
	if req.MaxTokens > 0 {
		options = append(options, model.WithMaxTokens(req.MaxTokens))
	}
	if len(req.Stop) > 0 {
		options = append(options, model.WithStop(req.Stop))
	}
	if len(req.Tools) == 0 {
		return options, nil
	}

	var tools []*schema.ToolInfo
	for _, t := range req.Tools {
		parameters, err := bridge.Convert[*jsonschema.Schema](wire.Parameters(t))
		if err != nil {
			return nil, wire.BadRequest("eino cannot read the parameters of tool "+t.Name+": "+err.Error(), "pass a JSON Schema")
		}
		tools = append(tools, &schema.ToolInfo{Name: t.Name, Desc: t.Description, ParamsOneOf: schema.NewParamsOneOfByJSONSchema(parameters)})
	}
	options = append(options, model.WithTools(tools))
	switch req.ToolChoice {
	case "":
	case "none":
		options = append(options, model.WithToolChoice(schema.ToolChoiceForbidden))
	case "required":
		options = append(options, model.WithToolChoice(schema.ToolChoiceForced))
	default:
		options = append(options, model.WithToolChoice(schema.ToolChoiceForced, req.ToolChoice))
	}
	return options, nil
}

func requestOf(messages []*schema.Message, o *model.Options) (llm.Request, error) {
	req := llm.Request{Model: valueOf(o.Model), MaxTokens: valueOf(o.MaxTokens), Stop: o.Stop}
	if o.Temperature != nil {
		req.Temperature = new(float64(*o.Temperature))
	}
	if o.TopP != nil {
		req.TopP = new(float64(*o.TopP))
	}
	switch choice := valueOf(o.ToolChoice); {
	case choice == schema.ToolChoiceForbidden:
		req.ToolChoice = "none"
	case choice == schema.ToolChoiceForced && len(o.AllowedToolNames) == 1:
		req.ToolChoice = o.AllowedToolNames[0]
	case choice == schema.ToolChoiceForced:
		req.ToolChoice = "required"
	}
	for _, info := range o.Tools {
		spec, err := specOf(info)
		if err != nil {
			return req, err
		}
		req.Tools = append(req.Tools, spec)
	}
	for _, message := range messages {
		m, err := fromMessage(message)
		if err != nil {
			return req, err
		}
		req.Messages = append(req.Messages, m)
	}
	return req, nil
}

func valueOf[T any](pointer *T) T { return *cmp.Or(pointer, new(T)) }

func specOf(info *schema.ToolInfo) (llm.ToolSpec, error) {
	spec := llm.ToolSpec{Name: info.Name, Description: info.Desc}
	parameters, err := info.ToJSONSchema()
	if err == nil && parameters != nil {
		spec.Parameters, err = json.Marshal(parameters)
	}
	return spec, err
}

func toMessages(messages []llm.Message) (out []*schema.Message) {
	for _, m := range messages {
		out = append(out, toMessage(m))
	}
	return out
}

func toMessage(m llm.Message) *schema.Message {
	out := &schema.Message{
		Role:             schema.RoleType(m.Role),
		Content:          m.Content,
		ReasoningContent: m.Thinking,
		ToolCallID:       m.ToolCallID,
		Extra:            bridge.Extras(m.Provider),
	}
	if len(m.Images) > 0 {
		out.Content = ""
		out.UserInputMultiContent = []schema.MessageInputPart{{Type: schema.ChatMessagePartTypeText, Text: m.Content}}
	}
	for _, im := range m.Images {
		image := &schema.MessageInputImage{}
		if im = wire.Unpacked(im); len(im.Data) > 0 {
			image.Base64Data, image.MIMEType = new(base64.StdEncoding.EncodeToString(im.Data)), wire.ImageType(im)
		} else {
			image.URL = &im.URL
		}
		out.UserInputMultiContent = append(out.UserInputMultiContent, schema.MessageInputPart{Type: schema.ChatMessagePartTypeImageURL, Image: image})
	}
	for i, call := range m.ToolCalls {
		function := schema.FunctionCall{Name: call.Name, Arguments: wire.Arguments(call)}
		out.ToolCalls = append(out.ToolCalls, schema.ToolCall{Index: &i, ID: call.ID, Type: "function", Function: function, Extra: bridge.Extras(call.Provider)})
	}
	return out
}

func fromMessage(m *schema.Message) (llm.Message, error) {
	out := llm.Message{
		Role:       llm.Role(m.Role),
		Content:    m.Content,
		Thinking:   m.ReasoningContent,
		ToolCallID: m.ToolCallID,
		Provider:   bridge.Payload(m.Extra),
	}
	for _, call := range m.ToolCalls {
		out.ToolCalls = append(out.ToolCalls, llm.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments, Provider: bridge.Payload(call.Extra)})
	}
	if len(m.MultiContent) > 0 { // it must not be dropped in silence
		return out, bridge.Unsupported("MultiContent, unlike UserInputMultiContent,")
	}
	for _, part := range m.UserInputMultiContent {
		switch image := part.Image; {
		case part.Type == schema.ChatMessagePartTypeText:
			out.Content += part.Text
		case image != nil && image.Base64Data != nil:
			out.Images = append(out.Images, llm.Image{URL: "data:" + image.MIMEType + ";base64," + *image.Base64Data})
		case image != nil && image.URL != nil:
			out.Images = append(out.Images, llm.Image{URL: *image.URL})
		default:
			return out, bridge.Unsupported("a part of the type " + part.Type)
		}
	}
	return out, nil
}

func replyOf(resp llm.Response) *schema.Message {
	reply, u := toMessage(resp.Message), resp.Usage
	reply.Role, reply.ResponseMeta = schema.Assistant, &schema.ResponseMeta{FinishReason: string(resp.Finish)}
	if u.Known() {
		reply.ResponseMeta.Usage = &schema.TokenUsage{
			PromptTokens:            u.InputTokens,
			CompletionTokens:        u.OutputTokens,
			TotalTokens:             u.InputTokens + u.OutputTokens,
			PromptTokenDetails:      schema.PromptTokenDetails{CachedTokens: u.CachedTokens, CacheWriteTokens: u.CacheWriteTokens},
			CompletionTokensDetails: schema.CompletionTokensDetails{ReasoningTokens: u.ThinkingTokens},
		}
	}
	return reply
}

func responseOf(reply *schema.Message) (resp llm.Response, reason string) {
	resp.Message, _ = fromMessage(reply) // only the parts of a user's message can fail, and they come last
	meta := valueOf(reply.ResponseMeta)
	u := valueOf(meta.Usage)
	resp.Usage = llm.Usage{
		InputTokens:      u.PromptTokens,
		OutputTokens:     u.CompletionTokens,
		CachedTokens:     u.PromptTokenDetails.CachedTokens,
		CacheWriteTokens: u.PromptTokenDetails.CacheWriteTokens,
		ThinkingTokens:   u.CompletionTokensDetails.ReasoningTokens,
	}
	return resp, meta.FinishReason
}
