package reasoning

import (
	"context"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// An Event is something that happened in a run. The events of parallel branches
// are interleaved; Label tells them apart.
//
// Its JSON is for a browser, and leaves the server's own text out: see [Event.MarshalJSON].
type Event struct {
	Kind  EventKind `json:"kind"`
	Label string    `json:"label,omitempty"`
	// Text is the next piece, for EventDraft, EventThinking and EventText.
	Text string `json:"text,omitempty"`
	// Step is set for EventStart and EventStep. Only a note brings the steps under it.
	Step *Step `json:"step,omitempty"`
	// Trace is set for EventDone, and so is Error if the run has failed or paused.
	Trace *Trace `json:"trace,omitempty"`
	Error *Error `json:"error,omitempty"`
}

// MarshalJSON keeps what kind of thing a step is and how it ended, and the outcome of a trace. It leaves out
// prompts, drafts, thinking, the results of tools and the text of errors, which may quote instructions and
// passages. To store all of it, marshal the Step or the Trace.
func (e Event) MarshalJSON() ([]byte, error) {
	if e.Kind != EventText {
		e.Text = ""
	}
	if s := e.Step; s != nil {
		e.Step = &Step{
			Kind: s.Kind, Label: s.Label, Name: s.Name, Stop: s.Stop, Fate: s.Fate,
			Approved: s.Approved, Replayed: s.Replayed, Usage: s.Usage, Duration: s.Duration,
		}
	}
	if t := e.Trace; t != nil {
		e.Trace = &Trace{
			Question: t.Question, Answer: t.Answer, Text: t.Text, Citations: t.Citations, Partial: t.Partial,
			Confidence: t.Confidence, Stop: t.Stop, Strategy: t.Strategy, Pending: t.Pending, InDoubt: t.InDoubt,
			Usage: t.Usage, Start: t.Start, Duration: t.Duration,
		}
	}
	type fields Event // without this method
	return json.Marshal(fields(e))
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

// callModel calls the model of the given name, within the Observer's Call.
func (o Observer) callModel(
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

// Stream is like [Engine.Solve], and yields the run's events as they happen, on
// the caller's goroutine. The last is an [EventDone] with the Trace, and only it
// can come with an error. Leaving the loop cancels the run, and waits for it.
//
// The run waits for the loop, but not beyond its timeout or the end of ctx. If the loop
// is still behind by then, it skips to the rest of the final text and the last event.
//
// Each range over the sequence is a new run.
func (e *Engine) Stream(ctx context.Context, task Task) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var (
			queue    = runstate.NewQueue[Event]()
			trace    *Trace
			err      = runstate.ErrExited
			panicked any
			running  sync.WaitGroup
		)
		running.Go(func() {
			defer queue.Close()
			defer func() { panicked = runstate.WithStack(recover()) }()
			trace, err = e.solve(ctx, task, func(event Event) <-chan struct{} {
				if event.Kind == EventDone { // it is sent below, with the error
					return nil
				}
				return queue.Put(event)
			})
		})
		defer func() {
			cancel()
			running.Wait()
			if panicked != nil {
				panic(panicked)
			}
		}()
		for event, ok := queue.Take(catchUpTime); ok; event, ok = queue.Take(catchUpTime) {
			if !yield(event, nil) {
				return
			}
		}
		for _, event := range onlyFinalText(queue.Rest()) {
			if !yield(event, nil) {
				return
			}
		}
		if panicked == nil {
			yield(Event{Kind: EventDone, Trace: trace, Error: ErrorOf(err)}, err)
		}
	}
}

// catchUpTime is how long a reader may take over the events of a run that has ended.
const catchUpTime = 100 * time.Millisecond

// onlyFinalText returns the fewest events that bring the final text to where these would.
func onlyFinalText(events []Event) (fewest []Event) {
	var text strings.Builder
	for _, event := range events {
		if event.Kind == EventWithdrawn {
			fewest = []Event{event}
			text.Reset()
		}
		if event.Kind == EventText {
			text.WriteString(event.Text)
		}
	}
	if text.Len() > 0 {
		fewest = append(fewest, Event{Kind: EventText, Text: text.String()})
	}
	return fewest
}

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
	case <-r.timeLimit.Done():
		awaitCancellation(r.timeLimit)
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
func (r *Run) emitEnd(trace *Trace, err error) {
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
	r.emit(Event{Kind: EventDone, Trace: trace, Error: ErrorOf(err)})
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
		relay.filter = toolcall.Filter{
			Shape:            why.shape,
			KeepsIndentation: why.keepsIndentation,
			Tools:            why.tools,
			Terse:            callsWithoutWords(req.Messages),
		}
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
	isCall := r.filter.Shape == toolcall.UnlessCalls && toolcall.IsCall(*m, r.filter.Tools)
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
