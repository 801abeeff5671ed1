package reasoning_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestANestedVerifierDoesNotStandInForTheCallers(t *testing.T) {
	// Both verifiers are closures of one literal.
	nested := func(inner string) custom {
		return func(ctx context.Context, run *Run, task Task) (Result, error) {
			task.Verify = is(inner)
			result, _ := run.Solve(ctx, reasoning.CoT{}, task)
			return result, nil
		}
	}
	trace, err := try(t, llmtest.New(t, answer("80")), Task{Strategy: nested("80"), Verify: is("85")})
	require.ErrorIs(t, err, reasoning.ErrUnverified)
	assert.Zero(t, trace.Confidence.Value)

	trace = solve(t, llmtest.New(t, answer("85")), Task{Strategy: nested("80"), Verify: is("85")})
	assert.Equal(t, reasoning.StopAnswered, trace.Stop)
}

func TestAVerifiersConfidenceIsForTheAnswerThatItSaw(t *testing.T) {
	swaps := custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
		task.Verify = is("7")
		result, err := run.Verify(ctx, task, Result{Answer: "7"})
		result.Answer = "9"
		return result, err
	})
	assert.Equal(t, reasoning.BasisNone, solve(t, llmtest.New(t), Task{Strategy: swaps}).Confidence.Basis)
}

func TestADirectCallIsHeldToItsTask(t *testing.T) {
	examples := []reasoning.Example{{Question: "1 + 1?", Answer: "2"}}
	for _, s := range []reasoning.Strategy{
		reasoning.Direct{}, reasoning.CoT{}, reasoning.FewShotCoT{Examples: examples}, reasoning.SelfConsistency{}, ToT{Depth: 1},
		reasoning.Reflection{}, reasoning.LeastToMost{}, reasoning.Decompose{}, ReAct{}, reasoning.Recursive{}, reasoning.Judged{},
		reasoning.Cascade{Stages: []reasoning.Strategy{nil}}, Supervisor{Workers: []Worker{{Name: "ann"}}}, reasoning.Auto{}, reasoning.Using{},
		reasoning.StrategyFunc("own", func(context.Context, *Run, Task) (Result, error) { return Result{Answer: "85"}, nil }),
	} {
		solve(t, scripted(t, 0), Task{Document: "Eggs.", Strategy: custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
			verified, formatted, invalid := task, task, task
			verified.Verify, formatted.Format, invalid.Format = is("80"), reasoning.YesNo, reasoning.OneOf()
			_, err := s.Solve(ctx, run, verified)
			assert.ErrorIs(t, err, reasoning.ErrUnverified, s.Name())
			_, err = s.Solve(ctx, run, formatted)
			assert.ErrorIs(t, err, reasoning.ErrNoAnswer, s.Name())
			_, err = s.Solve(ctx, run, invalid)
			assert.ErrorContains(t, err, "OneOf needs", s.Name())
			return Result{Answer: "85"}, nil
		})})
	}
}

func TestAVoteThatIsCalledDirectlyBindsOnlyItself(t *testing.T) {
	var asked []string
	own := custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
		_, err := reasoning.SelfConsistency{}.Solve(ctx, run, task)
		assert.ErrorContains(t, err, `could run tool "stock"`)
		return ReAct{}.Solve(ctx, run, task)
	})
	solve(t, llmtest.New(t, nut, answer("4")), tooled(own, stock(&asked)))
	assert.Len(t, asked, 1)
}

// textOf returns the pieces of the final text that a run streams.
func textOf(t *testing.T, model llm.LLM, task Task) (pieces []string) {
	task.Question = eggs
	for event, err := range (&Engine{LLM: model}).Stream(t.Context(), task) {
		require.NoError(t, err)
		if event.Kind == reasoning.EventText {
			pieces = append(pieces, event.Text)
		}
	}
	return pieces
}

