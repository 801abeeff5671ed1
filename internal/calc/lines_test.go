package calc

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLinesMeanWhatTheyDoInPython(t *testing.T) {
	for source, want := range map[string]string{
		"R = 5\nr = 3  # a comment\n\nanswer = R**2 - r**2\nprint(answer)": "16",
		"answer = 7 % -3": "-2", "answer = -7 // 2": "-4", "answer = 7.5 % 2": "1.5", "answer = -2 ** 2": "-4",
		"answer = 2 ** -1": "0.5", "answer = 2 ** 3 ** 2": "512", "answer = 2 * 3 ** 2": "18", "answer = 16 ** .5": "4",
		"answer = 0.1 + 0.2": "0.3", "answer = 10 / 3": "10/3", "answer = 8 / 2 * (1 + 1)": "8", "answer = 1 - 2 - 3": "-4",
		"größe = 2\nanswer = größe\nanswer = answer ** 70": "1180591620717411303424",
	} {
		got, _, err := RunLines(source)
		assert.NoError(t, err, source)
		assert.Equal(t, want, got, source)
	}
}

func TestAllElseIsRefused(t *testing.T) {
	for source, want := range map[string]string{
		"answer = x = 5": "x has no value", "x = 0\nanswer = x or 10": "write only", "answer = 5 ^ 3": "write only",
		"answer = 18!/2": "write only", "answer = 1,000": "write only", "answer = 2(3)": "write only", "answer = 1e3": "write only",
		"answer = round(2.5)": "write only", "answer = 50%": "write only", "answer = (1": "write only", "answer == 1": "write only",
		"answer = 1\nanswer += 1": "write only", "answer = 1\nprint(1); answer = 2": "write only", "answer = 'a'": "write only",
		"if 0:\n    answer = 1": "write only", "answer = 1 / 0": "divides by zero", "answer = 1 % 0": "divides by zero",
		"answer = 2 ** 0.5": "no exact", "answer = (2 ** 0.5) // 1": "no exact", "answer = (-8) ** (1/3)": "no exact",
		"answer = 9 ** 9 ** 9": "too large", "total = 1": "no result",
		"answer = " + strings.Repeat("(", 1e6): "split it", strings.Repeat("answer = 1\n", 2000): "over 1000 lines",
	} {
		got, _, err := RunLines(source)
		assert.ErrorContains(t, err, want, "%.40s", source)
		assert.Empty(t, got)
	}
}
