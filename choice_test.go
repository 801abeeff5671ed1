package reasoning_test

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

const complaint = "My parcel has not come."

var teams = reasoning.OneOf("billing", "shipping")

// spelled replies in three tokens, of which the middle one has probability p, and its rival the rest.
func spelled(before, middle, after string, p float64, rival string) llmtest.Reply {
	return llmtest.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		resp := llm.Response{Message: llm.Assistant(before + middle + after), Finish: llm.FinishStop}
		if req.LogProbs > 0 {
			top := []llm.Token{{Text: middle, LogProb: math.Log(p)}, {Text: rival, LogProb: math.Log(1 - p)}}
			resp.LogProbs = []llm.Token{{Text: before}, {Text: middle, LogProb: math.Log(p), Top: top}, {Text: after}}
		}
		return resp, nil
	})
}

func shipping(p float64) llmtest.Reply {
	return spelled(`{"answer": "`, "shipping", `"}`, p, "billing")
}

func TestALabelIsChosenInOneCallWithItsProbability(t *testing.T) {
	fake := llmtest.New(t, shipping(0.9))
	trace := stored(t, solve(t, fake, Task{Question: complaint, Format: teams, MinConfidence: 0.8}))
	assert.Equal(t, "shipping", trace.Text)
	assert.InDeltaMapValues(t, map[string]float64{"shipping": 0.9, "billing": 0.1}, trace.Probabilities, 1e-9)
	assert.Equal(t, "0.90 from probability", trace.Confidence.String())
	assert.Contains(t, string(fake.Requests()[0].Schema), `"enum":["billing","shipping"]`)

	resumed := solve(t, llmtest.New(t), Task{Question: complaint, Format: teams, Resume: trace})
	assert.Equal(t, trace.Confidence, resumed.Confidence)

	_, err := (&Engine{LLM: llmtest.New(t, shipping(0.7))}).Solve(t.Context(), Task{Question: complaint, Format: teams, MinConfidence: 0.8})
	assert.ErrorIs(t, err, reasoning.ErrUnsure)
}

func TestAProblemWithOptionsIsStillWorkedOut(t *testing.T) {
	for question, format := range map[string]reasoning.Format{
		"Ann has 17 eggs and buys 5 boxes of 12. She sells 30. Does she have more than 50 left?": reasoning.YesNo,
		"Which is heaviest?\n(A) a wren\n(B) a whale\n(C) an eel":                                reasoning.OneOf("A", "B", "C"),
	} {
		fake := llmtest.New(t, answer(append(format.Options(), "yes")[0]))
		assert.Equal(t, "cot", solve(t, fake, Task{Question: question, Format: format}).Strategy, question)
	}
}

func TestWithoutProbabilitiesAConfidenceThatIsAskedForComesFromAVote(t *testing.T) {
	toDirect := []reasoning.Route{{Strategy: "direct"}}
	for name, c := range map[string]struct {
		routes   []reasoning.Route
		strategy reasoning.Strategy
		format   reasoning.Format
		reply    llmtest.Reply
		why      string
	}{
		"by default":     {format: teams, reply: answer("shipping"), why: "the server gives no probabilities"},
		"useless values": {format: teams, reply: shipping(1), strategy: reasoning.Direct{}, why: "none that tell anything"},
		"a fitted route": {format: reasoning.Number, reply: answer("3"), routes: toDirect, why: "one reply is too little evidence"},
	} {
		engine := &Engine{LLM: llmtest.New(t).Always("*", c.reply), Routes: c.routes, MinConfidence: 0.9}
		trace, err := engine.Solve(t.Context(), Task{Question: complaint, Format: c.format, Strategy: c.strategy})
		require.NoError(t, err, name)
		assert.Equal(t, "1.00 from votes", trace.Confidence.String(), name)
		assert.Equal(t, 3, trace.Usage.Calls, name)
		assert.Contains(t, trace.String(), c.why, name)
	}
	assert.Equal(t, "unknown", solve(t, llmtest.New(t, answer("shipping")), Task{Question: complaint, Format: teams}).Confidence.String())
}

func TestAThresholdHoldsOnlyForTheEvidenceThatItWasMeasuredOn(t *testing.T) {
	engineFor := func(basis reasoning.Basis, reply llmtest.Reply) *Engine {
		measured := &reasoning.Calibration{Conditions: reasoning.Conditions{Basis: basis}}
		return &Engine{LLM: llmtest.New(t).Always("*", reply), Format: teams, MinConfidence: 0.8, Calibration: measured}
	}
	trace, err := engineFor(reasoning.BasisVotes, shipping(0.9)).Ask(t.Context(), complaint)
	require.NoError(t, err)
	assert.Equal(t, reasoning.BasisVotes, trace.Confidence.Basis)

	trace, err = engineFor(reasoning.BasisProbability, answer("shipping")).Ask(t.Context(), complaint)
	require.ErrorIs(t, err, reasoning.ErrUnsure)
	assert.Equal(t, 1, trace.Usage.Calls, "a vote could not meet it")
}

