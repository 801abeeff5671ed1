package llmtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/reasoning/reasoning/internal/defaults"
	"github.com/reasoning/reasoning/internal/finishing"
	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/internal/repetition"
	"github.com/reasoning/reasoning/llm"
)

// A Recording holds calls to a real model, and is an [llm.LLM] that replays
// them. A call is found by its label and the hash of its request, so order does
// not matter and a changed prompt is noticed. A request that was recorded
// several times gets those replies in turn, and then the last one again.
//
// It notes the version of the Engine's defaults that it was made with, and an Engine
// that replays it uses that version, also behind middleware.
//
// The zero value is empty. It is safe for concurrent use.
type Recording struct {
	hasher llm.Hasher
	orders finishing.Shelf

	mu     sync.Mutex
	model  string
	calls  map[key][]*call
	played map[key]int
	// The version of the defaults in the file that was read, and the newest in the calls since.
	loadedDefaults, newDefaults int
}

type key struct{ label, hash string }

// Recorded returns an LLM that replays the file at path, and fails the test on
// a call that is not in it. If the environment variable LLMTEST_RECORD is set,
// it calls the model that live returns instead, and writes the file anew when
// the test has passed.
func Recorded(t testing.TB, path string, live func() llm.LLM) llm.LLM {
	t.Helper()
	if os.Getenv("LLMTEST_RECORD") != "" {
		rec := &Recording{}
		t.Cleanup(func() {
			if t.Failed() {
				return
			}
			if err := rec.Save(path); err != nil {
				t.Error(err)
			}
		})
		return rec.Record(live())
	}
	rec, err := Open(path)
	if err != nil {
		t.Fatalf("%v; to record it, run the test with LLMTEST_RECORD=1", err)
	}
	replay := func(ctx context.Context, req llm.Request) (llm.Response, error) {
		resp, err := rec.Generate(ctx, req)
		if errors.Is(err, ErrUnscripted) {
			t.Errorf("%v, by running the test with LLMTEST_RECORD=1", err)
		}
		return resp, err
	}
	return named{Func: replay, model: rec.ModelName(), defaults: rec.RecordedDefaults()}
}

// A named is a function that says what it stands for.
type named struct {
	llm.Func
	model    string
	defaults int
	live     llm.LLM // nil in a replay
}

func (n named) Thinks(ctx context.Context, model string) bool { return llm.Thinks(ctx, n.live, model) }

func (n named) ModelName() string { return n.model }

func (n named) RecordedDefaults() int { return n.defaults }

// RecordedDefaults returns the version of the Engine's defaults that r was made with, or
// 0 if it is new and no Engine has called it. Middleware that passes this method on
// saves the Engine one refused call, by which it otherwise finds out.
func (r *Recording) RecordedDefaults() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.loadedDefaults, r.newDefaults)
}

// ModelName returns the name of the model that was recorded, if it gave one.
func (r *Recording) ModelName() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.model
}

// Generate replays a call. One that was not recorded fails with [ErrUnscripted].
func (r *Recording) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	choice, version := defaults.From(ctx), r.RecordedDefaults()
	if choice.Object(version) {
		return llm.Response{}, defaults.ErrStartOver
	}
	finishing.From(ctx).Replay(&r.orders)
	c, _ := r.find(r.keyOf(ctx, req))
	if c == nil && finishing.From(ctx).WasCancelled() {
		return llm.Response{}, fmt.Errorf("llmtest: call %q was cancelled when it was recorded: %w", req.Label, context.Canceled)
	}
	if c == nil && choice != nil && version != 0 && choice.Version != version {
		return llm.Response{}, fmt.Errorf("%w %q: the run uses version %d of the defaults, and the recording %d; "+
			"set Engine.Defaults to that, or record it again", ErrUnscripted, req.Label, choice.Version, version)
	}
	if c == nil {
		return llm.Response{}, r.missing(req)
	}
	return c.replay(ctx, req)
}

