package llm_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/llm/ollama"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func ask(label, text string) llm.Request {
	return llm.Request{Label: label, Messages: []llm.Message{llm.User(text)}}
}

func TestRetryWaits(t *testing.T) {
	slow := func(d time.Duration) error { return &llm.Error{Kind: llm.ErrRateLimit, Retryable: true, RetryAfter: d} }
	for _, tt := range []struct {
		name        string
		err         error
		least, most time.Duration
		attempts    int
	}{
		{"backoff", llm.ErrUnavailable, 750 * time.Millisecond, 1500 * time.Millisecond, 3},
		{"as the server asks", slow(10 * time.Second), 20 * time.Second, 22 * time.Second, 3},
		{"not if the server asks for long", slow(time.Hour), 0, 0, 1},
		{"not for a bad key", &llm.Error{Kind: llm.ErrAuth}, 0, 0, 1},
		{"not for an unknown error", errors.New("x"), 0, 0, 1},
	} {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				waits := map[time.Duration]bool{}
				for range 20 {
					fake := llmtest.New(t).Always("*", llmtest.Fail(tt.err).Usage(llm.Usage{InputTokens: 5}))
					began := time.Now()
					resp, err := llm.WithRetry(fake, llm.Retry{}).Generate(t.Context(), ask("", "hi"))
					require.ErrorIs(t, err, tt.err)
					require.Equal(t, 5*tt.attempts, resp.Usage.InputTokens, "failed attempts are billed too")
					require.WithinRange(t, time.Now(), began.Add(tt.least), began.Add(tt.most))
					waits[time.Since(began)] = true
				}
				assert.Equal(t, tt.least < tt.most, len(waits) > 1, "jitter")
			})
		})
	}
}

func TestRetryStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limited := llmtest.Fail(&llm.Error{Kind: llm.ErrRateLimit, Retryable: true, RetryAfter: 30 * time.Second})
		model := llm.WithRetry(llmtest.New(t).Always("*", limited), llm.Retry{})

		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		began := time.Now()
		_, err := model.Generate(ctx, ask("", "hi"))
		require.ErrorIs(t, err, llm.ErrRateLimit)
		assert.Zero(t, time.Since(began), "no use in waiting past the deadline")

		ctx, cancel = context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		_, err = model.Generate(ctx, ask("", "hi"))
		require.ErrorIs(t, err, context.Canceled)
		require.ErrorIs(t, err, llm.ErrRateLimit)

		full := errors.New("bucket is empty")
		fake := llmtest.New(t, limited)
		_, err = llm.WithRetry(fake, llm.Retry{BeforeAttempt: func(_ context.Context, _ llm.Request, attempt int) error {
			return map[int]error{2: full}[attempt]
		}}).Generate(t.Context(), ask("", "hi"))
		require.ErrorIs(t, err, full)
		assert.Len(t, fake.Requests(), 1)
	})
}

// counter replies 1, 2, 3 …, each padded to size.
func counter(size int) llm.LLM {
	n := 0
	return llm.Func(func(context.Context, llm.Request) (llm.Response, error) {
		n++
		return llm.Response{Message: llm.Assistant(fmt.Sprintf("%*d", size, n)), Usage: llm.Usage{OutputTokens: 1}}, nil
	})
}

func TestCache(t *testing.T) {
	hot := func(label string, seed *int64) llm.Request {
		req := ask(label, "q")
		req.Temperature, req.Seed = new(0.7), seed
		return req
	}
	a, b, c := ask("", "a"), ask("", "b"), ask("", "c")
	for _, tt := range []struct {
		name   string
		limits llm.Cache
		reqs   []llm.Request
		want   string
	}{
		{"repeats", llm.Cache{}, []llm.Request{a, b, a}, "121"},
		{"samples by label", llm.Cache{}, []llm.Request{hot("s[0]", nil), hot("s[1]", nil), hot("s[0]", nil)}, "121"},
		{"samples by seed", llm.Cache{}, []llm.Request{hot("", new(int64(0))), hot("", new(int64(1))), hot("", new(int64(0)))}, "121"},
		{"identical samples", llm.Cache{}, []llm.Request{hot("", nil), hot("", nil), hot("", nil), hot("", nil), hot("", nil)}, "12345"},
		{"least recently used", llm.Cache{MaxEntries: 2}, []llm.Request{a, b, a, c, a, b}, "121314"},
		{"bytes", llm.Cache{MaxBytes: 25}, []llm.Request{a, b, c, c, a}, "12334"},
		{"a reply above the limit", llm.Cache{MaxBytes: 5}, []llm.Request{a, a}, "12"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			model, got := llm.WithCache(counter(10), tt.limits), ""
			for _, req := range tt.reqs {
				resp, err := model.Generate(t.Context(), req)
				require.NoError(t, err)
				got += strings.TrimSpace(resp.Message.Content)
			}
			assert.Equal(t, tt.want, got)
		})
	}
}

