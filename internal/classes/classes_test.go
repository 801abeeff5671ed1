package classes

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning"
)

func TestShared(t *testing.T) {
	shared := func(formats ...reasoning.Format) bool {
		return Shared(len(formats), func(i int) reasoning.Format { return formats[i] })
	}
	assert.True(t, shared(reasoning.OneOf("spam", "ham"), reasoning.OneOf("spam", "ham")))
	assert.False(t, shared(reasoning.OneOf("spam", "ham"), reasoning.OneOf("spam", "eggs")))
	assert.False(t, shared(reasoning.OneOf("(A) red", "(B) blue")))
	assert.False(t, shared(reasoning.YesNo, reasoning.YesNo))
	assert.False(t, shared())
}

func TestLabelsAreListedOnce(t *testing.T) {
	e := &reasoning.Engine{Instructions: "Be exact."}
	task := reasoning.Task{Question: "Win a prize!", Format: reasoning.OneOf("spam", "ham")}
	task.Instructions = Instructions(e, task)
	assert.Equal(t, "Be exact.\n\nClassify each message. The options are: spam, ham.", task.Instructions)
	assert.Equal(t, task.Instructions, Instructions(e, task))

	assert.Equal(t, "Be exact.", Instructions(e, reasoning.Task{Question: "Is it ham or spam?", Format: task.Format}))
}
