package reasoning_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func chatOf(turns int) (messages []llm.Message) {
	for i := range turns {
		messages = append(messages, llm.User(fmt.Sprint("Tell me thing ", i)), llm.Assistant(strings.Repeat("It is so. ", 10)))
	}
	return messages
}

var portableID = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)

// requireWellFormed holds a request to the rules of the strictest servers.
func requireWellFormed(t *testing.T, req llm.Request) {
	t.Helper()
	var waiting []string
	seen := map[string]bool{}
	for i, m := range req.Messages {
		if m.Role == llm.RoleTool {
			require.NotEmpty(t, waiting, "a result without its call")
			require.Equal(t, waiting[0], m.ToolCallID)
			waiting = waiting[1:]
			continue
		}
		require.Empty(t, waiting, "a call without its result")
		require.False(t, i > 0 && req.Messages[i-1].Role == m.Role, "two turns of the %s", m.Role)
		for _, call := range m.ToolCalls {
			require.NotEmpty(t, req.Tools, "a call in a request without tools")
			require.True(t, portableID.MatchString(call.ID) && !seen[call.ID], call.ID)
			seen[call.ID] = true
			waiting = append(waiting, call.ID)
		}
	}
}

func bytesIn(messages []llm.Message) (n int) {
	for _, m := range messages {
		n += len(m.Content)
	}
	return n
}

func TestTheNextTurnKnowsWhatTheToolsSaid(t *testing.T) {
	first := solve(t, llmtest.New(t, llmtest.Call("stock", `{`), nut.Call("stock", item{"bolt"}), text("Enough.")), tooled(nil, stock(nil)))
	require.Len(t, first.Messages, 6, "the broken call is left out")
	history := stored(t, first).Messages

	for strategy, want := range map[reasoning.Strategy]string{ReAct{}: "4", inText: "Observation: 4", reasoning.Bare{}: `stock {"item":"bolt"} → 4`} {
		task := tooled(strategy, stock(nil))
		task.History = history
		fake := llmtest.New(t, answer("4"))
		second := solve(t, fake, task)
		req := fake.Requests()[0]
		requireWellFormed(t, req)
		assert.True(t, slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return strings.HasSuffix(m.Content, want) }), want)
		assert.Equal(t, history, second.Messages[:6])
	}
}

// A smallModel has room for so many bytes. Its notes keep every line that has a secret.
type smallModel struct {
	room               int
	summaries, refused atomic.Int64
	check              func(llm.Request)
}

func (m *smallModel) Generate(_ context.Context, req llm.Request) (llm.Response, error) {
	last := req.Messages[len(req.Messages)-1]
	switch {
	case bytesIn(req.Messages) > m.room:
		m.refused.Add(1)
		return llm.Response{}, llm.ErrContextOverflow
	case strings.HasPrefix(req.Label, "memory"):
		m.summaries.Add(1)
		return llm.Response{Message: llm.Assistant("They talked of many things. " + regexp.MustCompile(`secret \d+`).FindString(last.Content))}, nil
	}
	if m.check != nil {
		m.check(req)
	}
	if len(req.Tools) > 0 && last.Role == llm.RoleUser {
		return llm.Response{Message: llm.Assistant(`[read()]`)}, nil
	}
	return llm.Response{Message: llm.Assistant("The answer is 85.")}, nil
}

