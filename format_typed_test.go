package reasoning_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

type order struct {
	Item  string `json:"item" jsonschema:"what was bought"`
	Count int    `json:"count"`
	Ship  struct {
		City string `json:"city,omitempty"`
	} `json:"ship,omitzero"`
}

func (o order) Validate() error {
	if o.Item == "nut" && o.Count == 13 {
		return errors.New("nuts come in pairs")
	}
	return nil
}

func solveAs[T any](t *testing.T, fake *llmtest.Fake, s reasoning.Strategy) (T, *reasoning.Trace, error) {
	t.Helper()
	return reasoning.SolveAs[T](t.Context(), &Engine{LLM: fake}, Task{Question: eggs, Strategy: s})
}

func TestSolveAs(t *testing.T) {
	for _, reply := range []llmtest.Reply{
		answer(`{"item":"egg","count":85}`, "17 * 5 = 85"), text(`{"count":85,"item":"egg"}`),
		text("<think>{\"count\":1}</think>Sure:\n```json\n{'answer': {item: 'egg', count: 85,}}\n```"),
	} {
		fake := llmtest.New(t, reply)
		got, trace, err := solveAs[order](t, fake, nil)
		require.NoError(t, err)
		assert.Equal(t, order{Item: "egg", Count: 85}, got)
		assert.JSONEq(t, `{"item":"egg","count":85}`, trace.Answer)
		assert.Regexp(t, `"reasoning".*"answer".*"item".*what was bought.*"count"`, string(fake.Requests()[0].Schema))
		assert.Contains(t, prompt(fake, 0), "what was bought", "some servers ignore the schema")
	}

	n, _, err := solveAs[int64](t, llmtest.New(t, answer("9007199254740993")), reasoning.Direct{})
	assert.Equal(t, []any{int64(9007199254740993), nil}, []any{n, err})
	n, _, err = solveAs[int64](t, llmtest.New(t, text("Step [1] gives 7.\nThe answer is 7")), nil)
	assert.Equal(t, []any{int64(7), nil}, []any{n, err})
	s, _, err := solveAs[string](t, llmtest.New(t, answer("a <b>.")), nil)
	assert.Equal(t, []any{"a <b>.", nil}, []any{s, err})
	list, _, err := solveAs[[]int](t, llmtest.New(t, text("[1, 2]")), nil)
	assert.Equal(t, []any{[]int{1, 2}, nil}, []any{list, err})
	quiz, _, err := solveAs[struct {
		Answer string `json:"answer"`
	}](t, llmtest.New(t, text(`{"answer":"x"}`)), nil)
	assert.Equal(t, []any{"x", nil}, []any{quiz.Answer, err})

	_, trace, err := solveAs[chan int](t, llmtest.New(t), nil)
	require.ErrorContains(t, err, "cannot describe chan int")
	assert.True(t, trace.Partial)
}

func TestSolveAsTellsTheModelWhatIsWrong(t *testing.T) {
	for want, bad := range map[string]llmtest.Reply{
		`"count"`: answer(`{"item":"egg"}`), `count must be a whole number, not "many"`: answer(`{"item":"egg","count":"many"}`), "come in pairs": answer(`{"item":"nut","count":13}`),
		"no JSON": text("Eggs."), "final answer": answer(`{"item":"egg","count":8}`).Finish(llm.FinishLength),
	} {
		fake := llmtest.New(t, bad, answer(`{"item":"egg","count":85}`))
		got, _, err := solveAs[order](t, fake, nil)
		require.NoError(t, err)
		assert.Equal(t, 85, got.Count)
		assert.Contains(t, prompt(fake, 1), want)

		got, _, err = solveAs[order](t, llmtest.New(t, bad, bad), nil)
		require.ErrorIs(t, err, reasoning.ErrNoAnswer)
		assert.Zero(t, got)
	}
}

func TestSolveAsVotesFieldByField(t *testing.T) {
	vote := reasoning.SelfConsistency{MaxSamples: 3, Waves: reasoning.AllSamples}
	got, trace, err := solveAs[order](t, llmtest.New(t, answer(`{"item":"Egg","count":80,"ship":{"city":"Oslo"}}`),
		answer(`{"item":"hen","count":85,"ship":{"city":"Oslo"}}`), answer(`{"item":"egg","count":85,"ship":{"city":"Rome"}}`)), vote)
	require.NoError(t, err)
	assert.Equal(t, []any{"Egg", 85, "Oslo"}, []any{got.Item, got.Count, got.Ship.City}, "no sample had all three")
	assert.Equal(t, []Vote{{"count: 85", 2}, {"count: 80", 1}}, trace.Votes)
	assert.Equal(t, 2./3, trace.Confidence.Value)

	vote.MaxSamples = 5
	got, _, err = solveAs[order](t, llmtest.New(t, answer(`{"item":"nut","count":2}`), answer(`{"item":"nut","count":2}`), answer(`{"item":"a","count":13}`),
		answer(`{"item":"b","count":13}`), answer(`{"item":"c","count":13}`)), vote)
	require.NoError(t, err)
	assert.Equal(t, order{Item: "nut", Count: 2}, got, "13 nuts would not be valid, so whole answers are counted")
}
