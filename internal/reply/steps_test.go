package reply

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSplit(t *testing.T) {
	for _, text := range []string{
		"Step 1: add\nStep 2: halve", "Let me see.\n1. add\n2. halve", "**Step 1: add**\r\n**Step 2: halve**", "- add\n- halve",
		"→ add → halve", "add\n\nhalve", "### add\n### halve",
	} {
		assert.Equal(t, []string{"add", "halve"}, SplitSteps(text), text)
	}
	assert.Equal(t, []string{"Add.", "Halve."}, SplitSteps("Add. Halve."))
	assert.Equal(t, []string{"add\n- a\n- b", "halve"}, SplitSteps("@1 add\n- a\n- b\n@2 halve", "@{n}"))
	assert.Empty(t, SplitSteps(" \n"))
}

func TestAMarkerInCodeStartsNoStep(t *testing.T) {
	assert.Equal(t, []string{"run\n```\n2. no\n```", "look"}, SplitSteps("1. run\n```\n2. no\n```\n2. look"))
}
