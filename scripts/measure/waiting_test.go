package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// The waiting of a vote is measured in a test, since only a test can have a clock of its own.
var corpus = flag.String("corpus", "", "measure the waiting on the votes in this `folder`")

const timePerToken = time.Millisecond

// slowly has a reply take as long as its tokens. One that is cancelled counts those that it had written.
func slowly(model llm.LLM) llm.LLM {
	return llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		resp, err := model.Generate(ctx, req)
		start := time.Now()
		select {
		case <-time.After(time.Duration(resp.Usage.OutputTokens) * timePerToken):
			return resp, err
		case <-ctx.Done():
			return llm.Response{Usage: llm.Usage{OutputTokens: int(time.Since(start) / timePerToken)}}, ctx.Err()
		}
	})
}

type waited struct{ accuracy, calls, tokens, wait float64 }

func waitFor(t *testing.T, vote reasoning.SelfConsistency, sets [][]question, trials int) (mean waited) {
	vote.Of = reasoning.Direct{}
	synctest.Test(t, func(*testing.T) {
		for _, set := range sets {
			orders := max(1, trials/len(set))
			weight := 1 / float64(len(sets)*len(set)*orders)
			for _, q := range set {
				for order := range orders {
					trace, right := q.replayOn(slowly(q.model(order)), order, vote)
					if right {
						mean.accuracy += 100 * weight
					}
					mean.calls += weight * float64(trace.Usage.Calls)
					mean.tokens += weight * float64(trace.Usage.OutputTokens)
					mean.wait += weight * float64(trace.Duration/timePerToken)
				}
			}
		}
	})
	return mean
}

func contested() []question {
	random := rand.New(rand.NewPCG(1, 2))
	set := make([]question, 60)
	for i := range set {
		set[i] = question{ID: fmt.Sprint(i), Gold: "A"}
		for range 60 {
			set[i].Answers = append(set[i].Answers, string("AAAABC"[random.IntN(6)]))
			set[i].Tokens = append(set[i].Tokens, int(1000*random.ExpFloat64()))
		}
	}
	return set
}

func TestARollingVoteWaitsLess(t *testing.T) {
	sets, trials := [][]question{contested()}, 1
	if *corpus != "" {
		sets, trials = nil, 20000
		for _, name := range []string{"aime", "gpqa", "math"} {
			set, err := load[question](*corpus, "votes/"+name)
			require.NoError(t, err)
			sets = append(sets, set)
		}
	}
	waves := waitFor(t, reasoning.SelfConsistency{}, sets, trials)
	rolling := waitFor(t, reasoning.SelfConsistency{Rolling: true}, sets, trials)
	t.Logf("in waves: %+.2f\nrolling: %+.2f", waves, rolling)
	assert.Less(t, rolling.wait, 0.8*waves.wait)
}
