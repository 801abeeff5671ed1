package reply

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning/internal/prompt"
)

func TestSlips(t *testing.T) {
	for text, want := range map[string][]string{
		"12 + 30 + 7 = 94":           {"12 + 30 + 7 = 94 is wrong: it is 49"},
		"3 * 7 = 21\n1 / 4 = 0.7":    {"1 / 4 = 0.7 is wrong: it is 0.25"},
		"10 / 3 = 3.33":              nil,
		"3 + 4 = 7 * 2 = 14":         nil,
		"2x + 3 = 9":                 nil,
		"```\nassert 1 + 1 = 3\n```": nil,
	} {
		assert.Equal(t, want, prompt.Renderer{}.RenderAll(Slips(text)), text)
	}
}

func TestCountQuantities(t *testing.T) {
	const text = "two boxes of 1,200.5 eggs, and half of someone's 3"
	assert.Equal(t, 4, CountQuantities(text, 9))
	assert.Equal(t, 2, CountQuantities(text, 2))
}
