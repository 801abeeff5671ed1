package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// Retry says how failed calls are repeated. The zero value is the default.
//
// A call is repeated if its [Error] is Retryable, or if it failed with a bare
// [ErrRateLimit], [ErrUnavailable] or [ErrUnreachable]; but never once a part
// of its stream has reached the caller. Under [WithLimit], rate limits are left to that.
type Retry struct {
	// MaxAttempts includes the first. Default 3; 1 turns retries off.
	MaxAttempts int
	// BaseDelay is the longest first wait, which doubles with each attempt. The
	// real wait is between half of it and all of it. Default 500ms.
	BaseDelay time.Duration
	// MaxDelay caps each wait. Default 1m. If the server asks for more than both
	// MaxDelay and a minute, its error is returned at once.
	MaxDelay time.Duration
	// BeforeAttempt runs before every attempt, counted from 1. It is the place
	// for a rate limiter, which may block. Its error ends the call.
	BeforeAttempt func(ctx context.Context, req Request, attempt int) error
}

// WithRetry returns an LLM that repeats failed calls to next. The clients in
// llm/openai and llm/ollama have it built in.
func WithRetry(next LLM, policy Retry) LLM {
	policy.MaxAttempts = cmp.Or(policy.MaxAttempts, 3)
	policy.BaseDelay = cmp.Or(policy.BaseDelay, 500*time.Millisecond)
	policy.MaxDelay = cmp.Or(policy.MaxDelay, time.Minute)
	return &retrier{middleware: middleware{next}, Retry: policy}
}

// longWait is where a limit is no longer by the minute, so that an early retry cannot pass.
const longWait = time.Minute

type retrier struct {
	middleware
	Retry
}

func (r *retrier) Generate(ctx context.Context, req Request) (Response, error) {
	streamed, limiter := watchStream(&req), limiterOf(ctx)
	var spent Usage
	backoff := max(0, min(r.BaseDelay, r.MaxDelay))
	for attempt := 1; ; attempt++ {
		if limiter != nil && attempt > 1 {
			if err := limiter.enterAgain(ctx); err != nil {
				return Response{Usage: spent}, err
			}
		}
		if r.BeforeAttempt != nil {
			if err := r.BeforeAttempt(ctx, req, attempt); err != nil {
				return Response{Usage: spent}, err
			}
		}
		resp, err := r.next.Generate(ctx, req)
		spent = spent.Add(resp.Usage)
		resp.Usage = spent
		asked, ok := retryable(err)
		isForLimiter := limiter != nil && errors.Is(err, ErrRateLimit)
		if !ok || *streamed || isForLimiter || asked > max(r.MaxDelay, longWait) || attempt >= r.MaxAttempts || ctx.Err() != nil {
			return resp, err
		}
		wait := backoff/2 + rand.N(backoff/2+1)
		if asked > 0 {
			// Jitter here too, or parallel samples would all come back at once.
			wait = min(asked+rand.N(asked/10+1), r.MaxDelay)
		}
		backoff = max(0, min(2*backoff, r.MaxDelay))
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
			return resp, err // the server's error says more than a timeout would
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return resp, fmt.Errorf("%w, while waiting to retry after: %w", ctx.Err(), err)
		}
	}
}

func retryable(err error) (after time.Duration, ok bool) {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.RetryAfter, e.Retryable
	}
	return 0, errors.Is(err, ErrRateLimit) || errors.Is(err, ErrUnavailable) || errors.Is(err, ErrUnreachable)
}
