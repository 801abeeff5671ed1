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

	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// A service is a random nesting of strategies and Engines that is deployed anew before each resume.
// Each build has other instructions, prompts, tool descriptions and limits, and its model words its
// calls otherwise and lists its plans in another order. Each tool loop has one job to do.
type service struct {
	t        *testing.T
	seed     uint64
	rng      *rand.Rand
	strategy reasoning.Strategy
	inner    Engine // for the nested runs
	loops    int
	build    int

	mu   sync.Mutex
	done map[string]int // how often each job has taken effect
}

type jobKey struct{}

// within returns the context for a part of a job.
func within(ctx context.Context, part string) context.Context {
	return context.WithValue(ctx, jobKey{}, jobOf(ctx)+"/"+part)
}

func jobOf(ctx context.Context) string {
	job, _ := ctx.Value(jobKey{}).(string)
	return job
}

func (s *service) nest(depth int) reasoning.Strategy {
	if depth == 0 {
		return s.loop()
	}
	part := func() reasoning.Strategy { return s.nest(s.rng.IntN(depth)) }
	switch s.rng.IntN(7) {
	case 0:
		return inBranches(part(), part())
	case 1:
		workers := []Worker{{Name: "ann", Strategy: part()}, {Name: "bob", Strategy: part()}}
		return Supervisor{Workers: workers, MaxRounds: 1, MaxDepth: 9, InTurn: s.rng.IntN(2) == 0}
	case 2:
		of := part()
		return reasoning.Decompose{Of: custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
			return run.Solve(within(ctx, task.Question), of, task)
		})}
	case 3:
		return inEngine(&s.inner, part())
	case 4:
		return s.inGoroutines(part())
	case 5:
		return s.inTool(part())
	}
	first, second := part(), part()
	return custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
		if _, err := run.Solve(ctx, first, task); err != nil {
			return Result{}, err
		}
		return run.Solve(ctx, second, task)
	})
}

// inGoroutines has two Engines run of, for one question and two documents. Which starts first depends on the build.
func (s *service) inGoroutines(of reasoning.Strategy) custom {
	return func(ctx context.Context, _ *Run, task Task) (Result, error) {
		var errs [2]error
		var engines sync.WaitGroup
		for i, shop := range []string{"north", "south"} {
			engines.Go(func() {
				time.Sleep(time.Duration((i+s.build)%2) * time.Microsecond)
				inner := Task{Question: eggs, Instructions: task.Instructions, Document: shop, Strategy: of}
				_, errs[i] = s.inner.Solve(within(ctx, shop), inner)
			})
		}
		engines.Wait()
		return Result{Answer: "85"}, errors.Join(errs[:]...)
	}
}

func (s *service) inTool(of reasoning.Strategy) custom {
	return func(ctx context.Context, run *Run, task Task) (Result, error) {
		agent := Tool{Name: "agent", Description: fmt.Sprint("Of build ", s.build), Timeout: -1}
		agent.Func = func(ctx context.Context, _ json.RawMessage) (string, error) {
			trace, err := s.inner.Solve(ctx, Task{Question: eggs, Instructions: task.Instructions, Strategy: of})
			return trace.Text, err
		}
		task.Tools = []Tool{agent}
		return run.Solve(ctx, ReAct{}, task)
	}
}

type payment struct {
	Job  string  `json:"job"`
	Note string  `json:"note"`
	N    int     `json:"n"`
	Tip  *string `json:"tip,omitempty"`
}

func (s *service) loop() custom {
	s.loops++
	number, needsApproval := s.loops, s.rng.IntN(2) == 0
	return func(ctx context.Context, run *Run, task Task) (Result, error) {
		ctx = within(ctx, fmt.Sprint("loop ", number))
		job := jobOf(ctx)
		pay := reasoning.NewTool("pay", fmt.Sprint("Of build ", s.build), func(_ context.Context, in payment) (string, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.done[job]++
			if in.Job != job {
				s.t.Errorf("seed %d: the tool of %s has run the call for %s", s.seed, job, in.Job)
			}
			return "paid", nil
		})
		pay.NeedsApproval = needsApproval
		task.Tools = []Tool{pay}
		return run.Solve(ctx, ReAct{MaxSteps: 4 + s.build%3}, task)
	}
}

