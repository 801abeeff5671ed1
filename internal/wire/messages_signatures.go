package wire

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"hash"

	"github.com/reasoning/reasoning/llm"
)

// This file sends a model's signed thinking back to it. A signature is bound to the system prompt,
// the tools and all earlier messages, and is refused once any of them has changed.

// A prefix is the part of a prompt that has been written so far.
type prefix struct{ sum hash.Hash }

func newPrefix(system []Block, tools []tool) prefix {
	p := prefix{sha256.New()}
	p.add(system, tools)
	return p
}

func (p prefix) add(parts ...any) {
	_ = json.NewEncoder(p.sum).Encode(parts) // what is no JSON is never sent
}

func (p prefix) digest() []byte { return p.sum.Sum(nil)[:12] }

// A payload has the blocks of a reply in their order: those of thinking whole, and of the others
// only the type.
type payload struct {
	From   string  `json:"from"`
	Blocks []Block `json:"blocks"`
	// After is the digest of the prompt that the reply answered. Payloads without one are taken to fit.
	After []byte `json:"after,omitempty"`
}

const origin = "anthropic"

func (b Block) isThinking() bool { return b.Type == "thinking" || b.Type == "redacted_thinking" }

// withThinking puts a reply's signed thinking back where it was among its other blocks, unless
// what came before it has been edited. A gateway's client holds the payload, so nothing else is taken from it.
func withThinking(m llm.Message, others []Block, prefix prefix) (blocks []Block) {
	var p payload
	if json.Unmarshal(m.Provider, &p) != nil || p.From != origin || len(others) == 0 {
		return others
	}
	if p.After != nil && !bytes.Equal(p.After, prefix.digest()) {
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

// hasHiddenThinking reports whether m has signed thinking, which a model may give without its text.
func hasHiddenThinking(m llm.Message) bool {
	var p payload
	return json.Unmarshal(m.Provider, &p) == nil && p.From == origin
}
