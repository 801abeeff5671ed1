package reasoning_test

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// A cashier has a tool that needs approval, and keeps the amounts that it has paid.
type cashier struct{ paid []int }

func (p *cashier) engine(model llm.LLM) *reasoning.Engine {
	type payment struct {
		Amount int `json:"amount" maximum:"100"`
	}
	pay := reasoning.NewTool("pay", "Pays.", func(_ context.Context, in payment) (string, error) {
		p.paid = append(p.paid, in.Amount)
		return "receipt-secret", nil
	})
	pay.NeedsApproval = true
	return &reasoning.Engine{LLM: model, Tools: []reasoning.Tool{pay}}
}

// takeTurn stores the conversation and loads it again, as a service would.
func takeTurn(t *testing.T, e *reasoning.Engine, c *reasoning.Conversation, task reasoning.Task) (*reasoning.Trace, error) {
	task.Strategy = reasoning.ReAct{}
	trace, runErr := e.Solve(t.Context(), c.Continue(task))
	c.Record(trace)
	data, err := json.Marshal(c)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, c))
	return trace, runErr
}

func storedConversation(t *testing.T) (c *reasoning.Conversation, decide func(reasoning.Decision) reasoning.Task) {
	data, err := os.ReadFile("testdata/conversation-v1.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &c))
	id := c.Open.Pending[0].ID
	return c, func(d reasoning.Decision) reasoning.Task {
		return reasoning.Task{Decisions: map[string]reasoning.Decision{id: d}}
	}
}

func lastMessage(fake *llmtest.Fake) string {
	messages := fake.Requests()[len(fake.Requests())-1].Messages
	return messages[len(messages)-1].Content
}

func TestAConversationKeepsItsPause(t *testing.T) {
	var c reasoning.Conversation
	e := new(cashier).engine(llmtest.New(t, llmtest.Text("Hello."), llmtest.Call("pay", `{"amount":90}`)))
	_, err := takeTurn(t, e, &c, reasoning.Task{Question: "Hi."})
	require.NoError(t, err)
	_, err = takeTurn(t, e, &c, reasoning.Task{Question: "Pay 90."})
	require.ErrorIs(t, err, reasoning.ErrPaused)
	for _, wrong := range []reasoning.Task{{Question: "Something else."}, {Decisions: map[string]reasoning.Decision{"x": "allow"}}, {Reasks: 1, MinConfidence: 2}} {
		_, err = takeTurn(t, e, &c, wrong)
		require.Error(t, err)
		require.NotNil(t, c.Open, err)
		assert.Len(t, c.Open.Pending, 1)
		assert.Len(t, c.Messages, 2)
	}
}

func TestADenialWithAReason(t *testing.T) {
	c, decide := storedConversation(t)
	fake, p := llmtest.New(t, llmtest.Text("Sorry.")), &cashier{}
	_, err := takeTurn(t, p.engine(fake), c, decide(reasoning.Deny("the limit is 50: ask for less")))
	require.NoError(t, err)
	assert.Empty(t, p.paid)
	assert.Contains(t, lastMessage(fake), "the limit is 50: ask for less")
	assert.Nil(t, c.Open)
	assert.Len(t, c.Messages, 6)
}

func TestAnApprovalWithEditedArguments(t *testing.T) {
	c, decide := storedConversation(t)
	fake, p := llmtest.New(t, llmtest.Text("Paid.")), &cashier{}
	e := p.engine(fake)
	for _, misfit := range []string{`{"amount":500}`, `{"amount":5`, ``} {
		_, err := takeTurn(t, e, c, decide(reasoning.AllowWith([]byte(misfit))))
		require.ErrorContains(t, err, "the edited arguments do not fit pay")
		assert.JSONEq(t, `{"amount":90}`, c.Open.Pending[0].Arguments)
	}

	crashed := *c
	e.Checkpoint = func(_ context.Context, trace *reasoning.Trace) error {
		if len(fake.Requests()) == 0 {
			crashed.Record(trace)
		}
		return nil
	}
	trace, err := takeTurn(t, e, c, decide(reasoning.AllowWith([]byte(`{"amount":50}`))))
	require.NoError(t, err)
	assert.Contains(t, lastMessage(fake), `changed the arguments to {"amount":50}`)
	assert.JSONEq(t, `{"amount":50}`, c.Messages[3].ToolCalls[0].Arguments)
	steps := slices.Collect(trace.All())
	call := steps[slices.IndexFunc(steps, func(s reasoning.Step) bool { return s.Kind == reasoning.StepTool })]
	assert.JSONEq(t, `{"amount":90}`, call.Proposed)

	_, err = takeTurn(t, p.engine(llmtest.New(t, llmtest.Text("Paid."))), &crashed, reasoning.Task{})
	require.NoError(t, err)
	assert.Equal(t, []int{50}, p.paid)
}

func TestASecondApprovalSaysThatNothingIsPaused(t *testing.T) {
	c, decide := storedConversation(t)
	var p cashier
	engine := p.engine(llmtest.New(t, llmtest.Text("Paid.")))
	_, err := takeTurn(t, engine, c, decide(reasoning.DecisionAllow))
	require.NoError(t, err)
	_, err = takeTurn(t, engine, c, decide(reasoning.DecisionAllow))
	require.ErrorContains(t, err, "no run is paused")
	assert.Len(t, p.paid, 1)
}

func TestEventsAndLogsHaveNoResultsUnlessAsked(t *testing.T) {
	for _, logContent := range []bool{false, true} {
		c, decide := storedConversation(t)
		var logged, sent bytes.Buffer
		e := new(cashier).engine(llmtest.New(t, llmtest.Fail(&llm.Error{Kind: llm.ErrQuota, Message: "account-secret"})))
		e.Logger, e.LogContent = slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug})), logContent
		task := c.Continue(decide(reasoning.DecisionAllow))
		task.Strategy = reasoning.ReAct{}
		for event, err := range e.Stream(t.Context(), task) {
			assert.Equal(t, reasoning.ErrorOf(err), event.Error)
			require.NoError(t, json.NewEncoder(&sent).Encode(event))
		}
		assert.Contains(t, sent.String(), `"step":{"kind":"tool","label":"react/tool","name":"pay","approved":true`)
		assert.Contains(t, sent.String(), `"error":{"code":"upstream_quota","message":`)
		assert.NotContains(t, sent.String(), "secret")
		assert.Regexp(t, `(?s)"reasoning tool".* tool=pay .*"reasoning call".*"reasoning run".* code=upstream_quota`, logged.String())
		assert.Equal(t, logContent, strings.Contains(logged.String(), "secret"))
	}
}
