package runstate

import (
	"sync"
	"time"
)

// A Queue carries values from the goroutines of a run to one reader. A writer that waits until
// its value is taken keeps the queue short; one that is out of time need not.
type Queue[T any] struct {
	changed chan struct{}

	mu       sync.Mutex // guards the rest
	values   []T
	taken    []chan struct{} // one for each value
	closedAt time.Time
}

// NewQueue returns an empty queue.
func NewQueue[T any]() *Queue[T] { return &Queue[T]{changed: make(chan struct{}, 1)} }

// Put adds a value, and returns a channel that is closed when the reader takes it.
func (q *Queue[T]) Put(value T) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	taken := make(chan struct{})
	q.values, q.taken = append(q.values, value), append(q.taken, taken)
	q.wake()
	return taken
}

// Close says that no more values will come.
func (q *Queue[T]) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closedAt = time.Now()
	q.wake()
}

func (q *Queue[T]) wake() {
	select {
	case q.changed <- struct{}{}:
	default:
	}
}

// Take waits for the next value. It reports false if there will be none, or if the queue has been
// closed for longer than patience. [Queue.Rest] then has those that are left.
func (q *Queue[T]) Take(patience time.Duration) (value T, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.values) == 0 && q.closedAt.IsZero() {
		q.mu.Unlock()
		<-q.changed
		q.mu.Lock()
	}

	isLate := !q.closedAt.IsZero() && time.Since(q.closedAt) > patience
	if len(q.values) == 0 || isLate {
		return value, false
	}
	value = q.values[0]
	close(q.taken[0])
	q.values, q.taken = q.values[1:], q.taken[1:]
	return value, true
}

// Rest returns the values that have not been taken.
func (q *Queue[T]) Rest() []T {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.values
}
