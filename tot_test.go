package reasoning_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

type ToT = reasoning.TreeOfThought

func options(list ...string) llmtest.Reply { return llmtest.JSON(map[string][]string{"options": list}) }

// fresh proposes three thoughts that no other call does.
var fresh = llmtest.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
	return llm.Response{Message: llm.Assistant(fmt.Sprintf("1. a from %s\n2. b from %[1]s\n3. c from %[1]s", req.Label))}, nil
})

// tree writes the search tree of a trace as "a:chosen(b:pruned c)".
func tree(trace *reasoning.Trace) string {
	var write func([]reasoning.Step) string
	write = func(steps []reasoning.Step) string {
		var parts []string
		for _, s := range steps {
			part := strings.TrimSuffix(s.Text+":"+string(s.Fate), ":")
			if s.Steps != nil {
				part += "(" + write(s.Steps) + ")"
			}
			parts = append(parts, part)
		}
		return strings.Join(parts, " ")
	}
	return write(stepsOf(trace, reasoning.StepTree)[0].Steps)
}

func TestTheDefaultSearchTakes29CallsIn7Waves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := llmtest.New(t).Always("propose", fresh.After(time.Second)).Always("judge", text("Score: 8/10").After(time.Second)).
			On("conclude", answer("85").After(time.Second))
		trace := solve(t, fake, Task{Strategy: ToT{}})
		assert.Equal(t, "85", trace.Answer)
		assert.Equal(t, 29, trace.Usage.Calls)
		assert.Equal(t, 7*time.Second, trace.Duration)
		assert.Equal(t, reasoning.Confidence{Value: 0.8, Basis: reasoning.BasisJudge}, trace.Confidence)
		assert.Contains(t, prompt(fake, 28), "Step 3: a from", "the answer is written from the path")
		assert.Contains(t, trace.String(), "nothing was verified")
	})
}

func TestPruningMergingAndUnknownScores(t *testing.T) {
	fake := llmtest.New(t).On("propose", options("3*7=24", "poor", "Fine.", "fine", "odd", "fair")).On("conclude", answer("85"))
	judge := llmtest.New(t, text("0.2"), text("0.8."), text("Hm."), text("Score: 3"))
	trace := solve(t, fake, Task{Strategy: ToT{Branches: 6, Depth: 1, JudgeLLM: judge}})
	assert.Equal(t, "3*7=24:pruned poor:pruned Fine.:chosen fine:merged odd fair", tree(trace))
	thoughts := stepsOf(trace, reasoning.StepTree)[0].Steps
	assert.Contains(t, thoughts[0].Error, "it is 21")
	assert.Zero(t, thoughts[4].Confidence, "unknown, and not 0.5")
	assert.Len(t, judge.Requests(), 4)
}

// maze is a search without a model, in which a thought's score is in scores.
func maze(t *testing.T, mode reasoning.Search, moves map[string]string, scores map[string]float64) (ToT, *[]string) {
	var mu sync.Mutex
	var expanded []string
	judged := map[string]bool{}
	return ToT{Search: mode, Beam: 2, State: func(path []string) string { return path[len(path)-1] },
		Propose: func(_ context.Context, _ Task, path []string) ([]string, error) {
			mu.Lock()
			defer mu.Unlock()
			at := append([]string{"root"}, path...)[len(path)]
			expanded = append(expanded, at)
			return strings.FieldsFunc(moves[at], func(r rune) bool { return r == ',' }), nil
		},
		Evaluate: func(_ context.Context, _ Task, path []string) (float64, error) {
			mu.Lock()
			defer mu.Unlock()
			at := path[len(path)-1]
			assert.False(t, judged[at], "%s is judged twice", at)
			judged[at] = true
			if score, ok := scores[at]; ok {
				return score, nil
			}
			return math.NaN(), nil
		}}, &expanded
}

func is(want string) func(context.Context, Result) error {
	return func(_ context.Context, r Result) error {
		if r.Answer != want {
			return errors.New(r.Answer + " does not fit")
		}
		return nil
	}
}

func TestBacktrackingFindsWhatTheBeamMissed(t *testing.T) {
	moves := map[string]string{"root": "a,b,c", "a": "a1,x", "b": "x", "a1": "Answer: 1", "c": "c1,c2", "c1": "Answer: 85,Answer: 3"}
	scores := map[string]float64{"a": 0.9, "b": 0.8, "c": 0.4, "x": 0.1, "a1": 0.5, "c1": 0.9}
	for mode, order := range map[reasoning.Search]string{reasoning.SearchDepth: "root a a1 b c c1", reasoning.SearchBreadth: ""} {
		search, expanded := maze(t, mode, moves, scores)
		trace := solve(t, llmtest.New(t), Task{Strategy: search, Verify: is("85")})
		assert.Equal(t, "a(a1(Answer: 1:failed) x:pruned) b(x:merged) c:chosen(c1:chosen(Answer: 85:chosen Answer: 3) c2)", tree(trace))
		assert.Equal(t, reasoning.BasisVerifier, trace.Confidence.Basis)
		if order != "" {
			assert.Equal(t, order, strings.Join(*expanded, " "))
		}

		search, _ = maze(t, mode, moves, scores)
		trace, err := try(t, llmtest.New(t), Task{Strategy: search, Verify: is("99")})
		require.ErrorIs(t, err, reasoning.ErrUnverified)
		assert.Equal(t, "1", trace.Answer)
	}
}