func TestCacheKeepsOnlyWholeRepliesAndServesThemFree(t *testing.T) {
	model := llm.WithCache(llmtest.New(t, llmtest.Fail(llm.ErrUnavailable), llmtest.Text("cu").Finish(llm.FinishLength), llmtest.Text("whole").Call("f", nil)), llm.Cache{})
	for range 3 {
		resp, _ := model.Generate(t.Context(), ask("", "q"))
		for i := range resp.Message.ToolCalls {
			resp.Message.ToolCalls[i].Name = "changed by the caller"
		}
	}
	req, streamed := ask("", "q"), ""
	req.OnDelta = func(d llm.Delta) { streamed += d.Content }
	resp, err := model.Generate(t.Context(), req)
	require.NoError(t, err)
	assert.Equal(t, "whole", streamed)
	assert.Equal(t, "f", resp.Message.ToolCalls[0].Name)
	assert.Equal(t, llm.Usage{Reported: true}, resp.Usage)
}

func TestMiddlewarePassesOnTheModelName(t *testing.T) {
	assert.Equal(t, "m", llm.ModelName(llm.WithCache(llm.WithRetry(ollama.New(ollama.Config{Model: "m"}), llm.Retry{}), llm.Cache{})))
	assert.Empty(t, llm.ModelName(counter(1)))
}

// Recordings in users' repositories depend on this value.
func TestHashIsStable(t *testing.T) {
	assert.Equal(t, "0a00a2c267c718d39a5295133e84d264", new(llm.Hasher).Hash(fullRequest()))
}

func fullRequest() llm.Request {
	raw := func() json.RawMessage { return json.RawMessage(`{}`) }
	return llm.Request{Model: "m", Schema: raw(), Temperature: new(0.0), TopP: new(0.5), Seed: new(int64(1)), MaxTokens: 1, Stop: []string{"s"}, Effort: "low",
		Tools: []llm.ToolSpec{{Name: "n", Description: "d", Parameters: raw()}},
		Messages: []llm.Message{{Role: "user", Content: "c", Thinking: "t", ToolCallID: "i", Provider: raw(),
			Images:    []llm.Image{{Data: []byte("d"), MediaType: "m", URL: "u"}},
			ToolCalls: []llm.ToolCall{{ID: "i", Name: "n", Arguments: "a", Provider: raw()}}}}}
}

// This fails when a field is added to Request and forgotten in the hash. The
// request is changed in place, which a Hasher that kept the caller's memory
// would miss.
func TestHashCoversEveryField(t *testing.T) {
	req, h := fullRequest(), new(llm.Hasher)
	req.Tools[0].Strict, req.ToolChoice, req.Options = true, "required", map[string]any{"top_k": 3}
	req.LogProbs = 5
	base := h.Hash(req)
	var walk func(v reflect.Value, path string)
	walk = func(v reflect.Value, path string) {
		switch {
		case path == ".Label" || path == ".OnDelta":
			return
		case v.Kind() == reflect.Struct:
			for field, value := range v.Fields() {
				walk(value, path+"."+field.Name)
			}
			return
		case v.Kind() == reflect.Slice:
			walk(v.Index(0), path)
			return
		}
		old := reflect.ValueOf(v.Interface())
		v.SetZero()
		assert.NotEqual(t, base, h.Hash(req), path)
		v.Set(old)
		assert.Equal(t, base, h.Hash(req), path)
	}
	walk(reflect.ValueOf(&req).Elem(), "")
}

func TestHashDoesNotDependOnWhatCameBefore(t *testing.T) {
	rng, h := rand.New(rand.NewPCG(1, 2)), new(llm.Hasher)
	for range 5000 {
		var req llm.Request
		for range rng.IntN(7) {
			req.Messages = append(req.Messages, llm.User(fmt.Sprint(rng.IntN(2))))
		}
		require.Equal(t, new(llm.Hasher).Hash(req), h.Hash(req))
	}
}

func BenchmarkHashLoop(b *testing.B) {
	for _, rounds := range []int{20, 200} {
		b.Run(fmt.Sprint(rounds, " rounds"), func(b *testing.B) {
			observation := llm.User(strings.Repeat("x", 16<<10))
			for b.Loop() {
				var h llm.Hasher
				var req llm.Request
				for range rounds {
					req.Messages = append(req.Messages, observation)
					h.Hash(req)
				}
			}
		})
	}
}
