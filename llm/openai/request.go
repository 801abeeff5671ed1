package openai

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// This file has the parts of a request that both endpoints share.

// ownFields are those that Request.Options cannot replace.
var ownFields = []string{"model", "messages", "input", "tools", "stream", "stream_options", "response_format", "stop", "max_tokens", "max_completion_tokens"}

func toolChoice(choice string, responses bool) any {
	switch {
	case choice == "required" || choice == "none":
		return choice
	case responses:
		return map[string]any{"type": "function", "name": choice}
	}
	return map[string]any{"type": "function", "function": map[string]any{"name": choice}}
}

// settings returns the fields that are set.
func settings(req llm.Request, responses bool) map[string]any {
	patch := map[string]any{}
	for name, value := range req.Options {
		if !slices.Contains(ownFields, name) {
			patch[name] = value
		}
	}
	if req.ToolChoice != "" && len(req.Tools) > 0 {
		patch["tool_choice"] = toolChoice(req.ToolChoice, responses)
	}
	if req.Temperature != nil {
		patch["temperature"] = *req.Temperature
	}
	if req.TopP != nil {
		patch["top_p"] = *req.TopP
	}
	if req.LogProbs > 0 {
		patch["top_logprobs"] = req.LogProbs
	}
	if req.OnDelta != nil {
		patch["stream"] = true
	}
	return patch
}

// withSchemaPrompt returns the messages, and the schema in words if the server
// will not enforce it.
func withSchemaPrompt(req llm.Request, ws wire.Workarounds) []llm.Message {
	saysJSON := func(m llm.Message) bool { return strings.Contains(strings.ToLower(m.Content), "json") }
	needsWord := schema.IsAnyObject(req.Schema) && !slices.ContainsFunc(req.Messages, saysJSON) // JSON mode does
	if len(req.Schema) == 0 || !ws.Has(wire.NoSchema, ignoresSchema) && !needsWord {
		return req.Messages
	}
	return wire.WithSchemaPrompt(req.Messages, req.Schema)
}

// strict reports whether to ask for strict decoding, which OpenAI allows only
// if every object is closed and requires all its properties.
func strict(schema json.RawMessage, ws wire.Workarounds) bool {
	var root map[string]any
	return !ws.Has(notStrict) && json.Unmarshal(schema, &root) == nil && root["type"] == "object" && closed(root)
}

func closed(node any) bool {
	switch node := node.(type) {
	case []any:
		return !slices.ContainsFunc(node, func(v any) bool { return !closed(v) })
	case map[string]any:
		if properties, ok := node["properties"].(map[string]any); ok || node["type"] == "object" {
			required, _ := node["required"].([]any)
			if node["additionalProperties"] != false || len(required) != len(properties) {
				return false
			}
		}
		for _, v := range node {
			if !closed(v) {
				return false
			}
		}
	}
	return true
}

// thinkingFields returns those of a chat request that say how long the model thinks.
func thinkingFields(effort llm.Effort, ws wire.Workarounds) map[string]any {
	switch {
	case effort == "":
		return nil
	case ws.Has(thinkingSwitch) && effort == llm.EffortNone:
		return map[string]any{"thinking": map[string]string{"type": "disabled"}}
	case ws.Has(thinkingSwitch) && effort == llm.EffortOn:
		return map[string]any{"thinking": map[string]string{"type": "enabled"}}
	}
	return map[string]any{"reasoning_effort": levelOf(effort)}
}

// levelOf gives EffortOn a level, since a model that does not think by default needs one.
func levelOf(effort llm.Effort) llm.Effort {
	if effort == llm.EffortOn {
		return llm.EffortMedium
	}
	return effort
}

func parameters(t llm.ToolSpec, ws wire.Workarounds) json.RawMessage {
	if ws.Has(singleTypes) {
		return schema.SingleTypes(wire.Parameters(t))
	}
	return wire.Parameters(t)
}
