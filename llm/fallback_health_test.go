package llm_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/llm/openai"
)

// taking returns a model that takes some time, and then answers "first" or fails with err.
func taking(d time.Duration, err error) llm.LLM {
	return llm.Func(func(ctx context.Context, _ llm.Request) (llm.Response, error) {
		select {
		case <-time.After(d):
			return llm.Response{Message: llm.Assistant("first"), Finish: llm.FinishStop}, err
		case <-ctx.Done():
			return llm.Response{}, ctx.Err()
		}
	})
}

func spareModel(t *testing.T) llm.LLM { return llmtest.New(t).Always("*", llmtest.Text("spare")) }

// replyWithin returns the text of a reply, or "" if the call fails.
func replyWithin(ctx context.Context, timeout time.Duration, model llm.LLM) string {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	resp, err := model.Generate(ctx, greeting())
	if err != nil {
		return ""
	}
	return resp.Message.Content
}

// answeredOf50 counts the replies to 50 calls at once, each of which has 10 seconds.
func answeredOf50(ctx context.Context, model llm.LLM) int {
	var answered atomic.Int64
	var calls sync.WaitGroup
	for range 50 {
		calls.Go(func() {
			if replyWithin(ctx, 10*time.Second, model) != "" {
				answered.Add(1)
			}
		})
	}
	calls.Wait()
	return int(answered.Load())
}

func TestOnlyAStatusOrACodeRestsAModel(t *testing.T) {
	for _, c := range []struct {
		status     int
		members    string
		this, next string // who answers the call that is refused, and the one after it
	}{
		{402, `"message":"x"`, "spare", "spare"},
		{400, `"message":"x","type":"budget_exceeded","param":"None","code":"400"`, "spare", "spare"},
		{403, `"message":"Key limit exceeded","code":403`, "spare", "first"},
		{403, `"message":"余额不足"`, "spare", "first"},
		{400, `"message":"余额不足","code":"1113"`, "spare", "first"},
		{400, `"message":"account_disabled is too deep a schema"`, "spare", "first"},
		{400, `"message":"Invalid value: 'insufficient_quota'","param":"verbosity"`, "", "first"},
		{403, `"message":"Your input was flagged"`, "", "first"},
		{401, `"message":"Incorrect API key"`, "", "first"},
		{400, `"message":"messages is empty"`, "", "first"},
	} {
		server := testkit.StartServer(t, testkit.Reply{Status: c.status, Body: `{"error":{` + c.members + `}}`},
			testkit.Reply{Body: `{"choices":[{"message":{"content":"first"},"finish_reason":"stop"}]}`})
		model := llm.WithFallback(openai.New(openai.Config{BaseURL: server.URL, Model: "m"}), spareModel(t))
		assert.Equal(t, c.this, replyWithin(t.Context(), time.Minute, model), c.members)
		assert.Equal(t, c.next, replyWithin(t.Context(), time.Minute, model), c.members)
	}
}

func TestEachModelOfAServerRestsByItself(t *testing.T) {
	down := llmtest.Fail(llm.ErrUnavailable)
	first := llmtest.New(t, down, llmtest.Text("first"), llmtest.Text("first"), down)
	model := llm.WithFallback(namedModel{first, "usual"}, spareModel(t))
	for i, call := range []struct{ model, want string }{
		{"huge", "spare"}, {"huge", "spare"}, {"", "first"}, {"small", "first"}, {"usual", "spare"}, {"", "spare"},
	} {
		req := greeting()
		req.Model = call.model
		resp, err := model.Generate(t.Context(), req)
		require.NoError(t, err)
		assert.Equal(t, call.want, resp.Message.Content, "call %d", i)
	}
}

func TestQueuedCallsGoToTheFallback(t *testing.T) {
	refusal := &llm.Error{Kind: llm.ErrRateLimit, Retryable: true, RetryAfter: time.Minute}
	for name, limited := range map[string]func() llm.LLM{
		"a rate limit": func() llm.LLM { return llm.WithLimit(taking(time.Second, refusal), llm.Limit{InFlight: 8}) },
		"an outage": func() llm.LLM {
			return llm.WithLimit(taking(4*time.Second, llm.ErrUnavailable), llm.Limit{InFlight: 2})
		},
		"PerMinute": func() llm.LLM { return llm.WithLimit(taking(time.Second, nil), llm.Limit{PerMinute: 5}) },
		"PerMinute, reached in the queue": func() llm.LLM {
			return llm.WithLimit(taking(time.Second, nil), llm.Limit{InFlight: 2, PerMinute: 5})
		},
		"a fallback inside a fallback": func() llm.LLM {
			return llm.WithFallback(taking(0, llm.ErrUnreachable), llm.WithLimit(taking(time.Second, refusal), llm.Limit{InFlight: 8}))
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			assert.Equal(t, 50, answeredOf50(t.Context(), llm.WithFallback(limited(), spareModel(t))), name)
		})
	}
}

