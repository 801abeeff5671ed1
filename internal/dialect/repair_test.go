package dialect

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRepair(t *testing.T) {
	const sound = `{"type":"object","properties":{"z":{"oneOf":[{"pattern":"^a<"},{"$ref":"#/$defs/n"}]},"pattern":true},` +
		`"$defs":{"n":{"enum":[1290384756102938475],"x-unit":1}},"required":["z"]}`
	for in, want := range map[string]string{
		sound: sound,
		``:    `{"type":"object"}`,
		`{"type":"object","properties":{"a":{"description":"Age.","minimum":0,"exclusiveMinimum":true,"required":true}}}`: `{"type":"object","properties":{"a":{"description":"Age. (exclusiveMinimum: true, required: true)","minimum":0}}}`,
		`{"type":"object","properties":{"a":{"type":"array","items":[{}]}}}`:                                              `{"type":"object","properties":{"a":{"type":"array","description":"(items: [{}])","items":{}}}}`,
		`{"$ref":"#/$defs/in","$defs":{"in":{"required":["a"]}}}`:                                                         `{"required":["a"],"$defs":{"in":{"required":["a"]}},"type":"object"}`,
		`{"anyOf":[{"properties":{"a":true}},{"properties":{"a":false,"b":true}}]}`: `{"type":"object","properties":{"a":{"anyOf":[true,false]},"b":true},` +
			`"description":"(anyOf: [{\"properties\":{\"a\":true}},{\"properties\":{\"a\":false,\"b\":true}}])"}`,
		// A definition that is loosened later must not make "not" refuse more.
		`{"properties":{"a":{"not":{"$ref":"#/$defs/n"}}},"$defs":{"n":{"type":"x"}}}`: `{"properties":{"a":{"description":"(not: {\"$ref\":\"#/$defs/n\"})"}},` +
			`"$defs":{"n":{"description":"(type: \"x\")"}},"type":"object"}`,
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
