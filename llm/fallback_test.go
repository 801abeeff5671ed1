package llm_test

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

type namedModel struct {
	llm.LLM
	name string
}

func (m namedModel) ModelName() string { return m.name }

func greeting() llm.Request { return llm.Request{Messages: []llm.Message{llm.User("hi")}} }

func failure(kind error) llmtest.Reply {
	return llmtest.Text("").Fail(&llm.Error{Kind: kind, Retryable: true})
}

func TestFallbackGoesOnOnlyWhereAnotherModelMayHelp(t *testing.T) {
	for kind, goesOn := range map[error]bool{
		llm.ErrUnavailable: true, llm.ErrUnreachable: true, llm.ErrRateLimit: true, llm.ErrQuota: true,
		llm.ErrContextOverflow: true, llm.ErrAuth: false, llm.ErrBadRequest: false, llm.ErrUnknownModel: false,
	} {
		spare := llmtest.New(t).Always("*", llmtest.Text("spare"))
		req := greeting()
		req.Model = "first"
		resp, err := llm.WithFallback(llmtest.New(t, failure(kind)), namedModel{spare, "b"}).Generate(t.Context(), req)
		if !goesOn {
			require.ErrorIs(t, err, kind)
			assert.Empty(t, spare.Requests())
			continue
		}
		require.NoError(t, err, "after %v", kind)
		assert.Equal(t, "spare", resp.Message.Content)
		assert.Equal(t, "b", resp.Fallback)
		assert.Empty(t, spare.Requests()[0].Model)
	}
}

func TestFallbackStopsOnceOutputHasReachedTheCaller(t *testing.T) {
	req := greeting()
	req.OnDelta = func(llm.Delta) {}
	breaks := llmtest.New(t, llmtest.Text("First we").Fail(llm.ErrUnavailable))
	_, err := llm.WithFallback(breaks, llmtest.New(t)).Generate(t.Context(), req)
	require.ErrorIs(t, err, llm.ErrUnavailable)
}

func TestFallbackReportsEveryFailure(t *testing.T) {
	spare := namedModel{llmtest.New(t, failure(llm.ErrQuota)), "b"}
	_, err := llm.WithFallback(llmtest.New(t, failure(llm.ErrUnreachable)), spare).Generate(t.Context(), greeting())
	require.ErrorIs(t, err, llm.ErrUnreachable)
	require.ErrorIs(t, err, llm.ErrQuota)
	assert.ErrorContains(t, err, "the fallback b")
}

func TestAFailingModelRests(t *testing.T) {
	for kind, rest := range map[error]time.Duration{
		&llm.Error{Kind: llm.ErrUnavailable, Retryable: true}:                        30 * time.Second,
		&llm.Error{Kind: llm.ErrRateLimit, Retryable: true, RetryAfter: time.Minute}: time.Minute,
		&llm.Error{Kind: llm.ErrContextOverflow}:                                     0,
	} {
		synctest.Test(t, func(t *testing.T) {
			first := llmtest.New(t, llmtest.Text("").Fail(kind), llmtest.Text("first"))
			model := llm.WithFallback(first, llmtest.New(t).Always("*", llmtest.Text("spare")))
			for start := time.Now(); ; time.Sleep(time.Second) {
				_, _ = model.Generate(t.Context(), greeting())
				if len(first.Requests()) == 2 {
					assert.Equal(t, max(rest, time.Second), time.Since(start))
					return
				}
			}
		})
	}
}

func TestEachModelGetsOnlyItsOwnPayloads(t *testing.T) {
	var seen [][]string
	signing := func(name string, isDown *bool) llm.LLM {
		return llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
			if *isDown {
				return llm.Response{}, llm.ErrContextOverflow
			}
			var payloads []string
			for _, m := range req.Messages[1:] {
				payloads = append(payloads, string(m.Provider)+string(m.ToolCalls[0].Provider))
			}
			seen = append(seen, payloads)
			signature := json.RawMessage(`"` + name + `"`)
			m := llm.Message{Role: llm.RoleAssistant, Provider: signature, ToolCalls: []llm.ToolCall{{Provider: signature}}}
			return llm.Response{Message: m}, nil
		})
	}
	isDown, req := false, greeting()
	model := llm.WithFallback(signing("a", &isDown), signing("b", new(false)))
	for range 4 {
		resp, err := model.Generate(t.Context(), req)
		require.NoError(t, err)
		req.Messages = append(req.Messages, resp.Message)
		isDown = !isDown
	}
	assert.Equal(t, [][]string{nil, {""}, {`"a""a"`, ""}, {"", `"b""b"`, ""}}, seen)
}

func TestTheTraceAndTheCostNameTheModelThatAnswered(t *testing.T) {
	answer := llmtest.Answer("85").Usage(llm.Usage{InputTokens: 1_000_000})
	engine := &reasoning.Engine{
		LLM: llm.WithFallback(
			namedModel{llmtest.New(t).Always("*", failure(llm.ErrUnavailable)), "a"},
			namedModel{llmtest.New(t).Always("*", answer), "b"}),
		Prices: map[string]reasoning.Price{"a": {Input: 1}, "b": {Input: 7}},
	}
	trace, err := engine.Ask(t.Context(), "What are 5 boxes of 17 eggs?")
	require.NoError(t, err)
	assert.InDelta(t, 7, trace.Usage.Cost, 1e-9)
	stored, err := json.Marshal(trace.Steps)
	require.NoError(t, err)
	assert.Contains(t, string(stored), `"model":"b"`)
	assert.NotContains(t, string(stored), `"model":"a"`)

	delete(engine.Prices, "b")
	engine.Budget.MaxCost = 100
	_, err = engine.Ask(t.Context(), "What are 5 boxes of 17 eggs?")
	assert.ErrorContains(t, err, "price", "a budget in money cannot go by the wrong model's price")
}

func TestARestingModelTakesWhatItsFallbackRefuses(t *testing.T) {
	for _, refusal := range []error{llm.ErrToolsUnsupported, llm.ErrContextOverflow} {
		first := llmtest.New(t, failure(llm.ErrUnavailable), llmtest.Text("back"))
		model := llm.WithFallback(first, llmtest.New(t).Always("*", llmtest.Fail(refusal)))
		_, err := model.Generate(t.Context(), greeting())
		require.ErrorIs(t, err, llm.ErrUnavailable)
		require.NotErrorIs(t, err, llm.ErrContextOverflow, "or the caller would shorten its chat")
		_, err = model.Generate(t.Context(), greeting())
		require.NoError(t, err)
	}
}

func TestALimitDoesNotHoldUpAFailover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy := llmtest.New(t, llmtest.Fail(&llm.Error{Kind: llm.ErrRateLimit, Retryable: true, RetryAfter: time.Minute}))
		start := time.Now()
		_, err := llm.WithFallback(llm.WithLimit(busy, llm.Limit{}), llmtest.New(t, llmtest.Text("spare"))).Generate(t.Context(), greeting())
		require.NoError(t, err)
		assert.Zero(t, time.Since(start))
	})
}
