package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// lastSeen returns what the model was told last.
func lastSeen(fake *llmtest.Fake) string {
	requests := fake.Requests()
	messages := requests[len(requests)-1].Messages
	return messages[len(messages)-1].Content
}

func TestLookups(t *testing.T) {
	for want, call := range map[string]llmtest.Reply{
		"Desk lamp, dimmable: $28":         llmtest.Call("search_catalogue", query{"Lamp"}),
		"INV-204 is for $49.":              llmtest.Call("billing", invoice{"INV-204"}),
		"Error: there is no invoice INV-1": llmtest.Call("billing", invoice{"INV-1"}),
	} {
		var shown strings.Builder
		fake := llmtest.New(t, call, llmtest.Text("Final Answer: Here you are."))

		err := newBot(fake, newShop(), &shown).answer(t.Context(), &reasoning.Conversation{}, "Look in the catalogue or the invoices.")

		require.NoError(t, err)
		assert.Equal(t, "Observation: "+want, lastSeen(fake))
		assert.Contains(t, shown.String(), "Here you are.\n")
	}
}

func TestTheHandbookIsCited(t *testing.T) {
	var shown strings.Builder
	fake := llmtest.New(t, llmtest.Text("Two years [page-3]."))

	err := newBot(fake, newShop(), &shown).answer(t.Context(), &reasoning.Conversation{}, "How long is the warranty?")

	require.NoError(t, err)
	assert.Contains(t, lastSeen(fake), "The warranty lasts two years.")
	assert.Equal(t, "Two years [page-3].\n(handbook: page-3)\n", shown.String())
}

func TestTheNextTurnKnowsWhatAToolSaid(t *testing.T) {
	fake := llmtest.New(t, llmtest.Call("billing", invoice{"INV-377"}), llmtest.Text("Final Answer: I have it."), llmtest.Text("Final Answer: $120."))
	b := newBot(fake, newShop(), t.Output())
	var c reasoning.Conversation

	require.NoError(t, b.answer(t.Context(), &c, "Find invoice INV-377."))
	require.NoError(t, b.answer(t.Context(), &c, "How much was that invoice?"))

	assert.Contains(t, fake.Requests()[2].Messages, llm.User("Observation: INV-377 is for $120."))
}

func TestARefundWaitsForAPerson(t *testing.T) {
	for decision, refunds := range map[reasoning.Decision]int{reasoning.DecisionAllow: 1, reasoning.DecisionDeny: 0} {
		s := newShop()
		var c reasoning.Conversation
		fake := llmtest.New(t, llmtest.Call("refund", invoice{"INV-204"}))
		require.NoError(t, newBot(fake, s, t.Output()).answer(t.Context(), &c, "Refund invoice INV-204."))
		require.NotNil(t, c.Open)
		assert.Empty(t, s.refunds)

		saved, err := json.Marshal(c)
		require.NoError(t, err)
		var loaded reasoning.Conversation
		require.NoError(t, json.Unmarshal(saved, &loaded))

		// The new model has one reply only, so asking for the call again would fail the test.
		fake = llmtest.New(t, llmtest.Text("Final Answer: That is settled."))
		require.NoError(t, newBot(fake, s, t.Output()).decide(t.Context(), &loaded, decision))

		assert.Nil(t, loaded.Open)
		assert.Len(t, s.refunds, refunds)
	}
}

func TestAQuestionGoesBackToTheCustomer(t *testing.T) {
	var shown strings.Builder
	fake := llmtest.New(t, llmtest.Text("Final Answer: Which invoice do you mean?"))

	err := newBot(fake, newShop(), &shown).answer(t.Context(), &reasoning.Conversation{}, "Refund my invoice.")

	require.NoError(t, err)
	assert.Equal(t, "Which invoice do you mean?\n", shown.String())
}