// A habit is how the model goes about a job.
type habit uint64

const (
	callsPlainly habit = iota
	callsTwiceInOneReply
	callsAgainInOtherSpelling
	showsACallFirst
	writesNameThenObject
	habits
)

func (s *service) hash(text string) uint64 {
	h := fnv.New64a()
	fmt.Fprint(h, s.seed, text)
	return h.Sum64() >> 8
}

func (s *service) habitAt(job string) habit { return habit(s.hash(job)) % habits }

func (s *service) timesMeant(job string) int {
	if s.habitAt(job) == callsTwiceInOneReply {
		return 2
	}
	return 1
}

func (s *service) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	time.Sleep(time.Millisecond + time.Duration(s.hash(fmt.Sprint(req.Label, s.build))%3)*time.Second)
	workers, parts := []string{"ann:a", "bob:b"}, []string{`{"question": "a"}`, `{"question": "b"}`}
	if s.build%2 == 1 {
		slices.Reverse(workers)
		slices.Reverse(parts)
	}
	reply := answer("85")
	switch {
	case runstate.MatchLabel("supervisor/plan", req.Label):
		reply = todo(workers...)
	case runstate.MatchLabel("decompose/plan", req.Label):
		reply = text("[" + strings.Join(parts, ", ") + "]")
	case len(req.Tools) > 0:
		reply = s.turn(jobOf(ctx), req)
	}
	return llmtest.New(nil).Always("*", reply).Generate(ctx, req)
}

func (s *service) turn(job string, req llm.Request) llmtest.Reply {
	var calls []llm.ToolCall
	hasSpoken := false
	for _, m := range req.Messages {
		calls = append(calls, m.ToolCalls...)
		hasSpoken = hasSpoken || m.Role == llm.RoleAssistant
	}
	arguments := fmt.Sprintf(`{"job":%q,"note":"worded by build %d","n":1}`, job, s.build)
	switch habit := s.habitAt(job); {
	case req.Tools[0].Name == "agent" && len(calls) == 0:
		return llmtest.Call("agent", map[string]int{"build": s.build})
	case req.Tools[0].Name == "pay" && habit == callsAgainInOtherSpelling && len(calls) == 1:
		spelling := []string{`"n":"1"`, `"n":1.0`, `"n":1,"tip":null`}[s.build%3]
		return llmtest.Call("pay", strings.Replace(calls[0].Arguments, `"n":1`, spelling, 1))
	case len(calls) > 0:
		return answer("85")
	case habit == callsTwiceInOneReply:
		return llmtest.Call("pay", arguments).Call("pay", arguments)
	case habit == showsACallFirst && !hasSpoken:
		return text("So sieht der Aufruf aus.\n" + `<tool_call>{"name":"pay","arguments":{"job":"none","note":"","n":1}}</tool_call>`)
	case habit == writesNameThenObject:
		return text("pay\n" + arguments)
	}
	return llmtest.Call("pay", arguments)
}

// A moment is what was stored, and what had taken effect, when a process might have been killed.
type moment struct {
	checkpoint *reasoning.Trace
	journal    []*reasoning.Trace
	done       map[string]int
}

// deployAndRun resumes a trace, if there is one, with the next build. It adds to the journal in from.
func (s *service) deployAndRun(e Engine, task Task, from moment) (trace *reasoning.Trace, moments []moment, err error) {
	s.build++
	s.done = map[string]int{}
	maps.Copy(s.done, from.done)
	e.LLM, e.MaxReplyTokens = s, 1000+s.build
	e.Prompts = map[string]string{
		"supervisor.plan": fmt.Sprint("{question} {workers} Build ", s.build),
		"decompose.plan":  fmt.Sprint("{question} Build ", s.build),
	}
	s.inner = e
	journal := slices.Clip(from.journal)
	e.Journal = func(_ context.Context, entry *reasoning.Trace) error {
		journal = append(journal, entry)
		return nil
	}
	e.Checkpoint = func(_ context.Context, checkpoint *reasoning.Trace) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		moments = append(moments, moment{checkpoint: checkpoint, journal: journal, done: maps.Clone(s.done)})
		return nil
	}
	task.Question, task.Strategy, task.Instructions = eggs, s.strategy, fmt.Sprint("It is day ", s.build)
	trace, err = e.Solve(s.t.Context(), task)
	return trace, append(moments, moment{checkpoint: trace, journal: journal, done: s.done}), err
}

