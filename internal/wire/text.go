package wire

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// Text assembles the text of a reply from its pieces. It moves inline thinking
// out of the content and applies stop strings, which servers may ignore, and it
// passes pieces on as soon as they can no longer turn out to be part of either.
type Text struct {
	onDelta  func(llm.Delta)
	stops    []string
	isJSON   bool
	messages []llm.Message

	raw, thinking strings.Builder
	sent          strings.Builder // the content passed on so far
	pending       string          // the end of raw that is not passed on yet
	closing       string          // the tag that ends the current thinking block
	state         textState
	isSummary     bool
}

type textState int

const (
	atStart textState = iota
	inThinking
	afterThinking
	inContent
	stopped
)

// NewText returns a Text for the reply to req.
func NewText(req llm.Request) *Text {
	t := &Text{onDelta: req.OnDelta, isJSON: len(req.Schema) > 0, messages: req.Messages}
	for _, s := range req.Stop {
		if s != "" {
			t.stops = append(t.stops, s)
		}
	}
	return t
}

// Think adds thinking that the server sent apart from the content.
func (t *Text) Think(s string) {
	t.thinking.WriteString(s)
	t.send(llm.Delta{Thinking: s})
}

// Summarize is Think for a summary of the thinking, which is never the reply.
func (t *Text) Summarize(s string) {
	t.isSummary = true
	t.Think(s)
}

// Write adds content.
func (t *Text) Write(s string) {
	t.raw.WriteString(s)
	if t.onDelta == nil || t.state == stopped {
		return
	}
	t.pending += s
	for t.advance() {
	}
}

// advance passes on what it can, and reports whether the state changed.
func (t *Text) advance() bool {
	switch t.state {
	case afterThinking:
		t.pending = strings.TrimLeft(t.pending, " \t\r\n")
		fallthrough
	case atStart:
		closing, body, maybe := textutil.OpensThinking(t.pending)
		if maybe && len(t.pending) < 256 {
			return false
		}
		t.state = inContent
		if closing != "" {
			t.state, t.closing, t.pending = inThinking, closing, body
		}
		return true
	case inThinking:
		block, rest, closed := strings.Cut(t.pending, t.closing)
		if closed {
			t.state = afterThinking
		} else {
			block, rest = holdBack(block, t.closing)
		}
		t.pending = rest
		t.send(llm.Delta{Thinking: block})
		return closed
	case inContent:
		content, hit := textutil.CutAtStop(t.pending, t.stops)
		if hit {
			t.state = stopped
		}
		content, t.pending = holdBack(content, t.stops...)
		t.send(llm.Delta{Content: content})
	case stopped:
	}
	return false
}

func (t *Text) send(d llm.Delta) {
	if t.onDelta != nil && d != (llm.Delta{}) {
		t.sent.WriteString(d.Content)
		t.onDelta(d)
	}
}

// Close passes on what was held back, and returns the whole reply and whether a
// stop string ended it.
func (t *Text) Close() (msg llm.Message, hitStop bool) {
	inline, content := "", t.raw.String()
	if !t.isJSON || !json.Valid([]byte(content)) {
		inline, content = textutil.SplitThinkingOf(content, t.thinking.Len() > 0, t.messages)
	}
	content, hitStop = textutil.CutAtStop(content, t.stops)
	if rest, ok := strings.CutPrefix(content, t.sent.String()); ok {
		t.send(llm.Delta{Content: rest})
	}
	return llm.Message{Role: llm.RoleAssistant, Content: content, Thinking: cmp.Or(t.thinking.String(), inline)}, hitStop
}

// replyInThinking takes what came as thinking for the reply. A server that waits for a
// closing tag, which the model never writes, files all of it so.
func (t *Text) replyInThinking() (thinking, content string) {
	thinking, content = textutil.SplitThinking(strings.TrimSpace(t.thinking.String()))
	t.send(llm.Delta{Content: content})
	return thinking, content
}

// holdBack splits off the longest end of s that is the beginning of a marker.
func holdBack(s string, markers ...string) (ready, held string) {
	keep := 0
	for _, m := range markers {
		for n := min(len(m)-1, len(s)); n > keep; n-- {
			if strings.HasSuffix(s, m[:n]) {
				keep = n
			}
		}
	}
	return s[:len(s)-keep], s[len(s)-keep:]
}
