package toolcall

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACallStandsAloneOnlyWithNoOtherWords(t *testing.T) {
	for _, text := range append([]string{
		"Thought: Look.\nAction: price[Thanks :) see you]<|im_end|>",
		"Thought: Look.\nAction: price {'sku': 'a } b'}\nObservation: 4",
		"Action: price\nAction Input: 77 (large) of them",
		"Thought: Look.\n<tool_call>{\"name\":\"now\"}</tool_call>",
	}, oneCall...) {
		assert.Equal(t, !strings.Contains(text, "# the price"), StandsAlone(text, shop), text)
		assert.False(t, StandsAlone("So sähe es aus.\n"+text, shop), text)
	}
	for _, text := range []string{
		"<example>\n{\"name\":\"now\"}\n</example>",
		"Action: now\nThought: I must not run it.",
		"Action: now\nResult: none, as it is only shown.",
		"Action: price {\"n\": 1} (nur ein Beispiel)",
		"```python\n# Not to be run\nnow()\n```",
	} {
		assert.False(t, StandsAlone(text, shop), text)
	}
}
