package wire

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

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

// body returns all of a request but its member "stream".
func (p *plan) body(req llm.Request) (json.RawMessage, error) {
	system, turns := turnsOf(req.Messages)
	if p.schemaInPrompt {
		system = append(system, Block{Type: "text", Text: SchemaPrompt(req.Schema)})
	}
	if len(turns) == 0 {
		return nil, BadRequest("it has no message but a system prompt, or only empty ones", "add one of the user's")
	}
	tools := toolsOf(req.Tools)
	switch {
	case p.cachesSystem && len(system) > 0:
		system[len(system)-1].CacheControl = cacheUpToHere
	case p.cachesSystem && len(tools) > 0:
		tools[len(tools)-1].CacheControl = cacheUpToHere
	}
	if last := turns[len(turns)-1]; p.cachesChat && last.Role == llm.RoleUser {
		last.Content[len(last.Content)-1].CacheControl = cacheUpToHere
	}

	fields, err := json.Marshal(struct {
		*plan
		System   []Block `json:"system,omitempty"`
		Tools    []tool  `json:"tools,omitempty"`
		Messages []turn  `json:"messages"`
	}{p, system, tools, turns})
	if err != nil || len(req.Options) == 0 {
		return fields, err
	}
	return withOptions(fields, req.Options)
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

func toolsOf(specs []llm.ToolSpec) (tools []tool) {
	for _, spec := range specs {
		t := tool{Name: spec.Name, Description: spec.Description, Schema: Parameters(spec)}
		if spec.Strict {
			if subset, canEnforce := schema.ForAnthropic(t.Schema); canEnforce {
				t.Schema, t.Strict = subset, true
			}
		}
		tools = append(tools, t)
	}
	return tools
}

// turnsOf joins messages of one side, as the results of parallel calls must be, and leaves out
// empty ones, which are refused.
func turnsOf(messages []llm.Message) (system []Block, turns []turn) {
	for _, m := range messages {
		role, blocks := llm.RoleUser, contentOf(m)
		switch m.Role {
		case llm.RoleSystem:
			system = append(system, blocks...)
			continue
		case llm.RoleAssistant:
			role, blocks = llm.RoleAssistant, withThinking(m, blocks)
		case llm.RoleTool:
			result := Block{Type: "tool_result", ToolUseID: callID(m.ToolCallID)}
			if blocks != nil {
				result.Content, _ = json.Marshal(blocks) // they are made of strings
			}
			blocks = []Block{result}
		}
		switch last := len(turns) - 1; {
		case len(blocks) == 0:
		case last >= 0 && turns[last].Role == role:
			turns[last].Content = append(turns[last].Content, blocks...)
		default:
			turns = append(turns, turn{Role: role, Content: blocks})
		}
	}
	return system, turns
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

var notInID = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// callID makes another server's ID one that this takes.
func callID(id string) string { return notInID.ReplaceAllString(id, "_") }

// A payload has the blocks of a reply in their order: those of thinking whole, and of the others
// only the type.
type payload struct {
	From   string  `json:"from"`
	Blocks []Block `json:"blocks"`
}

const origin = "anthropic"

func (b Block) isThinking() bool { return b.Type == "thinking" || b.Type == "redacted_thinking" }

// withThinking puts a reply's signed thinking back where it was among its other blocks.
// A gateway's client may have edited the payload, so nothing else is taken from it.
func withThinking(m llm.Message, others []Block) (blocks []Block) {
	var p payload
	if json.Unmarshal(m.Provider, &p) != nil || p.From != origin || len(others) == 0 {
		return others
	}
	unplaced := map[string][]int{} // places in others, by type
	for at, b := range others {
		unplaced[b.Type] = append(unplaced[b.Type], at)
	}
	isPlaced := make([]bool, len(others))
	for _, b := range p.Blocks {
		switch places := unplaced[b.Type]; {
		case b.Type == "thinking":
			blocks = append(blocks, Block{Type: b.Type, Thinking: b.Thinking, Signature: b.Signature})
		case b.Type == "redacted_thinking":
			blocks = append(blocks, Block{Type: b.Type, Data: b.Data})
		case len(places) > 0:
			blocks = append(blocks, others[places[0]])
			isPlaced[places[0]], unplaced[b.Type] = true, places[1:]
		}
	}
	for at, b := range others {
		if !isPlaced[at] {
			blocks = append(blocks, b)
		}
	}
	return blocks
}
