package wire

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// A reply assembles a message from the events of a stream, or from itself.
type reply struct {
	text    *Text
	model   string
	reason  string
	details stopDetails
	usage   usage
	blocks  map[int]*block
	order   []*block
}

type block struct {
	Block
	streamed strings.Builder // its thinking, or the arguments of its call
}

type message struct {
	Model      string
	Content    []Block
	StopReason string      `json:"stop_reason"`
	Details    stopDetails `json:"stop_details"`
	Usage      json.RawMessage
}

// stopDetails say why a model has refused.
type stopDetails struct{ Category, Explanation string }

type usage struct {
	Input      *int `json:"input_tokens"` // without those of the cache
	Output     int  `json:"output_tokens"`
	Cached     int  `json:"cache_read_input_tokens"`
	CacheWrite int  `json:"cache_creation_input_tokens"`
	Details    struct {
		Thinking int `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
}

func (u *usage) counts() llm.Usage {
	if u.Input == nil {
		return llm.Usage{}
	}
	return llm.Usage{
		InputTokens:      *u.Input + u.Cached + u.CacheWrite,
		OutputTokens:     u.Output,
		CachedTokens:     u.Cached,
		CacheWriteTokens: u.CacheWrite,
		ThinkingTokens:   u.Details.Thinking,
		Reported:         true,
	}
}

// update takes the counts that raw has, and keeps the others.
func (u *usage) update(raw json.RawMessage) {
	input := u.Input
	_ = json.Unmarshal(raw, u) // not every event has any
	u.Input = cmp.Or(u.Input, input)
}

func (r *reply) add(data []byte) error {
	var event struct {
		message
		Type    string
		Message message
		Index   int
		Block   Block `json:"content_block"`
		Delta   struct {
			Text, Thinking, Signature string
			PartialJSON               string      `json:"partial_json"`
			StopReason                string      `json:"stop_reason"`
			Details                   stopDetails `json:"stop_details"`
		}
	}
	if json.Unmarshal(data, &event) != nil {
		return Unreadable(data)
	}
	switch d := event.Delta; event.Type {
	case "error":
		return Failure(0, nil, data)
	case "message":
		r.addMessage(event.message)
	case "message_start":
		r.addMessage(event.Message)
	case "content_block_start":
		r.blocks[event.Index] = r.begin(event.Block)
	case "content_block_delta":
		r.text.Think(d.Thinking)
		r.text.Write(d.Text)
		if b := r.blocks[event.Index]; b != nil {
			b.streamed.WriteString(d.Thinking + d.PartialJSON)
			b.Signature += d.Signature
		}
	case "message_delta":
		r.reason, r.details = cmp.Or(d.StopReason, r.reason), cmp.Or(d.Details, r.details)
		r.usage.update(event.Usage)
	}
	return nil
}

func (r *reply) addMessage(m message) {
	r.model, r.reason, r.details = m.Model, m.StopReason, m.Details
	r.usage.update(m.Usage)
	for _, b := range m.Content {
		r.begin(b)
	}
}

func (r *reply) begin(start Block) *block {
	b := &block{Block: start}
	r.order = append(r.order, b)
	if b.Thinking != nil {
		b.streamed.WriteString(*b.Thinking)
		r.text.Think(*b.Thinking)
	}
	r.text.Write(b.Text)
	return b
}

func (r *reply) response(prefix []byte) llm.Response {
	resp := llm.Response{Model: r.model, Usage: r.usage.counts()}
	p := payload{From: origin, After: prefix}
	if r.details != (stopDetails{}) {
		resp.Warnings = []string{textutil.RefusedAs(r.details.Category, r.details.Explanation)}
	}
	for _, b := range r.order {
		kept := Block{Type: b.Type}
		switch b.Type {
		case "thinking":
			if b.Signature == "" { // as from another server that speaks this protocol
				continue
			}
			kept.Thinking, kept.Signature = new(b.streamed.String()), b.Signature
		case "redacted_thinking":
			kept.Data = b.Data
		case "tool_use":
			call := llm.ToolCall{ID: b.ID, Name: b.Name, Arguments: cmp.Or(b.streamed.String(), string(b.Input))}
			resp.Message.ToolCalls = append(resp.Message.ToolCalls, call)
		}
		p.Blocks = append(p.Blocks, kept)
	}
	if slices.ContainsFunc(p.Blocks, Block.isThinking) {
		resp.Message.Provider, _ = json.Marshal(p) // it is made of strings
	}
	return resp
}
