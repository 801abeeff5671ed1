package gateway_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/gateway"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

const cot = `{"model": "m+cot", ` + question + `}`

func TestWhoMayCall(t *testing.T) {
	for _, c := range []struct {
		h                        *gateway.Handler
		local, host, origin, key string
		want                     int
	}{
		{&gateway.Handler{}, "127.0.0.1", "localhost:11435", "", "", 200},
		{&gateway.Handler{}, "::1", "[::1]:11435", "http://localhost:3000", "anything", 200},
		{&gateway.Handler{}, "127.0.0.1", "127.0.0.1", "app://obsidian.md", "", 200},
		{&gateway.Handler{}, "127.0.0.1", "rebound.example", "", "", 403},
		{&gateway.Handler{}, "127.0.0.1", "localhost.example", "", "", 403},
		{&gateway.Handler{NoAuth: true}, "127.0.0.1", "rebound.example", "", "", 403},
		{&gateway.Handler{Hosts: []string{"llm.internal"}}, "127.0.0.1", "LLM.internal:80", "", "", 200},
		{&gateway.Handler{}, "127.0.0.1", "localhost", "https://page.example", "", 403},
		{&gateway.Handler{}, "127.0.0.1", "localhost", "null", "", 403},
		{&gateway.Handler{Origins: []string{"https://page.example/"}}, "127.0.0.1", "localhost", "https://page.example", "", 200},
		{&gateway.Handler{}, "192.0.2.7", "localhost", "", "", 403},
		{&gateway.Handler{NoAuth: true}, "192.0.2.7", "gateway", "", "", 200},
		{&gateway.Handler{APIKey: "k"}, "192.0.2.7", "gateway", "", "k", 200},
		{&gateway.Handler{APIKey: "k"}, "127.0.0.1", "localhost", "", "", 401},
		{&gateway.Handler{APIKey: "k", NoAuth: true}, "192.0.2.7", "gateway", "", "kk", 401},
	} {
		c.h.Engine = &reasoning.Engine{LLM: llmtest.New(t).Always("*", worked)}
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP(c.local)})
		w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodPost, completions, strings.NewReader(cot))
		r.Host, r.Header = c.host, http.Header{"Origin": {c.origin}, "Authorization": {"Bearer " + c.key}}
		c.h.ServeHTTP(w, r)
		assert.Equal(t, c.want, w.Code, "%+v", c)
	}
	h := &gateway.Handler{APIKey: "k"}
	assert.Equal(t, http.StatusOK, send(h, http.MethodGet, "/healthz", "").Code)
	assert.Equal(t, http.StatusUnauthorized, send(h, http.MethodGet, "/api/tags", "").Code)
	w := send(h, http.MethodOptions, completions, "", "Origin", "http://localhost:3000")
	assert.Equal(t, 204, w.Code)
	assert.Equal(t, "http://localhost:3000", w.Header().Get("Access-Control-Allow-Origin"))

	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		_, err := (&gateway.Handler{}).Listen(address)
		assert.ErrorContains(t, err, "set Handler.APIKey")
	}
}

func TestAClientCannotRaiseTheLimits(t *testing.T) {
	fake := llmtest.New(t).Always("*", worked)
	h := handler(fake)
	h.Engine.MaxReplyTokens, h.Engine.Budget.MaxCost, h.Engine.Prices = 50, 1, map[string]reasoning.Price{"m": {}}
	h.Models = []string{"m", "unpriced"}
	for _, model := range []string{"m", "m+cot"} {
		post(h, completions, `{"model": "`+model+`", "max_tokens": 9999, `+question+`}`)
		post(h, "/api/chat", `{"model": "`+model+`", "options": {"num_predict": -1}, `+question+`}`)
	}
	assert.Equal(t, http.StatusNotFound, post(h, completions, `{"model": "dear+cot", `+question+`}`).Code)
	assert.Equal(t, http.StatusForbidden, post(h, completions, `{"model": "unpriced", `+question+`}`).Code)
	require.Len(t, fake.Requests(), 4)
	for _, req := range fake.Requests() {
		assert.Equal(t, 50, req.MaxTokens)
		assert.Empty(t, req.Tools)
	}
}

func TestLimitsRefuseAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := handler(llmtest.New(t).Always("*", worked.After(time.Hour)))
		h.MaxRequests, h.MaxBodyBytes, h.Engine.Budget.Timeout = 1, 200, time.Minute
		start, first := time.Now(), make(chan int)
		assert.Equal(t, http.StatusRequestEntityTooLarge, post(h, completions, strings.Repeat(" ", 200)+cot).Code)
		go func() { first <- post(h, completions, `{"model": "m", `+question+`}`).Code }()
		synctest.Wait()
		w := post(h, completions, cot)
		assert.Equal(t, 429, w.Code)
		assert.Equal(t, "1", w.Header().Get("Retry-After"))
		assert.Equal(t, http.StatusOK, send(h, http.MethodGet, "/healthz", "").Code)
		assert.Zero(t, time.Since(start))
		assert.Equal(t, http.StatusGatewayTimeout, <-first, "a request that passes through has a time limit too")
	})
}

// pipes is a listener of in-memory connections, whose deadlines follow synctest's clock.
type pipes chan net.Conn

func (p pipes) Addr() net.Addr { return &net.UnixAddr{} }
func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// dial sends a request whose body claims to be missing so many bytes.
func (p pipes) dial(t *testing.T, body string, missing int) net.Conn {
	client, server := net.Pipe()
	p <- server
	t.Cleanup(func() { client.Close() })
	fmt.Fprintf(client, "POST /api/chat HTTP/1.1\r\nHost: x\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s", len(body)+missing, body)
	return client
}

func serve(t *testing.T, model llm.LLM) (listener pipes, stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	listener, done := make(pipes), make(chan error)
	go func() { done <- handler(model).Serve(ctx, listener) }()
	return listener, func() {
		cancel()
		assert.NoError(t, <-done)
	}
}

func all(conn net.Conn) string {
	data, _ := io.ReadAll(conn)
	return string(data)
}

func TestSlowAndDepartedClients(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cancelled := make(chan bool)
		listener, stop := serve(t, llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
			req.OnDelta(llm.Delta{Content: "First"})
			<-ctx.Done()
			cancelled <- true
			return llm.Response{}, ctx.Err()
		}))
		defer stop()
		start := time.Now()
		assert.Contains(t, all(listener.dial(t, cot, 5)), "408 Request Timeout")
		assert.Equal(t, 30*time.Second, time.Since(start).Truncate(time.Second))

		start = time.Now()
		listener.dial(t, cot, 0) // and never reads
		<-cancelled
		assert.Equal(t, 30*time.Second, time.Since(start))

		start = time.Now()
		leaving := listener.dial(t, cot, 0)
		synctest.Wait()
		require.NoError(t, leaving.Close())
		<-cancelled
		assert.Zero(t, time.Since(start))
	})
}

func TestShutdownLetsRequestsFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener, stop := serve(t, llmtest.New(t).On("cot", worked.After(50*time.Second)).On("direct", worked.After(time.Hour)))
		replies := make(chan string, 2)
		for _, model := range []string{"m+cot", "m+direct"} {
			conn := listener.dial(t, `{"model": "`+model+`", "stream": false, `+question+`}`, 0)
			go func() { replies <- all(conn) }()
		}
		time.Sleep(40 * time.Second) // longer than a client may take to send
		stop()
		assert.Contains(t, <-replies, "The answer is 85.")
		assert.Contains(t, <-replies, "503 Service Unavailable")
	})
}