func TestWhenAllIsPrunedItAsksAgainBeforeItGivesUp(t *testing.T) {
	fake := llmtest.New(t).On("propose", options("bad"), options("bad", "good")).On("judge", text("0"), text("9")).On("conclude", answer("85"))
	assert.Equal(t, "bad:pruned bad:merged good:chosen", tree(solve(t, fake, Task{Strategy: ToT{Depth: 1}})))
	assert.Contains(t, prompt(fake, 2), "tried and failed")

	fake = llmtest.New(t).Always("propose", fresh).Always("judge", text("0")).On("conclude", answer("85"))
	trace, err := try(t, fake, Task{Strategy: ToT{}})
	require.ErrorIs(t, err, reasoning.ErrUnsure)
	assert.Equal(t, "85", trace.Answer)
	assert.True(t, trace.Partial)
	assert.Equal(t, 9, trace.Usage.Calls)
}

func TestAWriteUpThatFailsVerifyGivesWayToTheNext(t *testing.T) {
	fake := llmtest.New(t).On("propose", options("a", "b", "c")).On("judge", text("9"), text("8"), text("7")).On("conclude", answer("1"), answer("85"))
	assert.Equal(t, "a:failed b:chosen c", tree(solve(t, fake, Task{Strategy: ToT{Depth: 1}, Verify: is("85")})))
	assert.Contains(t, prompt(fake, 5), "The answer 1 was tried, and failed a check")
}

func TestAPathWithNothingToAddIsFinished(t *testing.T) {
	fake := llmtest.New(t).Always("propose", options("17 * 5 = 85")).On("judge", text("9")).On("conclude", answer("85"))
	assert.Equal(t, "17 * 5 = 85:chosen(17 * 5 = 85:merged)", tree(solve(t, fake, Task{Strategy: ToT{}})))
}

func TestOnlyPathsOfTheSameThoughtsAreMerged(t *testing.T) {
	search, _ := maze(t, "", map[string]string{"root": "a,b", "a": "b,square it", "b": "a,square it"}, nil)
	search.State, search.Depth, search.Evaluate = nil, 2, func(context.Context, Task, []string) (float64, error) { return 1, nil }
	assert.Equal(t, "a:chosen(b:chosen square it) b(a:merged square it)", tree(solve(t, llmtest.New(t, answer("85")), Task{Strategy: search})))
}

func TestAScoreIsForTheAnswerThatWasScored(t *testing.T) {
	search, _ := maze(t, "", map[string]string{"root": "Answer: 24"}, map[string]float64{"Answer: 24": 1})
	assert.Equal(t, "24", solve(t, llmtest.New(t), Task{Strategy: search}).Answer)
	trace := solve(t, llmtest.New(t, options("Answer: 24"), text("10"), answer("9")), Task{Strategy: ToT{}})
	assert.Equal(t, reasoning.BasisNone, trace.Confidence.Basis)
}

func TestSampledThoughtsAndVotes(t *testing.T) {
	// Each voter sees the choices turned by one: a b c, b c a, c a b.
	fake := llmtest.New(t).On("propose", text("a"), text("b"), options("c")).
		On("vote", text(`{"best": 2}`), text("The best choice is 1."), text("Hm.")).Always("conclude", answer("85"))
	trace := solve(t, fake, Task{Strategy: ToT{Depth: 1, Sample: true, Votes: 3, Of: reasoning.SelfConsistency{}}})
	assert.Equal(t, "a b:chosen c", tree(trace))
	assert.Equal(t, 2./3, trace.Confidence.Value)
	assert.NotEqual(t, *fake.Requests()[0].Seed, *fake.Requests()[1].Seed)
	assert.Equal(t, "tot/conclude/consistency/sample[0]/cot", fake.Labels()[6])
}

func TestASearchThatIsCutShortKeepsItsTree(t *testing.T) {
	fake := llmtest.New(t).Always("propose", fresh).Always("judge", text("8")).On("final", answer("85"))
	trace, err := try(t, fake, Task{Strategy: ToT{}, Budget: Budget{MaxCalls: 8}})
	require.ErrorIs(t, err, reasoning.ErrBudget)
	assert.Equal(t, "85", trace.Answer)
	assert.Equal(t, 8, trace.Usage.Calls)
	assert.Contains(t, tree(trace), "a from tot/propose[0](a from")
}

func TestGameOf24(t *testing.T) {
	for puzzle, solvable := range map[string]bool{"3 3 8 8": true, "1 5 5 5": true, "2 7 8 12": true, "1 1 1 1": false} {
		for _, mode := range []reasoning.Search{reasoning.SearchBreadth, reasoning.SearchDepth} {
			trace, err := try(t, llmtest.New(t), Task{Question: puzzle,
				Verify: func(_ context.Context, r Result) error { return testkit.Game24Check(puzzle, r.Answer) },
				Strategy: ToT{Search: mode, State: testkit.Game24State,
					Propose: func(_ context.Context, _ Task, path []string) ([]string, error) {
						return testkit.Game24Moves(puzzle, path), nil
					},
					Evaluate: func(_ context.Context, _ Task, path []string) (float64, error) {
						return map[bool]float64{true: 1}[testkit.Game24Solvable(path)], nil
					}}})
			assert.Equal(t, solvable, err == nil, err)
			assert.Equal(t, solvable, reasoning.SameAnswer(trace.Answer, "24", anything))
		}
	}
}
