package reasoning

import (
	"context"

	"github.com/reasoning/reasoning/llm"
)

// An Event is something that happened in a run. The events of parallel branches
// are interleaved; Label tells them apart.
type Event struct {
	Kind  EventKind
	Label string
	// Text is the next piece, for EventDraft, EventThinking and EventText.
	Text string
	// Step is set for EventStart and EventStep. Only a note brings the steps under it.
	Step *Step
	// Trace is set for EventDone.
	Trace *Trace
}

// An EventKind says what an [Event] is about. More kinds may be added.
type EventKind string

// The kinds of event.
const (
	EventStart    EventKind = "start"    // a step has begun
	EventStep     EventKind = "step"     // a step has ended, or a note was made
	EventDraft    EventKind = "draft"    // a piece of a reply that may be thrown away
	EventThinking EventKind = "thinking" // a piece of a model's thinking
	EventText     EventKind = "text"     // a piece of the final reply, Trace.Text
	EventDone     EventKind = "done"     // the last event

	// EventWithdrawn says that the pieces of [EventText] so far were not the final reply after
	// all, as when a model writes at length and then calls a tool. The text starts afresh.
	EventWithdrawn EventKind = "withdrawn"
)

// An Observer stands around the parts of a run, for tracing and metrics; package
// otelreasoning has one. Each function is called as its part begins, possibly on several
// goroutines at once. It returns the context for that part, and a function to call when
// the part ends. Any of the three may be nil.
//
// Unlike Engine.OnEvent, it does not make the model stream.
type Observer struct {
	Run func(context.Context, Task) (context.Context, func(*Trace, error))
	// Step is for strategies and tool calls.
	Step func(context.Context, Step) (context.Context, func(Step, error))
	// Call gets a request whose Model is filled in, if the client names its own.
	Call func(context.Context, llm.Request) (context.Context, func(llm.Response, error))
}

// call makes a call to a model of the given name.
func (o Observer) call(
	ctx context.Context, model llm.LLM, name string, req llm.Request,
) (resp llm.Response, err error) {
	if o.Call != nil {
		named := req
		named.Model = name
		var end func(llm.Response, error)
		ctx, end = o.Call(ctx, named)
		defer func() { end(resp, err) }()
	}
	return model.Generate(ctx, req)
}
