package reasoning

import (
	"strings"
	"sync"
	"unicode"

	"github.com/reasoning/reasoning/internal/defaults"
	"github.com/reasoning/reasoning/internal/think"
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
	choice   *defaults.Choice // if not nil, events are held until it is settled
	held     []Event
}

func (e *emitter) listening() bool { return e.onEvent != nil || e.listen != nil }

// holdUntilSettled keeps events back while the run may yet start over, and forgets any
// that were held before it did.
func (e *emitter) holdUntilSettled(choice *defaults.Choice) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.choice, e.held = nil, nil
	if choice.MayBeObjectedTo() {
		e.choice = choice
	}
}

// emit sends an event, and waits for it to be taken, but not beyond r's time limit.
func (r *Run) emit(event Event) {
	taken := r.session.events.deliver(event)
	if taken == nil {
		return
	}
	select {
	case <-taken:
	case <-r.limits.Done():
	}
}

func (e *emitter) deliver(event Event) (taken <-chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.finished { // an abandoned tool has come back
		return nil
	}
	e.held = append(e.held, event)
	if e.choice != nil && !e.choice.Settled() {
		return nil
	}
	due := e.held
	e.held = e.held[:0]
	for _, event := range due {
		e.finished = event.Kind == EventDone
		if event.Kind == EventText {
			e.streamed.WriteString(event.Text)
		}
		if e.onEvent != nil {
			e.onEvent(event)
		}
		if e.listen != nil {
			taken = e.listen(event)
		}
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

// emitEnd sends what has not been streamed of the final text, and the trace.
func (r *Run) emitEnd(trace *Trace) {
	e := &r.session.events
	if !e.listening() {
		return
	}
	e.mu.Lock()
	rest, ok := strings.CutPrefix(trace.Text, e.streamed.String())
	e.mu.Unlock()
	if ok && rest != "" {
		r.emit(Event{Kind: EventText, Text: rest})
	}
	r.emit(Event{Kind: EventDone, Trace: trace})
}

// A relay turns the pieces of one reply into events.
type relay struct {
	run      *Run
	label    string
	kind     EventKind // of the content
	streamed bool
	text     finalText
}

// relay makes req stream into events of the given kind. It returns nil if nobody listens.
func (r *Run) relay(req *llm.Request, kind EventKind) *relay {
	if !r.session.events.listening() {
		return nil
	}
	relay := &relay{run: r, label: req.Label, kind: kind}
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

// flush sends the reply of a model that did not stream.
func (r *relay) flush(m llm.Message) {
	if r != nil && !r.streamed {
		r.send(llm.Delta{Content: m.Content, Thinking: m.Thinking})
	}
}

func (r *relay) send(d llm.Delta) {
	r.run.session.choice.Settle() // a model is answering
	if d.Thinking != "" {
		r.run.emit(Event{Kind: EventThinking, Label: r.label, Text: d.Thinking})
	}
	kind, piece := r.kind, d.Content
	if kind == EventText {
		kind, piece = r.text.next(piece)
	}
	if piece != "" {
		r.run.emit(Event{Kind: kind, Label: r.label, Text: piece})
	}
}

// finalText trims a stream as strings.TrimSpace trims the whole.
type finalText struct {
	kind    EventKind // "" until it is known whether the reply opens with thinking
	opening string    // what has come until then
	blanks  strings.Builder
}

func (f *finalText) next(piece string) (EventKind, string) {
	if f.kind == "" {
		f.opening = strings.TrimLeftFunc(f.opening+piece, unicode.IsSpace)
		closing, _, undecided := think.Opens(f.opening)
		if undecided {
			return "", ""
		}
		f.kind, piece = EventText, f.opening
		if closing != "" {
			f.kind = EventDraft
		}
	}
	words := strings.TrimRightFunc(piece, unicode.IsSpace)
	blanks := piece[len(words):]
	if words != "" {
		words = f.blanks.String() + words
		f.blanks.Reset()
	}
	f.blanks.WriteString(blanks)
	return f.kind, words
}
