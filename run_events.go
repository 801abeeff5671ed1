package reasoning

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// A listener is given a run's events, one at a time. If it returns a channel, the run
// waits until that is closed, or its own time is up.
type listener func(Event) (taken <-chan struct{})

// An emitter sends the events of one session.
type emitter struct {
	onEvent func(Event)
	listen  listener

	mu       sync.Mutex      // held while an event is delivered; guards the rest
	streamed strings.Builder // the final text so far
	finished bool
}

func (e *emitter) listening() bool { return e.onEvent != nil || e.listen != nil }

// emit sends an event, and waits for it to be taken, but not beyond r's time limit.
func (r *Run) emit(event Event) {
	taken := r.session.events.deliver(event)
	if taken == nil {
		return
	}
	select {
	case <-taken:
	case <-r.limits.Done():
		awaitCancellation(r.limits)
	}
}

// awaitCancellation returns once the end of ctx has reached the contexts made from it.
// Done is closed before that, so a model could go on to finish a reply that is out of time.
// Cause takes the lock that ctx holds meanwhile.
func awaitCancellation(ctx context.Context) {
	_ = context.Cause(ctx)
}

func (e *emitter) deliver(event Event) (taken <-chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.finished { // an abandoned tool has come back
		return nil
	}
	e.finished = event.Kind == EventDone
	if event.Kind == EventText {
		e.streamed.WriteString(event.Text)
	}
	if event.Kind == EventWithdrawn {
		e.streamed.Reset()
	}
	if e.onEvent != nil {
		e.onEvent(event)
	}
	if e.listen != nil {
		taken = e.listen(event)
	}
	return taken
}

// copyForEvent returns a copy of step, or nil if nobody listens.
func (e *emitter) copyForEvent(step *Step) *Step {
	if !e.listening() {
		return nil
	}
	return new(*step)
}

// emitStep sends what copyForEvent returned.
func (r *Run) emitStep(kind EventKind, step *Step) {
	if step != nil {
		r.emit(Event{Kind: kind, Label: step.Label, Step: step})
	}
}

// withdrawText takes back the final text that has been streamed, if there is any.
func (r *Run) withdrawText(label string) {
	if r.session.events.textSoFar() != "" {
		r.emit(Event{Kind: EventWithdrawn, Label: label})
	}
}

func (e *emitter) textSoFar() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.streamed.String()
}

// emitEnd sends what has not been streamed of the final text, and the trace.
func (r *Run) emitEnd(trace *Trace) {
	if !r.session.events.listening() {
		return
	}
	rest, continues := strings.CutPrefix(trace.Text, r.session.events.textSoFar())
	if !continues {
		r.withdrawText("")
	}
	if rest != "" {
		r.emit(Event{Kind: EventText, Text: rest})
	}
	r.emit(Event{Kind: EventDone, Trace: trace})
}

// A relay turns the pieces of one reply into events.
type relay struct {
	run      *Run
	label    string
	filter   toolcall.Filter
	streamed bool // the model has sent pieces
	hasText  bool // some of them went out as the final text
}

// relay makes req stream into events. It returns nil if nobody listens.
func (r *Run) relay(req *llm.Request, why intent) *relay {
	if !r.session.events.listening() {
		return nil
	}
	relay := &relay{run: r, label: req.Label}
	if r.streams {
		relay.filter = toolcall.Filter{Shape: why.shape, Tools: why.tools, Terse: callsWithoutWords(req.Messages)}
	}
	own := req.OnDelta
	req.OnDelta = func(d llm.Delta) {
		relay.streamed = true
		relay.send(d)
		if own != nil {
			own(d)
		}
	}
	return relay
}

// callsWithoutWords reports whether the latest turn with tool calls has no content.
func callsWithoutWords(messages []llm.Message) bool {
	for _, m := range slices.Backward(messages) {
		if len(m.ToolCalls) > 0 {
			return m.Content == ""
		}
	}
	return false
}

// flush ends a reply, and sends all of it if the model did not stream.
func (r *relay) flush(resp *llm.Response) {
	if r == nil {
		return
	}
	m := &resp.Message
	mayCall := r.filter.Shape == toolcall.UnlessCalls
	isCall := mayCall && (len(m.ToolCalls) > 0 || toolcall.Calls(m.Content, r.filter.Tools).IsCall())
	if isSpoilt := resp.Finish == llm.FinishLength && r.filter.Shape != toolcall.Whole; isCall || isSpoilt {
		r.filter.Shape = toolcall.Draft
	}
	if !r.streamed {
		r.send(llm.Delta{Content: m.Content, Thinking: m.Thinking})
	}
	if isCall {
		r.run.withdrawText(r.label)
		r.send(llm.Delta{Content: r.filter.Held()})
	}
}

func (r *relay) send(d llm.Delta) {
	if d.Thinking != "" {
		r.run.emit(Event{Kind: EventThinking, Label: r.label, Text: d.Thinking})
	}
	draft, text := r.filter.Add(d.Content)
	if draft != "" {
		r.run.emit(Event{Kind: EventDraft, Label: r.label, Text: draft})
	}
	if text == "" {
		return
	}
	if !r.hasText {
		r.hasText = true
		r.run.withdrawText(r.label) // that of an earlier call
	}
	r.run.emit(Event{Kind: EventText, Label: r.label, Text: text})
}
