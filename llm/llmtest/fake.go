// Package llmtest is for testing code that uses a language model, without one.
//
//	fake := llmtest.New(t, llmtest.Answer("85", "17 * 5 = 85"))
//	trace, err := (&reasoning.Engine{LLM: fake}).Ask(ctx, "A box holds 17 eggs. How many are in 5 boxes?")
//
// A [Fake] gives scripted replies. A [Recording] replays what a real model once
// said. [TestLLM] checks an implementation of [llm.LLM].
package llmtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// ErrUnscripted is the error of a call that a [Fake] or a [Recording] has no
// reply for.
var ErrUnscripted = errors.New("llmtest: unscripted call")

// TB is the part of [testing.TB] that a [Fake] needs.
type TB interface {
	Helper()
	Errorf(format string, args ...any)
}

// A Fake is an [llm.LLM] that gives scripted replies, and records its requests.
// It is safe for concurrent use.
//
// A call takes its reply from the first [Fake.On] or [Fake.Always] rule that
// matches its label and has one left, or else from the list given to [New]. If
// there is none, the test fails: a script never starts over.
//
// Parallel calls get the same replies however they are scheduled, because the
// branch labelled name[i] takes reply i, counted from where the list stood when
// the branches began. That works for one call per branch and list. Where
// branches make several calls, give each call or each branch a rule of its own;
// the Fake fails the test rather than hand out replies by luck.
type Fake struct {
	t        TB
	failures atomic.Int64

	mu       sync.Mutex
	rules    []*rule
	rest     rule
	requests []llm.Request
	runStart int             // where in requests the latest run began
	seen     map[string]bool // its labels
}

// maxReported is how many unscripted calls a test is told of. A vote would go on to make dozens.
const maxReported = 3

// New returns a Fake that gives replies in order. If t is nil, an unscripted
// call only returns [ErrUnscripted].
func New(t TB, replies ...Reply) *Fake {
	return &Fake{t: t, rest: rule{pattern: "*", replies: replies}}
}

// On adds replies, each used once and in order, for the calls whose label
// matches pattern. It returns f.
//
// A pattern is any run of a label's segments. A segment without its number
// matches every number, and * matches any text within a segment. So the call
// "consistency/sample[3]/cot" is matched by "cot", "sample[3]", "sample[*]/cot"
// and "consistency", and not by "sample[1]" or "co".
func (f *Fake) On(pattern string, replies ...Reply) *Fake {
	return f.add(&rule{pattern: pattern, replies: replies})
}

// Always is like [Fake.On] with a reply that is never used up.
func (f *Fake) Always(pattern string, reply Reply) *Fake {
	return f.add(&rule{pattern: pattern, replies: []Reply{reply}, always: true})
}

func (f *Fake) add(r *rule) *Fake {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rules = append(f.rules, r)
	return f
}

// Generate implements [llm.LLM].
func (f *Fake) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	if err := ctx.Err(); err != nil {
		return llm.Response{}, err
	}
	reply, err := f.take(ctx, req)
	if err != nil {
		if f.t != nil && f.failures.Add(1) <= maxReported {
			f.t.Helper()
			f.t.Errorf("%v", err)
		}
		return llm.Response{}, err
	}
	return reply.play(ctx, req)
}

func (f *Fake) take(ctx context.Context, req llm.Request) (Reply, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.record(req)
	startsAtOne := runstate.IsFirstBranchSkipped(ctx, req.Label)
	for _, r := range append(slices.Clip(f.rules), &f.rest) {
		if !runstate.MatchLabel(r.pattern, req.Label) {
			continue
		}
		if reply, ok, err := r.take(req.Label, startsAtOne); ok || err != nil {
			return reply, err
		}
	}
	last := ""
	if n := len(req.Messages); n > 0 {
		last = textutil.Line(req.Messages[n-1].Content, 120)
	}
	remedy := fmt.Sprintf("add a reply for it with On(%q, …)", req.Label)
	if first := f.requests[f.runStart]; first.LogProbs > 0 && first.Label != req.Label {
		remedy += fmt.Sprintf(", or give the reply to %q its Probabilities if that should have been enough", first.Label)
	}
	return Reply{}, fmt.Errorf("%w %q, which ends with %q; %s", ErrUnscripted, req.Label, last, remedy)
}

// record keeps a copy of req, after the branches that come before it.
func (f *Fake) record(req llm.Request) {
	req.Messages = slices.Clone(req.Messages)
	at := len(f.requests)
	if f.seen == nil || f.seen[req.Label] { // a label comes once in a run, so this is a new run
		f.seen, f.runStart = map[string]bool{}, at
	}
	f.seen[req.Label] = true
	for at > f.runStart && runstate.CompareBranches(req.Label, f.requests[at-1].Label) < 0 {
		at--
	}
	f.requests = slices.Insert(f.requests, at, req)
}

// Requests returns the requests so far, in the order they were made, with
// parallel branches in the order of their numbers.
func (f *Fake) Requests() []llm.Request {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.requests)
}

// Labels returns the labels of [Fake.Requests].
func (f *Fake) Labels() []string {
	var labels []string
	for _, req := range f.Requests() {
		labels = append(labels, req.Label)
	}
	return labels
}

// Unused returns how many of the replies given to [New] and [Fake.On] are left.
func (f *Fake) Unused() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := len(f.rest.replies) - f.rest.used
	for _, r := range f.rules {
		if !r.always {
			n += len(r.replies) - r.used
		}
	}
	return n
}
