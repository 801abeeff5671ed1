package reasoning_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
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

// A site is a random nesting of strategies and Engines, whose loops each have a tool of
// their own. Most of those tools are named "deploy", and all are called with the same arguments.
type site struct {
	t        *testing.T
	seed     uint64
	rng      *rand.Rand
	strategy reasoning.Strategy
	inner    Engine // for the nested runs
	loops    int

	mu     sync.Mutex
	done   []string // the IDs of the calls that took effect
	acting bool
}

func newSite(t *testing.T, seed uint64) *site {
	s := &site{t: t, seed: seed, rng: rand.New(rand.NewPCG(seed, 1))}
	s.strategy = s.nest(3)
	return s
}

func (s *site) nest(depth int) reasoning.Strategy {
	if depth == 0 {
		return s.loop()
	}
	part := func() reasoning.Strategy { return s.nest(s.rng.IntN(depth)) }
	switch s.rng.IntN(9) {
	case 0, 1:
		return inBranches(part(), part())
	case 2:
		workers := []Worker{{Name: "ann", Strategy: part()}, {Name: "bob", Strategy: part()}}
		return Supervisor{Workers: workers, MaxRounds: 1, MaxDepth: 9, InTurn: s.rng.IntN(2) == 0}
	case 3:
		return reasoning.Decompose{Of: part()}
	case 4:
		return inEngine(&s.inner, part())
	case 5, 6:
		return s.inTool(part(), s.rng.IntN(2) == 0)
	case 7:
		return competing(reasoning.SelfConsistency{Of: part(), MaxSamples: 2})
	}
	return competing(reasoning.Reflection{Of: part(), MaxRounds: 1})
}

func inBranches(strategies ...reasoning.Strategy) custom {
	return func(ctx context.Context, run *Run, task Task) (Result, error) {
		err := run.Each(ctx, "side", len(strategies), func(ctx context.Context, run *Run, i int) error {
			_, err := run.Solve(ctx, strategies[i], task)
			return err
		})
		return Result{Answer: "85"}, err
	}
}

type competingMark struct{}

// competing marks the context of a strategy that makes competing attempts.
func competing(s reasoning.Strategy) custom {
	return func(ctx context.Context, run *Run, task Task) (Result, error) {
		return run.Solve(context.WithValue(ctx, competingMark{}, true), s, task)
	}
}

// inTool returns a loop whose tool has a second Engine run of.
func (s *site) inTool(of reasoning.Strategy, readOnly bool) custom {
	agent := Tool{Name: "agent", ReadOnly: readOnly, Timeout: -1}
	agent.Func = func(ctx context.Context, _ json.RawMessage) (string, error) {
		trace, err := s.inner.Solve(ctx, Task{Question: eggs, Strategy: of})
		return trace.Text, err
	}
	return func(ctx context.Context, run *Run, task Task) (Result, error) {
		task.Tools = []Tool{agent}
		return run.Solve(ctx, ReAct{}, task)
	}
}

// loop returns a tool loop. Its tool says whose it is, in its description and its result.
func (s *site) loop() custom {
	s.loops++
	number, needsApproval := s.loops, s.rng.IntN(2) == 0
	takes := time.Duration(s.rng.IntN(3)) * time.Second
	if s.rng.IntN(6) == 0 {
		takes = 61 * time.Second // it outlasts its timeout
	}
	name := []string{"deploy", "deploy", "deploy", "release"}[s.rng.IntN(4)]
	prefix := []string{"", "Error: "}[s.rng.IntN(2)]
	return func(ctx context.Context, run *Run, task Task) (Result, error) {
		owner := fmt.Sprint("loop ", number, " on ", task.Question)
		deploy := Tool{Name: name, Description: owner, NeedsApproval: needsApproval}
		deploy.Func = func(ctx context.Context, _ json.RawMessage) (string, error) {
			s.act(ctx, takes)
			return prefix + "deployed by " + owner, nil
		}
		task.Tools = []Tool{deploy}
		return run.Solve(ctx, ReAct{}, task)
	}
}

func (s *site) act(ctx context.Context, takes time.Duration) {
	s.mu.Lock()
	assert.Nil(s.t, ctx.Value(competingMark{}), "seed %d: a side effect in a competing attempt", s.seed)
	assert.False(s.t, s.acting, "seed %d: side effects overlap", s.seed)
	s.acting = true
	s.done = append(s.done, reasoning.CallID(ctx))
	s.mu.Unlock()

	time.Sleep(takes)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.acting = false
}

