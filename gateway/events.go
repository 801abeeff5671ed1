package gateway

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/llm"
)

// This file has what the two APIs share whose replies are lists of typed parts: Responses and Messages.

// events are server-sent ones, each named by its member "type".
type events []object

func (all events) encode() (string, error) {
	var text strings.Builder
	for _, event := range all {
		data, err := json.Marshal(event)
		if err != nil {
			return "", err
		}
		text.WriteString("event: " + event["type"].(string) + "\ndata: ")
		text.Write(data)
		text.WriteString("\n\n")
	}
	return text.String(), nil
}

// A composer builds a reply part by part, and tells of each step as events.
type composer interface {
	// add takes the next piece of the reply. An empty one only keeps the stream alive.
	add(llm.Delta) events
	// end returns the last events, and the whole reply.
	end() (events, object)
}

// compose answers req through c.
func (x *exchange) compose(req llm.Request, c composer, streams bool) error {
	if streams {
		err := x.respond(req, func(d llm.Delta) any {
			if all := c.add(d); all != nil {
				return all
			}
			return nil
		})
		if err != nil {
			return err
		}
		last, _ := c.end()
		return x.chunk(last)
	}
	if err := x.respond(req, nil); err != nil {
		return err
	}
	c.add(llm.Delta{Thinking: x.resp.Message.Thinking, Content: x.resp.Message.Content})
	_, whole := c.end()
	return x.json(http.StatusOK, whole)
}

// A state is the payloads of a message, which a client carries from one request to the next
// as if they were its model's encrypted thinking.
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

// restore gives m the payloads of a state. What another server has encrypted is of no use here.
func restore(m *llm.Message, sealed string) {
	encoded, isOwn := strings.CutPrefix(sealed, statePrefix)
	data, err := base64.StdEncoding.DecodeString(encoded)
	var s state
	if !isOwn || err != nil || json.Unmarshal(data, &s) != nil {
		return
	}
	m.Provider = s.Message
	for i := range m.ToolCalls {
		m.ToolCalls[i].Provider = s.Calls[m.ToolCalls[i].ID]
	}
}

// checkMembers refuses a request with a member that cannot be honoured, and warns of those that
// are not known, which the model's server may not know either.
func (x *exchange) checkMembers(members map[string]json.RawMessage, known []string, refused map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(optionsOf(members, known))) {
		if why, isRefused := refused[name]; isRefused {
			if value := string(members[name]); value != "false" && value != "[]" && value != "0" && value != `""` {
				return badRequest("the gateway cannot honour %s, since %s", name, why)
			}
		} else if len(x.warnings) < maxWarnings {
			x.warnings = append(x.warnings, plain.Line(name, 60)+" was left out")
		}
	}
	return nil
}

const maxWarnings = 20
