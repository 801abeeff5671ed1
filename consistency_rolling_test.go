package reasoning_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

var rolling = reasoning.SelfConsistency{Rolling: true}

func TestARollingVoteDoesNotWaitForASlowSample(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := llmtest.New(t).
			Always("sample[0]", answer("80").After(time.Hour)).
			Always("sample[1]", answer("81").After(time.Second)).
			Always("*", answer("85").After(2*time.Second))
		trace := solve(t, fake, Task{Strategy: rolling})
		assert.Equal(t, "85", trace.Answer)
		assert.Equal(t, 4*time.Second, trace.Duration)
		assert.Len(t, fake.Requests(), trace.Usage.Calls, "cancelled calls are counted")
		assert.Greater(t, trace.Usage.Calls, trace.Samples())
		assert.Zero(t, trace.Failures, "and are no failures")
	})
}

func TestARollingVoteWithoutDissentTakesOneWave(t *testing.T) {
	assert.Equal(t, 3, solve(t, llmtest.New(t).Always("*", answer("85")), Task{Strategy: rolling}).Usage.Calls)
}

func TestARollingVoteKeepsToItsLimits(t *testing.T) {
	for _, limit := range []int{1, 2, 3, 5} {
		synctest.Test(t, func(t *testing.T) {
			trace, _ := try(t, uneven(t, 7), Task{Strategy: rolling, Budget: Budget{MaxCalls: limit}})
			assert.NotEmpty(t, trace.Answer)
			assert.LessOrEqual(t, trace.Usage.Calls, limit)

			trace = solve(t, uneven(t, 7), Task{Strategy: reasoning.SelfConsistency{Rolling: true, MaxSamples: limit}})
			assert.LessOrEqual(t, trace.Usage.Calls, limit)
		})
	}
	trace, err := try(t, llmtest.New(t).Always("*", llmtest.Fail(llm.ErrAuth)), Task{Strategy: rolling})
	assert.ErrorIs(t, err, llm.ErrAuth)
	assert.Equal(t, 3, trace.Usage.Calls)
}

// uneven is a model whose samples differ in their answers and their times.
func uneven(t *testing.T, seed uint64) *llmtest.Fake {
	rng := rand.New(rand.NewPCG(seed, 0))
	fake := llmtest.New(t)
	for i := range 40 {
		took := time.Duration(1 + rng.Int64N(int64(time.Minute)))
		fake.Always(fmt.Sprintf("sample[%d]", i), answer(fmt.Sprint(85-rng.IntN(4)/2-rng.IntN(5)/4)).After(took))
	}
	return fake
}

func TestARollingVoteReplaysInTheOrderOfFinishing(t *testing.T) {
	for seed := range uint64(30) {
		synctest.Test(t, func(t *testing.T) {
			task := Task{Strategy: rolling, Budget: Budget{MaxParallel: []int{16, 2}[seed%2]}}
			var recording, loaded llmtest.Recording
			live := solve(t, recording.Record(uneven(t, seed)), task)
			saved, err := json.Marshal(&recording)
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(saved, &loaded))

			behindMiddleware := llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
				resp, err := loaded.Generate(ctx, req)
				assert.NotErrorIs(t, err, llmtest.ErrUnscripted)
				return resp, err
			})
			for range 2 {
				assert.Equal(t, live.Tally, solve(t, behindMiddleware, task).Tally, "seed %d", seed)
			}

			task.Resume = live
			assert.Equal(t, live.Tally, solve(t, llmtest.New(t), task).Tally, "a finished run needs no call")
		})
	}
}

func TestARollingVoteResumesInTheOrderOfFinishing(t *testing.T) {
	for seed := range uint64(10) {
		synctest.Test(t, func(t *testing.T) {
			var journal []*reasoning.Trace
			engine := &Engine{LLM: uneven(t, seed), Journal: func(_ context.Context, entry *reasoning.Trace) error {
				journal = append(journal, entry)
				return nil
			}}
			_, err := engine.Solve(t.Context(), Task{Question: eggs, Strategy: rolling})
			require.NoError(t, err)

			for n := 1; n <= len(journal); n++ {
				soFar, err := reasoning.JoinJournal(journal[:n])
				require.NoError(t, err)
				before := finishOrder(soFar)
				after := finishOrder(solve(t, uneven(t, seed), Task{Strategy: rolling, Resume: soFar}))
				require.Equal(t, before, after[:len(before)])
			}
		})
	}
}

func finishOrder(trace *reasoning.Trace) []string {
	labels := []string{}
	for _, step := range stepsOf(trace, reasoning.StepFinish) {
		labels = append(labels, step.Label)
	}
	return labels
}

func TestAPanicInARaceReachesTheCaller(t *testing.T) {
	panics := custom(func(context.Context, *Run, Task) (Result, error) { panic("in a sample") })
	assert.Panics(t, func() {
		_, _ = try(t, llmtest.New(t), Task{Strategy: reasoning.SelfConsistency{Of: panics, Rolling: true}})
	})
}
