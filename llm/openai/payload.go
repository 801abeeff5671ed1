package openai

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
)

// A payload is what a server needs to see again. It is kept in Provider.
//
// A gateway's client holds it between requests, and may edit it. So no raw part is sent as it
// is: each is decoded into a type that has room only for thinking and its signature.
type payload struct {
	From string `json:"from"` // the server that made it; no other gets it
	// ThinkingField is the name under which the thinking arrived.
	ThinkingField string            `json:"thinking_field,omitempty"`
	Details       []json.RawMessage `json:"reasoning_details,omitempty"` // OpenRouter
	ExtraContent  json.RawMessage   `json:"extra_content,omitempty"`     // Gemini
	Items         []json.RawMessage `json:"items,omitempty"`             // the Responses API
	Phase         string            `json:"phase,omitempty"`             // of its final message
}

func (c *Client) seal(p payload) json.RawMessage {
	if p.ThinkingField == "" && p.Details == nil && p.ExtraContent == nil && p.Items == nil && p.Phase == "" {
		return nil
	}
	p.From = c.base.Host
	raw, _ := json.Marshal(p) // its raw parts came out of valid JSON
	return raw
}

func (c *Client) open(raw json.RawMessage) payload {
	var p payload
	if len(raw) == 0 || json.Unmarshal(raw, &p) != nil || p.From != c.base.Host {
		return payload{}
	}
	return p
}

// A reasoningDetail is a block of OpenRouter's. It wants an empty member back too.
type reasoningDetail struct {
	Type      string  `json:"type"`
	Index     *int    `json:"index,omitempty"`
	ID        *string `json:"id,omitempty"`
	Format    *string `json:"format,omitempty"`
	Text      *string `json:"text,omitempty"`
	Summary   *string `json:"summary,omitempty"`
	Data      *string `json:"data,omitempty"`
	Signature *string `json:"signature,omitempty"`
}

func (p payload) reasoningDetails() (details []reasoningDetail) {
	for _, raw := range p.Details {
		var detail reasoningDetail
		if json.Unmarshal(raw, &detail) == nil && strings.HasPrefix(detail.Type, "reasoning.") {
			details = append(details, detail)
		}
	}
	return details
}

// signature returns the extra content that has Gemini's, or nil.
func (p payload) signature() json.RawMessage {
	var extra struct {
		Google struct {
			Signature string `json:"thought_signature"`
		} `json:"google"`
	}
	if json.Unmarshal(p.ExtraContent, &extra) != nil || extra.Google.Signature == "" {
		return nil
	}
	raw, _ := json.Marshal(extra) // it is a string
	return raw
}

// A reasoningItem is one of the Responses API.
type reasoningItem struct {
	Type      string     `json:"type"`
	ID        string     `json:"id,omitempty"`
	Summary   []textPart `json:"summary"`
	Content   []textPart `json:"content,omitempty"`
	Encrypted string     `json:"encrypted_content,omitempty"`
}

type textPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// inputItems returns the reasoning and the commentary that came before a reply.
func (p payload) inputItems() (items []any) {
	for _, raw := range p.Items {
		var item struct {
			reasoningItem
			Phase string
		}
		switch err := json.Unmarshal(raw, &item); {
		case err != nil:
		case item.Type == "message" && item.Phase == "commentary":
			var text strings.Builder
			for _, part := range item.Content {
				text.WriteString(part.Text)
			}
			items = append(items, map[string]any{"role": "assistant", "content": text.String(), "phase": item.Phase})
		case item.Type == "reasoning" && (item.Encrypted != "" || len(item.Content) > 0):
			items = append(items, item.selfContained())
		}
	}
	return items
}

// selfContained returns r with only text in its parts. Without encrypted content, its ID would
// name an item that the server has stored, so it gets one that names none.
func (r reasoningItem) selfContained() reasoningItem {
	r.Summary = partsOfType("summary_text", r.Summary)
	r.Content = partsOfType("reasoning_text", r.Content)
	if r.Encrypted == "" {
		digest := sha256.Sum256([]byte(r.ID))
		r.ID = fmt.Sprintf("rs_%x", digest[:16])
	}
	return r
}

func partsOfType(kind string, parts []textPart) []textPart {
	typed := make([]textPart, len(parts))
	for i, part := range parts {
		typed[i] = textPart{Type: kind, Text: part.Text}
	}
	return typed
}
