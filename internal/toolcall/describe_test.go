package toolcall

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

func TestAParameterIsShownInTheShapeOfItsValue(t *testing.T) {
	prompts, err := prompt.NewSet(nil)
	require.NoError(t, err)
	for schema, want := range map[string]string{
		`{"type":"integer","description":"How many"}`:                 `integer}: Does it. x: How many.`,
		`{"type":["null","array"],"items":{"type":"string"}}`:         `[string, ...]}: Does it.`,
		`{"type":"array","items":{"type":"string","enum":["a","b"]}}`: `[("a" | "b"), ...]}: Does it.`,
		`{"type":"object"}`:                     `{"type":"object"}}: Does it.`,
		`{"type":"array","items":{"$ref":"#"}}`: `{"type":"array","items":{"$ref":"#"}}}: Does it.`,

		`{"type":"object","properties":{"n":{"type":"number","description":"Size"}}}`: `{"n": optional number}}: Does it. n: Size.`,
	} {
		tool := llm.ToolSpec{Name: "f", Description: "Does it.", Parameters: []byte(`{"required":["x"],"properties":{"x":` + schema + `}}`)}
		assert.Equal(t, `- f {"x": `+want, Describe(prompt.From(prompts), []llm.ToolSpec{tool}))
	}
}
