package llm

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
	"sync"
)

// A Hasher computes the hash under which, together with its Label, a request
// is cached or recorded. The hash covers every field but Label and OnDelta, and
// is the same in every process and release.
//
// A Hasher remembers the last few conversations and hashes only the messages
// that are new, so a long tool loop does not hash its beginning again in every
// round. The zero value is ready, and safe for concurrent use.
type Hasher struct {
	mu     sync.Mutex
	recent [16][]link // most recently used first
	buffer fields     // for encoding one message at a time
}

// A link is a message with the hash of the conversation up to it.
type link struct {
	msg Message
	sum [sha256.Size]byte
}

// Hash returns 32 hexadecimal digits.
func (h *Hasher) Hash(req Request) string {
	sum := h.conversation(req.Messages)
	b := append(make(fields, 0, 512), sum[:]...).add('m', req.Model).add('s', string(req.Schema)).add('e', string(req.Effort))
	for _, t := range req.Tools {
		b = append(b, 'T').add('n', t.Name).add('d', t.Description).add('p', string(t.Parameters))
		if t.Strict {
			b = append(b, '!')
		}
	}
	b = b.add('c', req.ToolChoice)
	if len(req.Options) > 0 {
		options, _ := json.Marshal(req.Options) // what cannot be written cannot be sent either
		b = b.add('o', string(options))
	}
	for _, s := range req.Stop {
		b = b.add('x', s)
	}
	if req.Temperature != nil {
		b = b.number('t', math.Float64bits(*req.Temperature))
	}
	if req.TopP != nil {
		b = b.number('P', math.Float64bits(*req.TopP))
	}
	if req.Seed != nil {
		b = b.number('S', uint64(*req.Seed))
	}
	if req.MaxTokens != 0 {
		b = b.number('M', uint64(req.MaxTokens))
	}
	if req.LogProbs != 0 {
		b = b.number('L', uint64(req.LogProbs))
	}
	sum = sha256.Sum256(b)
	return hex.EncodeToString(sum[:16])
}

func (h *Hasher) conversation(msgs []Message) (sum [sha256.Size]byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	best, shared := 0, 0
	for i, chain := range h.recent {
		n := 0
		for n < len(chain) && n < len(msgs) && sameMessage(&chain[n].msg, &msgs[n]) {
			n++
		}
		if n > shared {
			best, shared = i, n
		}
	}
	chain := h.recent[best][:shared]
	if shared > 0 {
		sum = chain[shared-1].sum
	}
	if shared == len(msgs) {
		return sum
	}
	// A conversation that has grown takes the place of its earlier state, even if some
	// messages have been rewritten. Any other is a fork, and takes that of the oldest.
	if grown := shared > 0 && len(msgs) > len(h.recent[best]); !grown {
		chain = slices.Clone(chain)
		best = len(h.recent) - 1
	} else if len(chain) == cap(chain) {
		chain = slices.Grow(chain, 6)
	}
	for _, m := range msgs[shared:] {
		sum = h.hashMessage(sum, &m)
		chain = append(chain, link{m.Clone(), sum})
	}
	copy(h.recent[1:best+1], h.recent[:best])
	h.recent[0] = chain
	return sum
}

func (h *Hasher) hashMessage(previous [sha256.Size]byte, m *Message) [sha256.Size]byte {
	b := append(slices.Grow(h.buffer[:0], 256), previous[:]...)
	b = b.add('r', string(m.Role)).add('c', m.Content).add('t', m.Thinking)
	b = b.add('i', m.ToolCallID).add('p', string(m.Provider))
	for _, im := range m.Images {
		b = append(b, 'I').add('d', string(im.Data)).add('m', im.MediaType).add('u', im.URL)
	}
	for _, c := range m.ToolCalls {
		b = append(b, 'C').add('i', c.ID).add('n', c.Name).add('a', c.Arguments).add('p', string(c.Provider))
	}
	if cap(b) <= maxBuffer {
		h.buffer = b
	}
	return sha256.Sum256(b)
}

// maxBuffer keeps a long-lived Hasher from holding on to the room for one huge message.
const maxBuffer = 64 << 10

// sameMessage is quick for the usual case: equal strings that share their
// memory compare without being read.
func sameMessage(a, b *Message) bool {
	return a.Role == b.Role && a.Content == b.Content && a.Thinking == b.Thinking &&
		a.ToolCallID == b.ToolCallID && bytes.Equal(a.Provider, b.Provider) &&
		slices.EqualFunc(a.Images, b.Images, func(x, y Image) bool {
			return x.URL == y.URL && x.MediaType == y.MediaType && bytes.Equal(x.Data, y.Data)
		}) &&
		slices.EqualFunc(a.ToolCalls, b.ToolCalls, func(x, y ToolCall) bool {
			return x.ID == y.ID && x.Name == y.Name && x.Arguments == y.Arguments && bytes.Equal(x.Provider, y.Provider)
		})
}

// fields is an unambiguous encoding in which an empty field takes no room, so
// that a field added to Request later leaves existing hashes as they are.
type fields []byte

func (b fields) add(tag byte, s string) fields {
	if s == "" {
		return b
	}
	return append(b.number(tag, uint64(len(s))), s...)
}

func (b fields) number(tag byte, n uint64) fields { return binary.AppendUvarint(append(b, tag), n) }
