package runstate

import (
	"context"
	"encoding/json"
	"sync"
	"time"
)

// This file calls a tool's function within its time, and keeps track of those that outlast it.

// An Invocation is a tool's function at work.
type Invocation struct {
	Name      string
	Func      func(context.Context, json.RawMessage) (string, error)
	Arguments json.RawMessage

	// Result, Err and Panic are set once the function has returned.
	Result string
	Err    error
	Panic  any

	returned chan struct{}
}

// gracePeriod is how long a function that heeds its context gets to return, with its result perhaps.
const gracePeriod = 10 * time.Millisecond

// Run calls the function, and reports whether it has returned by the end of ctx. If not, it
// is still at work, and the fields that it sets must not be read.
func (c *Invocation) Run(ctx context.Context) (hasReturned bool) {
	if ctx.Done() == nil { // it can never be abandoned, so it needs no goroutine
		c.call(ctx)
		return true
	}

	c.returned = make(chan struct{})
	go func() {
		defer close(c.returned)
		c.call(ctx)
	}()
	select {
	case <-c.returned:
		return true
	case <-ctx.Done():
	}
	select {
	case <-c.returned:
		return true
	case <-time.After(gracePeriod):
		return false
	}
}

func (c *Invocation) call(ctx context.Context) {
	defer func() { c.Panic = recover() }()
	c.Err = ErrExited
	c.Result, c.Err = c.Func(ctx, c.Arguments)
}

// Abandoned holds the invocations that had not returned in time. It is safe for concurrent use,
// and the zero value is empty.
type Abandoned struct {
	mu    sync.Mutex
	calls []*Invocation
}

// Add notes an invocation whose Run has reported false.
func (a *Abandoned) Add(c *Invocation) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.calls = append(a.calls, c)
}

// Wait waits until all have returned, for at most patience each. It returns the name of one
// that has not by then, or by the end of ctx, and otherwise "".
func (a *Abandoned) Wait(ctx context.Context, patience time.Duration) (stillRunning string) {
	for c := a.firstRunning(); c != nil; c = a.firstRunning() {
		select {
		case <-c.returned:
		case <-ctx.Done():
			return c.Name
		case <-time.After(patience):
			return c.Name
		}
	}
	return ""
}

// firstRunning returns an invocation that has not returned, or nil, and forgets those that have.
func (a *Abandoned) firstRunning() *Invocation {
	a.mu.Lock()
	defer a.mu.Unlock()
	for len(a.calls) > 0 {
		select {
		case <-a.calls[0].returned:
			a.calls = a.calls[1:]
		default:
			return a.calls[0]
		}
	}
	return nil
}
