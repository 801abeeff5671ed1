package reasoning

import (
	"context"
	"iter"
	"strings"
	"unicode"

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
)

// Stream is like [Engine.Solve], and yields the run's events as they happen, on
// the caller's goroutine. The last is an [EventDone] with the Trace, and only it
// can come with an error. Leaving the loop cancels the run, and waits for it.
//
// Each range over the sequence is a new run.
func (e *Engine) Stream(ctx context.Context, task Task) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var (
			events   = make(chan Event)
			trace    *Trace
			err      = errExited
			panicked any
		)
		go func() {
			defer close(events)
			defer func() { panicked = withStack(recover()) }()
			trace, err = e.solve(ctx, task, func(ev Event) { events <- ev })
		}()
		defer func() {
			cancel()
			for range events { // drained, so that the run can end
			}
			if panicked != nil {
				panic(panicked)
			}
		}()
		for ev := range events {
			if ev.Kind != EventDone && !yield(ev, nil) {
				return
			}
		}
		if panicked == nil {
			yield(Event{Kind: EventDone, Trace: trace}, err)
		}
	}
}

func (s *session) emit(ev Event) {
	s.events.Lock()
	defer s.events.Unlock()
	if s.finished { // an abandoned tool has come back
		return
	}
	s.finished = ev.Kind == EventDone
	if ev.Kind == EventText {
		s.said.WriteString(ev.Text)
	}
	if s.engine.OnEvent != nil {
		s.engine.OnEvent(ev)
	}
	if s.yield != nil {
		s.yield(ev)
	}
}

// listened returns a copy of n's step for an event, or nil if nobody listens.
func (s *session) listened(n *node) *Step {
	if !s.listening {
		return nil
	}
	return new(n.Step)
}

func (s *session) emitStep(kind EventKind, step *Step) {
	if s.listening {
		s.emit(Event{Kind: kind, Label: step.Label, Step: step})
	}
}

// finish sends what has not been streamed of the final text, and the trace.
func (s *session) finish(trace *Trace) {
	if !s.listening {
		return
	}
	s.events.Lock()
	rest, ok := strings.CutPrefix(trace.Text, s.said.String())
	s.events.Unlock()
	if ok && rest != "" {
		s.emit(Event{Kind: EventText, Text: rest})
	}
	s.emit(Event{Kind: EventDone, Trace: trace})
}

// relay makes req stream into events, if anyone listens. The function that it
// returns sends the reply of a model that did not stream.
func (s *session) relay(req *llm.Request, verbatim bool) (flush func(llm.Message)) {
	if !s.listening {
		return func(llm.Message) {}
	}
	var (
		label, next = req.Label, req.OnDelta
		streamed    bool
		text        finalText
	)
	send := func(d llm.Delta) {
		if d.Thinking != "" {
			s.emit(Event{Kind: EventThinking, Label: label, Text: d.Thinking})
		}
		kind, piece := EventDraft, d.Content
		if verbatim {
			kind, piece = text.next(piece)
		}
		if piece != "" {
			s.emit(Event{Kind: kind, Label: label, Text: piece})
		}
	}
	req.OnDelta = func(d llm.Delta) {
		streamed = true
		if send(d); next != nil {
			next(d)
		}
	}
	return func(m llm.Message) {
		if !streamed {
			send(llm.Delta{Content: m.Content, Thinking: m.Thinking})
		}
	}
}

// finalText trims a stream as strings.TrimSpace trims the whole.
type finalText struct {
	kind   EventKind // "" until the first word
	blanks strings.Builder
}

func (f *finalText) next(piece string) (EventKind, string) {
	if f.kind == "" {
		if piece = strings.TrimLeftFunc(piece, unicode.IsSpace); piece == "" {
			return "", ""
		}
		if f.kind = EventText; piece[0] == '<' { // it may be inline thinking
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
