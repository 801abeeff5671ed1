package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
)

func TestCallsAreGradedByTheAllowedValues(t *testing.T) {
	var row bfclRow
	require.NoError(t, json.Unmarshal([]byte(`{"calls":[
		{"map.pin":{"at":[[1,2]],"label":["New York",""]}},
		{"map.zoom":{"to":[{"level":[3]}]}}]}`), &row))
	zoom := llm.ToolCall{Name: "map_zoom", Arguments: `{"to":{"level":3.0}}`}
	for arguments, want := range map[string]bool{
		`{"at":[1,2]}`:                    true,
		`{"at":[1,2],"label":"new-york"}`: true,
		`{"at":[2,1]}`:                    false,
		`{"at":["1","2"]}`:                false,
		`{"at":[1,2],"colour":"red"}`:     false,
		`{"label":"New York"}`:            false,
	} {
		assert.Equal(t, want, row.accepts([]llm.ToolCall{zoom, {Name: "map_pin", Arguments: arguments}}), arguments)
	}
	assert.False(t, row.accepts([]llm.ToolCall{zoom}))
	assert.False(t, bfclRow{}.accepts([]llm.ToolCall{zoom}))
	assert.True(t, bfclRow{}.accepts(nil))
}
