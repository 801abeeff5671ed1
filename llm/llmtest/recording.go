package llmtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// A Recording holds calls to a real model, and is an [llm.LLM] that replays
// them. A call is found by its label and the hash of its request, so order does
// not matter and a changed prompt is noticed. A request that was recorded
// several times gets those replies in turn, and then the last one again.
//
// A file that was made with other default prompts than today's still replays: a call is then
// also found by its label and the nearest text, in which only the library's own words are new.
//
// The zero value is empty. It is safe for concurrent use.
type Recording struct {
	hasher llm.Hasher
	orders runstate.OrderStore

	mu     sync.Mutex
	model  string
	calls  map[key][]*call
	played map[key]int
	labels map[string][]*call
	// hasReworded says that a call was seen to differ from its record in the library's words.
	hasReworded atomic.Bool
}

type key struct{ label, hash string }

// Recorded returns an LLM that replays the file at path, and fails the test on
// a call that is not in it. If the environment variable LLMTEST_RECORD is set,
// it calls the model that live returns instead, and writes the file anew when
// the test has passed. With LLMTEST_RECORD=upgrade it calls no model, and writes
// the recorded replies anew, beside the requests that the test makes today.
func Recorded(t testing.TB, path string, live func() llm.LLM) llm.LLM {
	t.Helper()
	switch os.Getenv("LLMTEST_RECORD") {
	case "":
		return open(t, path).failing(t)
	case "upgrade":
		old := open(t, path)
		return recordTo(t, path, old.failing(t), old)
	}
	return recordTo(t, path, live(), &Recording{})
}

func open(t testing.TB, path string) *Recording {
	t.Helper()
	rec, err := Open(path)
	if err != nil {
		t.Fatalf("%v; to record it, run the test with LLMTEST_RECORD=1", err)
	}
	return rec
}

// failing returns r as an LLM that fails a test on a call that it lacks.
func (r *Recording) failing(t testing.TB) llm.LLM {
	replay := func(ctx context.Context, req llm.Request) (llm.Response, error) {
		resp, err := r.Generate(ctx, req)
		if errors.Is(err, ErrUnscripted) {
			t.Errorf("%v, by running the test with LLMTEST_RECORD=1", err)
		}
		return resp, err
	}
	return named{Func: replay, model: r.ModelName()}
}

// recordTo records model, and writes path once the test has passed. What the test has not played
// of the old recording stays, since another test may need it.
func recordTo(t testing.TB, path string, model llm.LLM, old *Recording) llm.LLM {
	rec := &Recording{}
	t.Cleanup(func() {
		if t.Failed() || t.Skipped() {
			return
		}
		rec.addUnplayed(old)
		if err := rec.Save(path); err != nil {
			t.Error(err)
		}
	})
	return rec.Record(model)
}

func (r *Recording) addUnplayed(old *Recording) {
	orders, own := old.orders.All(), r.orders.All()
	maps.DeleteFunc(orders, func(race string, _ [][]int) bool { return own[race] != nil })
	r.orders.Add(orders)

	old.mu.Lock()
	defer old.mu.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	for k, calls := range old.calls {
		for _, c := range calls[min(old.played[k], len(calls)):] {
			r.add(c)
		}
	}
}

// A named is a function that says what it stands for.
type named struct {
	llm.Func
	model string
	live  llm.LLM // nil in a replay
}

func (n named) Thinks(ctx context.Context, model string) bool { return llm.Thinks(ctx, n.live, model) }

func (n named) ModelName() string { return n.model }

// ModelName returns the name of the model that was recorded, if it gave one.
func (r *Recording) ModelName() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.model
}

