package openai_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/openai"
)

func TestErrors(t *testing.T) {
	failure := func(status int, fields string) reply {
		return reply{Status: status, Body: `{"error":{` + fields + `}}`}
	}
	with := func(r reply, header ...string) reply {
		r.Header = map[string]string{}
		for i := 0; i < len(header); i += 2 {
			r.Header[header[i]] = header[i+1]
		}
		return r
	}
	type row struct {
		name  string
		reply reply
		kind  error
		retry bool
		says  string
		wait  time.Duration
	}
	rows := []row{
		{"401", failure(401, `"message":"Incorrect API key provided: `+key+` or sk-abc***wxyz"`), llm.ErrAuth, false, "provided: [key] or [key]", 0},
		{"403", failure(403, `"code":403,"message":"not for you"`), llm.ErrAuth, false, "not for you", 0},
		{"OpenRouter's moderation", failure(403, `"code":403,"message":"x requires moderation. Your input was flagged"`), llm.ErrBadRequest, false, "flagged", 0},
		{"OpenRouter's cause", failure(400, `"code":400,"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"bad tool\"}}"}`),
			llm.ErrBadRequest, false, "Provider returned error: bad tool", 0},
		{"Gemini's expired key", reply{Status: 400, Body: `[{"error":{"code":400,"message":"API key expired."}}]`}, llm.ErrAuth, false, "expired", 0},
		{"Gemini's missing key", failure(400, `"message":"Please pass a valid API key"`), llm.ErrAuth, false, "valid", 0},
		{"too large for any minute", failure(429, `"message":"Request too large for m on tokens per min (TPM)","code":"rate_limit_exceeded"`), llm.ErrContextOverflow, false, "shorten", 0},
		{"llama.cpp overflow as a 500", failure(500, `"message":"context shift is disabled"`), llm.ErrContextOverflow, false, "shorten", 0},
		{"Gemini's bad key", reply{Status: 400, Body: `[{"error":{"code":400,"message":"API key not valid"}}]`}, llm.ErrAuth, false, "not valid", 0},
		{"402", failure(402, `"message":"Insufficient Balance"`), llm.ErrQuota, false, "add credit", 0},
		{"quota by type", failure(429, `"message":"x","type":"insufficient_quota"`), llm.ErrQuota, false, "", 0},
		{"Anthropic's enforced limit", failure(429, `"message":"x","details":{"error_code":"enforced_spend_limit_reached"}`), llm.ErrQuota, false, "", 0},
		{"Anthropic's own limit", failure(400, `"message":"You have reached your specified API usage limits"`), llm.ErrQuota, false, "", 0},
		{"Gemini per day", reply{Status: 429, Body: `[{"error":{"message":"quota","details":[{"violations":[{"quotaId":"RequestsPerDayPerProject"}]}]}}]`}, llm.ErrQuota, false, "", 0},
		{"Gemini per minute", reply{Status: 429, Body: `[{"error":{"message":"You exceeded your current quota, check your plan and billing","status":"RESOURCE_EXHAUSTED","details":[{"retryDelay":"7s"}]}}]`},
			llm.ErrRateLimit, true, "current quota", 7 * time.Second},
		{"Retry-After", with(failure(429, `"message":"x","code":"rate_limit_exceeded"`), "Retry-After", "3"), llm.ErrRateLimit, true, "", 3 * time.Second},
		{"retry-after-ms first", with(failure(429, `"code":"slow_down"`), "Retry-After", "3", "retry-after-ms", "250"), llm.ErrRateLimit, true, "slow_down", 250 * time.Millisecond},
		{"a nonsense Retry-After", with(failure(429, `"message":"x"`), "Retry-After", "NaN"), llm.ErrRateLimit, true, "", 0},
		{"x-should-retry no", with(failure(500, `"message":"x"`), "x-should-retry", "false"), llm.ErrUnavailable, false, "", 0},
		{"x-should-retry yes", with(failure(400, `"message":"x"`), "x-should-retry", "true"), llm.ErrBadRequest, true, "", 0},
		{"Azure's filter", failure(400, `"message":"filtered","code":"content_filter"`), llm.ErrBadRequest, false, "filtered", 0},
		{"unknown model", failure(404, `"message":"The model x does not exist","code":"model_not_found"`), llm.ErrUnknownModel, false, "model's name", 0},
		{"a string error", reply{Status: 404, Body: `{"error":"model 'x' not found"}`}, llm.ErrUnknownModel, false, ": model 'x' not found;", 0},
		{"a wrong path", reply{Status: 404, Body: `404 page not found`}, llm.ErrBadRequest, false, "BaseURL", 0},
		{"no tools", failure(400, `"message":"x does not support tools"`), llm.ErrToolsUnsupported, false, "", 0},
		{"vLLM without a tool parser", reply{Status: 400, Body: `{"object":"error","message":"requires --enable-auto-tool-choice","code":400}`}, llm.ErrToolsUnsupported, false, ": requires --enable", 0},
		{"HTML with escapes", reply{Status: 502, Body: "<html>\n\x1b[2JBad gateway</html>"}, llm.ErrUnavailable, true, `<html> \x1b[2JBad gateway`, 0},
		{"llama.cpp overflow by type", failure(400, `"message":"x","type":"exceed_context_size_error"`), llm.ErrContextOverflow, false, "", 0},

		{"200 with an error", failure(200, `"code":402,"message":"no credit"`), llm.ErrQuota, false, "no credit", 0},
		{"200 with an error in a choice", reply{Body: `{"choices":[{"error":{"code":502,"message":"upstream"}}]}`}, llm.ErrUnavailable, true, "upstream", 0},
		{"200 with no choices", reply{Body: `{"choices":[]}`}, llm.ErrUnavailable, true, "no choices", 0},
		{"200 with no body", reply{}, llm.ErrUnavailable, true, "empty", 0},
		{"200 with a web page", reply{Body: "<html>Welcome</html>"}, llm.ErrUnavailable, true, "BaseURL", 0},
		{"DeepSeek out of resources", reply{Body: whole(`"content":""`, "insufficient_system_resource", "")}, llm.ErrUnavailable, true, "resource", 0},
		{"a stream without a reason", reply{Body: sse(text(""), "[DONE]")}, llm.ErrUnavailable, true, "ended before", 0},
		{"Ollama fails mid-stream", reply{Body: sse(text(""), `{"choices":[{"delta":{},"finish_reason":null}]}`)}, llm.ErrUnavailable, true, "ended before", 0},
		{"an aborted connection", reply{Body: sse(text("")), Abort: true}, llm.ErrUnavailable, true, "unexpected EOF", 0},
		{"an error after a comment", reply{Body: ": wait\n\nevent: error\n" + sse(`{"error":{"message":"boom"}}`)}, llm.ErrUnavailable, true, "boom", 0},
		{"a string error in a stream", reply{Body: sse(`{"error":"boom"}`)}, llm.ErrUnavailable, true, "boom", 0},
		{"error is not the first key", reply{Body: sse(`{"id":"1","error":{"code":429,"message":"boom"},"choices":[{"finish_reason":"error"}]}`)}, llm.ErrRateLimit, true, "boom", 0},
		{"an endless line", reply{Body: "data: " + strings.Repeat("x", 1<<17), Stall: true}, llm.ErrReplyTooLarge, false, "MaxReplyBytes", 0},
		{"a huge body", reply{Body: whole(`"content":"`+strings.Repeat("x", 1<<17)+`"`, "stop", "")}, llm.ErrReplyTooLarge, false, "", 0},
	}
	for _, code := range []string{"credit_balance_exhausted", "organization_spend_limit_exceeded", "project_spend_limit_exceeded", "organization_usage_limit_exceeded"} {
		rows = append(rows, row{code, failure(429, `"message":"x","code":"`+code+`"`), llm.ErrQuota, false, "", 0})
	}
	for _, status := range []int{408, 409, 500, 502, 503, 529} {
		rows = append(rows, row{fmt.Sprint(status), failure(status, `"message":"x"`), llm.ErrUnavailable, true, fmt.Sprint("HTTP ", status), 0})
	}
	for _, says := range []string{
		"context_length_exceeded", "This model's Maximum Context Length is 8 tokens; reduce max_tokens", "Your input exceeds the context window",
		"the request exceeds the available context size", "prompt is too long: 9 tokens", "The input token count (9) exceeds the maximum", "input is longer than the context length",
		"Context size has been exceeded.", "prompt too long; exceeded max context length by 9 tokens", "litellm.ContextWindowExceededError: x",
		"The decoder prompt (length 9) is longer than the maximum model length of 8", "However, the model's context length is only 8 tokens",
	} {
		rows = append(rows, row{says, refusal(says), llm.ErrContextOverflow, false, "shorten", 0})
	}
	for _, tt := range rows {
		for _, onDelta := range []func(llm.Delta){nil, func(llm.Delta) {}} {
			t.Run(tt.name, func(t *testing.T) {
				client, srv := start(t, openai.Config{MaxReplyBytes: 1 << 16}, tt.reply)
				_, err := client.Generate(t.Context(), hi(llm.Request{OnDelta: onDelta, MaxTokens: 9}))
				require.ErrorIs(t, err, tt.kind)
				var e *llm.Error
				require.ErrorAs(t, err, &e)
				assert.Contains(t, err.Error(), tt.says)
				assert.NotEmpty(t, e.Remedy)
				assert.NotContains(t, fmt.Sprintf("%v %#v", e, e), key)
				assert.Equal(t, tt.wait, e.RetryAfter)
				assert.Len(t, srv.Requests(), map[bool]int{false: 1, true: 3}[tt.retry])
			})
		}
	}
}

