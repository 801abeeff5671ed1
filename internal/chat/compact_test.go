package chat

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

func longChat() (messages []llm.Message) {
	for i := range 20 {
		messages = append(messages, llm.User(fmt.Sprint("Parcel ", i, strings.Repeat(" is late", 30))), llm.Assistant("Sorry."))
	}
	return messages
}

func replying(text string, finish llm.Finish) func(string) (llm.Response, error) {
	return func(string) (llm.Response, error) {
		return llm.Response{Message: llm.Assistant(text), Finish: finish}, nil
	}
}

func TestNotesTakeThePlaceOfOlderTurns(t *testing.T) {
	shorter, err := Compact(prompt.Renderer{}, longChat(), 400, replying("Parcels are late.", llm.FinishStop))
	require.NoError(t, err)
	assert.Less(t, Tokens(shorter...), 400)
	assert.Contains(t, shorter[0].Content, "Parcels are late.")
	assert.Contains(t, shorter[len(shorter)-2].Content, "Parcel 19")
}

func TestNotesThatAreCutOffReplaceNothing(t *testing.T) {
	kept, err := Compact(prompt.Renderer{}, longChat(), 400, replying("Parcels are", llm.FinishLength))
	assert.ErrorIs(t, err, ErrNoNotes)
	assert.Equal(t, longChat(), kept)
}