func TestADelegateHasTheLastWord(t *testing.T) {
	plansFirst := func(then reasoning.Strategy) reasoning.Strategy {
		return reasoning.StrategyFunc("mine", func(ctx context.Context, run *Run, task Task) (Result, error) {
			if err := call(ctx, run, "plan"); err != nil {
				return Result{}, err
			}
			return run.Delegate(ctx, then, task)
		})
	}
	fake := llmtest.New(t, text("Count."), text("It is 85."))
	task := Task{Strategy: plansFirst(reasoning.Using{Of: reasoning.Named("write", reasoning.Direct{})}), Budget: Budget{MaxCalls: 2}}
	assert.Len(t, textOf(t, fake, task), 3, "word by word")
	assert.Equal(t, []string{"mine/plan", "mine/write/direct"}, fake.Labels())

	aPart := custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
		_, err := reasoning.Direct{}.Solve(ctx, run, task.Sub("And in one?"))
		return Result{Text: "85"}, err
	})
	assert.Equal(t, []string{"85"}, textOf(t, llmtest.New(t, text("It is 17.")), Task{Strategy: aPart}))

	stages := reasoning.Cascade{Stages: []reasoning.Strategy{reasoning.Direct{}, reasoning.Direct{}}}
	assert.Equal(t, []string{"85"}, textOf(t, llmtest.New(t, text("80"), text("85")), Task{Strategy: stages, Verify: is("85")}))
}

// louder is a transparent strategy of a user's.
type louder struct{ reasoning.Strategy }

func (louder) Transparent() bool { return true }

func (l louder) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.With(reasoning.CallSettings{Effort: llm.EffortHigh}).Delegate(ctx, l.Strategy, task)
}

func TestATransparentStrategyAddsNoStep(t *testing.T) {
	own, other := llmtest.New(t), llmtest.New(t, answer("85"))
	trace := solve(t, own, Task{Strategy: louder{reasoning.Using{LLM: other}}})
	assert.Equal(t, "cot", trace.Strategy)
	assert.Equal(t, "moderate", trace.Route)
	assert.Equal(t, []string{"cot"}, other.Labels())
	assert.Equal(t, llm.EffortHigh, other.Requests()[0].Effort, "another client keeps the effort")
}

type cheap struct{ reasoning.Using }

func (cheap) Name() string { return "cheap" }

func TestATypeThatEmbedsUsingKeepsItsStep(t *testing.T) {
	fake := llmtest.New(t, answer("85"))
	assert.Equal(t, "cheap", solve(t, fake, Task{Strategy: &cheap{reasoning.Using{Of: reasoning.CoT{}}}}).Strategy)
	assert.Equal(t, []string{"cheap/cot"}, fake.Labels())
}

func TestWorkThatFitsTheBudgetExactlyIsComplete(t *testing.T) {
	for _, tt := range []struct {
		strategy reasoning.Strategy
		fake     *llmtest.Fake
		calls    int
	}{
		{reasoning.SelfConsistency{MaxSamples: 5, Waves: reasoning.AllSamples}, llmtest.New(t), 5},
		{reasoning.SelfConsistency{}, llmtest.New(t), 3},
		{reasoning.SelfConsistency{MaxSamples: 5}, llmtest.New(t).On("sample[0]", answer("1")).On("sample[1]", answer("2")), 4},
		{reasoning.Using{Of: reasoning.Named("poll", reasoning.SelfConsistency{})}, llmtest.New(t), 3},
		{reasoning.Cascade{Stages: []reasoning.Strategy{reasoning.CoT{}, reasoning.CoT{}}}, llmtest.New(t), 3},
		{reasoning.Reflection{}, llmtest.New(t).On("critique", verdict("correct", 9)), 2},
		{reasoning.Decompose{}, llmtest.New(t).Always("plan", text("Hm.")), 3},
		{ToT{Depth: 1, Branches: 1, Of: reasoning.CoT{}}, llmtest.New(t).On("propose", fresh).On("judge", text("8")), 3},
	} {
		trace := solve(t, tt.fake.Always("*", answer("85")), Task{Strategy: tt.strategy, Budget: Budget{MaxCalls: tt.calls}})
		assert.Equal(t, "85", trace.Answer, tt.strategy.Name())
		assert.Equal(t, tt.calls, trace.Usage.Calls, tt.strategy.Name())
	}

	stages := reasoning.Cascade{Stages: []reasoning.Strategy{reasoning.CoT{}, nil}, Sure: func(Result) bool { return true }}
	for calls, s := range map[int]reasoning.Strategy{3: reasoning.SelfConsistency{}, 2: stages} {
		fake := llmtest.New(t).On("final", answer("85")).Always("*", text("Hm. Hard."))
		trace, err := try(t, fake, Task{Strategy: s, Format: number, Budget: Budget{MaxCalls: calls}})
		require.ErrorIs(t, err, reasoning.ErrBudget)
		assert.Equal(t, "85", trace.Answer, "without an answer, the call is still kept back")
	}
}