func TestAThousandTurnsStayWithinTheContext(t *testing.T) {
	read := reasoning.NewTool("read", "", func(context.Context, struct{}) (string, error) { return strings.Repeat("data ", 200), nil })
	for _, memory := range []reasoning.Memory{{}, {MaxTokens: 3000}} {
		var latest llm.Request
		model := &smallModel{room: 16_000, check: func(req llm.Request) { latest = req }}
		engine := &Engine{LLM: model, Memory: memory, Tools: []Tool{read}}
		history, changes := []llm.Message{llm.System("Be brief.")}, 0
		for turn := range 1000 {
			question := fmt.Sprint("Read page ", turn)
			if turn == 1 {
				question = "Keep the secret 4711."
			}
			trace, err := engine.Solve(t.Context(), Task{Question: question, History: history, Strategy: ReAct{}})
			require.NoError(t, err, turn)
			if len(stepsOf(trace, reasoning.StepMemory)) > 0 {
				changes++
				requireWellFormed(t, latest)
				require.Len(t, stepsOf(trace, reasoning.StepCall), trace.Usage.Calls)
			} else {
				require.Equal(t, bytesIn(history), bytesIn(trace.Messages[:len(history)]), "the prefix stays")
			}
			history = trace.Messages
		}
		assert.Equal(t, "Be brief.", latest.Messages[0].Content)
		assert.Contains(t, latest.Messages[1].Content, "secret 4711")
		assert.Less(t, bytesIn(history), 17_000)
		assert.Less(t, changes, 250)
		assert.Less(t, model.summaries.Load(), int64(changes), "shortening the results is often enough")
		assert.Equal(t, memory.MaxTokens == 0, model.refused.Load() > 0)
	}
}

func TestSamplesThatOverflowTogetherCompactOnce(t *testing.T) {
	model := &smallModel{room: 3000}
	trace := solve(t, model, Task{History: chatOf(30), Strategy: reasoning.SelfConsistency{}})
	assert.Len(t, stepsOf(trace, reasoning.StepMemory), 1)
	assert.Equal(t, 3, trace.Samples())
	assert.Equal(t, chatOf(30)[58:], trace.Messages[len(trace.Messages)-4:][:2], "the latest turn stays")
}

func TestAHistoryOfManyContextsIsReadInParts(t *testing.T) {
	history := slices.Concat([]llm.Message{llm.User("The secret 12."), llm.Assistant("Noted.")}, chatOf(300))
	trace := solve(t, &smallModel{room: 6000}, Task{History: history})
	assert.Contains(t, trace.Messages[0].Content, "secret 12")
}

func TestOneHugeTurnDoesNotEndTheChat(t *testing.T) {
	huge := []llm.Message{llm.User("The secret 12. " + strings.Repeat("And more. ", 600)), llm.Assistant("Noted.")}
	for _, history := range [][]llm.Message{huge, slices.Concat(chatOf(20), huge)} {
		trace := solve(t, &smallModel{room: 6000}, Task{History: history})
		assert.Contains(t, trace.Messages[0].Content, "secret 12")
	}
}

func TestTheNextTurnKnowsOfASideEffectThoughNoReplyCame(t *testing.T) {
	pay := reasoning.NewTool("pay", "", func(context.Context, struct{}) (string, error) { return "paid", nil })
	trace, err := try(t, llmtest.New(t, llmtest.Call("pay", nil), llmtest.Fail(llm.ErrQuota)), tooled(nil, pay))
	require.ErrorIs(t, err, llm.ErrQuota)
	require.Len(t, trace.Messages, 4)
	assert.Equal(t, "paid", trace.Messages[2].Content)
}

func TestAnOverflowRepeatsNoSideEffectAndACompactedRunResumes(t *testing.T) {
	var asked []string
	task := tooled(nil, stock(&asked))
	task.History = chatOf(30)
	full := llmtest.Fail(llm.ErrContextOverflow)
	failed, err := try(t, llmtest.New(t, nut, full, text("Notes."), llmtest.Fail(llm.ErrQuota)), task)
	require.ErrorIs(t, err, llm.ErrQuota)

	task.Resume = stored(t, failed)
	trace := solve(t, llmtest.New(t, full, text("Four.")), task)
	assert.Equal(t, []string{"nut"}, asked)
	assert.Contains(t, trace.Messages[0].Content, "Notes.")
}

