package reasoning_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
)

type booking struct {
	Seats int            `json:"seats" minimum:"1"`
	Class string         `json:"class,omitempty" enum:"first,second"`
	Day   time.Time      `json:"day"`
	Extra map[string]any `json:"extra,omitempty"`
}

func TestPlainMeaningsAreTakenInToolsAndAnswersAlike(t *testing.T) {
	const written = `{"seats":"2","class":"First","day":"2031-04-09","extra":{"id":7205759403792793601,"n":1}}`
	want := booking{2, "first", time.Date(2031, 4, 9, 0, 0, 0, 0, time.UTC), map[string]any{"id": json.Number("7205759403792793601"), "n": 1.0}}

	fake := llmtest.New(t, answer(written))
	got, _, err := solveAs[booking](t, fake, nil)
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Contains(t, string(fake.Requests()[0].Schema), `"required":["seats","class","day","extra"]`)

	got = booking{}
	book := reasoning.NewTool("book", "", func(_ context.Context, in booking) (string, error) {
		got = in
		return "", nil
	})
	trace := solve(t, llmtest.New(t, llmtest.Call("book", written), text("Done.")), tooled(nil, book))
	assert.Equal(t, want, got)
	assert.Contains(t, stepsOf(trace, reasoning.StepTool)[0].Input, `"seats":2`, "what is traced is what ran")
}

type ruling struct {
	Refund bool   `json:"refund"`
	Amount int    `json:"amount"`
	Why    string `json:"why"`
}

func voteOn(t *testing.T, samples ...string) (ruling, *reasoning.Trace) {
	fake := llmtest.New(t)
	for i, sample := range samples {
		fake.On("consistency/sample["+string(rune('0'+i))+"]/cot", answer(sample))
	}
	got, trace, err := solveAs[ruling](t, fake, reasoning.SelfConsistency{MaxSamples: len(samples)})
	require.NoError(t, err)
	return got, trace
}

func TestAVoteLeavesOutFreeTextAndRatesEachField(t *testing.T) {
	_, trace := voteOn(t, `{"refund":true,"amount":5,"why":"late"}`, `{"refund":true,"amount":5,"why":"slow"}`, `{"refund":true,"amount":5,"why":"lost"}`)
	assert.InDelta(t, 1, trace.Confidence.Value, 0)

	got, trace := voteOn(t, `{"refund":true,"amount":9,"why":"all of it"}`, `{"refund":true,"amount":5,"why":"half"}`, `{"refund":true,"amount":5,"why":"a part"}`)
	assert.Equal(t, ruling{true, 5, "half"}, got)
	assert.Equal(t, map[string]reasoning.Confidence{
		"refund": {Value: 1, Basis: reasoning.BasisVotes},
		"amount": {Value: 2.0 / 3, Basis: reasoning.BasisVotes},
	}, stored(t, trace).Fields)
}

func TestCodeIsTheFencedBlockAndGoesToVerify(t *testing.T) {
	const code = "func double(n int) int {\n\treturn 2 * n // The answer is 4.\n}"
	said := "Here:\n```bash\ngo mod init example.com/a-module-with-a-long-name/that-is-longer-than-the-code\n```\n```golang\n" + code + "\n```\nUse it:\n```go\ndouble(2)\n```"
	task := Task{Question: "Write double.", Format: reasoning.Code("Go"), Verify: func(_ context.Context, r Result) error {
		if !strings.Contains(r.Answer, "2 * n") {
			return errors.New("double(2) is 2")
		}
		return nil
	}}
	fake := llmtest.New(t, text("I would multiply."), text("```go\nreturn n\n```"), text(said))
	trace := solve(t, fake, task)
	assert.Equal(t, []string{code, said}, []string{trace.Answer, trace.Text})
	assert.Contains(t, prompt(fake, 0), "the complete Go code in one fenced block")
	assert.Contains(t, prompt(fake, 2), "double(2) is 2")
	assert.False(t, reasoning.SameAnswer("x = 1", "X = 1", task.Format))

	got, _ := reasoning.ExtractAnswer("```go\n"+code+"```\n```go\nfunc TestDouble() {\n"+code+"\n}\n```", task.Format)
	assert.Equal(t, code, got)

	const add = "def add(a, b):\n    return a + b"
	for _, after := range []string{"```python\nprint(add(1, 2))  # it prints 3\n```", "```\nThe sum of one and two is three.\n```"} {
		got, _ = reasoning.ExtractAnswer("```python\n"+add+"\n```\nThen:\n"+after, reasoning.Code(""))
		assert.Equal(t, add, got)
	}
}
