package schema

import (
	"encoding/json"
	"regexp"
)

// localRef matches the start of a reference, with the definitions that it may lead into.
var localRef = regexp.MustCompile(`"\$ref":\s*"#(/\$defs/|/definitions/)?`)

// Wrap returns the schema of an object with the members "reasoning" and "answer", the
// second of which s describes. Definitions are repeated at the top, where servers look
// for them, and other references are led to their new place.
func (s *Schema) Wrap() json.RawMessage {
	inner, definitions := string(s.JSON), ""
	if s.validator().refs != nil {
		inner = localRef.ReplaceAllStringFunc(inner, func(ref string) string {
			if ref[len(ref)-1] == '#' {
				return ref + "/properties/answer"
			}
			return ref
		})
		var members map[string]json.RawMessage
		_ = json.Unmarshal([]byte(inner), &members) // it has references, so it is an object
		for _, name := range []string{"$defs", "definitions"} {
			if members[name] != nil {
				definitions += `,"` + name + `":` + string(members[name])
			}
		}
	}
	return json.RawMessage(`{"type":"object","properties":{"reasoning":{"type":"string"},"answer":` + inner +
		`},"required":["reasoning","answer"],"additionalProperties":false` + definitions + "}")
}

// Declares reports whether s has a property of this name.
func (s *Schema) Declares(name string) bool { return s.root().Properties[name] != nil }
