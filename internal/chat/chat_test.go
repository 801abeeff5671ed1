package chat

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

var chat = []llm.Message{
	llm.User("Both?"),
	{Role: llm.RoleAssistant, ToolCalls: []llm.ToolCall{{ID: "1", Name: "a", Arguments: "{}"}, {ID: "2", Name: "b", Arguments: "{}"}}},
	{Role: llm.RoleTool, ToolCallID: "2", Content: "two"},
	{Role: llm.RoleTool, ToolCallID: "1", Content: "one"},
	llm.Assistant("Yes."),
	llm.User("Thanks."),
	llm.Assistant("Welcome."),
}

func TestATurnKeepsACallWithItsResults(t *testing.T) {
	assert.Equal(t, [][]llm.Message{chat[:5], chat[5:]}, Turns(chat))
	assert.Empty(t, Turns(nil))
	assert.Equal(t, 5, Index(chat, chat[5:]))
	assert.Equal(t, -1, Index(chat[:6], chat[5:]))
}

func TestCallsBecomeNotesOfTheUsersTurn(t *testing.T) {
	want := append([]llm.Message{llm.User("Both?\n\nResults of tools:\n- b {} → two\n- a {} → one")}, chat[4:]...)
	assert.Equal(t, want, AsNotes(prompt.Renderer{}, chat))
}

func TestAResultIsShortenedOnce(t *testing.T) {
	long := []llm.Message{{Role: llm.RoleTool, Content: strings.Repeat("x", 5000)}}
	once := WithShortResults(prompt.Renderer{}, long, 200)
	assert.Less(t, len(once[0].Content), 300)
	assert.Len(t, long[0].Content, 5000)
	assert.Equal(t, once, WithShortResults(prompt.Renderer{}, once, 200))
}
