package classify

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestByRules(t *testing.T) {
	assert.Equal(t, Simple, ByRules(Task{Question: "What is 2 + 3?"}).Level)
	assert.True(t, ByRules(Task{Question: "Write a poem about rain."}).FreeReply)
	assert.True(t, ByRules(Task{Question: "Write a poem about rain.", HasFormat: true}).ShortAnswer)
	assert.True(t, ByRules(Task{Question: "Use the numbers 4, 7, 8 and 8 to make 24."}).Explore)
}
