package gateway

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/reasoning/reasoning/internal/bridge"
	"github.com/reasoning/reasoning/llm"
)

// A state is the payloads of a message, which a client carries from one request to the next
// as if they were its model's encrypted thinking.
//
// A client can edit it. It is not signed, since replicas would need a shared secret; each
// adapter takes from a payload only the thinking and the signatures that it expects.
type state struct {
	Message json.RawMessage            `json:"message,omitempty"`
	Calls   map[string]json.RawMessage `json:"calls,omitempty"` // by ID
}

const statePrefix = "reasoning."

// stateOf returns "" for a message with no payload.
func stateOf(m llm.Message) string {
	s := state{Message: m.Provider, Calls: map[string]json.RawMessage{}}
	for _, call := range m.ToolCalls {
		if call.Provider != nil {
			s.Calls[call.ID] = call.Provider
		}
	}
	data, err := json.Marshal(s)
	if err != nil || s.Message == nil && len(s.Calls) == 0 {
		return ""
	}
	return statePrefix + base64.StdEncoding.EncodeToString(data)
}

// openState decodes what [stateOf] returned into s, and counts its parts as the request's.
// It leaves s alone for what another server has encrypted, which is of no use here.
func (x *exchange) openState(text string, s *state) error {
	encoded, isOwn := strings.CutPrefix(text, statePrefix)
	if !isOwn {
		return nil
	}
	data, _ := base64.StdEncoding.DecodeString(encoded) // a part of it is no JSON
	if err := x.countParts(data); err != nil {
		return err
	}
	var opened state
	if json.Unmarshal(data, &opened) == nil {
		*s = opened
	}
	return nil
}

// restore gives m its payloads. Each goes to one call only, however many have its ID.
func (s state) restore(m *llm.Message) {
	m.Provider = bridge.Signatures(s.Message)
	for i := range m.ToolCalls {
		call := &m.ToolCalls[i]
		call.Provider = bridge.Signatures(s.Calls[call.ID])
		delete(s.Calls, call.ID)
	}
}
