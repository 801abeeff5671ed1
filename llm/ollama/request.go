package ollama

import (
	"encoding/json"
	"maps"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

type chatRequest struct {
	Model     string          `json:"model"`
	Messages  []message       `json:"messages"`
	Tools     []tool          `json:"tools,omitempty"`
	Format    json.RawMessage `json:"format,omitempty"`
	Options   map[string]any  `json:"options"`
	Think     any             `json:"think,omitempty"`
	KeepAlive string          `json:"keep_alive,omitempty"`
	LogProbs  bool            `json:"logprobs,omitempty"`
	TopTokens int             `json:"top_logprobs,omitempty"`
	// Ollama takes each of these to be true if it is absent.
	Stream   bool `json:"stream"`
	Truncate bool `json:"truncate"`
}

type message struct {
	Role       llm.Role   `json:"role"`
	Content    string     `json:"content"`
	Thinking   string     `json:"thinking,omitempty"`
	Images     [][]byte   `json:"images,omitempty"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolName   string     `json:"tool_name,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string `json:"id,omitempty"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

type tool struct {
	Type     string       `json:"type"`
	Function llm.ToolSpec `json:"function"`
}

func (c *Client) encode(req llm.Request) (chatRequest, error) {
	out := chatRequest{Model: req.Model, Format: schema.WithoutTrue(req.Schema), Options: c.options(req), Stream: req.OnDelta != nil}
	out.LogProbs, out.TopTokens = req.LogProbs > 0, req.LogProbs
	if req.Effort == llm.EffortNone || req.Effort == llm.EffortOn {
		out.Think = req.Effort == llm.EffortOn
	} else if req.Effort != "" {
		out.Think = req.Effort
	}
	if c.cfg.KeepAlive != 0 {
		out.KeepAlive = c.cfg.KeepAlive.String()
	}
	for _, t := range req.Tools {
		// Ollama has no tool choice. The nearest thing is to offer only what may be called.
		if req.ToolChoice != "" && req.ToolChoice != "required" && req.ToolChoice != t.Name {
			continue
		}
		t.Parameters = flatten(wire.Parameters(t))
		out.Tools = append(out.Tools, tool{"function", t})
	}
	toolNames := map[string]string{} // by call id
	for _, m := range req.Messages {
		msg := message{Role: m.Role, Content: m.Content, Thinking: m.Thinking, ToolCallID: m.ToolCallID}
		if m.Role == llm.RoleTool {
			msg.ToolName = toolNames[m.ToolCallID]
		}
		for _, im := range m.Images {
			data, err := imageData(im)
			if err != nil {
				return out, err
			}
			msg.Images = append(msg.Images, data)
		}
		for _, call := range m.ToolCalls {
			toolNames[call.ID] = call.Name
			tc := toolCall{ID: call.ID}
			tc.Function.Name, tc.Function.Arguments = call.Name, wire.ArgumentObject(call)
			msg.ToolCalls = append(msg.ToolCalls, tc)
		}
		out.Messages = append(out.Messages, msg)
	}
	return out, nil
}

func (c *Client) options(req llm.Request) map[string]any {
	options := map[string]any{"repeat_penalty": 1}
	maps.Copy(options, c.cfg.Options)
	if c.cfg.ContextSize > 0 {
		options["num_ctx"] = c.cfg.ContextSize
	}
	maps.Copy(options, req.Options)
	maps.DeleteFunc(options, func(_ string, v any) bool { return v == nil })
	set := func(name string, value any, isSet bool) {
		if isSet {
			options[name] = value
		}
	}
	set("temperature", req.Temperature, req.Temperature != nil)
	set("top_p", req.TopP, req.TopP != nil)
	set("seed", req.Seed, req.Seed != nil)
	set("num_predict", req.MaxTokens, req.MaxTokens > 0)
	set("stop", req.Stop, len(req.Stop) > 0)
	return options
}

func imageData(im llm.Image) ([]byte, error) {
	if data := wire.Unpacked(im).Data; len(data) > 0 {
		return data, nil
	}
	return nil, &llm.Error{Kind: llm.ErrUnsupported, Message: "Ollama does not fetch images by URL", Remedy: "put the bytes in Image.Data"}
}
