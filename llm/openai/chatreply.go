package openai

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// A chatReply assembles a chat completion. A reply that is not streamed is read
// as a stream of one chunk.
type chatReply struct {
	resp    llm.Response
	text    *wire.Text
	payload payload
	details details
	reason  string
	chosen  bool // a choice has arrived
	refused bool

	calls   []*partialCall
	byID    map[string]*partialCall
	byIndex map[int]*partialCall
}

type partialCall struct {
	id, name  string
	arguments strings.Builder
	extra     json.RawMessage
}

type chunk struct {
	Model   string
	Error   json.RawMessage
	Usage   *chatUsage
	Choices []struct {
		Index          int
		Message, Delta *delta
		FinishReason   string `json:"finish_reason"`
		Error          json.RawMessage
		LogProbs       json.RawMessage
	}
}

type delta struct {
	Content          json.RawMessage // a string or a list of parts
	Refusal          string
	Reasoning        string
	ReasoningContent *string           `json:"reasoning_content"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details"`
	ExtraContent     json.RawMessage   `json:"extra_content"`
	ToolCalls        []callDelta       `json:"tool_calls"`
	FunctionCall     *functionDelta    `json:"function_call"`
}

type callDelta struct {
	Index        *int
	ID           string
	Function     functionDelta
	ExtraContent json.RawMessage `json:"extra_content"`
}

type functionDelta struct {
	Name      string
	Arguments json.RawMessage // a string of JSON, or the object itself
}

func (r *chatReply) read(body io.Reader) error {
	single, err := wire.ReadEvents(body, r.add)
	switch {
	case err != nil:
		return err
	case !r.chosen:
		return wire.Broken("the reply has no choices")
	case r.refused:
		r.reason = "refusal"
	case r.reason == "error" || r.reason == "insufficient_system_resource":
		return wire.Broken("the reply ended with " + r.reason)
	case r.reason == "" && !single:
		return wire.Broken("the stream ended before the reply did")
	case r.reason == "" && r.resp.Usage == llm.Usage{Reported: true}:
		// Ollama, when it cuts off a model that repeats itself: no reason, and zeros.
		r.reason, r.resp.Usage = "length", llm.Usage{}
	}
	return nil
}

func (r *chatReply) add(data []byte) error {
	var ch chunk
	if err := decode(data, &ch); err != nil {
		return err
	}
	r.resp.Model = cmp.Or(ch.Model, r.resp.Model)
	if ch.Usage != nil {
		r.resp.Usage = ch.Usage.counts()
	}
	if wire.Present(ch.Error) {
		return wire.Failure(0, nil, ch.Error)
	}
	for _, choice := range ch.Choices {
		if choice.Index != 0 {
			continue
		}
		if wire.Present(choice.Error) {
			return wire.Failure(0, nil, choice.Error)
		}
		r.chosen, r.reason = true, cmp.Or(r.reason, choice.FinishReason)
		var logProbs struct{ Content []llm.Token }
		if wire.Present(choice.LogProbs) && json.Unmarshal(choice.LogProbs, &logProbs) == nil { // some have another shape
			r.resp.LogProbs = append(r.resp.LogProbs, logProbs.Content...)
		}
		if d := cmp.Or(choice.Delta, choice.Message); d != nil {
			r.addDelta(d, choice.Delta == nil)
		}
	}
	return nil
}

func (r *chatReply) addDelta(d *delta, whole bool) {
	switch {
	case d.ReasoningContent != nil && (*d.ReasoningContent != "" || d.Reasoning == ""):
		r.payload.ThinkingField = "reasoning_content"
		r.text.Think(*d.ReasoningContent)
	case d.Reasoning != "":
		r.payload.ThinkingField = "reasoning"
		r.text.Think(d.Reasoning)
	}
	r.details.add(d.ReasoningDetails, whole)
	if wire.Present(d.ExtraContent) {
		r.payload.ExtraContent = d.ExtraContent
	}
	var parts []struct{ Text string }
	if json.Unmarshal(d.Content, &parts) != nil {
		r.text.Write(textutil.JSONText(d.Content))
	}
	for _, part := range parts {
		r.text.Write(part.Text)
	}
	if d.Refusal != "" {
		r.refused = true
		r.text.Write(d.Refusal)
	}
	if d.FunctionCall != nil {
		d.ToolCalls = append(d.ToolCalls, callDelta{Function: *d.FunctionCall})
	}
	for _, cd := range d.ToolCalls {
		call := r.callFor(cd, whole)
		call.name = cmp.Or(call.name, cd.Function.Name)
		call.arguments.WriteString(textutil.JSONText(cd.Function.Arguments))
		if wire.Present(cd.ExtraContent) {
			call.extra = cd.ExtraContent
		}
	}
}

// callFor finds the call that a piece belongs to. Servers repeat an index for
// different calls, or send none, or no id; so a new id always starts a call,
// and otherwise the id, the index and the name decide, in that order.
func (r *chatReply) callFor(d callDelta, whole bool) *partialCall {
	var call *partialCall
	switch {
	case whole:
	case d.ID != "":
		call = r.byID[d.ID]
	case d.Index != nil && (r.byIndex[*d.Index] != nil || d.Function.Name != ""):
		call = r.byIndex[*d.Index]
	case d.Function.Name == "" && len(r.calls) > 0:
		call = r.calls[len(r.calls)-1]
	}
	// With no id, a name that follows whole arguments starts another call at the same index.
	if call != nil && (d.ID != "" || d.Function.Name == "" || !json.Valid([]byte(call.arguments.String()))) {
		return call
	}
	if r.calls == nil {
		r.byID, r.byIndex = map[string]*partialCall{}, map[int]*partialCall{}
	}
	if n := len(r.calls); n > 0 && !whole && r.calls[n-1].name == "" && r.calls[n-1].id == "" {
		call = r.calls[n-1] // a signature came ahead of its call
	} else {
		call = &partialCall{}
		r.calls = append(r.calls, call)
	}
	call.id, r.byID[d.ID] = d.ID, call
	if d.Index != nil {
		r.byIndex[*d.Index] = call
	}
	return call
}
