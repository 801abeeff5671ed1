package reasoning_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

type (
	Vote  = reasoning.Vote
	Tally = reasoning.Tally
)

// samples reads a script such as "41|42|-|!": - has no answer, ~ is cut off, ! is a 503.
func samples(script string) (replies []llmtest.Reply) {
	for s := range strings.SplitSeq(script, "|") {
		reply, special := map[string]llmtest.Reply{
			"-": text("Let me think. It is hard."), "~": answer("7").Finish(llm.FinishLength), "!": llmtest.Fail(llm.ErrUnavailable),
		}[s]
		if !special {
			reply = text("We add it all up, with care. The answer is " + s)
		}
		replies = append(replies, reply.After(time.Second))
	}
	return replies
}

func TestVotes(t *testing.T) {
	for _, tt := range []struct {
		script     string
		format     reasoning.Format
		want       Tally
		confidence float64
	}{
		{"41|42|42|42|42", anything, Tally{Votes: []Vote{{"42", 4}, {"41", 1}}}, 0.8},
		{"$64,000|64000|64000.00", anything, Tally{Votes: []Vote{{"$64,000", 3}}}, 1},
		{"1.5|15|1.5|-1.5", number, Tally{Votes: []Vote{{"1.5", 2}, {"15", 1}, {"-1.5", 1}}}, 0.5},
		{"$140 profit|$140 loss|$140 loss", anything, Tally{Votes: []Vote{{"$140 loss", 2}, {"$140 profit", 1}}}, 2. / 3},
		{"$140 profit|$140 loss|$140 loss", number, Tally{Votes: []Vote{{"140", 2}, {"140", 1}}}, 2. / 3},
		{"85 eggs|85 in all|85 items", number, Tally{Votes: []Vote{{"85", 3}}}, 1},
		{"5|5 m|5 km", anything, Tally{Votes: []Vote{{"5", 2}, {"5 km", 1}}}, 2. / 3},
		{"A|(A)|B|A.", letters, Tally{Votes: []Vote{{"A", 3}, {"B", 1}}}, 0.75},
		{"-|unknown|42|42.|$42", anything, Tally{Votes: []Vote{{"42", 3}}, Abstentions: 2}, 0.6},
		{"~|~|42", number, Tally{Votes: []Vote{{"42", 1}}, Abstentions: 2}, 1. / 3},
		{"42|42|!|!|!", number, Tally{Votes: []Vote{{"42", 2}}, Failures: 3}, 0.4},
	} {
		synctest.Test(t, func(t *testing.T) {
			replies := samples(tt.script)
			trace := solve(t, llmtest.New(t, replies...), Task{Format: tt.format,
				Strategy: reasoning.SelfConsistency{MaxSamples: len(replies), Waves: reasoning.AllSamples}})
			assert.Equal(t, tt.want, trace.Tally, tt.script)
			assert.Equal(t, reasoning.Confidence{Value: tt.confidence, Basis: reasoning.BasisVotes}, trace.Confidence)
			assert.Equal(t, tt.want.Votes[0].Answer, trace.Answer)
			assert.Contains(t, trace.Text, "The answer is ", "the winner's own words")
			assert.Equal(t, time.Second, trace.Duration, "all at once")
		})
	}
}

func TestEarlyStopping(t *testing.T) {
	for _, tt := range []struct {
		name, script string
		vote         reasoning.SelfConsistency
		calls, waves int
	}{
		{"three that agree", "42|42|42", reasoning.SelfConsistency{}, 3, 1},
		{"a dissent takes more", "41|42|42|42|42|42|42|42", reasoning.SelfConsistency{}, 6, 2},
		{"a lead that cannot be caught", "41|42|42|42|42", reasoning.SelfConsistency{MaxSamples: 5}, 4, 2},
		{"failures are replaced", "!|!|!|42|42|42|42|42|42", reasoning.SelfConsistency{}, 6, 2},
		{"a quorum", "42|42|42|42|42", reasoning.SelfConsistency{Quorum: 5}, 5, 1},
		{"cheaper", "42|42", reasoning.SelfConsistency{Waves: reasoning.UntilSettled(0.01)}, 2, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			trace := solve(t, llmtest.New(t, samples(tt.script)...), Task{Strategy: tt.vote})
			assert.Equal(t, "42", trace.Answer, tt.name)
			assert.Equal(t, tt.calls, trace.Usage.Calls, tt.name)
			assert.Equal(t, tt.waves, int(trace.Duration.Seconds()), tt.name)
		})
	}
}