// resumeAt returns the trace of a moment, from its checkpoint or from its journal.
func (s *service) resumeAt(m moment) *reasoning.Trace {
	if s.rng.IntN(2) == 0 {
		return m.checkpoint
	}
	joined, err := reasoning.JoinJournal(m.journal)
	require.NoError(s.t, err, "seed %d", s.seed)
	return joined
}

func jobIn(request reasoning.ToolRequest) string {
	var in payment
	_ = json.Unmarshal([]byte(request.Arguments), &in) // an agent's call has no job
	return in.Job
}

// checkApprovals decides on one call at a time. What is allowed runs, and what is denied does not.
func (s *service) checkApprovals(want map[string]int) {
	want = maps.Clone(want)
	allowed := map[string]int{}
	trace, moments, err := s.deployAndRun(Engine{}, Task{}, moment{})
	for asked := 0; errors.Is(err, reasoning.ErrPaused); asked++ {
		require.Less(s.t, asked, 100, "seed %d: it pauses for ever", s.seed)
		request, last := trace.Pending[s.rng.IntN(len(trace.Pending))], moments[len(moments)-1]
		job, decision := jobIn(request), reasoning.DecisionDeny
		if s.rng.IntN(4) > 0 {
			decision = reasoning.DecisionAllow
			allowed[job]++
		}
		require.LessOrEqual(s.t, allowed[job], s.timesMeant(job), "seed %d: %s is asked for again", s.seed, job)
		want[job] = allowed[job]
		task := Task{Resume: s.resumeAt(last), Decisions: map[string]reasoning.Decision{request.ID: decision}}
		trace, moments, err = s.deployAndRun(Engine{}, task, last)
		require.Equal(s.t, allowed[job], s.done[job], "seed %d: %s after %s\n%v", s.seed, job, decision, trace)
	}
	require.NoError(s.t, err, "seed %d\n%v", s.seed, trace)
	maps.DeleteFunc(want, func(_ string, times int) bool { return times == 0 })
	require.Equal(s.t, want, s.done, "seed %d, after approvals\n%v", s.seed, trace)
}

// checkKills kills a run at one of its moments, and then the run that resumes it. Each job is done once,
// unless it is reported to be in doubt.
func (s *service) checkKills(moments []moment, want map[string]int) {
	for range 2 {
		killed := moments[s.rng.IntN(len(moments))]
		trace, later, err := s.deployAndRun(Engine{Approve: allow}, Task{Resume: s.resumeAt(killed)}, killed)
		require.NoError(s.t, err, "seed %d, from\n%v\nto\n%v", s.seed, killed.checkpoint, trace)
		for job, times := range want {
			mayCover := func(doubt reasoning.ToolRequest) bool { return doubt.Name == "agent" || jobIn(doubt) == job }
			isExcused := s.done[job] < times && slices.ContainsFunc(trace.InDoubt, mayCover)
			if s.done[job] != times && !isExcused {
				s.t.Fatalf("seed %d: %s is done %d times, from\n%v\nto\n%v", s.seed, job, s.done[job], killed.checkpoint, trace)
			}
		}
		moments = later
	}
}

func TestASideEffectHappensOnceAcrossDeploysUnderFaults(t *testing.T) {
	t.Parallel()
	for seed := range *chaosCases {
		synctest.Test(t, func(t *testing.T) {
			s := &service{t: t, seed: seed, rng: rand.New(rand.NewPCG(seed, 2))}
			s.strategy = s.nest(s.rng.IntN(4))
			whole, moments, err := s.deployAndRun(Engine{Approve: allow}, Task{}, moment{})
			require.NoError(t, err, "seed %d", seed)
			want := s.done
			require.GreaterOrEqual(t, len(want), s.loops, "seed %d: a job is not done\n%v", seed, whole)
			for job, times := range want {
				require.Equal(t, s.timesMeant(job), times, "seed %d: %s\n%v", seed, job, whole)
			}
			s.checkApprovals(want)
			s.checkKills(moments, want)
		})
	}
}
