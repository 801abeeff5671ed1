package toolcall

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// till has a tool that reads, and one that pays.
type till struct{}

func (till) Kind(name string) Kind {
	return map[string]Kind{"stock": ReadOnly, "pay": SideEffect}[name]
}

func (till) Arguments(call llm.ToolCall) schema.Arguments {
	return schema.Arguments{Written: call.Arguments}
}

var tillReader = Reader{Specs: []llm.ToolSpec{{Name: "stock"}, {Name: "pay"}}, Tools: till{}}

func TestASideEffectAmongOtherWordsIsAProblem(t *testing.T) {
	const shown = "So sieht es aus:\n<tool_call>{\"name\": %q, \"arguments\": {}}</tool_call>"
	written, problem := tillReader.Calls(llm.Assistant(fmt.Sprintf(shown, "stock")))
	assert.Nil(t, problem)
	assert.Len(t, written.Calls, 1)

	_, problem = tillReader.Calls(llm.Assistant(fmt.Sprintf(shown, "pay")))
	require.NotNil(t, problem)
	assert.Equal(t, "problem.unclear_call", problem.Name)
}

func TestOnlyInTheProtocolIsAnUnknownToolACall(t *testing.T) {
	const text = "Action: ring the customer"
	assert.Equal(t, Reply{Final: text}, tillReader.Rest(text, false))
	assert.Equal(t, "weigh", tillReader.Rest(`Action: weigh {"item": "nut"}`, true).Call.Name)
	assert.Equal(t, "react.problem.idle", tillReader.Rest("Thought: Hm.", false).Problem.Name)
}

// playRound has each call succeed with one result, and returns whether the first was held back and how often it has been made.
func playRound(r *Repeats, calls ...llm.ToolCall) (heldBack bool, times int) {
	r.BeginRound(calls)
	_, heldBack = r.JustDone(0)
	return heldBack, r.EndRound(calls, func(int) Result { return Result{Text: "ok"} })[0]
}

func TestASideEffectIsHeldBackOnlyStraightAfterItself(t *testing.T) {
	r := &Repeats{Tools: till{}}
	playRound(r, llm.ToolCall{Name: "pay", Arguments: `{"n":1}`})
	heldBack, times := playRound(r, llm.ToolCall{Name: "pay", Arguments: `{"n": 1.0}`})
	assert.True(t, heldBack)
	assert.Equal(t, 2, times)

	playRound(r, llm.ToolCall{Name: "pay", Arguments: `{"n":2}`})
	heldBack, _ = playRound(r, llm.ToolCall{Name: "pay", Arguments: `{"n":1}`})
	assert.False(t, heldBack)
}

func TestLookingAgainAfterAChangeIsNoRepeat(t *testing.T) {
	r, look := &Repeats{Tools: till{}}, llm.ToolCall{Name: "stock"}
	playRound(r, look)
	_, times := playRound(r, look)
	assert.Equal(t, 2, times)

	playRound(r, llm.ToolCall{Name: "pay"})
	_, times = playRound(r, look)
	assert.Equal(t, 1, times)
}

func TestShrinkingLeavesASentRequestAsItWas(t *testing.T) {
	var transcript Transcript
	transcript.Open([]llm.Message{llm.User("How many?")}, false)
	long := strings.Repeat("x", 1000)
	transcript.Add(llm.Message{Role: llm.RoleTool, Content: long})
	sent := transcript.Request()

	require.True(t, transcript.Shrink(500))
	assert.LessOrEqual(t, transcript.Size(), 500)
	assert.Equal(t, long, sent.Messages[1].Content)
	assert.Equal(t, "How many?", transcript.Request().Messages[0].Content)
}
