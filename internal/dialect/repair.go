package dialect

import (
	"bytes"
	"encoding/json"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Repair returns the parameters of someone else's tool as a schema that our validator and the
// models' servers take. A keyword whose value they would refuse moves into the description beside
// it, where the model still reads it. The result allows all that the schema meant to, so the tool
// has to check the rest.
func Repair(schema json.RawMessage) json.RawMessage {
	root, _ := parse(schema)
	root.makePlainObject()
	var r repairer
	// What one pass removes, a reference may have led to.
	for before := root.encode(); ; {
		r.root, _ = as[any](before)
		after := r.schema(before, 0)
		if bytes.Equal(after, before) {
			return after
		}
		before = after
	}
}

type repairer struct {
	root any
	// hasLoosened is set once a keyword has been removed.
	hasLoosened bool
}

// negating has the keywords under which a looser schema can allow less.
var negating = strings.Fields("not if then else oneOf maxContains unevaluatedItems unevaluatedProperties")

func (r *repairer) schema(raw json.RawMessage, depth int) json.RawMessage {
	if is[bool](raw) || depth > maxDepth {
		return raw
	}
	o, isSchema := parse(raw)
	if !isSchema { // such as "string", or null
		r.hasLoosened = true
		o.describe([]member{{name: "schema", value: raw}})
		return o.encode()
	}
	o.take("$id") // it would change what the references below it mean
	o.allowNullable()
	if r.hasLoosened && o.get("oneOf") != nil && o.get("anyOf") == nil {
		o.set("anyOf", o.take("oneOf"))
	}
	unusable := o.takeAll(func(m member) bool {
		return !r.isUsable(m) || r.hasLoosened && slices.Contains(negating, m.name)
	})
	if slices.ContainsFunc(unusable, func(m member) bool { return m.name == "patternProperties" }) {
		unusable = append(unusable, o.takeAll(func(m member) bool { return m.name == "additionalProperties" })...)
	}
	o.describe(unusable)
	r.hasLoosened = r.hasLoosened || len(unusable) > 0
	if slices.Contains(o.types(), "array") && o.get("items") == nil {
		o.set("items", json.RawMessage("{}")) // OpenAI refuses a list without
	}

	inner := func(raw json.RawMessage) json.RawMessage { return r.schema(raw, depth+1) }
	for i, m := range o {
		switch {
		case slices.Contains(holdsSchema, m.name):
			o[i].value = inner(m.value)
		case slices.Contains(holdsList, m.name):
			o[i].value = eachItem(m.value, inner)
		case slices.Contains(holdsNamed, m.name):
			o[i].value = eachMember(m.value, inner)
		}
	}
	return o.encode()
}

// The keywords that hold one schema, a list of them, and schemas by name.
var (
	holdsSchema = strings.Fields("items additionalItems unevaluatedItems contains additionalProperties " +
		"unevaluatedProperties propertyNames contentSchema not if then else")
	holdsList  = strings.Fields("allOf anyOf oneOf prefixItems")
	holdsNamed = strings.Fields("properties patternProperties dependentSchemas $defs definitions")
)

var typeNames = strings.Fields("string number integer boolean array object null")

// isUsable reports whether a keyword has a value of the form that JSON Schema 2020-12 gives it.
// An unknown keyword may have any.
func (r *repairer) isUsable(m member) bool {
	switch m.name {
	case "type":
		types := object{m}.types()
		isUnknown := func(name string) bool { return !slices.Contains(typeNames, name) }
		return len(types) > 0 && areDistinct(types) && !slices.ContainsFunc(types, isUnknown)
	case "title", "description", "format", "contentEncoding", "contentMediaType", "$schema", "$comment":
		return is[string](m.value)
	case "uniqueItems", "deprecated", "readOnly", "writeOnly":
		return is[bool](m.value)
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		return is[float64](m.value)
	case "multipleOf":
		n, _ := as[float64](m.value)
		return n > 0
	case "minLength", "maxLength", "minItems", "maxItems", "minContains", "maxContains", "minProperties", "maxProperties":
		n, ok := as[float64](m.value)
		return ok && n >= 0 && n <= math.MaxInt32 && n == math.Trunc(n)
	case "pattern":
		pattern, ok := as[string](m.value)
		return ok && compiles(pattern)
	case "patternProperties":
		patterns, ok := parse(m.value)
		return ok && !slices.ContainsFunc(patterns, func(m member) bool { return !compiles(m.name) })
	case "required":
		names, ok := as[[]string](m.value)
		return ok && areDistinct(names)
	case "dependentRequired", "dependencies":
		return is[map[string][]string](m.value)
	case "examples":
		return is[[]json.RawMessage](m.value)
	case "$ref":
		ref, _ := as[string](m.value)
		_, isSchema := follow(r.root, ref).(map[string]any)
		return isSchema
	case "$dynamicRef", "$vocabulary":
		return false
	}
	switch {
	case m.name == "enum" || slices.Contains(holdsList, m.name):
		list, _ := as[[]json.RawMessage](m.value)
		return len(list) > 0
	case slices.Contains(holdsNamed, m.name):
		return m.value[0] == '{'
	case slices.Contains(holdsSchema, m.name):
		return m.value[0] == '{' || is[bool](m.value)
	}
	return true
}

// allowNullable says in JSON Schema's terms what OpenAPI's "nullable" does. Otherwise a null that
// clears a field would be taken for a mistake.
func (o *object) allowNullable() {
	if string(o.get("nullable")) != "true" {
		return
	}
	o.take("nullable")
	if types := o.types(); len(types) > 0 && !slices.Contains(types, "null") {
		o.set("type", encode(append(types, "null")))
	}
	isNull := func(value json.RawMessage) bool { return string(value) == "null" }
	if values, _ := as[[]json.RawMessage](o.get("enum")); len(values) > 0 && !slices.ContainsFunc(values, isNull) {
		o.set("enum", encode(append(values, json.RawMessage("null"))))
	}
}

// makePlainObject gives a root the one form that OpenAI and Anthropic take for parameters: an
// object, with no alternatives. The properties of those are offered side by side.
func (o *object) makePlainObject() {
	whole := o.encode()
	*o = o.inlined(whole)
	o.set("type", encode("object"))
	combined := o.takeAll(func(m member) bool {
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
		if len(forms[name]) > 1 {
			form = object{{name: "anyOf", value: encode(forms[name])}}.encode()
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
	path, isLocal := pathOf(ref)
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

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// pathOf returns the steps of a reference such as "#/$defs/name", and false for any other kind.
func pathOf(ref string) (path []string, ok bool) {
	ref, err := url.PathUnescape(ref)
	steps := strings.Split(ref, "/")
	for _, step := range steps[1:] {
		path = append(path, pointerEscapes.Replace(step))
	}
	return path, err == nil && steps[0] == "#"
}

// follow returns what a reference leads to in a decoded schema, or nil.
func follow(node any, ref string) any {
	path, ok := pathOf(ref)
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

func compiles(pattern string) bool {
	_, err := regexp.Compile(pattern)
	return err == nil
}

func areDistinct(names []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names)
}
