package gateway

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

func anthropicMessages(x *exchange) error {
	var in messagesRequest
	var members map[string]json.RawMessage
	if err := x.read(&in, &members); err != nil {
		return err
	}
	req, err := in.request(x)
	if err := cmp.Or(x.askForTrace(in.Trace), x.takeMembers(&req, members, messagesMembers), err); err != nil {
		return err
	}
	x.streamError = func(f *failure) any { return events{anthropicError(f)} }
	return x.compose(req, &anthropicMessage{x: x, in: &in, id: "msg_" + rand.Text(), blocks: []object{}}, in.Stream)
}

func anthropicOther(*exchange) error {
	return refuse(http.StatusNotFound, "the gateway stores no batches; send each request to POST /v1/messages")
}

// An anthropicMessage is a reply of the Messages API as it is composed.
type anthropicMessage struct {
	x      *exchange
	in     *messagesRequest
	id     string
	blocks []object // those that are done

	open string // "thinking" or "text": the type of the block that is not, and its member with the text
	text strings.Builder

	begun   bool
	pending events
}

// unsigned stands where clients insist on a signature. The model's own travels in a state.
const unsigned = "unsigned"

func (m *anthropicMessage) emit(kind string, event object) {
	if !m.begun {
		m.begun = true
		m.emit("message_start", object{"message": m.whole(llm.Usage{})})
	}
	event["type"] = kind
	m.pending = append(m.pending, event)
}

func (m *anthropicMessage) emitDelta(delta object) {
	m.emit("content_block_delta", object{"index": len(m.blocks), "delta": delta})
}

func (m *anthropicMessage) add(d llm.Delta) events {
	if d == (llm.Delta{}) {
		m.emit("ping", object{})
	}
	if m.in.showsThinking() { // a client that has not asked for it takes the first block for the text
		m.write("thinking", d.Thinking)
	}
	m.write("text", d.Content)
	return m.pending.take()
}

func (m *anthropicMessage) write(kind, text string) {
	if text == "" {
		return
	}
	if m.open != kind {
		m.closeBlock()
		m.open = kind
		m.start(blockOfText(kind, "", ""))
	}
	m.text.WriteString(text)
	m.emitDelta(object{"type": kind + "_delta", kind: text})
}

func blockOfText(kind, text, signature string) object {
	block := object{"type": kind, kind: text}
	if kind == "thinking" {
		block["signature"] = signature
	}
	return block
}

func (m *anthropicMessage) start(block object) {
	m.emit("content_block_start", object{"index": len(m.blocks), "content_block": block})
}

func (m *anthropicMessage) stop(block object) {
	m.emit("content_block_stop", object{"index": len(m.blocks)})
	m.blocks = append(m.blocks, block)
}

func (m *anthropicMessage) closeBlock() {
	if m.open == "" {
		return
	}
	if m.open == "thinking" {
		m.emitDelta(object{"type": "signature_delta", "signature": unsigned})
	}
	m.stop(blockOfText(m.open, m.text.String(), unsigned))
	m.open = ""
	m.text.Reset()
}

func (m *anthropicMessage) end() (events, object) {
	resp := m.x.resp
	m.closeBlock()
	reply := withCallIDs(resp.Message)
	if state := stateOf(reply); state != "" && len(reply.ToolCalls) > 0 { // only a tool loop needs it
		block := object{"type": "redacted_thinking", "data": state}
		m.start(block)
		m.stop(block)
	}
	for _, call := range reply.ToolCalls {
		input := wire.ArgumentObject(call)
		m.start(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}})
		m.emitDelta(object{"type": "input_json_delta", "partial_json": string(input)})
		m.stop(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": input})
	}

	whole := m.whole(resp.Usage)
	whole["stop_reason"] = stopReasons[*openaiFinish(resp)]
	last := object{"delta": object{"stop_reason": whole["stop_reason"], "stop_sequence": nil}, "usage": whole["usage"]}
	if account := m.x.account(); account != nil {
		whole["reasoning"], last["reasoning"] = account, account
	}
	m.emit("message_delta", last)
	m.emit("message_stop", object{})
	return m.pending.take(), whole
}

var stopReasons = map[string]string{"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal", "tool_calls": "tool_use"}

func (m *anthropicMessage) whole(u llm.Usage) object {
	return object{
		"id":            m.id,
		"type":          "message",
		"role":          "assistant",
		"model":         m.x.model,
		"content":       m.blocks,
		"stop_reason":   nil,
		"stop_sequence": nil,
		"usage": object{
			"input_tokens":                max(0, u.InputTokens-u.CachedTokens-u.CacheWriteTokens),
			"cache_read_input_tokens":     u.CachedTokens,
			"cache_creation_input_tokens": u.CacheWriteTokens,
			"output_tokens":               u.OutputTokens,
		},
	}
}

var anthropicErrorTypes = map[int]string{
	http.StatusUnauthorized:          "authentication_error",
	http.StatusForbidden:             "permission_error",
	http.StatusNotFound:              "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_error",
	http.StatusServiceUnavailable:    "overloaded_error",
	http.StatusGatewayTimeout:        "timeout_error",
}

func anthropicError(f *failure) object {
	kind, message := "invalid_request_error", f.message
	if f.status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	if f.kind == "context_length_exceeded" { // clients compact a chat on these words
		message = "prompt is too long: " + message
	}
	return object{"type": "error", "error": object{"type": cmp.Or(anthropicErrorTypes[f.status], kind), "message": message, "code": f.code()}}
}