func TestTheStoppingRuleEndsWithinAnyCap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		limit, rule := 1+rng.IntN(90), reasoning.UntilSettled([]float64{0, 1e-9, 1}[rng.IntN(3)])
		tally := Tally{Votes: make([]Vote, 1+rng.IntN(4))}
		require.Positive(t, rule(Tally{}, limit))
		for n := rule(Tally{}, limit); n > 0; n = rule(tally, limit) {
			for range n {
				tally.Votes[rng.IntN(len(tally.Votes))].Count++
			}
			require.LessOrEqual(t, tally.Samples(), limit)
		}
	}
}

func TestEachSampleHasItsOwnSeedEvenThroughACache(t *testing.T) {
	fake := llmtest.New(t, answer("1"), answer("2"), answer("3"), answer("4"), answer("4"))
	vote := reasoning.SelfConsistency{MaxSamples: 5, Waves: reasoning.AllSamples, Temperatures: []float64{0.5, 1}}
	assert.Len(t, solve(t, llm.WithCache(fake, llm.Cache{}), Task{Strategy: vote}).Votes, 4)
	seeds := map[int64]bool{}
	for i, req := range fake.Requests() {
		seeds[*req.Seed] = true
		assert.Equal(t, fmt.Sprintf("consistency/sample[%d]/cot", i), req.Label)
		assert.Equal(t, vote.Temperatures[i%2], *req.Temperature)
	}
	assert.Len(t, seeds, 5)
}

func TestATieIsReportedAndDrawnFairly(t *testing.T) {
	firsts := 0
	for i := range 400 {
		trace := solve(t, llmtest.New(t, answer("1"), answer("2")), Task{Question: fmt.Sprint("Question ", i), Strategy: reasoning.SelfConsistency{MaxSamples: 2}})
		require.True(t, trace.Tie)
		require.Equal(t, trace.Answer, trace.Votes[0].Answer)
		if trace.Answer == "1" {
			firsts++
		}
	}
	assert.InDelta(t, 200, firsts, 40)
}

func TestAVoteThatFallsShort(t *testing.T) {
	odd := func(_ context.Context, r Result) error {
		return map[bool]error{true: errors.New("odd")}[r.Answer != "84"]
	}
	for _, tt := range []struct {
		name   string
		fake   *llmtest.Fake
		task   Task
		quorum int
		err    error
		answer string
		calls  int
	}{
		{"no answers", llmtest.New(t).Always("*", text("Hm. Hard.")), Task{}, 0, reasoning.ErrNoAnswer, "", 9},
		{"all fail", llmtest.New(t).Always("*", llmtest.Fail(llm.ErrUnavailable)), Task{}, 0, llm.ErrUnavailable, "", 9},
		{"a bad key is not tried again", llmtest.New(t).Always("*", llmtest.Fail(llm.ErrAuth)), Task{}, 0, llm.ErrAuth, "", 3},
		{"no quorum", llmtest.New(t).Always("sample[0]", answer("85")).Always("*", text("Hm. Hard.")), Task{}, 2, reasoning.ErrUnsure, "85", 40},
		{"out of budget", llmtest.New(t).Always("*", answer("85")), Task{Budget: Budget{MaxCalls: 2}}, 0, reasoning.ErrBudget, "85", 2},
		{"none passes", llmtest.New(t).Always("*", answer("85")), Task{Verify: odd}, 0, reasoning.ErrUnverified, "85", 9},
		{"one that passes beats the majority", llmtest.New(t).Always("sample[4]", answer("84")).Always("*", answer("85")), Task{Verify: odd}, 0, nil, "84", 6},
		{"unsure", llmtest.New(t).Always("sample[0]", answer("8")).Always("*", answer("85")), Task{MinConfidence: 0.9}, 0, reasoning.ErrUnsure, "85", 6},
	} {
		tt.task.Strategy = reasoning.SelfConsistency{Quorum: tt.quorum}
		trace, err := try(t, tt.fake, tt.task)
		assert.ErrorIs(t, err, tt.err, tt.name)
		assert.Equal(t, tt.answer, trace.Answer, tt.name)
		assert.Equal(t, tt.calls, trace.Usage.Calls, tt.name)
	}
}

