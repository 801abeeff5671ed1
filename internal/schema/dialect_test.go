package schema

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachDialect(t *testing.T) {
	anthropic := func(schema json.RawMessage) json.RawMessage {
		subset, ok := ForAnthropic(schema)
		assert.True(t, ok)
		return subset
	}
	for _, c := range []struct {
		rewrite  func(json.RawMessage) json.RawMessage
		in, want string
	}{
		{Parameters, `{"type":"object"}`, `{"type":"object","properties":{}}`},
		{Parameters, `{"type":"object","properties":{"z":true,"type":{"type":"array","items":true},"a":{"type":"object"}}}`,
			`{"type":"object","properties":{"z":{},"type":{"type":"array","items":{}},"a":{"type":"object","properties":{},"additionalProperties":true}}}`},
		{WithoutTrue, `{"type":"object","anyOf":[true],"uniqueItems":true}`, `{"type":"object","anyOf":[{}],"uniqueItems":true}`},
		{SingleTypes, `{"properties":{"z":{"type":["null","string"],"enum":["x",null]},"a":{"type":["string","number"]}}}`,
			`{"properties":{"z":{"type":"string","enum":["x"],"nullable":true},"a":{"anyOf":[{"type":"string"},{"type":"number"}]}}}`},
		{ForGemini, `{"$schema":"x","properties":{"z":{"const":"a","minLength":1},"a":{"$ref":"#/$defs/a","description":"d"}}}`,
			`{"properties":{"z":{"enum":["a"],"description":"(minLength: 1)"},"a":{"$ref":"#/$defs/a"}},"propertyOrdering":["z","a"]}`},
		{anthropic, `{"type":"object","properties":{"z":{"type":"array","description":"Tags.","minItems":2,"maxItems":3,"items":{"type":"string","format":"date"}},` +
			`"maxItems":{"oneOf":[{"type":"array","minItems":1}]}}}`,
			`{"type":"object","properties":{"z":{"type":"array","description":"Tags. (minItems: 2, maxItems: 3)","items":{"type":"string","format":"date"}},` +
				`"maxItems":{"anyOf":[{"type":"array","minItems":1}]}},"additionalProperties":false}`},
	} {
		assert.Equal(t, c.want, string(c.rewrite(json.RawMessage(c.in)))) // the order matters
	}
}

func TestWhatAnthropicCannotEnforce(t *testing.T) {
	for _, value := range []string{`true`, `{"type":"object"}`, `{"type":"object","additionalProperties":{"type":"number"}}`} {
		_, ok := ForAnthropic(json.RawMessage(`{"type":"object","properties":{"a":` + value + `}}`))
		assert.False(t, ok, value)
	}
}

func FuzzRewritesStayJSON(f *testing.F) {
	f.Add(`{"type":["object","null"],"properties":{"a":true},"anyOf":[{"const":1}],"additionalProperties":{}}`)
	f.Fuzz(func(t *testing.T, text string) {
		schema := json.RawMessage(text)
		if !json.Valid(schema) {
			return
		}
		subset, _ := ForAnthropic(schema)
		for _, out := range []json.RawMessage{Parameters(schema), SingleTypes(schema), ForGemini(schema), subset} {
			assert.True(t, json.Valid(out), "%s", out)
		}
	})
}