func TestNoRetryOnceOutputHasBeenSeen(t *testing.T) {
	broken := reply{Body: sse(text("Hi"), `{"usage":{"prompt_tokens":7}}`), Abort: true}
	client, srv := start(t, openai.Config{}, broken, hello)
	resp, err := client.Generate(t.Context(), hi(llm.Request{OnDelta: func(llm.Delta) {}}))
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Len(t, srv.Requests(), 1)
	assert.Equal(t, 7, resp.Usage.InputTokens)
}

func TestUnreachable(t *testing.T) {
	srv := testkit.StartServer(t, hello)
	srv.Close()
	client := openai.New(openai.Config{BaseURL: srv.URL + "/v1?key=" + key, Model: "m", Retry: testkit.QuickRetry})
	_, err := client.Generate(t.Context(), hi(llm.Request{}))
	require.ErrorIs(t, err, llm.ErrUnreachable)
	assert.Contains(t, err.Error(), "server is running")
	assert.NotContains(t, err.Error(), key)
}

func TestAKeyFollowsNoRedirect(t *testing.T) {
	elsewhere := testkit.StartServer(t, hello)
	srv := testkit.StartServer(t, reply{Status: 307, Header: map[string]string{"Location": elsewhere.URL}})
	_, err := openai.New(openai.Config{BaseURL: srv.URL, APIKey: key, Model: "m"}).Generate(t.Context(), hi(llm.Request{}))
	require.ErrorContains(t, err, elsewhere.URL)
	assert.Empty(t, elsewhere.Requests())
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// stalled is a body that never arrives.
type stalled struct {
	done   <-chan struct{}
	closed *int
}

func (s stalled) Read([]byte) (int, error) { <-s.done; return 0, io.ErrUnexpectedEOF }
func (s stalled) Close() error             { *s.closed++; return nil }

func TestAStalledServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		closed := 0
		client := openai.New(openai.Config{Model: "m", Retry: llm.Retry{MaxAttempts: 1}, HTTPClient: &http.Client{
			Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
				return &http.Response{StatusCode: http.StatusOK, Body: stalled{r.Context().Done(), &closed}}, nil
			})}})
		began := time.Now()
		_, err := client.Generate(t.Context(), hi(llm.Request{}))
		require.ErrorIs(t, err, llm.ErrUnavailable)
		require.ErrorContains(t, err, "Config.Timeout")
		assert.Equal(t, 10*time.Minute, time.Since(began))

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = client.Generate(ctx, hi(llm.Request{}))
		assert.Equal(t, context.DeadlineExceeded, err)
		assert.Equal(t, 2, closed)
	})
}

func TestRetryAfterAsADate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var at []time.Time
		client := openai.New(openai.Config{Model: "m", Retry: llm.Retry{MaxAttempts: 2}, HTTPClient: &http.Client{
			Transport: roundTripper(func(*http.Request) (*http.Response, error) {
				at = append(at, time.Now())
				header := http.Header{"Retry-After": {time.Now().Add(20 * time.Second).UTC().Format(http.TimeFormat)}}
				return &http.Response{StatusCode: http.StatusTooManyRequests, Header: header, Body: http.NoBody}, nil
			})}})
		_, err := client.Generate(t.Context(), hi(llm.Request{}))
		require.ErrorIs(t, err, llm.ErrRateLimit)
		assert.WithinRange(t, at[1], at[0].Add(20*time.Second), at[0].Add(22*time.Second))
	})
}
