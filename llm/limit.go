package llm

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"
)

// A Limit bounds the calls to a model. A field that is not above zero sets no bound.
type Limit struct {
	// InFlight is the most calls at once.
	InFlight int
	// PerMinute is the most that begin in any minute, retries included.
	PerMinute int
}

const (
	// firstPause is for a rate limit that names no time. It doubles while no call succeeds.
	firstPause   = 250 * time.Millisecond
	longestPause = time.Minute
	// maxRefusals is how often a call may be refused while no other succeeds.
	maxRefusals = 6
)

// WithLimit returns an LLM that holds all calls to next, from any number of runs, to a limit.
// They wait in the order in which they came, until their contexts end.
//
// A rate limit of the server's slows them all: none begins for as long as it asks, and half as
// many go on at once, a number that grows back as they succeed. So even the zero Limit finds
// what a server allows. The call that was refused goes again first, in place of the client's own
// retry. It fails after six refusals with no other call in flight and no success between them,
// or if the server asks for over a minute.
//
// Under [WithFallback], no call waits for a model that has refused or failed: the refused call
// and those in the queue go to the next model. So does one that PerMinute would hold past its deadline.
func WithLimit(next LLM, limit Limit) LLM {
	return &limiter{middleware: middleware{next}, limit: limit, window: math.Inf(1)}
}

type limiter struct {
	middleware
	limit Limit

	mu          sync.Mutex
	waiting     list.List // of *waiter
	inFlight    int
	window      float64     // how many the server seems to take at once
	begun       []time.Time // in the last minute, if there is a PerMinute
	pausedUntil time.Time
	pauses      int // so far; calls that began before the latest say nothing new by failing
	successes   int
	timer       *time.Timer
}

// A waiter is a call in the queue.
type waiter struct {
	ctx  context.Context
	done chan struct{} // closed when it is taken from the queue
	err  error         // nil if it may then begin
}

type limiterKey struct{}

// limiterOf returns the limiter that a call has passed, or nil.
func limiterOf(ctx context.Context) *limiter {
	l, _ := ctx.Value(limiterKey{}).(*limiter)
	return l
}

func (l *limiter) Generate(ctx context.Context, req Request) (Response, error) {
	streamed := watchStream(&req)
	ctx = context.WithValue(ctx, limiterKey{}, l)
	_, hasFallback := fallbackOf(ctx)
	var spent Usage
	var refusal error
	for refusals, successes := 0, 0; ; {
		if err := l.enter(ctx, refusal != nil); err != nil {
			if refusal != nil {
				err = fmt.Errorf("%w, while waiting to retry after: %w", err, refusal)
			}
			return Response{Usage: spent}, err
		}
		resp, err := l.call(ctx, req, refusals)
		spent = spent.Add(resp.Usage)
		resp.Usage = spent
		asked, mayPass := retryable(err)
		if !errors.Is(err, ErrRateLimit) || !mayPass || *streamed || asked > longestPause || hasFallback {
			return resp, err
		}

		l.mu.Lock()
		if successes != l.successes {
			refusals, successes = 0, l.successes
		}
		if l.inFlight == 0 { // beside others, it may only have been one too many
			refusals++
		}
		l.mu.Unlock()
		refusal = err
		if refusals == maxRefusals {
			return resp, err
		}
	}
}

// call makes one that has entered, and lets it leave even if it panics.
func (l *limiter) call(ctx context.Context, req Request, refusals int) (resp Response, err error) {
	l.mu.Lock()
	pausesBefore := l.pauses
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		switch {
		case err == nil:
			l.successes++
			l.window += 1 / l.window
		case errors.Is(err, ErrRateLimit):
			asked, _ := retryable(err)
			l.slowDown(cmp.Or(asked, firstPause<<refusals), pausesBefore == l.pauses)
		}
		l.inFlight--
		l.admit()
	}()
	return l.next.Generate(ctx, req)
}

func (l *limiter) slowDown(pause time.Duration, isNews bool) {
	if until := time.Now().Add(min(pause, longestPause)); until.After(l.pausedUntil) {
		l.pausedUntil = until
	}
	l.handOverWaiting()
	if isNews {
		l.pauses++
		l.window = max(1, min(l.window, float64(l.inFlight))/2)
	}
}

