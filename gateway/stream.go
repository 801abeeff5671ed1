package gateway

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/reasoning/reasoning/llm"
)

// stream has the Engine answer req, and sends a chunk for each delta, and an empty one
// when there has been none for a while. Until the first, an error can still have a status
// of its own. chunkOf returns nil for a delta that is not for this client.
//
// The run has a goroutine of its own, so that this one can write while the run is silent.
func (x *exchange) stream(ctx context.Context, req llm.Request, chunkOf func(llm.Delta) any) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	deltas := make(chan llm.Delta, 8)
	var panicked any
	go func() {
		defer close(deltas)
		defer func() {
			if p := recover(); p != nil {
				panicked = fmt.Sprintf("%v\n\n%s", p, debug.Stack())
			}
		}()
		streamed := false
		req.OnDelta = func(d llm.Delta) {
			if d != (llm.Delta{}) {
				streamed = true
				deltas <- d
			}
		}
		if x.resp, x.trace, err = x.h.Engine.Respond(ctx, req); err == nil && !streamed {
			req.OnDelta(llm.Delta{Content: x.resp.Message.Content, Thinking: x.resp.Message.Thinking})
		}
	}()

	every := cmp.Or(max(0, x.h.KeepAlive), 10*time.Second)
	silence := time.NewTicker(every)
	defer silence.Stop()
	for gone := false; ; {
		d, open := llm.Delta{}, true
		select {
		case d, open = <-deltas:
		case <-silence.C:
		}
		if !open && panicked != nil {
			panic(panicked)
		} else if !open {
			return err
		}
		if chunk := chunkOf(d); chunk != nil && !gone {
			if gone = x.chunk(chunk) != nil; gone {
				cancel() // and the deltas are drained, so that the run can end
			}
			silence.Reset(every)
		}
	}
}
