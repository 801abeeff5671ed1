package openai

import (
	"context"

	goopenai "github.com/sashabaranov/go-openai"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// respond makes one attempt on the Responses API. Nothing is stored on the
// server: the model's encrypted reasoning travels in Message.Provider.
func (c *Client) respond(ctx context.Context, req llm.Request, ws wire.Workarounds) (llm.Response, error) {
	body := goopenai.CreateResponseRequest{
		Model:           req.Model,
		Input:           c.responseInput(req, ws),
		MaxOutputTokens: req.MaxTokens,
		Store:           new(false),
	}
	if !ws.Has(noEncryptedThinking) {
		body.Include = []goopenai.ResponseInclude{goopenai.ResponseIncludeReasoningEncryptedContent}
	}
	if req.LogProbs > 0 {
		body.Include = append(body.Include, "message.output_text.logprobs")
	}
	thinks := req.Effort != llm.EffortNone && (req.Effort != "" || ws.Has(wire.ThinksUnasked))
	reasoning := goopenai.ResponseReasoning{Effort: string(levelOf(req.Effort))}
	if thinks && !ws.Has(noSummary) {
		reasoning.Summary = "auto" // or the reply shows none
	}
	if reasoning != (goopenai.ResponseReasoning{}) {
		body.Reasoning = &reasoning
	}
	for _, t := range req.Tools {
		tool := goopenai.NewResponseFunctionTool(goopenai.FunctionDefinition{
			Name: t.Name, Description: t.Description, Parameters: parameters(t, ws),
		})
		tool.Parameters["strict"] = t.Strict // the default here would make optional parameters required
		body.Tools = append(body.Tools, tool)
	}
	switch {
	case len(req.Schema) == 0 || ws.Has(wire.NoSchema):
	case schema.IsAnyObject(req.Schema):
		body.Text = &goopenai.ResponseTextConfig{Format: &goopenai.ResponseTextFormat{Type: "json_object"}}
	default:
		body.Text = &goopenai.ResponseTextConfig{Format: &goopenai.ResponseTextFormat{
			Type: "json_schema", Name: "reply", Schema: req.Schema, Strict: strict(req.Schema, ws),
		}}
	}
	reply := &responseReply{text: wire.NewText(req)}
	err := c.exchange(ctx, exchange{settings(req, true), reply.read}, func(ctx context.Context) error {
		_, err := c.api.CreateResponse(ctx, body)
		return err
	})
	if err != nil {
		return llm.Response{Usage: reply.resp.Usage}, err
	}
	reply.resp.Message.Provider = c.seal(payload{Items: reply.items, Phase: reply.phase})
	return wire.Finish(ctx, req, reply.resp, reply.text, reply.reason), nil
}

func (c *Client) responseInput(req llm.Request, ws wire.Workarounds) []any {
	var input []any
	for _, m := range withSchemaPrompt(req, ws) {
		p := c.open(m.Provider)
		if m.Role == llm.RoleAssistant {
			input = append(input, p.inputItems()...)
		}
		switch {
		case m.Role == llm.RoleTool:
			input = append(input, goopenai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: m.ToolCallID, Output: m.Content})
		case len(m.Images) > 0:
			parts := []any{goopenai.ResponseInputText{Type: "input_text", Text: m.Content}}
			for _, im := range m.Images {
				parts = append(parts, goopenai.ResponseInputImage{Type: "input_image", ImageURL: wire.ImageURL(im)})
			}
			input = append(input, goopenai.ResponseInputMessage{Role: string(m.Role), Content: parts})
		case m.Content != "" && p.Phase != "":
			input = append(input, map[string]any{"role": m.Role, "content": m.Content, "phase": p.Phase})
		case m.Content != "" || len(m.ToolCalls) == 0:
			input = append(input, goopenai.ResponseInputMessage{Role: string(m.Role), Content: m.Content})
		}
		for _, call := range m.ToolCalls {
			input = append(input, goopenai.ResponseOutputItem{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: wire.Arguments(call)})
		}
	}
	return input
}
