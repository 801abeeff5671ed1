package reasoning_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestAllTheCallsOfAReplyRun(t *testing.T) {
	for _, reply := range []string{
		"[stock(item=\"nut\"), stock('bolt')]",
		"stock\n{\"item\": \"nut\"}\nstock\n{\"item\": \"bolt\"}",
		`[{"name":"stock","arguments":{"item":"nut"}},{"name":"stock","arguments":{"item":"bolt"}}]`,
		"Thought: both.\nAction: stock[nut]\nAction: stock {\"item\": \"bolt\"}",
		"<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary to=functions.stock<|message|>" +
			`{"item":"nut"}<|call|><|channel|>commentary to=functions.stock<|message|>{"item":"bolt"}<|call|>`,
	} {
		for _, strategy := range []ReAct{inText, {}} {
			var asked []string
			fake := llmtest.New(t, text(reply), answer("8"))
			task := tooled(strategy, stock(&asked))
			task.Format = reasoning.Number
			assert.Equal(t, "8", solve(t, fake, task).Answer, reply)
			assert.Equal(t, []string{"nut", "bolt"}, asked, reply)
			requireWellFormed(t, fake.Requests()[1])
		}
	}
}

func TestACallThatCannotBeReadGoesBack(t *testing.T) {
	unparsed := llmtest.Fail(&llm.Error{Kind: llm.ErrUnavailable, Status: 500, Message: "error parsing tool call: raw='{'"})
	for _, bad := range []llmtest.Reply{text(`<use name="stock"><item>nut</item></use>`), text(`[stock(item="nut"`), unparsed} {
		fake := llmtest.New(t, bad, nut, text("4"))
		assert.Equal(t, "4", solve(t, fake, tooled(nil, stock(nil))).Answer)
		assert.Contains(t, prompt(fake, 1), "the tool call could not be read")

		trace, err := try(t, llmtest.New(t, bad, bad), tooled(nil, stock(nil)))
		require.ErrorIs(t, err, reasoning.ErrNoAnswer)
		assert.Empty(t, trace.Text)
	}
}

func TestOnlyOneCallIsRefusedByAModelWithoutTools(t *testing.T) {
	refused := 0
	engine := &Engine{LLM: llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		if len(req.Tools) > 0 {
			refused++
			return llm.Response{}, errors.New("this model does not support tools")
		}
		return llm.Response{Message: llm.Assistant("Final Answer: 4")}, nil
	})}
	for range 3 {
		trace, err := engine.Solve(t.Context(), tooled(nil, stock(nil)))
		require.NoError(t, err)
		calls := stepsOf(trace, reasoning.StepCall)
		assert.Equal(t, "react/call#2", calls[len(calls)-1].Label, "a run resumes in a process that has yet to learn it")
	}
	assert.Equal(t, 1, refused)
}

// streamed returns the final text as a reader of events has it, and how it came.
func streamed(t *testing.T, fake *llmtest.Fake, task Task) (live int, withdrawn []string) {
	t.Helper()
	shown := ""
	for event, err := range (&Engine{LLM: fake}).Stream(t.Context(), task) {
		require.NoError(t, err)
		switch event.Kind {
		case reasoning.EventText:
			shown += event.Text
			if event.Label != "" {
				live++
			}
		case reasoning.EventWithdrawn:
			withdrawn, shown = append(withdrawn, shown), ""
		case reasoning.EventDone:
			assert.Equal(t, event.Trace.Text, shown)
		}
	}
	return live, withdrawn
}

var longReply = strings.TrimSpace(strings.Repeat("There are four nuts in the east bay. ", 8))

func TestTheFinalReplyStreamsFromEveryStrategyThatEndsInWritingIt(t *testing.T) {
	final, afterWorking := text(longReply), text("Plan it.\nFinal answer: "+longReply)
	essay := func(s reasoning.Strategy) Task { return Task{Question: "Write about our nuts.", Strategy: s} }
	for name, tt := range map[string]struct {
		task    Task
		replies []llmtest.Reply
	}{
		"native":  {tooled(nil, stock(nil)), []llmtest.Reply{text("Let me check that.").Call("stock", item{"nut"}), final}},
		"written": {tooled(nil, stock(nil)), []llmtest.Reply{text("Sure.\n[stock(item=\"nut\")]"), final}},
		"in text": {tooled(inText, stock(nil)), []llmtest.Reply{text("Thought: " + longReply + "\nAction: stock[nut]"), text("Thought: so.\nFinal Answer: " + longReply)}},
		"nested":  {tooled(reasoning.Named("outer", reasoning.Using{Of: ReAct{}}), stock(nil)), []llmtest.Reply{nut, final}},
		"cot":     {essay(reasoning.CoT{}), []llmtest.Reply{afterWorking}},
		"fewshot": {essay(reasoning.FewShotCoT{Examples: []reasoning.Example{{Question: "Write about bolts.", Answer: "They hold."}}}), []llmtest.Reply{afterWorking}},
		"parts":   {essay(reasoning.LeastToMost{}), []llmtest.Reply{text(`{"questions":["Which?","Where?"]}`), answer("a"), answer("b"), final}},
		"a tree": {essay(reasoning.TreeOfThought{Depth: 1, Branches: 1}),
			[]llmtest.Reply{text(`{"options":["Say where they are."]}`), text(`{"check":"ok","score":9}`), final}},
	} {
		t.Run(name, func(t *testing.T) {
			live, withdrawn := streamed(t, llmtest.New(t, tt.replies...), tt.task)
			assert.Greater(t, live, 30)
			assert.Empty(t, withdrawn)
		})
	}
}

func TestTextThatTurnsOutNotToBeTheReplyIsWithdrawn(t *testing.T) {
	rambles := func() *llmtest.Fake { return llmtest.New(t, text(longReply).Call("stock", item{"nut"}), text("Four.")) }
	_, withdrawn := streamed(t, rambles(), tooled(nil, stock(nil)))
	assert.Equal(t, []string{longReply}, withdrawn)

	corrected := tooled(ReAct{MaxCorrections: 1}, stock(nil))
	corrected.Verify = is("5")
	_, withdrawn = streamed(t, llmtest.New(t, text(longReply), text("5")), corrected)
	assert.Equal(t, []string{longReply}, withdrawn)
}
