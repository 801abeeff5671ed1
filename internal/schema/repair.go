package schema

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Repair returns the parameters of someone else's tool as a schema that our validator and the
// models' servers take. It keeps only their structure, which all validators read alike. Every other
// keyword moves into the description beside it, where the model still reads it, and the tool checks it.
func Repair(schema json.RawMessage) json.RawMessage {
	root, _ := parse(schema)
	root.makePlainObject()
	// What one pass moves, a reference may have led to.
	for before := root.encode(); ; {
		decoded, _ := as[any](before)
		after := repair(before, decoded, 0)
		if bytes.Equal(after, before) {
			return after
		}
		before = after
	}
}

func repair(raw json.RawMessage, root any, depth int) json.RawMessage {
	if is[bool](raw) || depth > maxDialectDepth {
		return raw
	}
	o, isSchema := parse(raw)
	if !isSchema { // such as "string", or null
		o.describe([]nodeMember{{name: "schema", value: raw}})
		return o.encode()
	}
	if string(o.take("nullable")) == "true" { // OpenAPI's
		outer := object(o.takeAll(func(m nodeMember) bool { return m.name == "description" }))
		outer.set("anyOf", encodeNode([]json.RawMessage{o.encode(), json.RawMessage(`{"type":"null"}`)}))
		o = outer
	}
	if o.get("oneOf") != nil && o.get("anyOf") == nil { // its alternatives often overlap
		o.set("anyOf", o.take("oneOf"))
	}
	whole := slices.Clone(o)
	others := o.takeAll(func(m nodeMember) bool { return !whole.isStructure(m, root) })
	o.describe(slices.DeleteFunc(others, func(m nodeMember) bool { return m.name == "$schema" }))
	if slices.Contains(o.types(), "array") && o.get("items") == nil {
		o.set("items", json.RawMessage("{}")) // OpenAI refuses a list without
	}

	inner := func(raw json.RawMessage) json.RawMessage { return repair(raw, root, depth+1) }
	for i, m := range o {
		switch m.name {
		case "items", "additionalProperties":
			o[i].value = inner(m.value)
		case "allOf", "anyOf":
			o[i].value = eachItem(m.value, inner)
		case "properties", "$defs", "definitions":
			o[i].value = eachMember(m.value, inner)
		}
	}
	return o.encode()
}

var typeNames = strings.Fields("array boolean integer null number object string")

// isStructure reports whether a keyword of o is one that [Repair] keeps, and has the right form.
func (o object) isStructure(m nodeMember, root any) bool {
	switch m.name {
	case "default":
		return true
	case "title", "description":
		return is[string](m.value)
	case "type":
		return areAmong(o.types(), typeNames)
	case "const":
		return is[string](m.value)
	case "enum":
		options, ok := as[[]string](m.value)
		return ok && len(options) > 0 && (o.get("type") == nil || slices.Contains(o.types(), "string"))
	case "required":
		names, ok := as[[]string](m.value)
		properties, _ := as[map[string]json.RawMessage](o.get("properties"))
		return ok && (len(names) == 0 || areAmong(names, slices.Sorted(maps.Keys(properties))))
	case "properties", "$defs", "definitions":
		return m.value[0] == '{'
	case "items": // beside prefixItems, it is only for the rest
		return m.value[0] == '{' && o.get("prefixItems") == nil
	case "additionalProperties":
		return string(m.value) == "true" || m.value[0] == '{' && o.get("patternProperties") == nil
	case "allOf", "anyOf":
		list, _ := as[[]json.RawMessage](m.value)
		return len(list) > 0
	case "$ref":
		ref, _ := as[string](m.value)
		_, isSchema := follow(root, ref).(map[string]any)
		return isSchema
	}
	return false
}

// areAmong reports whether there are names, each once and each in sorted.
func areAmong(names, sorted []string) bool {
	isUnknown := func(name string) bool {
		_, found := slices.BinarySearch(sorted, name)
		return !found
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(names)))
	return len(names) > 0 && len(distinct) == len(names) && !slices.ContainsFunc(names, isUnknown)
}

// makePlainObject gives a root the one form that OpenAI and Anthropic take for parameters: an
// object, with no alternatives. The properties of those are offered side by side.
func (o *object) makePlainObject() {
	whole := o.encode()
	*o = o.inlined(whole)
	o.set("type", encodeNode("object"))
	o.take("nullable")
	combined := o.takeAll(func(m nodeMember) bool {
		return slices.Contains([]string{"allOf", "anyOf", "oneOf", "not", "enum", "const"}, m.name)
	})
	var names []string
	forms := map[string][]json.RawMessage{}
	for _, m := range combined {
		alternatives, _ := as[[]json.RawMessage](m.value)
		for _, raw := range alternatives {
			alternative, _ := parse(raw)
			properties, _ := parse(alternative.inlined(whole).get("properties"))
			for _, property := range properties {
				if forms[property.name] == nil {
					names = append(names, property.name)
				}
				forms[property.name] = append(forms[property.name], property.value)
			}
		}
	}
	properties, _ := parse(o.get("properties"))
	for _, name := range names {
		form := forms[name][0]
		if different := slices.CompactFunc(forms[name], slices.Equal); len(different) > 1 {
			form = object{{name: "anyOf", value: encodeNode(different)}}.encode()
		}
		if properties.get(name) == nil {
			properties.set(name, form)
		}
	}
	if len(names) > 0 {
		o.set("properties", properties.encode())
	}
	o.describe(combined)
}

// inlined returns o with the members of the definition that it refers to, in place of the reference.
func (o object) inlined(root json.RawMessage) object {
	ref, _ := as[string](o.get("$ref"))
	path, isLocal := RefPath(ref)
	if !isLocal || len(path) == 0 {
		return o
	}
	target, ok := parse(root)
	for _, name := range path {
		target, ok = parse(target.get(name))
	}
	if !ok {
		return o
	}
	for _, m := range o {
		if m.name != "$ref" {
			target.set(m.name, m.value)
		}
	}
	return target
}

// follow returns what a reference leads to in a decoded schema, or nil.
func follow(node any, ref string) any {
	path, ok := RefPath(ref)
	if !ok {
		return nil
	}
	for _, step := range path {
		members, _ := node.(map[string]any)
		items, _ := node.([]any)
		node = members[step]
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(items) {
			node = items[i]
		}
	}
	return node
}