// Record returns an LLM that calls live and adds the call to r. A call that r
// already holds a reply to is replayed instead, so a long job that saves its
// recording can be resumed.
//
// Prompts and replies are kept as they are. Headers and keys are never seen, and
// the text of an error is kept only if it is an [llm.Error].
func (r *Recording) Record(live llm.LLM) llm.LLM {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.model == "" {
		r.model = llm.ModelName(live)
	}
	version := cmp.Or(r.loadedDefaults, defaults.Of(live))
	record := func(ctx context.Context, req llm.Request) (llm.Response, error) {
		if defaults.From(ctx).Object(version) {
			return llm.Response{}, defaults.ErrStartOver
		}
		return r.replayOrRecord(ctx, live, req)
	}
	return named{Func: record, model: llm.ModelName(live), defaults: version, live: live}
}

func (r *Recording) replayOrRecord(ctx context.Context, live llm.LLM, req llm.Request) (llm.Response, error) {
	finishing.From(ctx).Record(&r.orders)
	k := r.keyOf(ctx, req)
	old, fresh := r.find(k)
	if fresh && old.Error == nil {
		return old.replay(ctx, req)
	}
	resp, err := live.Generate(ctx, req)
	if loop, ok := errors.AsType[*repetition.Abandoned](context.Cause(ctx)); ok && err != nil {
		resp, err = loop.Reply, nil
	}
	choice := defaults.From(ctx)
	if err != nil && ctx.Err() != nil || choice.Wanted() > 0 { // the run has given this call up
		return resp, err
	}
	c := newCall(k, req, resp, err)
	r.mu.Lock()
	defer r.mu.Unlock()
	if fresh {
		r.calls[k][slices.Index(r.calls[k], old)] = c
	} else {
		r.add(c)
	}
	if choice != nil {
		r.newDefaults = max(r.newDefaults, choice.Version)
	}
	// Return what a replay would, so that the next request is the same too.
	resp.Message = c.Response.Message.Clone()
	return resp, err
}

// keyOf returns the key of req as it was before a run adapted it to the model.
func (r *Recording) keyOf(ctx context.Context, req llm.Request) key {
	was := defaults.AdaptationFrom(ctx)
	req.Temperature = cmp.Or(req.Temperature, was.Temperature)
	if was.Effort != nil && req.Effort == llm.EffortNone {
		req.Effort = llm.Effort(*was.Effort)
	}
	return key{req.Label, r.hasher.Hash(req)}
}

func (r *Recording) add(c *call) {
	if r.calls == nil {
		r.calls = map[key][]*call{}
	}
	k := key{c.Label, c.Hash}
	r.calls[k] = append(r.calls[k], c)
}

// find returns the next call with key k, and whether it has not been played.
func (r *Recording) find(k key) (c *call, fresh bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.played == nil {
		r.played = map[key]int{}
	}
	calls, n := r.calls[k], r.played[k]
	r.played[k]++
	if len(calls) == 0 {
		return nil, false
	}
	return calls[min(n, len(calls)-1)], n < len(calls)
}

func (r *Recording) missing(req llm.Request) error {
	for _, c := range r.sorted() {
		if c.Label == req.Label && len(c.Request.Messages) > 0 && len(req.Messages) > 0 {
			was, is := c.Request.Messages[len(c.Request.Messages)-1].Content, req.Messages[len(req.Messages)-1].Content
			change := "its settings or earlier messages differ"
			if was != is {
				change = fmt.Sprintf("it ends with %q instead of %q", plain.Line(is, 200), plain.Line(was, 200))
			}
			return fmt.Errorf("%w %q: the request is not the recorded one: %s; record it again", ErrUnscripted, req.Label, change)
		}
	}
	return fmt.Errorf("%w %q: the recording has no call with this label; record it again", ErrUnscripted, req.Label)
}

func (c *call) replay(ctx context.Context, req llm.Request) (llm.Response, error) {
	if err := ctx.Err(); err != nil {
		return llm.Response{}, err
	}
	resp := c.Response
	resp.Message, resp.Warnings = resp.Message.Clone(), slices.Clone(resp.Warnings)
	if c.Error != nil {
		return resp, c.Error.restore()
	}
	if err := stream(ctx, req, resp.Message); err != nil {
		return llm.Response{}, err
	}
	return resp, nil
}
