// Package bridge holds what the bridges to other frameworks share.
package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// Model returns e's model under a strategy, or for "" as it is. A request with stop strings
// goes to the model as it is too: its agent reads a protocol of its own in the text. Under a
// MinConfidence it is refused instead.
func Model(e *reasoning.Engine, strategy string) llm.LLM {
	engine := *cmp.Or(e, &reasoning.Engine{})
	engine.ReasonAfterTools = true
	return llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		switch {
		case strategy == "":
		case len(req.Stop) == 0:
			if _, err := engine.Strategy(strategy); err != nil {
				return llm.Response{}, err
			}
			req.Model += "+" + strategy
		case engine.MinConfidence > 0:
			return llm.Response{}, runstate.ErrUnchecked("the request has stop strings")
		}
		resp, _, err := engine.Respond(ctx, req)
		return resp, err
	})
}

// A Call asks another framework's model. It writes the reply's text, and returns the rest
// of the reply and the framework's reason for stopping.
type Call func(ctx context.Context, req llm.Request, text *wire.Text) (resp llm.Response, reason string, err error)

// LLM returns a model that keeps the contract of [llm.LLM]. It makes no retries, since those are
// the framework's. A schema is put in the prompt.
func LLM(name string, call Call) llm.LLM { return foreign{name: name, call: call} }

type foreign struct {
	name string
	call Call
}

func (f foreign) ModelName() string { return f.name }

func (f foreign) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	checked := req
	checked.Model = "its own"
	if err := cmp.Or(ctx.Err(), wire.Check(checked)); err != nil {
		return llm.Response{}, err
	}
	if len(req.Schema) > 0 {
		req.Messages = wire.WithSchemaPrompt(req.Messages, req.Schema)
	}
	text := wire.NewText(req)
	resp, reason, err := f.call(ctx, req, text)
	if err != nil {
		return llm.Response{Usage: resp.Usage}, wire.Typed(ctx, err)
	}
	if req.Effort != "" {
		resp.Warnings = append(resp.Warnings, "an effort does not cross the bridge; set it on the framework's model")
	}
	return wire.Finish(ctx, req, resp, text, reason), nil
}

// Unsupported returns the error for a part of a request that cannot cross.
func Unsupported(what any) error {
	return &llm.Error{Kind: llm.ErrUnsupported, Message: fmt.Sprint(what, " does not cross the bridge"), Remedy: "leave it out"}
}

// Convert gives a value of one type as another, through JSON.
func Convert[T any](from any) (to T, err error) {
	data, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(data, &to)
	}
	return to, err
}

// payloadKey is where our payload travels among a framework's extra members, and where theirs
// travel in our payload.
const payloadKey = "reasoning_payload"

// Extras returns a payload as a framework's extra members.
func Extras(payload json.RawMessage) map[string]any {
	var wrapped map[string]map[string]any
	switch {
	case len(payload) == 0:
		return nil
	case json.Unmarshal(payload, &wrapped) == nil && wrapped[payloadKey] != nil:
		return wrapped[payloadKey]
	}
	return map[string]any{payloadKey: string(payload)}
}

// Payload is the inverse of [Extras].
func Payload(extras map[string]any) json.RawMessage {
	if own, ok := extras[payloadKey].(string); ok {
		return json.RawMessage(own)
	}
	if len(extras) == 0 {
		return nil
	}
	payload, _ := json.Marshal(map[string]any{payloadKey: extras}) // what JSON cannot hold does not cross
	return payload
}

// Signatures returns a payload that a gateway's client has handed back. Of a framework's extra
// members it keeps only the signed thinking, since others, such as the name of a cache, could
// reach what its server has stored. Any other payload is for the adapter that made it to check.
func Signatures(payload json.RawMessage) json.RawMessage {
	var wrapped map[string]json.RawMessage
	if json.Unmarshal(payload, &wrapped) != nil || wrapped[payloadKey] == nil {
		return payload
	}
	var extras map[string]any
	_ = json.Unmarshal(wrapped[payloadKey], &extras) // anything but an object has none
	maps.DeleteFunc(extras, func(name string, value any) bool {
		_, isText := value.(string)
		return !isText || !namesThinking().MatchString(name)
	})
	return Payload(extras)
}

// namesThinking matches a part, since each of a framework's plugins has a prefix of its own.
var namesThinking = lazy.Regexp(`(?i)(signature|thinking|reasoning[-_]content)$`)
