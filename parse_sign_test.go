package reasoning_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning"
)

func TestAValueByItselfKeepsItsSign(t *testing.T) {
	layouts := []string{
		"%s", "%s.", "**%s**", "*%s*", "`%s`", "## %s", "- %s", "* %s", "- **%s**", "\n%s\n",
		"4 - 13 gives:\n%s", "4 - 13 gives:\n\n**%s**",
		"Therefore, %s", "- Therefore, %s", "Final answer: %s", "Final answer:\n%s",
	}
	for format, values := range map[reasoning.Format][]string{
		number:   {"9", "-9", "-9.5", "-1/2", "-40%"},
		anything: {"9", "-9", "-9.5", "-1/2", "-$5", "-9 degrees", "-2x+3", `-\frac{1}{2}`},
	} {
		for _, value := range values {
			for _, layout := range layouts {
				reply := fmt.Sprintf(layout, value)
				got, _ := reasoning.ExtractAnswer(reply, format)
				assert.Equal(t, value, got, "%q as %v", reply, format)
			}
		}
	}
}

func TestAHyphenIsABulletBeforeAWordAndASignBeforeAFormula(t *testing.T) {
	for reply, want := range map[string]string{
		"- Paris":       "Paris",
		"-Paris":        "Paris",
		"-北京":           "北京",
		"-Therefore, 9": "9",
		"-x":            "-x",
		"-sin x":        "-sin x",
		`-\infty`:       `-\infty`,
	} {
		got, _ := reasoning.ExtractAnswer(reply, anything)
		assert.Equal(t, want, got, reply)
	}
}
