package llm_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// A busyServer takes a second for a call, and refuses those beyond its slots.
type busyServer struct {
	slots             int64
	slowness          time.Duration // more for a call, and a 400th of it to refuse one
	inFlight, refused atomic.Int64
}

func (s *busyServer) Generate(context.Context, llm.Request) (llm.Response, error) {
	defer s.inFlight.Add(-1)
	if s.inFlight.Add(1) > s.slots {
		s.refused.Add(1)
		time.Sleep(s.slowness / 400)
		return llm.Response{}, &llm.Error{Kind: llm.ErrRateLimit, Status: 429, Retryable: true}
	}
	time.Sleep(time.Second + s.slowness)
	return llm.Response{Message: llm.Assistant("The answer is 85."), Finish: llm.FinishStop}, nil
}

// sureVotes counts those of 200 votes at once that end with full confidence.
func sureVotes(ctx context.Context, model llm.LLM) int64 {
	var sure atomic.Int64
	var votes sync.WaitGroup
	engine := &reasoning.Engine{LLM: model, Budget: reasoning.Budget{Timeout: -1}}
	for range 200 {
		votes.Go(func() {
			trace, err := engine.Solve(ctx, reasoning.Task{Question: "What is 17 * 5?", Strategy: reasoning.SelfConsistency{}})
			if err == nil && trace.Confidence.Value == 1 {
				sure.Add(1)
			}
		})
	}
	votes.Wait()
	return sure.Load()
}

func TestVotesUnderLoadKeepTheirConfidence(t *testing.T) {
	for _, limit := range []llm.Limit{{InFlight: 8}, {InFlight: 50}, {}} {
		synctest.Test(t, func(t *testing.T) {
			server, start := &busyServer{slots: 8}, time.Now()
			assert.EqualValues(t, 200, sureVotes(t.Context(), llm.WithLimit(llm.WithRetry(server, llm.Retry{}), limit)), limit)
			t.Logf("%+v: %v, %d refused", limit, time.Since(start), server.refused.Load())
			if limit.InFlight == 8 {
				assert.Zero(t, server.refused.Load())
			}
		})
	}
	synctest.Test(t, func(t *testing.T) {
		slow := &busyServer{slots: 8, slowness: 19 * time.Second}
		assert.EqualValues(t, 200, sureVotes(t.Context(), llm.WithLimit(slow, llm.Limit{})), "with slow replies")
	})
	synctest.Test(t, func(t *testing.T) {
		assert.Less(t, sureVotes(t.Context(), llm.WithRetry(&busyServer{slots: 8}, llm.Retry{})), int64(100), "without a limit")
	})
}

// starts makes a call for each context in turn, all at once, and says when each reached the model.
func starts(limit llm.Limit, reply func(call int) error, contexts ...context.Context) (began []string) {
	var mu sync.Mutex
	start := time.Now()
	model := llm.WithLimit(llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		mu.Lock()
		began = append(began, fmt.Sprint(req.Label, "@", time.Since(start)))
		err := reply(len(began))
		mu.Unlock()
		if err == nil {
			time.Sleep(time.Second)
		}
		return llm.Response{}, err
	}), limit)
	var calls sync.WaitGroup
	for i, ctx := range contexts {
		calls.Go(func() { _, _ = model.Generate(ctx, llm.Request{Label: string(rune('a' + i))}) })
		synctest.Wait()
	}
	calls.Wait()
	return began
}

func succeed(int) error { return nil }

func TestCallsWaitInOrderUntilTheyAreCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		impatient, cancel := context.WithTimeout(ctx, time.Millisecond)
		defer cancel()
		assert.Equal(t, []string{"a@0s", "c@1s", "d@2s"}, starts(llm.Limit{InFlight: 1}, succeed, ctx, impatient, ctx, ctx))
		assert.Equal(t, []string{"a@0s", "b@0s", "c@1m0s"}, starts(llm.Limit{PerMinute: 2}, succeed, ctx, ctx, ctx))
	})
}

func TestARateLimitSlowsEveryone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refuseFirst := func(call int) error {
			if call > 1 {
				return nil
			}
			return &llm.Error{Kind: llm.ErrRateLimit, Retryable: true, RetryAfter: 5 * time.Second}
		}
		assert.Equal(t, []string{"a@0s", "a@5s", "b@6s"}, starts(llm.Limit{}, refuseFirst, t.Context(), t.Context()))
	})
}

func TestALimitGivesUpOnAServerThatAlwaysRefuses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := llmtest.New(t).Always("*", failure(llm.ErrRateLimit))
		_, err := llm.WithLimit(llm.WithRetry(fake, llm.Retry{}), llm.Limit{}).Generate(t.Context(), greeting())
		require.ErrorIs(t, err, llm.ErrRateLimit)
		assert.Len(t, fake.Requests(), 6, "the client's own retries are not made as well")
	})
}

func TestAPanicFreesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := llm.WithLimit(llm.Func(func(context.Context, llm.Request) (llm.Response, error) { panic("bug") }), llm.Limit{InFlight: 1})
		for range 2 {
			assert.Panics(t, func() { _, _ = model.Generate(t.Context(), greeting()) })
		}
	})
}