func TestALabelIsTakenOnlyWhereItIsPlainlyTheAnswer(t *testing.T) {
	for _, c := range []struct {
		reply, want string
		options     []string
	}{
		{"Non toxic", "non-toxic", []string{"toxic", "non-toxic"}},
		{"The team is billing.", "billing", teams.Options()},
		{"Category: shipping\nReason: the text mentions billing.", "shipping", teams.Options()},
		{"Category: shipping\nAlso considered: billing", "", teams.Options()},
		{"This is hardly billing.", "", teams.Options()},
		{"Toxic: no", "", []string{"toxic", "safe"}},
		{"It is anything but *toxic*.", "", []string{"toxic", "safe"}},
		{"Category: safe (friendly)\nReason: the word used is toxic.", "", []string{"toxic", "safe"}},
		{"Final answer: ?", "?", []string{"+", "-", "?"}},
		{"顾客并不认为满意", "", []string{"满意", "失望"}},
		{"顾客不满意", "", []string{"满意", "失望"}},
		{"card_arrival", "", []string{"card", "transfer"}},
		{"B", "", teams.Options()},
	} {
		fake := llmtest.New(t).Always("*", text(c.reply))
		trace, err := (&Engine{LLM: fake}).Solve(t.Context(), Task{Question: complaint, Format: reasoning.OneOf(c.options...)})
		assert.Equal(t, c.want, trace.Answer, c.reply)
		if c.want == "" {
			assert.ErrorIs(t, err, reasoning.ErrNoAnswer, c.reply)
			assert.Equal(t, 2, trace.Usage.Calls, c.reply)
		}
	}
	assert.Equal(t, "shipping", solve(t, llmtest.New(t, text("B")), Task{Question: "A) billing or B) shipping?", Format: teams}).Answer)
}

func TestASetOfLabels(t *testing.T) {
	topics := reasoning.AnyOf("billing", "bug", "fees, late")
	for reply, want := range map[string]string{
		`{"answer": ["bug", "billing", "bug"]}`: `["billing","bug"]`, `{"answer": []}`: "[]", "The answer is Bug and billing.": `["billing","bug"]`,
		"none": "[]", "- bug\n- billing": `["billing","bug"]`, "fees, late": `["fees, late"]`, "The answer is [].": "[]",
		`["bug", "sales"]`: "", "Not billing, but a bug.": "", "": "", "null": "",
	} {
		got, _ := reasoning.ExtractAnswer(reply, topics)
		assert.Equal(t, want, got, reply)
	}

	fake := llmtest.New(t, answer(`["bug","billing"]`), answer(`["billing","bug"]`), answer(`["billing", "bug"]`))
	assert.Equal(t, []Vote{{`["billing","bug"]`, 3}}, solve(t, fake, Task{Question: complaint, Format: topics, Strategy: reasoning.SelfConsistency{}}).Votes)

	fake = llmtest.New(t, spelled(`{"answer": ["`, "bug", `"]}`, 0.6, "billing"))
	assert.Equal(t, "0.60 from probability", solve(t, fake, Task{Question: complaint, Format: topics}).Confidence.String())
	assert.Contains(t, string(fake.Requests()[0].Schema), `{"type":"array","items":{"type":"string","enum":["billing","bug","fees, late"]}}`)
}

func TestAJudgesGradeIsWeighedByItsProbabilities(t *testing.T) {
	fake := llmtest.New(t, answer("85"), spelled(`{"check": "Fine.", "score": `, "9", "}", 0.5, "3"))
	assert.Equal(t, "0.60 from judge", solve(t, fake, Task{Question: eggs, Strategy: reasoning.Judged{}}).Confidence.String())

	fake = llmtest.New(t, answer("85"), spelled(`{"critique": "", "verdict": "correct", "score": `, "9", "}", 0.5, "7"))
	assert.Equal(t, "0.80 from judge", solve(t, fake, Task{Question: eggs, Strategy: reasoning.Reflection{}}).Confidence.String())
}

func TestAProblemThatAsksForItsWorkingCanStillMeetAThreshold(t *testing.T) {
	fake := llmtest.New(t).Always("*", text("10% is 24, and 5% is 12.\nFinal answer: 36"))
	trace := solve(t, fake, Task{Question: "What is 15% of 240? Show your work.", MinConfidence: 0.8})
	assert.Equal(t, reasoning.BasisVotes, trace.Confidence.Basis)
}

func TestAStrategyThatIsNamedRunsThoughLogProbsAreAskedFor(t *testing.T) {
	engine := &Engine{LLM: llmtest.New(t).Always("*", answer("4"))}
	req := llm.Request{Model: "m+consistency", Messages: []llm.Message{llm.User("2 + 2?")}, LogProbs: 5}
	_, trace, err := engine.Respond(t.Context(), req)
	require.NoError(t, err)
	assert.Equal(t, 3, trace.Usage.Calls)
}
