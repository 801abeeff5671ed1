package schema

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRepair(t *testing.T) {
	const sound = `{"type":"object","properties":{"z":{"anyOf":[{"enum":["a<"]},{"$ref":"#/$defs/n"}]},"pattern":true},` +
		`"$defs":{"n":{"default":1290384756102938475}},"required":["z"]}`
	property := func(schema string) string { return `{"type":"object","properties":{"a":` + schema + `}}` }
	for in, want := range map[string]string{
		sound: sound,
		``:    `{"type":"object"}`,
		property(`{"description":"Age.","minimum":0,"required":true}`):      property(`{"description":"Age. (minimum: 0, required: true)"}`),
		property(`{"type":"array","items":[{}]}`):                           property(`{"type":"array","description":"(items: [{}])","items":{}}`),
		property(`{"type":"string","nullable":true,"description":"Name."}`): property(`{"description":"Name.","anyOf":[{"type":"string"},{"type":"null"}]}`),
		`{"$ref":"#/$defs/in","$defs":{"in":{"title":"In"}}}`:               `{"title":"In","$defs":{"in":{"title":"In"}},"type":"object"}`,
		`{"anyOf":[{"properties":{"a":true}},{"properties":{"a":false,"b":true}}]}`: `{"type":"object","properties":{"a":{"anyOf":[true,false]},"b":true},` +
			`"description":"(anyOf: [{\"properties\":{\"a\":true}},{\"properties\":{\"a\":false,\"b\":true}}])"}`,
		property(`{"$ref":"#/properties/a/not","not":{}}`): property(`{"description":"(not: {}) ($ref: \"#/properties/a/not\")"}`),
	} {
		assert.Equal(t, want, string(Repair(json.RawMessage(in)))) // the order matters
	}
}

func FuzzRepairSettles(f *testing.F) {
	f.Add(`{"properties":{"a":{"type":"array","nullable":true,"oneOf":[1],"description":2}},"allOf":[{"$ref":"#/properties"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		assert.True(t, json.Valid(Repair(json.RawMessage(text))))
	})
}