func TestCompetingAttemptsRefuseSideEffects(t *testing.T) {
	refund := reasoning.NewTool("refund", "", func(context.Context, struct{}) (string, error) { return "", nil })
	for _, s := range []reasoning.Strategy{reasoning.SelfConsistency{}, ToT{}, reasoning.Reflection{}, reasoning.Cascade{Stages: []reasoning.Strategy{reasoning.CoT{}, reasoning.CoT{}}}} {
		task := Task{Strategy: s, Tools: []reasoning.Tool{refund}}
		_, err := try(t, llmtest.New(t), task)
		require.ErrorContains(t, err, `could run tool "refund"`)
		task.RepeatSideEffects = true
		fake := scripted(t, 0).(*llmtest.Fake)
		solve(t, fake, task)
		assert.Equal(t, s.Name() != "cascade", slices.ContainsFunc(fake.Requests(), func(r llm.Request) bool { return r.Tools != nil }), "by default the tools are offered")
	}
}

func TestAModelPicksAmongFreeReplies(t *testing.T) {
	essays := []llmtest.Reply{text("Cats purr when calm. They also do it in pain."), text("The moon does it. Nobody knows how."),
		text("Cats purr when they are calm. Pain does it too."), text("A calm cat purrs. So does a hurt one."), llmtest.Fail(llm.ErrUnavailable)}
	task := Task{Question: "Why do cats purr?", Strategy: reasoning.SelfConsistency{}}

	fake := llmtest.New(t, essays...).On("pick", text(`{"best": 9}`), text(`{"agreeing": [1, 3, 4, 4, 77], "best": 4}`))
	trace := solve(t, fake, task)
	assert.Equal(t, "A calm cat purrs. So does a hurt one.", trace.Text)
	assert.Equal(t, reasoning.Confidence{Value: 0.6, Basis: reasoning.BasisJudge}, trace.Confidence)

	_, err := try(t, llmtest.New(t, essays...).Always("pick", text("Hm.")), Task{Question: task.Question, Strategy: reasoning.SelfConsistency{Quorum: 3}})
	require.ErrorIs(t, err, reasoning.ErrUnsure)

	trace = solve(t, llmtest.New(t, essays...).Always("pick", text("Hm.")), task)
	assert.Contains(t, trace.Text, "Cats purr when")
	assert.Equal(t, reasoning.BasisNone, trace.Confidence.Basis)
}

func TestPreferShortAndAggregate(t *testing.T) {
	replies := []llmtest.Reply{answer("1").Usage(llm.Usage{OutputTokens: 900}), answer("1").Usage(llm.Usage{OutputTokens: 800}), answer("2").Usage(llm.Usage{OutputTokens: 100})}
	vote := reasoning.SelfConsistency{MaxSamples: 3, Waves: reasoning.AllSamples, PreferShort: true}
	assert.Equal(t, "2", solve(t, llmtest.New(t, replies...), Task{Strategy: vote}).Answer)
	vote.Aggregate = func(_ context.Context, _ *Run, _ Task, samples []Result) (Result, error) {
		return Result{Answer: fmt.Sprint(len(samples))}, nil
	}
	assert.Equal(t, "3", solve(t, llmtest.New(t, replies...), Task{Strategy: vote}).Answer)
}

