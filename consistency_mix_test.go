package reasoning_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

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
