package llm

import (
	"encoding/json"
	"slices"
)

// A Role says who wrote a message.
type Role string

// The roles in a conversation.
const (
	RoleSystem    Role = "system"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// A Message is one turn of a conversation.
type Message struct {
	Role    Role   `json:"role"`
	Content string `json:"content,omitempty"`
	// Images go with Content. An adapter that cannot send them fails with
	// [ErrUnsupported]; it never drops them.
	Images []Image `json:"images,omitempty"`
	// Thinking is what the model wrote to itself before Content.
	Thinking  string     `json:"thinking,omitempty"`
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// ToolCallID, in a RoleTool message, names the call that Content answers.
	ToolCallID string `json:"tool_call_id,omitempty"`
	// Provider is opaque: signatures and the like. Keep it with the message, and
	// the adapter sends it back, but only to the server that it came from.
	Provider json.RawMessage `json:"provider,omitempty"`
}

// System returns a message of instructions.
func System(text string) Message { return Message{Role: RoleSystem, Content: text} }

// User returns a message from the user.
func User(text string, images ...Image) Message {
	return Message{Role: RoleUser, Content: text, Images: images}
}

// Assistant returns a message from the model.
func Assistant(text string) Message { return Message{Role: RoleAssistant, Content: text} }

// Clone returns a copy of m that shares no memory with it.
func (m Message) Clone() Message {
	m.Provider = slices.Clone(m.Provider)
	m.Images = slices.Clone(m.Images)
	for i := range m.Images {
		m.Images[i].Data = slices.Clone(m.Images[i].Data)
	}
	m.ToolCalls = slices.Clone(m.ToolCalls)
	for i := range m.ToolCalls {
		m.ToolCalls[i].Provider = slices.Clone(m.ToolCalls[i].Provider)
	}
	return m
}

// An Image is given by its bytes or by its address.
type Image struct {
	Data []byte `json:"data,omitempty"`
	// MediaType is the type of Data, such as "image/png". Empty: detected.
	MediaType string `json:"media_type,omitempty"`
	// URL is used when Data is empty. The server fetches it; adapters never do.
	URL string `json:"url,omitempty"`
}

// A ToolSpec describes a tool to the model.
type ToolSpec struct {
	// Name has up to 64 letters, digits, underscores and hyphens.
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Parameters is the JSON Schema of an object. Empty: no parameters.
	Parameters json.RawMessage `json:"parameters,omitempty"`
	// Strict asks the server to hold the arguments to Parameters.
	Strict bool `json:"strict,omitempty"`
}

// A ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// Arguments is JSON as the model wrote it, so it may be broken.
	Arguments string `json:"arguments,omitempty"`
	// Provider is opaque, like [Message.Provider].
	Provider json.RawMessage `json:"provider,omitempty"`
}