// Generate calls the tool that is on offer, twice in a row, and then answers.
func (s *site) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	h := fnv.New64a()
	fmt.Fprint(h, s.seed, req.Label)
	time.Sleep(time.Millisecond + time.Duration(h.Sum64()%3)*time.Second)
	last := req.Messages[len(req.Messages)-1]
	if _, owner, ok := strings.Cut(last.Content, "deployed by "); ok && last.Role == llm.RoleTool {
		owner, _, _ = strings.Cut(owner, "\n")
		assert.Equal(s.t, req.Tools[0].Description, owner, "seed %d: the result of another's tool", s.seed)
	}
	fake := llmtest.New(nil).Always("supervisor/plan", todo("ann:a", "bob:a")).Always("critique", verdict("incorrect", 3)).
		Always("decompose/plan", text(`[{"question": "a"}, {"question": "b"}]`)).Always("*", answer("85"))
	again := len(req.Messages) == 3 && strings.Contains(last.Content, "deployed by")
	if len(req.Tools) > 0 && (len(req.Messages) == 1 || again) {
		fake = llmtest.New(nil).Always("*", llmtest.Call(req.Tools[0].Name, nil))
	}
	return fake.Generate(ctx, req)
}

// run solves the site's task with an Engine like e, and returns what took effect.
func (s *site) run(e Engine, resume *reasoning.Trace, decisions map[string]reasoning.Decision) (*reasoning.Trace, []string, error) {
	s.done = nil
	e.LLM = s
	s.inner = Engine{LLM: s, Approve: e.Approve}
	task := Task{ID: "site", Question: eggs, Strategy: s.strategy, Resume: resume, Decisions: decisions}
	trace, err := e.Solve(s.t.Context(), task)
	time.Sleep(time.Hour) // for the tools that were abandoned
	s.mu.Lock()
	defer s.mu.Unlock()
	return trace, slices.Clone(s.done), err
}

func allow(context.Context, reasoning.ToolRequest) (reasoning.Decision, error) {
	return reasoning.DecisionAllow, nil
}

// checkApprovals has the run pause for each approval, and resumes it with one at a time.
func (s *site) checkApprovals(want []string) {
	decisions := map[string]reasoning.Decision{}
	trace, all, err := s.run(Engine{}, nil, nil)
	for errors.Is(err, reasoning.ErrPaused) {
		require.NotEmpty(s.t, trace.Pending, "seed %d", s.seed)
		id := trace.Pending[s.rng.IntN(len(trace.Pending))].ID
		require.NotContains(s.t, decisions, id, "seed %d: asked twice", s.seed)
		decisions[id] = reasoning.DecisionAllow
		var done []string
		trace, done, err = s.run(Engine{}, trace, decisions)
		all = append(all, done...)
	}
	require.ElementsMatch(s.t, want, all, "seed %d, after approvals\n%v", s.seed, trace)
}

// checkKill resumes from a checkpoint of the whole run, as after a kill at that moment.
func (s *site) checkKill(checkpoint, whole *reasoning.Trace, done []string) {
	left := map[string]string{} // the labels of the calls, by their IDs
	for _, step := range stepsOf(whole, reasoning.StepTool) {
		if slices.Contains(done, step.Hash) {
			left[step.Hash] = step.Label
		}
	}
	for _, step := range stepsOf(checkpoint, reasoning.StepTool) {
		if !step.Unfinished {
			delete(left, step.Hash)
		}
	}
	for _, doubt := range checkpoint.InDoubt { // it is not run again, nor is what lies under it
		maps.DeleteFunc(left, func(_, label string) bool { return strings.HasPrefix(label+"/", doubt.Label+"/") })
	}
	trace, again, _ := s.run(Engine{Approve: allow}, checkpoint, nil)
	require.ElementsMatch(s.t, slices.Collect(maps.Keys(left)), again, "seed %d, from\n%v\nto\n%v", s.seed, checkpoint, trace)
}

func TestASideEffectHappensOnceUnderFaults(t *testing.T) {
	t.Parallel()
	for seed := range *chaosCases {
		synctest.Test(t, func(t *testing.T) {
			s := newSite(t, seed)
			var checkpoints []*reasoning.Trace
			keep := func(_ context.Context, trace *reasoning.Trace) error {
				checkpoints = append(checkpoints, trace)
				return nil
			}
			whole, done, err := s.run(Engine{Approve: allow, Checkpoint: keep}, nil, nil)
			for _, loop := range stepsOf(whole, reasoning.StepStrategy) {
				tools := slices.DeleteFunc(slices.Clone(loop.Steps), func(step reasoning.Step) bool { return step.Kind != reasoning.StepTool })
				require.LessOrEqual(t, len(tools), 1, "seed %d: a loop's tool ran again\n%v", seed, whole)
			}
			if err != nil {
				require.ErrorContains(t, err, "makes several attempts", "seed %d", seed)
				return
			}
			s.checkApprovals(done)
			for _, checkpoint := range checkpoints {
				s.checkKill(checkpoint, whole, done)
			}
		})
	}
}
