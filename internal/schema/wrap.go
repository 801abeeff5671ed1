package schema

import (
	"encoding/json"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
)

// localRef matches the start of a reference, with the definitions that it may lead into.
var localRef = lazy.Regexp(`"\$ref":\s*"#(/\$defs/|/definitions/)?`)

// Wrap returns the schema of an object with the members "reasoning" and "answer", the
// second of which s describes.
func (s *Schema) Wrap() json.RawMessage {
	return s.wrap(`"reasoning":{"type":"string"},`, `"reasoning",`)
}

// AsAnswer returns the schema of an object with only the member "answer", which s describes.
func (s *Schema) AsAnswer() json.RawMessage { return s.wrap("", "") }

// wrap puts s after other properties. Definitions are repeated at the top, where servers look
// for them, and other references are led to their new place.
func (s *Schema) wrap(properties, required string) json.RawMessage {
	inner, definitions := string(s.JSON), ""
	if strings.Contains(inner, `"$ref"`) && s.validator().refs != nil {
		inner = localRef().ReplaceAllStringFunc(inner, func(ref string) string {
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
	return json.RawMessage(`{"type":"object","properties":{` + properties + `"answer":` + inner +
		`},"required":[` + required + `"answer"],"additionalProperties":false` + definitions + "}")
}

// Declares reports whether s has a property of this name.
func (s *Schema) Declares(name string) bool { return s.root().Properties[name] != nil }
