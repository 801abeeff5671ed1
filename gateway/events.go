package gateway

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/reasoning/reasoning/llm"
)

// This file has what the two APIs share whose replies are lists of typed parts: Responses and Messages.

// events are server-sent ones, each named by its member "type".
type events []object

// take returns the events, and leaves none.
func (all *events) take() events {
	taken := *all
	*all = nil
	return taken
}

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