func TestCallsGoToTheFallbackWhenAnotherUserOfTheLimitIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refusal := &llm.Error{Kind: llm.ErrRateLimit, Retryable: true, RetryAfter: time.Minute}
		shared := llm.WithLimit(taking(time.Second, refusal), llm.Limit{InFlight: 1})
		var other sync.WaitGroup
		other.Go(func() { replyWithin(t.Context(), 5*time.Second, shared) })
		synctest.Wait()
		assert.Equal(t, 50, answeredOf50(t.Context(), llm.WithFallback(shared, spareModel(t))), "in the queue")
		assert.Equal(t, 50, answeredOf50(t.Context(), llm.WithFallback(shared, spareModel(t))), "during the pause")
		other.Wait()
	})
}

func TestAHealthyModelKeepsItsQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spare := llmtest.New(t)
		model := llm.WithFallback(llm.WithLimit(taking(time.Second, nil), llm.Limit{InFlight: 8}), spare)
		assert.Equal(t, 50, answeredOf50(t.Context(), model))
		assert.Empty(t, spare.Requests())
	})
}

func TestAModelThatHangsPastTheRunsTimeoutRests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &reasoning.Engine{
			LLM:    llm.WithFallback(taking(time.Hour, nil), spareModel(t)),
			Budget: reasoning.Budget{Timeout: 5 * time.Second},
		}
		task := reasoning.Task{Question: "Hello", Strategy: reasoning.Bare{}}
		_, err := engine.Solve(t.Context(), task)
		require.Error(t, err)
		trace, err := engine.Solve(t.Context(), task)
		require.NoError(t, err)
		assert.Equal(t, "spare", trace.Text)
	})
}

func TestAfterASlowReplyItTakesTwoTimeoutsInARowToRestAModel(t *testing.T) {
	for name, c := range map[string]struct {
		timeouts []time.Duration
		want     string
	}{
		"one":               {[]time.Duration{time.Second}, "first"},
		"two":               {[]time.Duration{time.Second, time.Second}, "spare"},
		"a reply between":   {[]time.Duration{time.Second, time.Hour, time.Second}, "first"},
		"with no time left": {[]time.Duration{time.Millisecond, time.Millisecond, time.Millisecond}, "first"},
	} {
		synctest.Test(t, func(t *testing.T) {
			model := llm.WithFallback(taking(time.Minute, nil), spareModel(t))
			require.Equal(t, "first", replyWithin(t.Context(), time.Hour, model))
			for _, timeout := range c.timeouts {
				replyWithin(t.Context(), timeout, model)
			}
			assert.Equal(t, c.want, replyWithin(t.Context(), time.Hour, model), name)
		})
	}
}

func TestCallsThatShareADeadlineCountAsOneTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := llm.WithFallback(taking(time.Minute, nil), spareModel(t))
		require.Equal(t, "first", replyWithin(t.Context(), time.Hour, model))
		assert.Zero(t, answeredOf50(t.Context(), model))
		assert.Equal(t, "first", replyWithin(t.Context(), time.Hour, model))
	})
}

func TestOnlyAStreamThatStallsRestsItsModel(t *testing.T) {
	for writesFor, want := range map[time.Duration]string{time.Second: "spare", time.Minute: ""} {
		synctest.Test(t, func(t *testing.T) {
			model := llm.WithFallback(llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
				for start := time.Now(); req.OnDelta != nil && ctx.Err() == nil && time.Since(start) < writesFor; {
					req.OnDelta(llm.Delta{Content: "more"})
					time.Sleep(300 * time.Millisecond)
				}
				<-ctx.Done()
				return llm.Response{}, ctx.Err()
			}), spareModel(t))
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			req := greeting()
			req.OnDelta = func(llm.Delta) {}
			_, err := model.Generate(ctx, req)
			require.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, want, replyWithin(t.Context(), time.Second, model), writesFor)
		})
	}
}

func TestACancelledCallRestsNoModel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := llm.WithFallback(taking(time.Second, nil), spareModel(t))
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second/2, cancel)
		assert.Empty(t, replyWithin(ctx, time.Minute, model))
		assert.Equal(t, "first", replyWithin(t.Context(), time.Minute, model))
	})
}
