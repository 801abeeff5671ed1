package wire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// A Doer sends HTTP requests.
type Doer interface {
	Do(*http.Request) (*http.Response, error)
}

// defaultClient follows no redirect, which could take a key to another host.
var defaultClient = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport:     pooled(),
}

// pooledTransport is the default transport with room for a vote's connections to stay open, where
// that would keep two. It gives way to one that a program has put in its place.
type pooledTransport struct {
	standard *http.Transport
	own      func() *http.Transport // made at first use, after a program's changes to the default
}

func pooled() http.RoundTripper {
	standard, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		return nil
	}
	return pooledTransport{standard, sync.OnceValue(func() *http.Transport {
		own := standard.Clone()
		own.MaxIdleConnsPerHost = max(own.MaxIdleConnsPerHost, own.MaxIdleConns)
		return own
	})}
}

func (t pooledTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if http.DefaultTransport != http.RoundTripper(t.standard) {
		return http.DefaultTransport.RoundTrip(req)
	}
	return t.own().RoundTrip(req)
}

// A Sender makes single attempts within limits. Zero fields take defaults.
type Sender struct {
	// Protocol names the API, for telemetry.
	Protocol string
	Client   Doer
	Header   http.Header
	Timeout  time.Duration
	MaxBytes int64
	// Remedies replaces the general advice for some kinds of error.
	Remedies map[error]string
}

// Send sends req and gives a successful reply's body to read. Its error is the
// context's, or an *llm.Error that holds no secret of the request.
func (s *Sender) Send(req *http.Request, read func(io.Reader) error) error {
	ctx := req.Context()
	timeout := cmp.Or(s.Timeout, 10*time.Minute)
	if timeout > 0 {
		limited, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		req = req.WithContext(limited)
	}
	for name, values := range s.Header {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	Calling(ctx, s.Protocol, req.URL)
	err := s.send(req, read)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case req.Context().Err() != nil:
		err = &llm.Error{Kind: llm.ErrUnavailable, Message: "no complete reply within " + timeout.String(),
			Remedy: "raise Config.Timeout if the model is slow", Retryable: true, Err: context.DeadlineExceeded}
	}
	e, ok := errors.AsType[*llm.Error](err)
	if !ok {
		e = Broken("the reply broke off: " + err.Error())
		e.Err = err
	}
	e.Remedy = cmp.Or(e.Remedy, s.Remedies[e.Kind])
	return Complete(e, secretsOf(req))
}

// Complete gives e the usual remedy if it has none, and takes the secrets out of it.
func Complete(e *llm.Error, secrets []string) *llm.Error {
	e.Remedy = cmp.Or(e.Remedy, remedies[e.Kind])
	e.Message = textutil.Line(redact(e.Message, secrets), 500)
	e.Code, e.Param = redact(e.Code, secrets), redact(e.Param, secrets)
	if e.Err != nil && redact(e.Err.Error(), secrets) != e.Err.Error() {
		e.Err = nil
	}
	return e
}

// Get fetches JSON into v.
func (s *Sender) Get(ctx context.Context, u *url.URL, v any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return err
	}
	return s.Send(req, func(r io.Reader) error { return json.NewDecoder(r).Decode(v) })
}

// Post sends body as JSON, and gives a successful reply to read.
func (s *Sender) Post(ctx context.Context, u *url.URL, body any, read func(io.Reader) error) error {
	data, err := json.Marshal(body)
	if err != nil {
		return BadRequest(err.Error(), "check Config.Options")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), bytes.NewReader(data))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	return s.Send(req, read)
}

func (s *Sender) send(req *http.Request, read func(io.Reader) error) error {
	resp, err := cmp.Or(s.Client, Doer(defaultClient)).Do(req)
	if err != nil {
		if wrapper, ok := errors.AsType[*url.Error](err); ok {
			err = wrapper.Err // its URL may hold a key
		}
		_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
		return &llm.Error{Kind: llm.ErrUnreachable, Message: req.URL.Host + ": " + err.Error(), Retryable: !badCertificate, Err: err}
	}
	defer resp.Body.Close()
	if resp.StatusCode >= 300 {
		body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status says enough if this fails
		return Failure(resp.StatusCode, resp.Header, body)
	}
	limit := cmp.Or(s.MaxBytes, 64<<20)
	if limit < 0 {
		return read(resp.Body)
	}
	body := &io.LimitedReader{R: resp.Body, N: limit + 1}
	if err = read(body); body.N == 0 {
		return &llm.Error{Kind: llm.ErrReplyTooLarge, Message: fmt.Sprintf("over %d bytes", limit)}
	}
	return err
}

// Broken returns the error for a reply that is incomplete or unreadable.
func Broken(problem string) *llm.Error {
	return &llm.Error{Kind: llm.ErrUnavailable, Message: problem, Retryable: true}
}

// Unreadable returns the error for a body that is not in the protocol at all.
func Unreadable(body []byte) *llm.Error {
	e := Broken("unreadable reply: " + string(body[:min(len(body), 64<<10)]))
	e.Remedy = "check that Config.BaseURL is the address of the API"
	return e
}