var voteTable = []struct {
	p    float64
	w    int
	want [4]float64 // for 1, 3, 5 and 15 samples
}{
	{0.6, 1, [4]float64{0.600, 0.648, 0.683, 0.787}}, {0.4, 1, [4]float64{0.400, 0.352, 0.317, 0.213}},
	{0.4, 4, [4]float64{0.400, 0.460, 0.549, 0.780}}, {0.6, 4, [4]float64{0.600, 0.720, 0.835, 0.987}},
}

func TestVoteAccuracy(t *testing.T) {
	for _, row := range voteTable {
		for i, n := range []int{1, 3, 5, 15} {
			assert.InDelta(t, row.want[i], reasoning.VoteAccuracy(row.p, row.w, n), 0.0005)
		}
	}
	for _, n := range []int{2, 40, 300} {
		assert.InDelta(t, 0.1, reasoning.VoteAccuracy(0.1, 9, n), 1e-9, "ten answers that are equally likely")
		assert.InDelta(t, 1, reasoning.VoteAccuracy(1, 3, n), 1e-9)
		assert.Zero(t, reasoning.VoteAccuracy(0, 3, n))
	}
	assert.True(t, math.IsNaN(reasoning.VoteAccuracy(1.5, 1, 1)+reasoning.VoteAccuracy(0.5, 1, 1)))
}

func TestASimulatedVoteMatchesThePrediction(t *testing.T) {
	const trials = 1000
	for _, row := range voteTable {
		right := 0.0
		for trial := range trials {
			model := llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
				rng, pick := rand.New(rand.NewPCG(uint64(trial), uint64(*req.Seed))), 0
				if rng.Float64() >= row.p {
					pick = 1 + rng.IntN(row.w)
				}
				return llm.Response{Message: llm.Assistant(fmt.Sprint(pick))}, nil
			})
			if solve(t, model, Task{Strategy: reasoning.SelfConsistency{Of: reasoning.Direct{}, MaxSamples: 5, Waves: reasoning.AllSamples}}).Answer == "0" {
				right++
			}
		}
		assert.InDelta(t, row.want[2], right/trials, 0.045, "three standard errors")
	}
}

var unlike = []reasoning.Strategy{reasoning.CoT{}, reasoning.Program{}}

func TestTwoUnlikeAttemptsThatAgreeAreEnough(t *testing.T) {
	for _, rolling := range []bool{false, true} {
		fake := llmtest.New(t).On("cot", answer("85")).On("program", text(eggProgram))
		trace := solve(t, fake, Task{Strategy: reasoning.SelfConsistency{Mix: unlike, Rolling: rolling}})
		assert.Equal(t, []Vote{{"85", 2}}, trace.Votes)
		assert.Equal(t, reasoning.Confidence{Value: 1, Basis: reasoning.BasisVotes}, trace.Confidence)
		assert.ElementsMatch(t, []string{"consistency/sample[0]/cot", "consistency/sample[1]/program"}, fake.Labels())
	}
}

func TestTwoOfAKindAreNotEnough(t *testing.T) {
	alike := []reasoning.Strategy{reasoning.CoT{}, reasoning.CoT{}}
	trace := solve(t, llmtest.New(t).Always("*", answer("85")), Task{Strategy: reasoning.SelfConsistency{Mix: alike}})
	assert.Equal(t, 3, trace.Usage.Calls)
}

func TestTwoModelsAreTwoKinds(t *testing.T) {
	other := llmtest.New(t).On("cot", answer("85"))
	mix := []reasoning.Strategy{reasoning.CoT{}, reasoning.Using{LLM: other, Of: reasoning.CoT{}}}
	trace := solve(t, llmtest.New(t, answer("85")), Task{Strategy: reasoning.SelfConsistency{Mix: mix}})
	assert.Equal(t, 2, trace.Usage.Calls)
}