func TestThePolicyCanBeReplacedOrTurnedOff(t *testing.T) {
	task := Task{Question: eggs, History: chatOf(30)}
	lastTurn := func(_ context.Context, _ *Run, history []llm.Message, _ int) ([]llm.Message, error) {
		return history[len(history)-2:], nil
	}
	trace, err := (&Engine{LLM: &smallModel{room: 3000}, Memory: reasoning.Memory{Compact: lastTurn}}).Solve(t.Context(), task)
	require.NoError(t, err)
	assert.Len(t, trace.Messages, 4)

	for _, engine := range []*Engine{
		{LLM: &smallModel{room: 3000}, Memory: reasoning.Memory{MaxTokens: -1}},
		{LLM: &smallModel{room: 100}, Memory: reasoning.Memory{Compact: lastTurn}},
	} {
		_, err = engine.Solve(t.Context(), task)
		assert.ErrorIs(t, err, llm.ErrContextOverflow)
	}
}

func TestNotesThatAreNoneLeaveTheHistory(t *testing.T) {
	for _, notes := range []llmtest.Reply{
		text("They talked of").Finish(llm.FinishLength), text("No.").Finish(llm.FinishFiltered), text(""),
		text("I'm sorry, but I can't assist with that request."), text("I don't know."), text("I must decline this request."),
	} {
		engine := &Engine{LLM: llmtest.New(t, notes, answer("85")), Memory: reasoning.Memory{MaxTokens: 300}}
		trace, err := engine.Solve(t.Context(), Task{Question: eggs, History: chatOf(30)})
		require.NoError(t, err)
		assert.Equal(t, chatOf(30), trace.Messages[:len(trace.Messages)-2])
	}
}

func TestNotesMaySayWhatTheUserCannotDo(t *testing.T) {
	history := slices.Concat([]llm.Message{llm.User("I cannot eat gluten."), llm.Assistant("Noted.")}, chatOf(20))
	engine := &Engine{LLM: llmtest.New(t, text("The user cannot eat gluten."), answer("85")), Memory: reasoning.Memory{MaxTokens: 300}}
	trace, err := engine.Solve(t.Context(), Task{Question: eggs, History: history})
	require.NoError(t, err)
	assert.Contains(t, trace.Messages[0].Content, "The user cannot eat gluten.")
}

func TestWordsBesideACallAreReadForTheNotes(t *testing.T) {
	call := llm.Message{Role: llm.RoleAssistant, Content: "The secret 12.", ToolCalls: []llm.ToolCall{{ID: "1", Name: "read"}}}
	turn := []llm.Message{llm.User("Read."), call, {Role: llm.RoleTool, ToolCallID: "1"}, llm.Assistant("Done.")}
	trace := solve(t, &smallModel{room: 3000}, Task{History: slices.Concat(turn, chatOf(30))})
	assert.Contains(t, trace.Messages[0].Content, "secret 12")
}

func TestAllOfALongMessageIsReadThoughItTakesSeveralTurns(t *testing.T) {
	filler := strings.Repeat("Und größer. ", 1500)
	history := slices.Concat([]llm.Message{llm.User(filler + "The secret 12. " + filler), llm.Assistant("Noted.")}, chatOf(200))
	model := &smallModel{room: 6000}
	engine := &Engine{LLM: model, Budget: Budget{MaxCalls: 4}, Memory: reasoning.Memory{MaxTokens: 1000}}
	for turn := 0; ; turn++ {
		require.Less(t, turn, 10, "it makes no progress")
		trace, err := engine.Solve(t.Context(), Task{Question: eggs, History: history})
		history = trace.Messages
		if err == nil {
			break
		}
	}
	assert.Contains(t, history[0].Content, "secret 12")
	assert.Less(t, model.summaries.Load(), int64(24), "nothing is read twice")
}

func TestARejectedReplyStaysOutOfTheChat(t *testing.T) {
	for name, task := range map[string]Task{
		"Verify":        {Verify: is("86")},
		"a citation":    {Passages: handbook},
		"MinConfidence": {MinConfidence: 0.9},
	} {
		task.Strategy, task.History = reasoning.Bare{}, chatOf(1)
		trace, err := try(t, script().Always("*", text("It is 85 [faq-9].")), task)
		require.Error(t, err, name)
		assert.Equal(t, chatOf(1), trace.Messages, name)
	}
}
