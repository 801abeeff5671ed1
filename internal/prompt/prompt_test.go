package prompt

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBracesThatAreNoPlaceholdersStay(t *testing.T) {
	for _, text := range []string{`{"a": {"b": 1}}`, `\boxed{answer}`, `\frac{top}{bottom}`, "${HOME}", "x^{ab}", "{{name}}", "{x}", "{ word }", "{", "}{"} {
		prompts, err := Renderer{}.With(Override{Name: "direct", Template: "{question}" + text})
		require.NoError(t, err, text)
		assert.Equal(t, "{format}"+text, prompts.Render("direct", Values{"question": "{format}", "format": "no"}))
	}
}

func TestAnUnknownPlaceholderIsFound(t *testing.T) {
	for _, template := range []string{"{question} {qestion}", "{question}{Format}", `{"q": {question}, "c": {the_context}}`} {
		_, err := Renderer{}.With(Override{Name: "direct", Template: template})
		assert.ErrorContains(t, err, "it takes {format}, {question}", template)
	}
}

func TestEveryDefaultMeetsItsOwnRules(t *testing.T) {
	for name, entry := range table {
		assert.NoError(t, entry.check(name, entry.Text))
	}
}

func TestAPhraseIsToldInTheWordsInUse(t *testing.T) {
	phrase := &Feedback{Name: "problem.no_answer", Detail: NewFeedback("format.number", nil)}
	set, err := NewSet(map[string]string{"problem.no_answer": "{detail} fehlt", "format.number": "eine Zahl"})
	require.NoError(t, err)
	assert.Equal(t, "eine Zahl fehlt", From(set).RenderError(phrase))
	assert.Equal(t, "so: the reply does not give a number", From(set).RenderError(fmt.Errorf("so: %w", phrase)))
}

func TestNumbered(t *testing.T) {
	got := Renderer{}.Numbered("tot.step", []string{"a", "bcdefg"}, 2)
	assert.Equal(t, "Step 1: a\nStep 2: b\n[… 4 bytes left out …]\ng", got)
}
