package traceview

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
)

const markup = `"]; <script>alert(1)</script>`

func traceWith(thoughts int) *reasoning.Trace {
	steps := slices.Repeat([]reasoning.Step{{Kind: reasoning.StepThought, Text: markup}}, thoughts)
	return &reasoning.Trace{Question: markup, Answer: "85", Steps: []reasoning.Step{{Kind: reasoning.StepStrategy, Name: "cot", Label: "cot", Steps: steps}}}
}

func TestAModelsTextStaysText(t *testing.T) {
	var page strings.Builder
	require.NoError(t, WriteHTML(&page, traceWith(1)))
	for _, shown := range []string{page.String(), Mermaid(traceWith(1))} {
		assert.Contains(t, shown, "alert")
		assert.NotContains(t, shown, "<script>")
		assert.NotContains(t, shown, `"];`)
	}
}

func TestADiagramStaysWithinWhatMermaidDraws(t *testing.T) {
	diagram := Mermaid(traceWith(5000))
	assert.Less(t, strings.Count(diagram, "-->"), 500)
	assert.Less(t, len(diagram), 50_000)
}
