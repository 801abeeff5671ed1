package llm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"sync"
	"time"
)

// These bound how long a model that has failed is tried last.
const usualRest, longestRest = 30 * time.Second, 10 * time.Minute

// shortestHang is the least silence that says anything of a model.
const shortestHang = 10 * time.Millisecond

// A gateway's clients can name any model, so the number and the size of those that are kept are bounded.
const maxModels = 1000

type modelKey [sha256.Size]byte

// healthOf returns that of the model which m calls for a Request.Model.
func (m *member) healthOf(model string) *health {
	if m.mark != "" || model == "" || model == ModelName(m.LLM) {
		return &m.own
	}
	key := modelKey(sha256.Sum256([]byte(model)))
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.others[key] == nil {
		if len(m.others) == maxModels {
			clear(m.others)
		}
		m.others[key] = &health{}
	}
	return m.others[key]
}

// health decides, from how the calls to a model end, when [WithFallback] rests it.
type health struct {
	mu         sync.Mutex
	restsUntil time.Time
	restBegins chan struct{} // closed when the next rest begins; nil until it is asked for

	lastReply    time.Time
	replyTook    time.Duration
	firstTimeout time.Time // since lastReply, or zero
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
	mayBeOfRequest := isUnclear(err) || errors.Is(err, ErrUnavailable) && !mayPass // as when the model wrote a broken tool call
	switch {
	case err == nil:
		h.restsUntil, h.firstTimeout = time.Time{}, time.Time{}
		h.lastReply, h.replyTook = time.Now(), time.Since(began)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		h.recordTimeout(began, lastOutput)
	case ctx.Err() == nil && isOutage(err) && !mayBeOfRequest:
		h.rest(cmp.Or(asked, usualRest))
	}
}

// recordTimeout rests a model that hangs. One deadline does not show that, since a run's last call
// may begin with no time left. It takes a silence longer than the last reply, or two in a row.
func (h *health) recordTimeout(began, lastOutput time.Time) {
	silent := time.Since(lastOutput)
	wasWriting := silent < lastOutput.Sub(began)
	if silent < shortestHang || wasWriting || h.lastReply.After(began) {
		return
	}
	if h.firstTimeout.IsZero() {
		h.firstTimeout = time.Now()
	}
	isSecondInARow := !began.Before(h.firstTimeout)
	if silent > h.replyTook || isSecondInARow {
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
