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

func TestAHyphenIsABulletBeforeAVerdictOrAnOption(t *testing.T) {
	capitals := reasoning.OneOf("london", "paris")
	signed := reasoning.OneOf("x", "-x")
	for _, c := range []struct {
		reply  string
		format reasoning.Format
		want   string
	}{
		{"-yes", reasoning.YesNo, "yes"},
		{"I weighed it.\n-NO", reasoning.YesNo, "no"},
		{"-paris", capitals, "paris"},
		{"-B", capitals, "paris"},
		{"I weighed it.\n-B is the one.", capitals, "paris"},
		{"-therefore, B", capitals, "paris"},
		{"-therefore, 9", anything, "9"},
		{"I weighed it.\n-x", signed, "-x"},
		{"I weighed it.\n- x", signed, "x"},
		{"-9", reasoning.OneOf("8", "9"), ""},
	} {
		got, _ := reasoning.ExtractAnswer(c.reply, c.format)
		assert.Equal(t, c.want, got, "%q as %v", c.reply, c.format)
	}
}

func TestNoHalfOfAnEmphasisIsLeftInAnAnswer(t *testing.T) {
	for reply, want := range map[string]string{
		"***9***":               "9",
		"_-9_":                  "-9",
		"- *9*":                 "9",
		"-**9**":                "9",
		"*Therefore, 9*":        "9",
		"**Paris** is the one.": "Paris is the one",
		"- **Total**: 9":        "Total: 9",
		"*2*x*":                 "2*x",
		"*x * y*":               "x * y",
		"__init__":              "__init__",
	} {
		got, _ := reasoning.ExtractAnswer(reply, anything)
		assert.Equal(t, want, got, reply)
	}
}

func TestEmphasisSetsAVerdictApart(t *testing.T) {
	got, _ := reasoning.ExtractAnswer("2 + 2 = 4.\n**No** is the one.", reasoning.YesNo)
	assert.Equal(t, "no", got)
}
