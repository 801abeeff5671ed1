package reasoning_test

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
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

func randomStrategy(rng *rand.Rand, depth int) reasoning.Strategy {
	if depth == 0 {
		return []reasoning.Strategy{reasoning.Direct{}, reasoning.CoT{Clarify: true}, ReAct{MaxSteps: 4}, reasoning.Auto{}}[rng.IntN(4)]
	}
	of := randomStrategy(rng, rng.IntN(depth))
	all := []reasoning.Strategy{
		of, reasoning.SelfConsistency{Of: of, MaxSamples: 5}, reasoning.Reflection{Of: of}, reasoning.LeastToMost{Of: of}, reasoning.Decompose{Of: of},
		ToT{Of: of, Depth: 2, Votes: rng.IntN(2)}, reasoning.Judged{Of: of}, reasoning.Cascade{Stages: []reasoning.Strategy{of, reasoning.CoT{}}},
		Supervisor{Workers: []Worker{{Name: "ann", Strategy: of}}, MaxRounds: 2, InTurn: rng.IntN(2) == 0}, ReAct{Assess: true, Critique: true, MaxSteps: 3},
	}
	return all[rng.IntN(len(all))]
}

// erratic is a model that errs, stalls, is cut off and babbles, by seed and label.
func erratic(seed uint64, seen func(label string)) llm.LLM {
	faults := []llmtest.Reply{
		llmtest.Fail(llm.ErrUnavailable), answer("1").After(time.Hour), answer("666").Finish(llm.FinishLength), text(""), text("Hm. {[ \x00"),
		text("I don't know."), answer("80", "17 * 5 = 80"), nut, llmtest.Call("nope", "{"), verdict("incorrect", 2), todo("ann:a", "ann:b"),
	}
	return llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		seen(req.Label)
		h := fnv.New64a()
		fmt.Fprint(h, req.Label)
		if rng := rand.New(rand.NewPCG(seed, h.Sum64())); rng.IntN(3) == 0 {
			return llmtest.New(nil, faults[rng.IntN(len(faults))]).Generate(ctx, llm.Request{OnDelta: req.OnDelta})
		}
		return scripted(nil, time.Second).Generate(ctx, req)
	})
}

func TestTheRulesHoldUnderFaults(t *testing.T) {
	for seed := range uint64(400) {
		synctest.Test(t, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			var mu sync.Mutex
			labels, final := map[string]bool{}, ""
			engine := &Engine{LLM: erratic(seed, func(label string) {
				mu.Lock()
				defer mu.Unlock()
				assert.False(t, labels[label], "seed %d: %s comes twice", seed, label)
				labels[label] = true
			}), OnEvent: func(e reasoning.Event) {
				if e.Kind == reasoning.EventText {
					final += e.Text
				}
			}}
			task := Task{Question: eggs, Format: number, Strategy: randomStrategy(rng, 3), Budget: Budget{MaxCalls: 1 + rng.IntN(40), MaxParallel: 1 + rng.IntN(4)}}
			if rng.IntN(2) == 0 {
				task.Tools, task.RepeatSideEffects = []Tool{stock(nil)}, true
			}
			if rng.IntN(3) == 0 {
				task.Verify = is("85")
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(1+rng.IntN(40))*time.Second+time.Millisecond)
			defer cancel()

			trace, err := engine.Solve(ctx, task)

			require.Equal(t, []any{err != nil, len(labels), final}, []any{trace.Partial, trace.Usage.Calls, trace.Text}, "seed %d\n%v", seed, trace)
			require.LessOrEqual(t, trace.Usage.Calls, task.Budget.MaxCalls, seed)
			require.NotEqual(t, "666", trace.Answer, "seed %d: a reply that was cut off", seed)
			require.Equal(t, err == nil, trace.Stop == reasoning.StopAnswered, "seed %d\n%v", seed, trace)
			require.Equal(t, trace, stored(t, trace), seed)
			if err == nil {
				require.Regexp(t, map[bool]string{false: `^\d+$`, true: "^85$"}[task.Verify != nil], trace.Answer, seed)
			}
		})
	}
}
