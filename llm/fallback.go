package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/reasoning/reasoning/internal/defaults"
)

// These bound how long a model that has failed is tried last.
const usualRest, longestRest = 30 * time.Second, 10 * time.Minute

// WithFallback returns an LLM that calls first, and goes on to each of the others after an
// outage, a rate limit, an empty account or a context overflow. It never does once a part of
// a reply has reached the caller.
//
// A model that has failed, other than by an overflow, is tried last for 30 seconds, or for as
// long as its server asks. Request.Model is for first alone, and Response.Fallback names any
// other that answers. Each model gets only the Provider payloads that it made.
//
// A client makes its own retries before it is given up. For a quick failover, set its
// Retry.MaxAttempts to 1.
func WithFallback(first LLM, others ...LLM) LLM {
	f := &fallback{middleware: middleware{first}}
	for i, model := range append([]LLM{first}, others...) {
		m := &member{LLM: model}
		if i > 0 {
			m.mark = fmt.Sprint(i, " ", ModelName(model))
		}
		f.members = append(f.members, m)
	}
	return f
}

// middleware passes on what an LLM says of itself.
type middleware struct{ next LLM }

func (m middleware) ModelName() string { return ModelName(m.next) }

func (m middleware) Models(ctx context.Context) ([]string, error) { return Models(ctx, m.next) }

func (m middleware) Thinks(ctx context.Context, model string) bool { return Thinks(ctx, m.next, model) }

func (m middleware) RecordedDefaults() int { return defaults.Of(m.next) }

type fallback struct {
	middleware
	members []*member
}

type member struct {
	LLM
	// mark is put on its payloads. The first has none, so that a chat which began without a
	// fallback keeps them.
	mark       string
	restsUntil atomic.Int64 // in Unix nanoseconds
}

func (f *fallback) Generate(ctx context.Context, req Request) (Response, error) {
	streamed := watchStream(&req)
	var spent Usage
	var failures []error
	members, fresh := f.restingLast()
	for i, m := range members {
		resp, err := m.Generate(context.WithValue(ctx, fallbackKey{}, i+1 < fresh), f.requestFor(m, req))
		spent = spent.Add(resp.Usage)
		resp.Usage = spent
		if m.mark != "" {
			resp.Fallback = cmp.Or(resp.Fallback, ModelName(m.LLM), resp.Model, "fallback "+m.mark[:len(m.mark)-1])
			resp.Message = withPayloads(resp.Message, m.seal)
		}
		if ctx.Err() != nil {
			return resp, err
		}
		m.restAfter(err)
		// What one of the others refuses, such as tools, the first may still take.
		mayBeElsewhere := isOutage(err) || errors.Is(err, ErrContextOverflow) || err != nil && m.mark != ""
		if !mayBeElsewhere || *streamed {
			return resp, err
		}
		if resp.Fallback != "" {
			err = fmt.Errorf("the fallback %s: %w", resp.Fallback, err)
		}
		failures = append(failures, err)
	}
	return Response{Usage: spent}, joinFailures(failures)
}

// joinFailures keeps only the words of an overflow beside an outage. A caller would shorten
// its chat for it, where it should try again.
func joinFailures(failures []error) error {
	hadOutage := slices.ContainsFunc(failures, isOutage)
	for i, err := range failures {
		if hadOutage && errors.Is(err, ErrContextOverflow) {
			failures[i] = errors.New(err.Error())
		}
	}
	return errors.Join(failures...)
}

type fallbackKey struct{}

// hasFallback reports whether a model that is not resting stands ready for a call.
func hasFallback(ctx context.Context) bool {
	has, _ := ctx.Value(fallbackKey{}).(bool)
	return has
}

// watchStream returns a flag that is set once a part of req's reply has reached the caller.
func watchStream(req *Request) *bool {
	streamed := new(bool)
	if onDelta := req.OnDelta; onDelta != nil {
		req.OnDelta = func(d Delta) {
			*streamed = true
			onDelta(d)
		}
	}
	return streamed
}

func isOutage(err error) bool {
	return slices.ContainsFunc([]error{ErrUnavailable, ErrUnreachable, ErrRateLimit, ErrQuota},
		func(kind error) bool { return errors.Is(err, kind) })
}

// restingLast returns all the members, and how many of them are not resting.
func (f *fallback) restingLast() ([]*member, int) {
	var fresh, resting []*member
	now := time.Now().UnixNano()
	for _, m := range f.members {
		if now < m.restsUntil.Load() {
			resting = append(resting, m)
		} else {
			fresh = append(fresh, m)
		}
	}
	return append(fresh, resting...), len(fresh)
}

func (m *member) restAfter(err error) {
	asked, mayPass := retryable(err)
	isOfThisRequest := errors.Is(err, ErrUnavailable) && !mayPass // as when the model wrote a broken tool call
	switch {
	case err == nil:
		m.restsUntil.Store(0)
	case isOutage(err) && !isOfThisRequest:
		m.restsUntil.Store(time.Now().Add(min(cmp.Or(asked, usualRest), longestRest)).UnixNano())
	}
}

// A sealed payload says which of the others made it.
type sealed struct {
	Mark    string          `json:"fallback"`
	Payload json.RawMessage `json:"payload"`
}

func (m *member) seal(payload json.RawMessage) json.RawMessage {
	raw, _ := json.Marshal(sealed{Mark: m.mark, Payload: payload}) // one that is not JSON is dropped
	return raw
}

func (f *fallback) requestFor(m *member, req Request) Request {
	if m.mark != "" {
		req.Model = ""
	}
	own := func(payload json.RawMessage) json.RawMessage {
		var s sealed
		_ = json.Unmarshal(payload, &s) // any other is the first's
		isOfOther := s.Mark != "" && slices.ContainsFunc(f.members, func(other *member) bool { return other.mark == s.Mark })
		switch {
		case isOfOther && s.Mark == m.mark:
			return s.Payload
		case !isOfOther && m.mark == "":
			return payload
		}
		return nil
	}
	req.Messages = slices.Clone(req.Messages)
	for i := range req.Messages {
		req.Messages[i] = withPayloads(req.Messages[i], own)
	}
	return req
}

// withPayloads returns m with each of its payloads changed.
func withPayloads(m Message, change func(json.RawMessage) json.RawMessage) Message {
	if len(m.Provider) > 0 {
		m.Provider = change(m.Provider)
	}
	m.ToolCalls = slices.Clone(m.ToolCalls)
	for i := range m.ToolCalls {
		if call := &m.ToolCalls[i]; len(call.Provider) > 0 {
			call.Provider = change(call.Provider)
		}
	}
	return m
}
