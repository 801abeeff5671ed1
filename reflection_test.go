package reasoning_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func verdict(word string, score int) llmtest.Reply {
	return text(fmt.Sprintf(`{"critique": "count the boxes", "verdict": %q, "score": %d}`, word, score))
}

func TestReflection(t *testing.T) {
	type script = []llmtest.Reply
	good, bad := verdict("correct", 9), verdict("incorrect", 3)
	trusting := reasoning.Reflection{TrustCritic: true}
	for _, tt := range []struct {
		name     string
		strategy reasoning.Reflection
		replies  script
		want     string
	}{
		{name: "a sound draft costs no revision", replies: script{answer("85"), good}, want: "85"},
		{name: "a fresh attempt confirms the change", replies: script{answer("80"), bad, answer("85"), good, answer("85")}, want: "85"},
		{name: "a right answer is not talked away", replies: script{answer("85"), bad, answer("80"), good, answer("85")}, want: "85"},
		{name: "no criteria are no aid", strategy: reasoning.Reflection{Criteria: []string{}}, replies: script{answer("85"), bad, answer("80"), good, answer("85")}, want: "85"},
		{name: "nor are blank ones", strategy: reasoning.Reflection{Criteria: []string{" "}}, replies: script{answer("85"), bad, answer("80"), good, answer("85")}, want: "85"},
		{name: "unless the critic is trusted", strategy: trusting, replies: script{answer("85"), bad, answer("80"), good}, want: "80"},
		{name: "criteria are an aid", strategy: reasoning.Reflection{Criteria: []string{"odd"}}, replies: script{answer("80"), bad, answer("85"), good}, want: "85"},
		{name: "so is wrong arithmetic, which needs no critic", replies: script{answer("80", "17 * 5 = 80"), answer("85"), good}, want: "85"},
		{name: "one slip does not replace another", replies: script{answer("85", "17 - 5 = 11"), answer("80", "17 * 5 = 80"), answer("81", "17 * 5 = 81")}, want: "85"},
		{name: "nothing changes", replies: script{answer("85"), bad, answer("85.0", "in other words")}, want: "85"},
		{name: "the best is not the last", strategy: trusting, replies: script{answer("1"), bad, answer("85"), verdict("incorrect", 6), answer("3"), bad}, want: "85"},
		{name: "an unreadable verdict is asked for again", replies: script{answer("85"), text("Hm."), text("Well.")}, want: "85"},
		{name: "a revision without an answer", replies: script{answer("85"), bad, text("I don't know.")}, want: "85"},
	} {
		fake := llmtest.New(t, tt.replies...)
		assert.Equal(t, tt.want, solve(t, fake, Task{Strategy: tt.strategy}).Answer, tt.name)
		assert.Zero(t, fake.Unused(), tt.name)
	}
}

func TestARejectedDraftIsNotConfident(t *testing.T) {
	_, err := try(t, llmtest.New(t, answer("85"), verdict("incorrect", 9), answer("85")), Task{Strategy: reasoning.Reflection{}, MinConfidence: 0.8})
	require.ErrorIs(t, err, reasoning.ErrUnsure)
}

func TestAFailedCriticDoesNotBringBackAWrongDraft(t *testing.T) {
	trace, err := try(t, llmtest.New(t, answer("80"), answer("85"), llmtest.Fail(llm.ErrUnavailable)),
		Task{Strategy: reasoning.Reflection{Criteria: []string{"brief"}}, Verify: is("85")})
	require.ErrorIs(t, err, llm.ErrUnavailable)
	assert.Equal(t, "85", trace.Answer)
}

func TestWhatCountsAsAPass(t *testing.T) {
	for reply, passes := range map[string]bool{
		"CORRECT": true, "Nothing is wrong.\nVerdict: correct": true, `{"sound": true}`: true, "All steps hold. The answer is correct.": true,
		"INCORRECT": false, "Not correct.": false, "I am not done": false, "Step 1 is correct, but the sum is wrong.": false, "It isn't quite right": false,
		"Correct. Wait: it is incorrect.": false, "<think>correct</think>Verdict: incorrect": false,
	} {
		fake := llmtest.New(t).Always("cot", answer("85"))
		trace := solve(t, fake, Task{Strategy: reasoning.Reflection{CriticLLM: llmtest.New(t, text(reply))}})
		assert.Equal(t, passes, trace.Usage.Calls == 2, reply)
	}
}

func TestARealFailureDrivesTheRevision(t *testing.T) {
	fake := llmtest.New(t, answer("1"), answer("2"), answer("85"))
	trace := solve(t, fake, Task{Strategy: reasoning.Reflection{}, Verify: is("85")})
	assert.Equal(t, []string{"reflection/cot", "reflection/revise/cot", "reflection/revise#2/cot"}, fake.Labels())
	assert.Regexp(t, `(?s)2 does not fit.*1 does not fit`, prompt(fake, 2), "the earlier lesson is carried along")
	assert.Len(t, stepsOf(trace, reasoning.StepVerify), 3)

	for want, last := range map[error]llmtest.Reply{reasoning.ErrUnverified: answer("2"), llm.ErrQuota: llmtest.Fail(llm.ErrQuota)} {
		trace, err := try(t, llmtest.New(t, answer("1"), answer("2"), last), Task{Strategy: reasoning.Reflection{MaxRounds: 9}, Verify: is("85")})
		require.ErrorIs(t, err, want)
		require.ErrorIs(t, err, reasoning.ErrUnverified)
		assert.Equal(t, "2", trace.Answer)
		assert.True(t, trace.Partial)
	}
}