func TestUnlikeAttemptsThatDisagreeGoOnInTurn(t *testing.T) {
	fake := llmtest.New(t).Always("sample[0]", answer("80")).Always("cot", answer("85")).Always("program", text(eggProgram))
	trace := solve(t, fake, Task{Strategy: reasoning.SelfConsistency{Mix: unlike}})
	assert.Equal(t, "85", trace.Answer)
	assert.Subset(t, fake.Labels(), []string{"consistency/sample[2]/cot", "consistency/sample[3]/program"})
	for _, req := range fake.Requests() {
		isFirst := req.Label == "consistency/sample[0]/cot" || req.Label == "consistency/sample[1]/program"
		assert.Equal(t, isFirst, *req.Temperature == 0, req.Label)
	}
}

func TestAKindThatDoesNotApplyDoesNoHarm(t *testing.T) {
	fake := llmtest.New(t).Always("cot", answer("Napoleon")).On("program", text("No program can tell."))
	trace := solve(t, fake, Task{Question: "Who lost at Waterloo?", Strategy: reasoning.SelfConsistency{Mix: unlike, MaxSamples: 3}})
	assert.Equal(t, "Napoleon", trace.Answer)
	assert.Equal(t, 1, trace.Abstentions)
	assert.Equal(t, 1.0, trace.Confidence.Value)
	assert.GreaterOrEqual(t, trace.Votes[0].Count, 2)
}

func TestAnAttemptThatIsCutOffStillCountsAgainstAMix(t *testing.T) {
	fake := llmtest.New(t).Always("sample[0]", answer("8").Finish(llm.FinishLength)).Always("cot", answer("85")).Always("program", text(eggProgram))
	assert.Less(t, solve(t, fake, Task{Strategy: reasoning.SelfConsistency{Mix: unlike}}).Confidence.Value, 1.0)
}

func TestAMixInWhichNothingApplies(t *testing.T) {
	trace, err := try(t, llmtest.New(t).Always("*", text("Hm. Hard.")), Task{Format: number, Strategy: reasoning.SelfConsistency{Mix: unlike}})
	assert.ErrorIs(t, err, reasoning.ErrNoAnswer)
	assert.LessOrEqual(t, trace.Usage.Calls, 12)
}

func TestACascadeAcceptsUnlikeAttemptsThatAgree(t *testing.T) {
	cascade := reasoning.Cascade{Stages: []reasoning.Strategy{
		reasoning.SelfConsistency{Mix: unlike, MaxSamples: 2},
		reasoning.Using{Model: "large", Of: reasoning.Direct{}},
	}}
	for chain, want := range map[string]string{"85": "85", "80": "86"} {
		fake := llmtest.New(t).On("cot", answer(chain)).On("program", text(eggProgram)).Always("direct", text("86"))
		assert.Equal(t, want, solve(t, fake, Task{Strategy: cascade}).Answer)
	}
}

var rolling = reasoning.SelfConsistency{Rolling: true}

func TestARollingVoteDoesNotWaitForASlowSample(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := llmtest.New(t).
			Always("sample[0]", answer("80").After(time.Hour)).
			Always("sample[1]", answer("81").After(time.Second)).
			Always("*", answer("85").After(2*time.Second))
		var calls atomic.Int64 // the fake keeps no request that is cancelled as it arrives
		counted := llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
			calls.Add(1)
			return fake.Generate(ctx, req)
		})
		trace := solve(t, counted, Task{Strategy: rolling})
		assert.Equal(t, "85", trace.Answer)
		assert.Equal(t, 4*time.Second, trace.Duration)
		assert.EqualValues(t, calls.Load(), trace.Usage.Calls, "cancelled calls are counted")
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
