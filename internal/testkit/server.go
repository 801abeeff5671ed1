package testkit

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/reasoning/reasoning/llm"
)

// This file is a scripted loopback server for the adapters' tests.

// A Reply is what the server sends for one request.
type Reply struct {
	Status int // default 200
	Header map[string]string
	Body   string
	Abort  bool // drop the connection after the body
	Stall  bool // after the body, wait until the client leaves
}

// A Request is what the server got.
type Request struct {
	URL    *url.URL
	Header http.Header
	Body   string
}

// Field returns the JSON of a member of the body, or "" if it is absent.
func (r Request) Field(name string) string {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(r.Body), &fields); err != nil {
		return "invalid body: " + err.Error()
	}
	return string(fields[name])
}

// A Server sends its replies in order, and then the last one again.
type Server struct {
	*httptest.Server
	mu       sync.Mutex
	requests []Request
}

// QuickRetry is the default number of attempts without the waits.
var QuickRetry = llm.Retry{BaseDelay: time.Nanosecond, MaxDelay: time.Nanosecond}

// StartServer starts a server that stops with the test.
func StartServer(t *testing.T, replies ...Reply) *Server {
	t.Helper()
	s := &Server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		reply := replies[min(len(s.requests), len(replies)-1)]
		s.requests = append(s.requests, Request{r.URL, r.Header, string(body)})
		s.mu.Unlock()
		for name, value := range reply.Header {
			w.Header().Set(name, value)
		}
		w.WriteHeader(max(reply.Status, http.StatusOK))
		_, _ = io.WriteString(w, reply.Body)
		_ = http.NewResponseController(w).Flush()
		if reply.Stall {
			<-r.Context().Done()
		}
		if reply.Abort {
			panic(http.ErrAbortHandler)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

// Requests returns the requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[:len(s.requests):len(s.requests)]
}

// RoundTrip sends any request to s, whatever its address, which it notes in the
// header X-Address. With it a test can configure a vendor's real base URL.
func (s *Server) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("X-Address", req.URL.String())
	req.URL.Scheme, req.URL.Host = "http", s.Listener.Addr().String()
	return s.Client().Transport.RoundTrip(req)
}
