package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"io"

	goopenai "github.com/sashabaranov/go-openai"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// respond makes one attempt on the Responses API. Nothing is stored on the
// server: the model's encrypted reasoning travels in Message.Provider.
func (c *Client) respond(ctx context.Context, req llm.Request, q quirks) (llm.Response, error) {
	body := goopenai.CreateResponseRequest{
		Model:           req.Model,
		Input:           c.responseInput(req, q),
		MaxOutputTokens: req.MaxTokens,
		Store:           new(false),
		Include:         []goopenai.ResponseInclude{goopenai.ResponseIncludeReasoningEncryptedContent},
	}
	if req.Effort != "" && req.Effort != llm.EffortOn && !q.has(noEffort) {
		body.Reasoning = &goopenai.ResponseReasoning{Effort: string(req.Effort)}
	}
	for _, t := range req.Tools {
		tool := goopenai.NewResponseFunctionTool(goopenai.FunctionDefinition{
			Name: t.Name, Description: t.Description, Parameters: wire.Parameters(t),
		})
		tool.Parameters["strict"] = t.Strict // the default here would make optional parameters required
		body.Tools = append(body.Tools, tool)
	}
	if len(req.Schema) > 0 && !q.has(noSchema) {
		body.Text = &goopenai.ResponseTextConfig{Format: &goopenai.ResponseTextFormat{
			Type: "json_schema", Name: "reply", Schema: req.Schema, Strict: strict(req.Schema, q),
		}}
	}
	reply := &responseReply{text: wire.NewText(req)}
	err := c.exchange(ctx, exchange{settings(req, q, true), reply.read}, func(ctx context.Context) error {
		_, err := c.api.CreateResponse(ctx, body)
		return err
	})
	if err != nil {
		return llm.Response{Usage: reply.resp.Usage}, err
	}
	reply.resp.Message.Provider = c.seal(payload{Items: reply.items})
	return wire.Finish(req, reply.resp, reply.text, reply.reason), nil
}

func (c *Client) responseInput(req llm.Request, q quirks) []any {
	var input []any
	for _, m := range withSchemaPrompt(req, q) {
		for _, item := range c.open(m.Provider).Items {
			input = append(input, item)
		}
		switch {
		case m.Role == llm.RoleTool:
			input = append(input, goopenai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: m.ToolCallID, Output: m.Content})
		case len(m.Images) > 0:
			parts := []any{goopenai.ResponseInputText{Type: "input_text", Text: m.Content}}
			for _, im := range m.Images {
				parts = append(parts, goopenai.ResponseInputImage{Type: "input_image", ImageURL: imageURL(im)})
			}
			input = append(input, goopenai.ResponseInputMessage{Role: string(m.Role), Content: parts})
		case m.Content != "" || len(m.ToolCalls) == 0:
			input = append(input, goopenai.ResponseInputMessage{Role: string(m.Role), Content: m.Content})
		}
		for _, call := range m.ToolCalls {
			input = append(input, goopenai.ResponseOutputItem{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: wire.Arguments(call)})
		}
	}
	return input
}

// A responseReply assembles a response. A stream's last event repeats the whole
// response, so the events before it only feed the text.
type responseReply struct {
	resp                llm.Response
	text                *wire.Text
	items               []json.RawMessage // reasoning, to be sent back
	reason              string
	gotText, gotThought bool
}

type response struct {
	Model, Status string
	Error         json.RawMessage
	Incomplete    goopenai.ResponseIncompleteDetails `json:"incomplete_details"`
	Usage         *goopenai.ResponseUsage
	Output        []json.RawMessage
}

func (r *responseReply) read(body io.Reader) error {
	if _, err := readEvents(body, r.add); err != nil {
		return err
	}
	if r.reason == "" {
		return wire.Broken("the reply ended before the response did")
	}
	return nil
}

func (r *responseReply) add(data []byte) error {
	var event struct {
		response
		Type     goopenai.ResponseStreamEventType
		Delta    json.RawMessage
		Response response
	}
	if err := decode(data, &event); err != nil {
		return err
	}
	switch event.Type {
	case "":
		return r.finish(event.response)
	case "response.completed", "response.incomplete", "response.failed":
		return r.finish(event.Response)
	case "error":
		return wire.Failure(0, nil, data)
	case "response.output_text.delta", "response.refusal.delta":
		r.gotText = true
		r.text.Write(unquote(event.Delta))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.gotThought = true
		r.text.Think(unquote(event.Delta))
	}
	return nil
}

func (r *responseReply) finish(resp response) error {
	r.resp.Model = resp.Model
	if u := resp.Usage; u != nil {
		r.resp.Usage = llm.Usage{InputTokens: u.InputTokens, OutputTokens: u.OutputTokens, Reported: true}
		if d := u.InputTokensDetails; d != nil {
			r.resp.Usage.CachedTokens = d.CachedTokens
		}
		if d := u.OutputTokensDetails; d != nil {
			r.resp.Usage.ThinkingTokens = d.ReasoningTokens
		}
	}
	switch {
	case wire.Present(resp.Error):
		return wire.Failure(0, nil, resp.Error)
	case resp.Status == "incomplete" && resp.Incomplete.Reason == "content_filter":
		r.reason = "content_filter"
	case resp.Status == "incomplete":
		r.reason = "length"
	case resp.Status == "completed" || resp.Status == "" && resp.Output != nil:
		r.reason = "stop"
	default:
		return wire.Broken("the response's status is " + cmp.Or(resp.Status, "missing"))
	}
	for _, raw := range resp.Output {
		var item goopenai.ResponseOutputItem
		if json.Unmarshal(raw, &item) != nil {
			return wire.Unreadable(raw)
		}
		r.addItem(item, raw)
	}
	return nil
}

func (r *responseReply) addItem(item goopenai.ResponseOutputItem, raw json.RawMessage) {
	switch item.Type {
	case "reasoning":
		r.items = append(r.items, raw) // the typed item has no encrypted_content
		for _, part := range item.Summary {
			if !r.gotThought {
				r.text.Think(part.Text)
			}
		}
	case "function_call":
		r.resp.Message.ToolCalls = append(r.resp.Message.ToolCalls, llm.ToolCall{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
	case "message":
		for _, part := range item.Content {
			if part.Refusal != "" {
				r.reason = "refusal"
			}
			if !r.gotText {
				r.text.Write(part.Text + part.Refusal)
			}
		}
	}
}
