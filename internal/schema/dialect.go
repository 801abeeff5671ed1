package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// WithoutTrue writes the schema true, which Ollama and Gemini refuse, as {}.
func WithoutTrue(schema json.RawMessage) json.RawMessage {
	if !bytes.Contains(schema, []byte("true")) {
		return schema
	}
	return rewrite(schema, func(*object) {})
}

// Parameters returns those of a tool as servers want them: [WithoutTrue], with "properties"
// in every object, and with no union at the root.
func Parameters(schema json.RawMessage) json.RawMessage {
	lacksProperties := func(o object) bool { return slices.Contains(o.types(), "object") && o.get("properties") == nil }
	isUnion := func(m nodeMember) bool { return m.name == "anyOf" || m.name == "oneOf" || m.name == "allOf" }
	if root, _ := parse(schema); slices.ContainsFunc(root, isUnion) {
		root.makePlainObject()
		schema = root.encode()
	} else if lacksProperties(root) {
		root.set("properties", json.RawMessage("{}"))
		schema = root.encode()
	}
	return rewrite(schema, func(o *object) {
		if !lacksProperties(*o) {
			return
		}
		o.set("properties", json.RawMessage("{}"))
		if o.get("additionalProperties") == nil { // or a server that enforces schemas would allow only {}
			o.set("additionalProperties", json.RawMessage("true"))
		}
	})
}

func (o object) isMap() bool {
	others := o.get("additionalProperties")
	return others != nil && string(others) != "false"
}

// IsAnyObject reports whether a schema asks only for an object, as a server's JSON mode does.
func IsAnyObject(schema json.RawMessage) bool {
	if len(schema) > 100 {
		return false
	}
	o, _ := parse(schema)
	return len(o) == 1 && slices.Equal(o.types(), []string{"object"})
}

// SingleTypes replaces each list of types, which Gemini's compatible endpoint refuses.
func SingleTypes(schema json.RawMessage) json.RawMessage {
	return rewrite(schema, func(o *object) {
		if written := o.get("type"); written == nil || written[0] != '[' {
			return
		}
		types := o.types()
		if slices.Contains(types, "null") && len(types) > 1 {
			types = slices.DeleteFunc(types, func(name string) bool { return name == "null" })
			o.set("nullable", json.RawMessage("true"))
			o.dropNullFromEnum()
		}
		if len(types) == 1 {
			o.set("type", encodeNode(types[0]))
			return
		}
		var choices []map[string]string
		for _, name := range types {
			choices = append(choices, map[string]string{"type": name})
		}
		o.take("type")
		o.set("anyOf", encodeNode(choices))
	})
}

func (o *object) dropNullFromEnum() {
	var values []json.RawMessage
	if json.Unmarshal(o.get("enum"), &values) == nil {
		o.set("enum", encodeNode(slices.DeleteFunc(values, func(v json.RawMessage) bool { return string(v) == "null" })))
	}
}

var geminiKeywords = strings.Fields("$id $defs $ref $anchor type format title description enum items prefixItems " +
	"minItems maxItems minimum maximum anyOf oneOf properties additionalProperties required propertyOrdering")

// ForGemini returns a schema for Gemini's own API, whose SDK sorts the properties.
func ForGemini(schema json.RawMessage) json.RawMessage {
	return rewrite(schema, func(o *object) {
		if value := o.take("const"); value != nil {
			o.set("enum", encodeNode([]json.RawMessage{value}))
		}
		if properties, _ := parse(o.get("properties")); len(properties) > 1 {
			var names []string
			for _, property := range properties {
				names = append(names, property.name)
			}
			o.set("propertyOrdering", encodeNode(names))
		}
		o.describeOthers(func(m nodeMember) bool { return m.name == "definitions" || slices.Contains(geminiKeywords, m.name) })
		if o.get("$ref") != nil {
			*o = slices.DeleteFunc(*o, func(m nodeMember) bool { return !strings.HasPrefix(m.name, "$") })
		}
	})
}

var (
	anthropicKeywords = strings.Fields("$defs definitions $ref type title description default enum const items " +
		"anyOf allOf properties required additionalProperties")
	anthropicFormats = strings.Fields("date-time time date duration email hostname uri ipv4 ipv6 uuid")
)

const maxAnthropicUnions = 16

// ForAnthropic returns a schema within the subset that Anthropic enforces. It reports false if
// that would forbid a value which the schema allows, as for a map, whose keys are not listed, or
// if it has too many unions.
func ForAnthropic(schema json.RawMessage) (subset json.RawMessage, ok bool) {
	ok = true
	unions := 0
	subset = rewrite(schema, func(o *object) {
		if choices := o.take("oneOf"); choices != nil {
			o.set("anyOf", choices)
		}
		o.describeOthers(func(m nodeMember) bool {
			value := strings.Trim(string(m.value), `"`)
			return slices.Contains(anthropicKeywords, m.name) ||
				m.name == "minItems" && (value == "0" || value == "1") ||
				m.name == "format" && slices.Contains(anthropicFormats, value)
		})
		says := func(keyword string) bool { return o.get(keyword) != nil }
		if len(o.types()) > 1 && says("enum") && !says("anyOf") { // they are refused together
			o.splitEnumByType()
		}
		if len(o.types()) > 1 || says("anyOf") {
			unions++
		}
		if slices.Contains(o.types(), "object") {
			properties, _ := parse(o.get("properties"))
			isOpen := len(properties) == 0 && !says("additionalProperties")
			ok = ok && !isOpen && !o.isMap()
			o.set("additionalProperties", json.RawMessage("false"))
		}
		ok = ok && slices.ContainsFunc([]string{"type", "anyOf", "allOf", "$ref", "enum", "const"}, says)
	})
	return subset, ok && unions <= maxAnthropicUnions
}

// splitEnumByType replaces an enum and its list of types by one alternative for each type.
func (o *object) splitEnumByType() {
	values, _ := as[[]json.RawMessage](o.take("enum"))
	var alternatives []json.RawMessage
	for _, name := range o.types() {
		ofType := slices.DeleteFunc(slices.Clone(values), func(value json.RawMessage) bool {
			return strings.IndexByte(firstBytes[name], value[0]) < 0
		})
		alternative := object{{"type", encodeNode(name)}}
		if name != "null" {
			alternative.set("enum", encodeNode(ofType))
		}
		if len(ofType) > 0 {
			alternatives = append(alternatives, alternative.encode())
		}
	}
	o.take("type")
	o.set("anyOf", encodeNode(alternatives))
}

// firstBytes are those with which a JSON value of each type can start.
var firstBytes = map[string]string{
	"null": "n", "boolean": "tf", "string": `"`, "array": "[", "object": "{", "integer": "-0123456789", "number": "-0123456789",
}

// describeOthers moves the keywords that a server does not take into the description, where
// the model still sees them.
func (o *object) describeOthers(isTaken func(nodeMember) bool) {
	others := o.takeAll(func(m nodeMember) bool { return !isTaken(m) })
	o.describe(slices.DeleteFunc(others, func(m nodeMember) bool { return strings.HasPrefix(m.name, "$") }))
}

// describe spells keywords out at the end of the description.
func (o *object) describe(keywords []nodeMember) {
	if len(keywords) == 0 {
		return
	}
	var spelled []string
	for _, m := range keywords {
		spelled = append(spelled, m.name+": "+string(m.value))
	}
	description, _ := as[string](o.get("description"))
	o.set("description", encodeNode(strings.TrimSpace(description+" ("+strings.Join(spelled, ", ")+")")))
}
