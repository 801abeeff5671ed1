package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// botThatSays returns a bot whose model gives these replies, and no others.
func botThatSays(t *testing.T, s *shop, replies ...llmtest.Reply) (bot, *llmtest.Fake) {
	fake := llmtest.New(t, replies...)
	return bot{&reasoning.Engine{LLM: fake}, s}, fake
}

// lastSeen returns what the model was told last.
func lastSeen(fake *llmtest.Fake) string {
	requests := fake.Requests()
	messages := requests[len(requests)-1].Messages
	return messages[len(messages)-1].Content
}

func TestLookups(t *testing.T) {
	for want, call := range map[string]llmtest.Reply{
		"Goods can be returned within 30 days.": llmtest.Call("handbook", topic{"Returns"}),
		"INV-204 is for $49.":                   llmtest.Call("billing", invoice{"INV-204"}),
		"Error: there is no invoice INV-1":      llmtest.Call("billing", invoice{"INV-1"}),
	} {
		b, fake := botThatSays(t, newShop(), call, llmtest.Text("Here you are."))

		reply, _, err := b.ask(t.Context(), "Tell me.")

		require.NoError(t, err)
		assert.Equal(t, want, lastSeen(fake))
		assert.Equal(t, "Here you are.", reply)
	}
}

func TestARefundWaitsForAPerson(t *testing.T) {
	for decision, refunds := range map[reasoning.Decision]int{reasoning.DecisionAllow: 1, reasoning.DecisionDeny: 0} {
		s := newShop()
		b, _ := botThatSays(t, s, llmtest.Call("refund", invoice{"INV-204"}))
		_, ticket, err := b.ask(t.Context(), "Refund INV-204.")
		require.NoError(t, err)
		require.NotNil(t, ticket)
		assert.Empty(t, s.refunds)

		// A new bot has one reply only, so asking the model again would fail the test.
		b, _ = botThatSays(t, s, llmtest.Text("That is settled."))
		reply, _, err := b.decide(t.Context(), ticket, decision)

		require.NoError(t, err)
		assert.Equal(t, "That is settled.", reply)
		assert.Len(t, s.refunds, refunds)
	}
}

func TestAQuestionGoesBackToTheCustomer(t *testing.T) {
	b, _ := botThatSays(t, newShop(), llmtest.Text("Which invoice do you mean?"))

	reply, ticket, err := b.ask(t.Context(), "Refund me.")

	require.NoError(t, err)
	assert.Equal(t, "Which invoice do you mean?", reply)
	assert.Nil(t, ticket)
}
