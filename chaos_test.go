package reasoning_test

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func randomStrategy(rng *rand.Rand, model llm.LLM, depth int) reasoning.Strategy {
	if depth == 0 {
		leaves := []reasoning.Strategy{
			reasoning.Direct{}, reasoning.CoT{Clarify: true}, ReAct{MaxSteps: 4}, reasoning.Auto{}, reasoning.Bare{}, reasoning.Program{},
			reasoning.FewShotCoT{Examples: []reasoning.Example{{Question: "1 + 1?", Answer: "2"}}}, reasoning.Recursive{},
		}
		return leaves[rng.IntN(len(leaves))]
	}
	of := randomStrategy(rng, model, rng.IntN(depth))
	all := []reasoning.Strategy{
		of, reasoning.SelfConsistency{Of: of, MaxSamples: 5}, reasoning.Reflection{Of: of}, reasoning.LeastToMost{Of: of}, reasoning.Decompose{Of: of},
		ToT{Of: of, Depth: 2, Votes: rng.IntN(2)}, reasoning.Judged{Of: of}, reasoning.Cascade{Stages: []reasoning.Strategy{of, reasoning.CoT{}}},
		Supervisor{Workers: []Worker{{Name: "ann", Strategy: of}}, MaxRounds: 2, InTurn: rng.IntN(2) == 0}, ReAct{Assess: true, Critique: true, MaxSteps: 3},
		reasoning.Using{Of: of}, underOwnVerify(of), calledDirectly(of), inEngine(&Engine{LLM: model}, of),
		reasoning.BestOf{Of: of, N: 3}, reasoning.ThinkIfNeeded{Of: of},
		reasoning.SelfConsistency{Mix: []reasoning.Strategy{of, reasoning.Program{}}, MaxSamples: 5},
		reasoning.SelfConsistency{Of: of, MaxSamples: 5, Rolling: true},
	}
	return all[rng.IntN(len(all))]
}

// underOwnVerify nests s under a verifier that passes anything.
func underOwnVerify(s reasoning.Strategy) custom {
	return func(ctx context.Context, run *Run, task Task) (Result, error) {
		task.Verify = func(context.Context, Result) error { return nil }
		return run.Solve(ctx, s, task)
	}
}

// calledDirectly calls the Solve method of s, for a task with a verifier that passes nothing.
func calledDirectly(s reasoning.Strategy) custom {
	return func(ctx context.Context, run *Run, task Task) (Result, error) {
		strict := task.Sub("And in 6 boxes?")
		strict.Verify = is("none")
		if _, own := s.(custom); !own {
			if _, err := s.Solve(ctx, run, strict); err == nil {
				return Result{Answer: "666"}, nil
			}
		}
		return run.Solve(ctx, s, task)
	}
}

// inEngine has a second Engine run s.
func inEngine(engine *Engine, s reasoning.Strategy) custom {
	return func(ctx context.Context, _ *Run, task Task) (Result, error) {
		task.Strategy = s
		trace, err := engine.Solve(ctx, task)
		return Result{Answer: trace.Answer, Text: trace.Text}, err
	}
}

// erratic is a model that errs, stalls, is cut off and babbles, by seed and label.
func erratic(ctx context.Context, seed uint64, req llm.Request) (llm.Response, error) {
	h := fnv.New64a()
	fmt.Fprint(h, req.Label)
	if rng := rand.New(rand.NewPCG(seed, h.Sum64())); rng.IntN(3) == 0 {
		return llmtest.New(nil, faults[rng.IntN(len(faults))]).Generate(ctx, llm.Request{OnDelta: req.OnDelta})
	}
	return scripted(nil, time.Second).Generate(ctx, req)
}

var faults = []llmtest.Reply{
	llmtest.Fail(llm.ErrUnavailable), answer("1").After(time.Hour), answer("666").Finish(llm.FinishLength), text(""), text("Hm. {[ \x00"),
	text("I don't know."), answer("80", "17 * 5 = 80"), nut, llmtest.Call("nope", "{"), verdict("incorrect", 2), todo("ann:a", "ann:b"),
	llmtest.Text("It is 6").Fail(llm.ErrRateLimit), llmtest.Fail(llm.ErrContextOverflow), text("No.").Finish(llm.FinishFiltered), text("Which box?"),
}

var chaosCases = flag.Uint64("chaos", 500, "how many seeds each of the tests under faults tries")

// A trial is one random task, and what was seen of its run from outside.
type trial struct {
	t        *testing.T
	seed     uint64
	task     Task
	verified string // the answer that passes Verify
	// stopAfter is when the caller gives up, and stopAtEvent when it leaves the stream.
	stopAfter   time.Duration
	stopAtEvent int

	mu                       sync.Mutex
	labels, effects          map[string]bool
	flying, mostFlying, used int
	acting                   bool
	final                    string
}

