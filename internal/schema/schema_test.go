package schema

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const flatSample = `{"type":"object","properties":{"a":{"type":"integer"},"b":{"type":"string","description":"d"},"c":{"type":"number"},"d":{"type":"boolean"}},` +
	`"required":["a","b"],"additionalProperties":false}`

func TestTheUsualArgumentsTakeTheShortWay(t *testing.T) {
	s, err := Parse(json.RawMessage(flatSample))
	require.NoError(t, err)
	assert.True(t, s.validator().flat.surelyFits([]byte(`{ "b": "x\"}", "a": -3, "c": 1.5, "d": false }`)))
	assert.Nil(t, flatOf(json.RawMessage(`{"type":"object","properties":{"a":{"type":"integer","minimum":1}}}`)))
}

// FuzzValidate checks that the short way takes nothing that the validator refuses, and
// that no schema which is taken makes the validator crash.
func FuzzValidate(f *testing.F) {
	for _, data := range []string{`{"a":1,"b":""}`, `{"a":1.5,"b":""}`, `{"a":1}`, `{"a":1,"a":2}`, `{"a":1,"b":2}`, `{"a":1,"b":"","e":1}`, `{"a":1,"b":"","a":null}`, `{"a":1,"b":"","c":1e999}`, `[]`, `{`} {
		f.Add(flatSample, data)
	}
	f.Add(`{"$defs":{"a":{"anyOf":[{"type":"string"},{"items":{"$ref":"#/$defs/a"}}]}},"allOf":[{"$ref":"#/$defs/a"}]}`, `[["x"]]`)
	f.Fuzz(func(t *testing.T, schema, data string) {
		s, err := Parse(json.RawMessage(schema))
		if err != nil {
			return
		}
		assert.Equal(t, s.validator().validate([]byte(data)) == nil, s.Validate([]byte(data)) == nil)
	})
}

func TestWorkIsBounded(t *testing.T) {
	s, err := Parse(json.RawMessage(`{"allOf":[` + strings.Repeat(`{"items":{"$ref":"#"}},`, 9) + `{}]}`))
	require.NoError(t, err)
	assert.NoError(t, s.Validate([]byte(`[[[]]]`)))
	assert.ErrorContains(t, s.Validate([]byte(strings.Repeat("[", 30)+strings.Repeat("]", 30))), "too deep")

	_, err = Parse(json.RawMessage(strings.Repeat(`{"not":`, 100) + "{}" + strings.Repeat("}", 100)))
	assert.ErrorContains(t, err, "over 64 deep")
}

func TestReferencesSurviveWrapping(t *testing.T) {
	s, err := Parse(json.RawMessage(`{"$defs":{"n":{"type":"integer"}},"properties":{"a":{"$ref":"#/$defs/n"},"b":{"$ref":"#/properties/a"},"c":{"$ref":"#"}}}`))
	require.NoError(t, err)
	wrapped, err := Parse(s.Wrap())
	require.NoError(t, err)
	assert.NoError(t, wrapped.Validate([]byte(`{"reasoning":"","answer":{"c":{"b":1}}}`)))
	assert.Error(t, wrapped.Validate([]byte(`{"reasoning":"","answer":{"c":{"b":"x"}}}`)))
}
