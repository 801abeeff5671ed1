package wire

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// A Block is a part of a message. Which fields are set depends on its Type.
type Block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`

	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"` // of redacted thinking

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   json.RawMessage `json:"content,omitempty"` // a string or a list of blocks
	IsError   bool            `json:"is_error,omitempty"`
	ToolName  string          `json:"tool_name,omitempty"` // of a reference

	Source       *Source         `json:"source,omitempty"`
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
}

// A Source is that of an image or a document.
type Source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type,omitempty"`
	Data      string `json:"data,omitempty"`
	URL       string `json:"url,omitempty"`
}

type turn struct {
	Role    llm.Role `json:"role"`
	Content []Block  `json:"content"`
}

type tool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description,omitempty"`
	Schema       json.RawMessage `json:"input_schema"`
	Strict       bool            `json:"strict,omitempty"`
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
}

var cacheUpToHere = json.RawMessage(`{"type":"ephemeral"}`)

// body returns all of a request but its member "stream", and the digest of its prompt.
func (p *plan) body(req llm.Request) (body json.RawMessage, digest []byte, err error) {
	messages := WithOneSystemPrompt(req.Messages)
	var system []Block
	if isSystem(messages[0]) {
		system, messages = contentOf(messages[0]), messages[1:]
	}
	if p.schemaInPrompt {
		system = append(system, Block{Type: "text", Text: schemaPrompt(req.Schema)})
	}
	tools := toolsOf(req.Tools)
	prefix := newPrefix(system, tools)
	turns := turnsOf(messages, prefix)
	if len(turns) == 0 {
		return nil, nil, BadRequest("it has no message but a system prompt, or only empty ones", "add one of the user's")
	}
	switch {
	case p.cachesSystem && len(system) > 0:
		system[len(system)-1].CacheControl = cacheUpToHere
	case p.cachesSystem && len(tools) > 0:
		tools[len(tools)-1].CacheControl = cacheUpToHere
	}
	if last := turns[len(turns)-1]; p.cachesChat && last.Role == llm.RoleUser {
		last.Content[len(last.Content)-1].CacheControl = cacheUpToHere
	}

	body, err = json.Marshal(struct {
		*plan
		System   []Block `json:"system,omitempty"`
		Tools    []tool  `json:"tools,omitempty"`
		Messages []turn  `json:"messages"`
	}{p, system, tools, turns})
	if err == nil && len(req.Options) > 0 {
		body, err = withOptions(body, req.Options)
	}
	return body, prefix.digest(), err
}

func withOptions(fields json.RawMessage, options map[string]any) (json.RawMessage, error) {
	var own map[string]json.RawMessage // raw members keep the order of a schema's properties
	if err := json.Unmarshal(fields, &own); err != nil {
		return nil, err
	}
	for name, value := range options {
		if own[name] != nil || name == "stream" || name == ParallelCalls {
			continue
		}
		raw, err := json.Marshal(value)
		if err != nil {
			return nil, BadRequest("option "+name+" cannot be written as JSON: "+err.Error(), "check Request.Options")
		}
		own[name] = raw
	}
	return json.Marshal(own)
}

// maxStrictTools is how many a request may have. The others are sent without strict decoding.
const maxStrictTools = 20

func toolsOf(specs []llm.ToolSpec) (tools []tool) {
	strict := 0
	for _, spec := range specs {
		t := tool{Name: spec.Name, Description: spec.Description, Schema: Parameters(spec)}
		if spec.Strict && strict < maxStrictTools {
			if subset, canEnforce := schema.ForAnthropic(t.Schema); canEnforce {
				t.Schema, t.Strict = subset, true
				strict++
			}
		}
		tools = append(tools, t)
	}
	return tools
}

// turnsOf joins messages of one side, as the results of parallel calls must be, and leaves out
// empty ones, which are refused. It adds them to prefix.
func turnsOf(messages []llm.Message, prefix prefix) (turns []turn) {
	for _, m := range messages {
		role, blocks := llm.RoleUser, contentOf(m)
		switch m.Role {
		case llm.RoleAssistant:
			role, blocks = llm.RoleAssistant, withThinking(m, blocks, prefix)
		case llm.RoleTool:
			result := Block{Type: "tool_result", ToolUseID: callID(m.ToolCallID)}
			if blocks != nil {
				result.Content, _ = json.Marshal(blocks) // they are made of strings
			}
			blocks = []Block{result}
		}
		for _, b := range blocks {
			prefix.add(role, b)
		}
		switch last := len(turns) - 1; {
		case len(blocks) == 0:
		case last >= 0 && turns[last].Role == role:
			turns[last].Content = append(turns[last].Content, blocks...)
		default:
			turns = append(turns, turn{Role: role, Content: blocks})
		}
	}
	return turns
}

func contentOf(m llm.Message) (blocks []Block) {
	for _, im := range m.Images {
		source := &Source{Type: "url", URL: im.URL}
		if head, data, isPacked := strings.Cut(ImageURL(im), ";base64,"); isPacked && strings.HasPrefix(head, "data:") {
			source = &Source{Type: "base64", MediaType: strings.TrimPrefix(head, "data:"), Data: data}
		}
		blocks = append(blocks, Block{Type: "image", Source: source})
	}
	if strings.TrimSpace(m.Content) != "" {
		blocks = append(blocks, Block{Type: "text", Text: m.Content})
	}
	for _, call := range m.ToolCalls {
		blocks = append(blocks, Block{Type: "tool_use", ID: callID(cmp.Or(call.ID, call.Name)), Name: call.Name, Input: ArgumentObject(call)})
	}
	return blocks
}

var notInID = lazy.Regexp(`[^a-zA-Z0-9_-]`)

// callID makes another server's ID one that this takes.
func callID(id string) string { return notInID().ReplaceAllString(id, "_") }