func TestAskFor(t *testing.T) {
	inStock := func(i item) error {
		if i.Item != "nut" {
			return fmt.Errorf("there is no %s", i.Item)
		}
		return nil
	}
	asks := custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
		found, err := reasoning.AskFor(ctx, run, task, llm.Request{Messages: task.Prompt("Which?")}, inStock)
		return Result{Answer: found.Item}, err
	})
	replies := []llmtest.Reply{text("Hm."), text("{}"), cutOff, llmtest.JSON(item{"bolt"}), text("It is {'item': 'nut'}.")}
	fake := llmtest.New(t, replies...)
	assert.Equal(t, "nut", solve(t, fake, Task{Strategy: asks, Reasks: 4}).Answer)
	assert.Contains(t, string(fake.Requests()[0].Schema), `"required":["item"]`)
	for i, told := range []string{"not the JSON", "is missing", "cut off", "there is no bolt"} {
		assert.Contains(t, prompt(fake, i+1), told)
	}

	trace, err := try(t, llmtest.New(t, replies...), Task{Strategy: asks, Reasks: 3})
	require.ErrorIs(t, err, reasoning.ErrNoAnswer)
	assert.ErrorContains(t, err, "there is no bolt")
	assert.Empty(t, trace.Answer)
}

func TestAToolCanHaltTheRun(t *testing.T) {
	down := errors.New("the index is down")
	look := reasoning.NewTool("look", "", func(context.Context, struct{}) (string, error) { return "4", reasoning.Halt(down) })
	task := tooled(nil, look)
	trace, err := try(t, llmtest.New(t, llmtest.Call("look", nil)), task)
	require.ErrorIs(t, err, down)

	down, task.Resume = nil, trace
	fake := llmtest.New(t, answer("4"))
	solve(t, fake, task)
	assert.Equal(t, "4", prompt(fake, 0), "the tool is called again")
}

// counted is a Format that counts how often an answer is checked against it.
func counted(checks *int) reasoning.Format {
	return reasoning.NewFormat("a word", func(word string) (string, bool) {
		*checks++
		return word, true
	}, nil)
}

func TestAResultIsCheckedOnceForEachStrategy(t *testing.T) {
	answering := reasoning.StrategyFunc("mine", func(context.Context, *Run, Task) (Result, error) { return Result{Answer: "egg"}, nil })
	checks := 0
	solve(t, llmtest.New(t), Task{Strategy: answering, Format: counted(&checks)})
	assert.Equal(t, 1, checks)
}

// exclaiming embeds a built-in strategy, and has a Solve of its own.
type exclaiming struct{ reasoning.Direct }

func (l exclaiming) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	result, err := l.Direct.Solve(ctx, run, task)
	return Result{Text: result.Text + "!"}, err
}

func TestATypeThatEmbedsAStrategyKeepsItsOwnSolve(t *testing.T) {
	for _, s := range []reasoning.Strategy{exclaiming{}, &exclaiming{}, struct{ exclaiming }{}} {
		trace, err := (&Engine{LLM: llmtest.New(t, text("Hello"))}).Solve(t.Context(), Task{Question: "Hi", Strategy: s})
		require.NoError(t, err)
		assert.Equal(t, "Hello!", trace.Text)
	}
}

func TestAStrategyThatCallsVerifyItselfGetsAFreshVerdict(t *testing.T) {
	var failure error
	rechecking := custom(func(ctx context.Context, run *Run, task Task) (Result, error) {
		result, err := run.Solve(ctx, reasoning.CoT{}, task)
		require.NoError(t, err)
		failure = errors.New("the build has broken since")
		return result, task.Verify(ctx, result)
	})
	_, err := try(t, llmtest.New(t, answer("85")), Task{Strategy: rechecking, Verify: func(context.Context, Result) error { return failure }})
	assert.ErrorContains(t, err, "broken since")
}