// Generate replays a call. One that was not recorded fails with [ErrUnscripted].
func (r *Recording) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	runstate.RaceBranchOf(ctx).Replay(&r.orders)
	c, _ := r.find(r.keyOf(ctx, req))
	if c == nil {
		c = r.findReworded(req)
	}
	if c == nil && runstate.RaceBranchOf(ctx).WasCancelled() {
		return llm.Response{}, fmt.Errorf("llmtest: call %q was cancelled when it was recorded: %w", req.Label, context.Canceled)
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
	record := func(ctx context.Context, req llm.Request) (llm.Response, error) {
		return r.replayOrRecord(ctx, live, req)
	}
	return named{Func: record, model: llm.ModelName(live), live: live}
}

func (r *Recording) replayOrRecord(ctx context.Context, live llm.LLM, req llm.Request) (llm.Response, error) {
	runstate.RaceBranchOf(ctx).Record(&r.orders)
	k := r.keyOf(ctx, req)
	old, fresh := r.find(k)
	if fresh && old.Error == nil {
		return old.replay(ctx, req)
	}
	resp, err := live.Generate(ctx, req)
	if loop, ok := errors.AsType[*textutil.LoopError](context.Cause(ctx)); ok && err != nil {
		resp, err = loop.Reply, nil
	}
	if err != nil && ctx.Err() != nil { // the run has given this call up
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
	// Return what a replay would, so that the next request is the same too.
	resp.Message = c.Response.Message.Clone()
	return resp, err
}

// keyOf returns the key of req as it was before a run adapted it to the model.
func (r *Recording) keyOf(ctx context.Context, req llm.Request) key {
	was := runstate.OriginalSettingsOf(ctx)
	req.Temperature = cmp.Or(req.Temperature, was.Temperature)
	if was.Effort != nil && req.Effort == llm.EffortNone {
		req.Effort = llm.Effort(*was.Effort)
	}
	return key{req.Label, r.hasher.Hash(req)}
}

func (r *Recording) add(c *call) {
	if r.calls == nil {
		r.calls, r.labels = map[key][]*call{}, map[string][]*call{}
	}
	k := key{c.Label, c.Hash}
	r.calls[k] = append(r.calls[k], c)
	r.labels[c.Label] = append(r.labels[c.Label], c)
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

// findReworded returns the call that req was when the library had other prompts, or nil.
func (r *Recording) findReworded(req llm.Request) *call {
	r.mu.Lock()
	calls := r.labels[req.Label]
	r.mu.Unlock()
	c := reworded(calls, req, r.hasReworded.Load())
	if c != nil {
		r.hasReworded.Store(true)
		c, _ = r.find(key{c.Label, c.Hash})
	}
	return c
}

// missing returns the error for a call that was not recorded.
func (r *Recording) missing(req llm.Request) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if calls := r.labels[req.Label]; len(calls) > 0 {
		return fmt.Errorf("%w %q: the request is not the recorded one: %s; record it again",
			ErrUnscripted, req.Label, difference(calls, req))
	}
	labels := slices.Sorted(maps.Keys(r.labels))
	var strategies []string
	for _, l := range labels {
		if name := runstate.FirstName(l); name != "classify" && name != "memory" && !slices.Contains(strategies, name) {
			strategies = append(strategies, name)
		}
	}
	return fmt.Errorf("%w %q: the recording has no call with this label, but %s, of the strategy %s; "+
		"if the route has changed, set Task.Strategy to that, or else record it again",
		ErrUnscripted, req.Label, textutil.Line(strings.Join(labels, ", "), 300), strings.Join(strategies, " or "))
}

func (c *call) replay(ctx context.Context, req llm.Request) (llm.Response, error) {
	if err := ctx.Err(); err != nil {
		return llm.Response{}, err
	}
	resp := c.Response
	resp.Message, resp.Warnings = resp.Message.Clone(), slices.Clone(resp.Warnings)
	resp.LogProbs, resp.Probabilities = slices.Clone(resp.LogProbs), maps.Clone(resp.Probabilities)
	if c.Error != nil {
		return resp, c.Error.restore()
	}
	if err := stream(ctx, req, resp.Message); err != nil {
		return llm.Response{}, err
	}
	return resp, nil
}
