package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// An outageWatch notices the calls of one run that the server has failed. A strategy may
// make light of them, and its result would then say more of the server than of itself.
type outageWatch struct {
	mu      sync.Mutex
	outage  error
	replies int
}

type watchKey struct{}

// in returns a context under which w sees the calls of an Engine from [watched].
func (w *outageWatch) in(ctx context.Context) context.Context {
	return context.WithValue(ctx, watchKey{}, w)
}

// watched returns a copy of e that reports its calls to the watch in their context.
func watched(e *reasoning.Engine) *reasoning.Engine {
	with := *e
	with.Observer.Call = func(ctx context.Context, req llm.Request) (context.Context, func(llm.Response, error)) {
		w, isWatched := ctx.Value(watchKey{}).(*outageWatch)
		end := func(llm.Response, error) {}
		if e.Observer.Call != nil {
			ctx, end = e.Observer.Call(ctx, req)
		}
		return ctx, func(resp llm.Response, err error) {
			if isWatched {
				w.note(err)
			}
			end(resp, err)
		}
	}
	return &with
}

func (w *outageWatch) note(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case err == nil:
		w.replies++
	case w.outage == nil && isOneOf(err, llm.ErrUnavailable, llm.ErrUnreachable, llm.ErrRateLimit, llm.ErrQuota, llm.ErrAuth):
		w.outage = err
	}
}

// failure returns why a run cannot be graded, or nil.
func (w *outageWatch) failure(ctx context.Context, q *Question, trace *reasoning.Trace, runErr error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	isBroken := trace.Stop == reasoning.StopError || trace.Stop == reasoning.StopCancelled
	waitsInVain := trace.Stop == reasoning.StopPaused && (q.Calls == nil || q.Answer != "")
	wasSilent := w.replies == 0 && errors.Is(runErr, context.DeadlineExceeded)
	switch {
	case runErr != nil && (ctx.Err() != nil || isBroken || waitsInVain || wasSilent):
		return runErr
	case w.outage != nil && (runErr != nil || trace.Failures > 0):
		return fmt.Errorf("a call failed: %w", w.outage)
	}
	return nil
}

func isOneOf(err error, kinds ...error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}
