package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/reasoning/reasoning/internal/prompt"
)

// This file calls a tool's function, within its time.

// defaultToolTimeout is for a Tool that sets none.
const defaultToolTimeout = time.Minute

// invoke calls the tool's function. If that does not return in time it is abandoned, and
// running is a channel that is closed when it has.
func (r *Run) invoke(ctx context.Context, use *toolUse) (out outcome, running <-chan struct{}) {
	use.begun = true
	r.session.mu.Lock()
	delete(r.session.job.approved, r.callID)
	r.session.mu.Unlock()
	if timeout := cmp.Or(use.tool.Timeout, defaultToolTimeout); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	call := &invocation{name: use.tool.Name, f: use.tool.Func, args: use.args, done: make(chan struct{})}
	if ctx.Done() == nil { // it can never be abandoned, so it needs no goroutine
		call.run(r.carry(ctx))
		return call.out, nil
	}
	go call.run(r.carry(ctx))
	select {
	case <-call.done:
		return call.out, nil
	case <-ctx.Done():
	}
	// A tool that heeds its context needs a moment to return, with its result perhaps.
	select {
	case <-call.done:
		return call.out, nil
	case <-time.After(10 * time.Millisecond):
		return outcome{failure: use.phrase("tool.timed_out")}, call.done
	}
}

// An invocation is a tool's function at work.
type invocation struct {
	name string
	f    func(context.Context, json.RawMessage) (string, error)
	args json.RawMessage
	out  outcome // set once done is closed
	done chan struct{}
}

func (c *invocation) run(ctx context.Context) {
	defer close(c.done)
	defer func() {
		if p := recover(); p != nil {
			c.out.failure = prompt.NewFeedback("tool.panicked", prompt.Values{"name": c.name, "value": fmt.Sprint(p)})
		}
	}()
	c.out.failure = errExited
	c.out.text, c.out.failure = c.f(ctx, c.args)
}
