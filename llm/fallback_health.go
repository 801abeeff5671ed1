package llm

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

// These bound how long a model that has failed is tried last.
const usualRest, longestRest = 30 * time.Second, 10 * time.Minute

// health decides, from how the calls to a model end, when [WithFallback] rests it.
type health struct {
	mu         sync.Mutex
	restsUntil time.Time
	restBegins chan struct{} // closed when the next rest begins; nil until it is asked for

	lastReply time.Time
	replyTook time.Duration
	silence   time.Duration // what calls that timed out have waited in all, since lastReply
}

// status reports whether the model is resting, and returns a channel that is closed when its
// next rest begins.
func (h *health) status() (isResting bool, restBegins <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.restBegins == nil {
		h.restBegins = make(chan struct{})
	}
	return time.Now().Before(h.restsUntil), h.restBegins
}

// record takes note of a call that has ended. lastOutput is the time of the latest part of its
// stream, or began if there was none.
func (h *health) record(ctx context.Context, err error, began, lastOutput time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	asked, mayPass := retryable(err)
	isOfThisRequest := errors.Is(err, ErrUnavailable) && !mayPass // as when the model wrote a broken tool call
	switch {
	case err == nil:
		h.restsUntil, h.silence = time.Time{}, 0
		h.lastReply, h.replyTook = time.Now(), time.Since(began)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		h.recordTimeout(began, lastOutput)
	case ctx.Err() == nil && isOutage(err) && !isOfThisRequest:
		h.rest(cmp.Or(asked, usualRest))
	}
}

// recordTimeout rests a model that hangs. A deadline alone does not show that, since a run's
// last call may begin with no time left, and one such call would take the model from all runs.
func (h *health) recordTimeout(began, lastOutput time.Time) {
	silent := time.Since(lastOutput)
	wasWriting := silent < lastOutput.Sub(began)
	if wasWriting || h.lastReply.After(began) {
		return
	}
	h.silence += silent
	if h.silence > h.replyTook {
		h.rest(max(usualRest, silent))
	}
}

func (h *health) rest(d time.Duration) {
	if until := time.Now().Add(min(d, longestRest)); until.After(h.restsUntil) {
		h.restsUntil = until
	}
	if h.restBegins != nil {
		close(h.restBegins)
		h.restBegins = nil
	}
}
