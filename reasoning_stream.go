package reasoning

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"
)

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
			box      = mailbox{changed: make(chan struct{}, 1)}
			trace    *Trace
			err      = errExited
			panicked any
			running  sync.WaitGroup
		)
		running.Go(func() {
			defer box.close()
			defer func() { panicked = withStack(recover()) }()
			trace, err = e.solve(ctx, task, box.put)
		})
		defer func() {
			cancel()
			running.Wait()
			if panicked != nil {
				panic(panicked)
			}
		}()
		for event, ok := box.take(); ok; event, ok = box.take() {
			if !yield(event, nil) {
				return
			}
		}
		if panicked == nil {
			yield(Event{Kind: EventDone, Trace: trace}, err)
		}
	}
}

// A mailbox carries events from a run to the goroutine that ranges over them. It holds
// more than one for each of the run's goroutines only after the run's time is up.
type mailbox struct {
	changed chan struct{}

	mu       sync.Mutex // guards the rest
	letters  []letter
	closedAt time.Time
}

type letter struct {
	event Event
	taken chan struct{}
}

// catchUpTime is how long a reader may take over the events of a run that has ended.
const catchUpTime = 100 * time.Millisecond

// put is a listener. It leaves out the last event, which Stream sends with the error.
func (m *mailbox) put(event Event) <-chan struct{} {
	if event.Kind == EventDone {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	taken := make(chan struct{})
	m.letters = append(m.letters, letter{event: event, taken: taken})
	m.wake()
	return taken
}

func (m *mailbox) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closedAt = time.Now()
	m.wake()
}

func (m *mailbox) wake() {
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// take waits for the next event, and reports false if there will be none.
func (m *mailbox) take() (Event, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for len(m.letters) == 0 && m.closedAt.IsZero() {
		m.mu.Unlock()
		<-m.changed
		m.mu.Lock()
	}
	if len(m.letters) == 0 {
		return Event{}, false
	}
	if !m.closedAt.IsZero() && time.Since(m.closedAt) > catchUpTime {
		return m.takeText()
	}
	next := m.letters[0]
	m.letters = m.letters[1:]
	close(next.taken)
	return next.event, true
}

// takeText empties m, and returns the final text that was in it, if any, as one event.
// If earlier text is withdrawn, that event comes first.
func (m *mailbox) takeText() (Event, bool) {
	for at, l := range slices.Backward(m.letters) {
		if l.event.Kind == EventWithdrawn {
			m.letters = m.letters[at+1:]
			return l.event, true
		}
	}
	var text strings.Builder
	for _, l := range m.letters {
		if l.event.Kind == EventText {
			text.WriteString(l.event.Text)
		}
	}
	m.letters = nil
	return Event{Kind: EventText, Text: text.String()}, text.Len() > 0
}
