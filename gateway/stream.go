package gateway

import (
	"cmp"
	"math"
	"sync"
	"time"

	"github.com/reasoning/reasoning/llm"
)

// A stream sends deltas, and empty ones when there have been none for a while. Until
// the first, an error can still have a status of its own.
type stream struct {
	x       *exchange
	chunkOf func(llm.Delta) any
	cancel  func()

	mu       sync.Mutex
	timer    *time.Timer
	last     time.Time // of the latest chunk
	streamed bool
	stopped  bool
}

func (x *exchange) newStream(chunkOf func(llm.Delta) any, cancel func()) *stream {
	s := &stream{x: x, chunkOf: chunkOf, cancel: cancel, last: time.Now()}
	s.timer = time.AfterFunc(math.MaxInt64, func() {
		if s.mu.TryLock() { // or else something is being sent
			defer s.mu.Unlock()
			s.write(llm.Delta{})
		}
	})
	s.timer.Reset(x.h.keepAlive()) // only now that the function can find it
	return s
}

func (h *Handler) keepAlive() time.Duration { return cmp.Or(max(0, h.KeepAlive), 10*time.Second) }

func (s *stream) send(d llm.Delta) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d != (llm.Delta{}) {
		s.streamed = true
		s.write(d)
	}
}

func (s *stream) write(d llm.Delta) {
	if s.stopped {
		return
	}
	chunk := s.chunkOf(d)
	if chunk == nil && time.Since(s.last) < s.x.h.keepAlive() { // it is not for this client
		return
	} else if chunk == nil {
		chunk = s.chunkOf(llm.Delta{})
	}
	s.last = time.Now()
	if s.x.chunk(chunk) != nil {
		s.stopped = true
		s.cancel()
		return
	}
	s.timer.Reset(s.x.h.keepAlive())
}

// catchUp sends the reply of a model that did not stream.
func (s *stream) catchUp(m llm.Message) {
	s.mu.Lock()
	streamed := s.streamed
	s.mu.Unlock()
	if d := (llm.Delta{Content: m.Content, Thinking: m.Thinking}); !streamed && d != (llm.Delta{}) {
		s.send(d)
	}
}

func (s *stream) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	s.timer.Stop()
}