// errLeftQueue sends a waiting call to the next model. It is not Retryable, since it is no news
// of the model, and so does not lengthen its rest.
var errLeftQueue = &Error{Kind: ErrUnavailable, Message: "it failed another call while this one waited",
	Remedy: "try again later"}

// enter waits until a call may begin, and counts it.
func (l *limiter) enter(ctx context.Context, goesFirst bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	self := &waiter{ctx: ctx, done: make(chan struct{})}
	l.mu.Lock()
	if err := l.handOver(ctx); err != nil {
		l.mu.Unlock()
		return err
	}
	place := l.waiting.PushBack(self)
	if goesFirst {
		l.waiting.MoveToFront(place)
	}
	l.admit()
	l.mu.Unlock()

	restBegins, _ := fallbackOf(ctx)
	select {
	case <-self.done:
		return self.err
	case <-ctx.Done():
	case <-restBegins:
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-self.done: // at the same time
		if self.err == nil {
			l.inFlight--
		}
	default:
		l.waiting.Remove(place)
	}
	l.admit()
	return cmp.Or(ctx.Err(), error(errLeftQueue))
}

// handOver returns the error with which a call goes to its fallback, if it has one and would
// wait for a pause to end, or past its deadline. The caller holds the lock.
func (l *limiter) handOver(ctx context.Context) error {
	if _, hasFallback := fallbackOf(ctx); !hasFallback {
		return nil
	}
	wait := l.untilStart()
	deadline, hasDeadline := ctx.Deadline()
	isTooLate := wait > 0 && hasDeadline && time.Until(deadline) <= wait
	if !isTooLate && !time.Now().Before(l.pausedUntil) {
		return nil
	}
	return &Error{Kind: ErrRateLimit, Message: "no call may begin for " + wait.Round(time.Millisecond).String(),
		Remedy: "try again then", Retryable: true, RetryAfter: wait}
}

// handOverWaiting takes from the queue the calls that are to go to their fallbacks.
func (l *limiter) handOverWaiting() {
	for place := l.waiting.Front(); place != nil; {
		w, next := place.Value.(*waiter), place.Next()
		if w.err = l.handOver(w.ctx); w.err != nil {
			l.waiting.Remove(place)
			close(w.done)
		}
		place = next
	}
}

// enterAgain is for the retry of a call that has entered.
func (l *limiter) enterAgain(ctx context.Context) error {
	for {
		l.mu.Lock()
		if err := l.handOver(ctx); err != nil {
			l.mu.Unlock()
			return err
		}
		wait := l.takeStart()
		l.mu.Unlock()
		if wait == 0 {
			return nil
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// admit lets calls begin as far as they may, and sets a timer if the next waits only for time.
func (l *limiter) admit() {
	if l.timer != nil {
		l.timer.Stop()
	}
	for l.waiting.Len() > 0 && l.hasRoom() {
		if wait := l.takeStart(); wait > 0 {
			l.timer = time.AfterFunc(wait, func() {
				l.mu.Lock()
				defer l.mu.Unlock()
				l.admit()
			})
			return
		}
		l.inFlight++
		close(l.waiting.Remove(l.waiting.Front()).(*waiter).done)
		if l.untilStart() > 0 {
			l.handOverWaiting()
		}
	}
}

func (l *limiter) hasRoom() bool {
	return (l.limit.InFlight <= 0 || l.inFlight < l.limit.InFlight) && float64(l.inFlight+1) <= l.window
}

// takeStart counts the start of a call, or returns how long it has to wait for one.
func (l *limiter) takeStart() time.Duration {
	wait := l.untilStart()
	if wait == 0 && l.limit.PerMinute > 0 {
		l.begun = append(l.begun, time.Now())
	}
	return wait
}

// untilStart returns how long a pause or PerMinute keeps any call from beginning.
func (l *limiter) untilStart() time.Duration {
	now := time.Now()
	if wait := l.pausedUntil.Sub(now); wait > 0 {
		return wait
	}
	for len(l.begun) > 0 && now.Sub(l.begun[0]) >= time.Minute {
		l.begun = l.begun[1:]
	}
	if l.limit.PerMinute > 0 && len(l.begun) >= l.limit.PerMinute {
		return time.Minute - now.Sub(l.begun[0])
	}
	return 0
}
