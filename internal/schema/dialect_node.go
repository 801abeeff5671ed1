package schema

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/reasoning/reasoning/internal/textutil"
)

// This file rewrites JSON Schemas for servers that take only some of them. It keeps the
// order of properties, since a model should reason before it answers.

// An object is a JSON object with its members in order.
type object []nodeMember

type nodeMember struct {
	name  string
	value json.RawMessage
}

// parse reports false for anything but an object.
func parse(raw json.RawMessage) (object, bool) {
	dec := json.NewDecoder(bytes.NewReader(raw))
	if open, _ := dec.Token(); open != json.Delim('{') {
		return nil, false
	}
	o := object{}
	for dec.More() {
		token, _ := dec.Token()
		name, isName := token.(string)
		var value json.RawMessage
		if !isName || dec.Decode(&value) != nil {
			return nil, false
		}
		o = append(o, nodeMember{name: name, value: value})
	}
	return o, true
}

func (o object) encode() json.RawMessage {
	out := []byte{'{'}
	for i, m := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, encodeNode(m.name)...)
		out = append(out, ':')
		out = append(out, m.value...)
	}
	return append(out, '}')
}

// encodeNode leaves "<" and "&" as they are, since a schema may be shown to the model as text.
func encodeNode(v any) json.RawMessage {
	raw, _ := textutil.MarshalJSON(v) // it is made of strings and of valid JSON
	return raw
}

// as decodes a value, and reports whether it is a T. A null is none.
func as[T any](raw json.RawMessage) (value T, ok bool) {
	ok = string(raw) != "null" && json.Unmarshal(raw, &value) == nil
	return value, ok
}

func is[T any](raw json.RawMessage) bool {
	_, ok := as[T](raw)
	return ok
}

// get returns nil if there is no such member.
func (o object) get(name string) json.RawMessage {
	for _, m := range o {
		if m.name == name {
			return m.value
		}
	}
	return nil
}

func (o *object) set(name string, value json.RawMessage) {
	if at := slices.IndexFunc(*o, func(m nodeMember) bool { return m.name == name }); at >= 0 {
		(*o)[at].value = value
	} else {
		*o = append(*o, nodeMember{name: name, value: value})
	}
}

// take removes a member, and returns its value or nil.
func (o *object) take(name string) json.RawMessage {
	value := o.get(name)
	*o = slices.DeleteFunc(*o, func(m nodeMember) bool { return m.name == name })
	return value
}

// takeAll removes the members that match, and returns them.
func (o *object) takeAll(matches func(nodeMember) bool) (taken []nodeMember) {
	var kept object
	for _, m := range *o {
		if matches(m) {
			taken = append(taken, m)
		} else {
			kept = append(kept, m)
		}
	}
	*o = kept
	return taken
}

// types returns those of a schema, whether it has one or a list.
func (o object) types() (types []string) {
	var one string
	if json.Unmarshal(o.get("type"), &one) == nil {
		return []string{one}
	}
	_ = json.Unmarshal(o.get("type"), &types) // it may have none
	return types
}

// maxDialectDepth keeps the work linear in a schema's size. What lies deeper is left as it is.
const maxDialectDepth = 32

// rewrite calls change on each schema in raw, those inside it first. The schema true becomes {}.
func rewrite(raw json.RawMessage, change func(*object)) json.RawMessage {
	return rewriteAt(0, raw, change)
}

func rewriteAt(depth int, raw json.RawMessage, change func(*object)) json.RawMessage {
	if string(raw) == "true" {
		raw = json.RawMessage("{}")
	}
	if depth > maxDialectDepth {
		return raw
	}
	inner := func(raw json.RawMessage) json.RawMessage { return rewriteAt(depth+1, raw, change) }
	o, isSchema := parse(raw)
	if !isSchema {
		return raw
	}
	for i, m := range o {
		switch m.name {
		case "properties", "$defs", "definitions":
			o[i].value = eachMember(m.value, inner)
		case "anyOf", "oneOf", "allOf", "prefixItems":
			o[i].value = eachItem(m.value, inner)
		case "items":
			o[i].value = inner(m.value)
		case "additionalProperties":
			if m.value[0] == '{' { // all servers take true and false here
				o[i].value = inner(m.value)
			}
		}
	}
	change(&o)
	return o.encode()
}

func eachMember(raw json.RawMessage, change func(json.RawMessage) json.RawMessage) json.RawMessage {
	members, ok := parse(raw)
	if !ok {
		return raw
	}
	for i := range members {
		members[i].value = change(members[i].value)
	}
	return members.encode()
}

func eachItem(raw json.RawMessage, change func(json.RawMessage) json.RawMessage) json.RawMessage {
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		return raw
	}
	for i := range items {
		items[i] = change(items[i])
	}
	return encodeNode(items)
}
