package decision_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/decision"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// serve returns a client whose server gives the answers, and where that puts the path and body that it gets.
func serve(t *testing.T, api decision.API, answers string) (_ *decision.Client, path, body *string) {
	path, body = new(""), new("")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		*path, *body = r.URL.Path, string(data)
		assert.Equal(t, "Bearer secret-key", r.Header.Get("Authorization"))
		fmt.Fprintf(w, `{"model":"m","answers":%s,"usage":{"input_tokens":12,"output_tokens":0}}`, answers)
	}))
	t.Cleanup(server.Close)
	cfg := decision.Config{API: api, BaseURL: server.URL, APIKey: "secret-key", Model: "m", HTTPClient: server.Client(), Retry: llm.Retry{MaxAttempts: 1}}
	return decision.New(cfg), path, body
}

func task(format reasoning.Format) reasoning.Task {
	return reasoning.Task{Instructions: "Which team?", Question: "I was charged twice.", Format: format}
}

var teams = reasoning.OneOf("billing", "shipping")

func TestEachFormatIsAskedAndReadInEachAPI(t *testing.T) {
	const state, input = `"model":"m","state":"I was charged twice."`, `"model":"m","input":"I was charged twice."`
	for _, c := range []struct {
		api            decision.API
		format         reasoning.Format
		sent, answered string
		answer         string
		confidence     float64
	}{
		{
			decision.APISystemOne, teams,
			`{` + state + `,"questions":{"answer":{"type":"choice","instructions":"Which team?","criteria":{"billing":null,"shipping":null}}}}`,
			`{"answer":{"type":"choice","choice":"shipping","confidence":0.4,"probabilities":{"billing":0.3,"shipping":0.7}}}`, "shipping", 0.7,
		},
		{
			decision.APISystemOne, reasoning.YesNo,
			`{` + state + `,"questions":{"answer":{"type":"noul","instructions":"Which team?"}}}`,
			`{"answer":{"type":"noul","noul":0.2}}`, "no", 0.8,
		},
		{
			decision.APIOpenAI, teams,
			`{` + input + `,"questions":[{"type":"choice","name":"answer","instructions":"Which team?","choices":[{"value":"billing"},{"value":"shipping"}]}]}`,
			`[{"type":"choice","choice":"billing","probabilities":[{"value":"billing","probability":0.9},{"value":"shipping","probability":0.1}]}]`, "billing", 0.9,
		},
		{
			decision.APIOpenAI, reasoning.AnyOf("billing", "bug"),
			`{` + input + `,"questions":[{"type":"predicate","name":"option1","instructions":"Which team?\n\nbilling?"},` +
				`{"type":"predicate","name":"option2","instructions":"Which team?\n\nbug?"}]}`,
			`[{"type":"predicate","probability":0.9},{"type":"predicate","probability":0.2}]`, `["billing"]`, 0.72,
		},
	} {
		client, path, body := serve(t, c.api, c.answered)
		trace, err := (&reasoning.Engine{LLM: client}).Solve(t.Context(), task(c.format))
		require.NoError(t, err)
		assert.Equal(t, "/v1/"+string(c.api), *path)
		assert.JSONEq(t, c.sent, *body)
		assert.Equal(t, c.answer, trace.Answer)
		assert.InDelta(t, c.confidence, trace.Confidence.Value, 1e-9)
		assert.Equal(t, reasoning.BasisProbability, trace.Confidence.Basis)
		assert.Equal(t, 12, trace.Usage.InputTokens)
	}
}

func TestAReplyThatIsNoDecisionIsAnError(t *testing.T) {
	for _, c := range []struct {
		api      decision.API
		answered string
		want     error
	}{
		{decision.APIOpenAI, `[{"type":"refusal"}]`, reasoning.ErrNoAnswer},
		{decision.APISystemOne, `{}`, reasoning.ErrNoAnswer},
		{decision.APIOpenAI, `[]`, llm.ErrUnavailable},
		{decision.APISystemOne, `{"answer":{"choice":"billing"}}`, llm.ErrUnavailable},
		{decision.APISystemOne, `{"answer":{"probabilities":{"sales":1}}}`, llm.ErrUnavailable},
	} {
		client, _, _ := serve(t, c.api, c.answered)
		_, err := (&reasoning.Engine{LLM: client}).Solve(t.Context(), task(teams))
		assert.ErrorIs(t, err, c.want, c.answered)
	}
}

func TestARequestForTextIsRefusedUnsent(t *testing.T) {
	client, path, _ := serve(t, decision.APISystemOne, "")
	_, err := (&reasoning.Engine{LLM: client}).Ask(t.Context(), "Write a poem.")
	require.ErrorIs(t, err, llm.ErrUnsupported)
	assert.Empty(t, *path)
	assert.NotContains(t, fmt.Sprintf("%+v %#v", client, decision.Config{APIKey: "secret-key"}), "secret-key")
}

func TestItIsTheFirstStageOfACascade(t *testing.T) {
	client, _, _ := serve(t, decision.APISystemOne, `{"answer":{"probabilities":{"billing":0.3,"shipping":0.7}}}`)
	for threshold, want := range map[float64]string{0.6: "shipping", 0.8: "billing"} {
		labelled := task(teams)
		stages := []reasoning.Strategy{reasoning.Using{LLM: client, Of: reasoning.Direct{}}, reasoning.Direct{}}
		labelled.Strategy = reasoning.Cascade{Stages: stages, MinConfidence: threshold}
		trace, err := (&reasoning.Engine{LLM: llmtest.New(t).Always("*", llmtest.Answer("billing"))}).Solve(t.Context(), labelled)
		require.NoError(t, err)
		assert.Equal(t, want, trace.Answer)
	}
}
