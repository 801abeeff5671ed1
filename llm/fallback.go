package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// WithFallback returns an LLM that calls first, and goes on to each of the others after an
// outage, a rate limit, an empty or barred account, or a context overflow. It never does once
// a part of a reply has reached the caller.
//
// After an outage, a rate limit or an empty account, a model rests: it is tried last for 30
// seconds, or for as long as its server asks. So does one that hangs until the caller's deadline.
// Request.Model is for first alone, and each model that it names rests by itself.
// Response.Fallback names any other that answers. Each model gets only the Provider payloads that it made.
//
// A client makes its own retries before it is given up. For a quick failover, set its
// Retry.MaxAttempts to 1.
func WithFallback(first LLM, others ...LLM) LLM {
	f := &fallback{middleware: middleware{first}}
	for i, model := range append([]LLM{first}, others...) {
		m := &member{LLM: model, others: map[modelKey]*health{}}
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

type fallback struct {
	middleware
	members []*member
}

type member struct {
	LLM
	// mark is put on its payloads. The first has none, so that a chat which began without a
	// fallback keeps them.
	mark string

	own    health // of the model that it has by default
	mu     sync.Mutex
	others map[modelKey]*health // of those that requests have named
}

func (f *fallback) Generate(ctx context.Context, req Request) (Response, error) {
	streamed := watchStream(&req)
	var spent Usage
	var failures []error
	members, fresh := f.restingLast(req.Model)
	for i, m := range members {
		resp, err := m.call(ctx, f.requestFor(m, req), i+1 < fresh)
		spent = spent.Add(resp.Usage)
		resp.Usage = spent
		if m.mark != "" {
			resp.Fallback = cmp.Or(resp.Fallback, ModelName(m.LLM), resp.Model, "fallback "+m.mark[:len(m.mark)-1])
			resp.Message = withPayloads(resp.Message, m.seal)
		}
		if ctx.Err() != nil {
			return resp, err
		}
		// What one of the others refuses, such as tools, the first may still take.
		mayBeElsewhere := isOutage(err) || isUnclear(err) || errors.Is(err, ErrContextOverflow) || err != nil && m.mark != ""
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

// call asks the model, and records in its health how that went.
func (m *member) call(ctx context.Context, req Request, othersAreReady bool) (Response, error) {
	health := m.healthOf(req.Model)
	if othersAreReady {
		_, restBegins := health.status()
		ctx = context.WithValue(ctx, fallbackKey{}, restBegins)
	}
	began := time.Now()
	lastOutput := began
	if onDelta := req.OnDelta; onDelta != nil {
		req.OnDelta = func(d Delta) {
			lastOutput = time.Now()
			onDelta(d)
		}
	}
	resp, err := m.Generate(ctx, req)
	health.record(ctx, err, began, lastOutput)
	return resp, err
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

// fallbackOf reports whether another model, which is not resting, stands ready for a call. If so,
// the channel is closed when the call's present model begins to rest.
func fallbackOf(ctx context.Context) (restBegins <-chan struct{}, ok bool) {
	restBegins, ok = ctx.Value(fallbackKey{}).(<-chan struct{})
	return restBegins, ok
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

func isUnclear(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Unclear
}

// restingLast returns all the members for a request's model, and how many of them are not resting.
func (f *fallback) restingLast(model string) ([]*member, int) {
	var fresh, resting []*member
	for _, m := range f.members {
		if isResting, _ := m.healthOf(model).status(); isResting {
			resting = append(resting, m)
		} else {
			fresh = append(fresh, m)
		}
	}
	return append(fresh, resting...), len(fresh)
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