func newTrial(t *testing.T, seed uint64) *trial {
	rng := rand.New(rand.NewPCG(seed, 0))
	one := func(in int) bool { return rng.IntN(in) == 0 }
	c := &trial{t: t, seed: seed, labels: map[string]bool{}, effects: map[string]bool{}, stopAfter: time.Duration(1+rng.IntN(60))*time.Second + time.Millisecond}
	c.task = Task{Question: eggs, Document: "Eggs come in boxes.", Format: number, Strategy: randomStrategy(rng, c, 3), Budget: Budget{MaxCalls: 1 + rng.IntN(40), MaxParallel: 1 + rng.IntN(4)}}
	if one(2) {
		tool := stock(nil)
		tool.Func, tool.ReadOnly, c.task.RepeatSideEffects = c.act, one(2), one(2)
		c.task.Tools = []Tool{tool}
	}
	if one(3) {
		c.verified = []string{"85", "80"}[rng.IntN(2)]
		c.task.Verify = is(c.verified)
	}
	if one(4) {
		c.task.Format = reasoning.Format{}
	}
	if one(4) {
		c.task.Budget.MaxTokens = 1 + rng.IntN(300)
	}
	if one(4) {
		c.task.Budget.Timeout = time.Duration(1+rng.IntN(20))*time.Second + time.Microsecond
	}
	if one(8) {
		c.task.MinConfidence = 0.6
	}
	if one(8) {
		c.stopAtEvent = 1 + rng.IntN(50)
	}
	return c
}

const tokensPerCall = 10

func (c *trial) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	c.mu.Lock()
	assert.False(c.t, c.labels[req.Label], "seed %d: %s comes twice", c.seed, req.Label)
	c.labels[req.Label], c.flying, c.mostFlying = true, c.flying+1, max(c.mostFlying, c.flying+1)
	c.mu.Unlock()
	resp, err := erratic(ctx, c.seed, req)
	resp.Usage = llm.Usage{InputTokens: tokensPerCall}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flying, c.used = c.flying-1, c.used+tokensPerCall
	return resp, err
}

// act is a tool that takes time, and may fail or panic.
func (c *trial) act(ctx context.Context, _ json.RawMessage) (string, error) {
	if !c.task.Tools[0].ReadOnly {
		c.mu.Lock()
		assert.False(c.t, c.acting || c.effects[reasoning.CallID(ctx)], "seed %d: a side effect overlaps another, or is repeated", c.seed)
		c.acting, c.effects[reasoning.CallID(ctx)] = true, true
		c.mu.Unlock()
		defer func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.acting = false
		}()
	}
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
	}
	if c.seed%7 == 0 {
		panic("666")
	}
	return "4", ctx.Err()
}

// run returns no trace if it left the stream.
func (c *trial) run() (*reasoning.Trace, error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), c.stopAfter)
	defer cancel()
	events := 0
	for event, err := range (&Engine{LLM: c}).Stream(ctx, c.task) {
		if event.Kind == reasoning.EventText {
			c.final += event.Text
		}
		if event.Kind == reasoning.EventWithdrawn {
			c.final = ""
		}
		if events++; event.Kind == reasoning.EventDone || events == c.stopAtEvent {
			return event.Trace, err
		}
	}
	panic("the stream has no last event")
}

func hasRace(trace *reasoning.Trace) bool {
	for step := range trace.All() {
		if step.Kind == reasoning.StepFinish {
			return true
		}
	}
	return false
}

// The numbers are those of the rules in docs/development.md. That no goroutine outlives
// its run, and that none deadlocks, is checked by synctest itself.
func TestTheRulesHoldUnderFaults(t *testing.T) {
	t.Parallel()
	for seed := range *chaosCases {
		synctest.Test(t, func(t *testing.T) {
			c, start := newTrial(t, seed), time.Now()
			trace, err := c.run()
			budget := c.task.Budget
			check := func(rule int, holds bool) {
				if !holds {
					t.Fatalf("seed %d breaks rule %d: %+v\n%v", seed, rule, budget, trace)
				}
			}
			check(3, len(c.labels) <= budget.MaxCalls && c.mostFlying <= budget.MaxParallel)
			check(3, budget.MaxTokens == 0 || c.used < budget.MaxTokens+tokensPerCall*budget.MaxParallel)
			check(6, c.flying == 0 && time.Since(start) <= min(c.stopAfter, cmp.Or(budget.Timeout, time.Hour)))
			if trace == nil {
				return
			}
			confidence := trace.Confidence
			check(1, confidence.Value >= 0 && confidence.Value <= 1 && (confidence.Basis != reasoning.BasisNone || confidence.Value == 0))
			check(1, err != nil || c.task.MinConfidence == 0 || confidence.Value >= c.task.MinConfidence && confidence.Basis != reasoning.BasisStructure)
			check(2, trace.Partial == (err != nil) && (trace.Stop == reasoning.StopAnswered) == (err == nil) && !strings.Contains(trace.Answer, llm.ErrUnavailable.Error()))
			check(2, err != nil || trace.Answer != "" && (c.task.Verify == nil || trace.Answer == c.verified) && (c.task.Format != number || strings.Trim(trace.Answer, "0123456789") == ""))
			check(3, trace.Usage.Calls == len(c.labels) && trace.Usage.InputTokens == c.used)
			check(4, trace.Answer != "666")
			check(6, c.final == trace.Text || trace.Partial && trace.Text == "") // a reply may break off as it streams
			if seed%10 != 0 {
				return
			}
			require.Equal(t, trace, stored(t, trace), seed)
			if hasRace(trace) {
				return // of calls that end at the same instant, any may be the first
			}
			if err == nil && trace.Usage.Calls < budget.MaxCalls-1 && budget.MaxTokens == 0 && budget.Timeout == 0 && c.task.Tools == nil && time.Since(start) < c.stopAfter {
				again := newTrial(t, seed)
				again.stopAtEvent = 0
				second, _ := again.run() // a part with a budget of its own may have run out too
				check(5, strings.Contains(fmt.Sprint(trace, second), "budget") || second.Stop == reasoning.StopCancelled || assert.ObjectsAreEqual(timeless(trace), timeless(second)))
			}
		})
	}
}
