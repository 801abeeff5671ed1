package ollama

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Ollama keeps only these keywords of a tool's properties.
var kept = []string{"type", "description", "enum", "items", "properties", "required", "anyOf"}

// flatten rewrites a tool's schema so that the model sees all of it: references
// are replaced by what they refer to, and keywords that Ollama would drop, such
// as minimum and default, are spelled out in the description. A schema that
// needs neither is returned as it is.
func flatten(raw json.RawMessage) json.RawMessage {
	f := flattener{refs: 100, room: maxGrowth * len(raw)}
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.UseNumber()
	if dec.Decode(&f.root) != nil {
		return raw
	}
	flat := f.node(f.root, nil)
	out, err := json.Marshal(flat)
	if err != nil || !f.changed {
		return raw
	}
	return out
}

// maxGrowth keeps a flattened schema within a multiple of its size.
const maxGrowth = 16

type flattener struct {
	root    map[string]any
	refs    int // how many more references may be followed: they can multiply
	room    int // how many more bytes they may add
	changed bool
}

// node flattens one schema, inside the references in path.
func (f *flattener) node(v any, path []string) any {
	in, ok := v.(map[string]any)
	if !ok {
		return v
	}
	out := maps.Clone(in)
	if ref, ok := in["$ref"].(string); ok {
		f.changed = true
		out = map[string]any{"type": "object"}
		if target := f.resolve(ref); target != nil && f.refs > 0 && f.room > 0 && !slices.Contains(path, ref) {
			text, _ := json.Marshal(target) // it was decoded from JSON
			f.refs--
			f.room -= len(text)
			out, path = maps.Clone(target), append(path, ref)
		}
		maps.Copy(out, in)
	}
	var lost []string
	for _, key := range slices.Sorted(maps.Keys(out)) {
		switch value := out[key]; {
		case key[:min(1, len(key))] == "$" || key == "definitions":
			delete(out, key)
		case key == "items":
			out[key] = f.node(value, path)
		case key == "properties" || key == "anyOf":
			out[key] = f.children(value, path)
		case !slices.Contains(kept, key) && key != "additionalProperties" && key != "title":
			text, _ := json.Marshal(value) // it was decoded from JSON
			lost = append(lost, key+": "+string(text))
		}
	}
	if lost != nil {
		f.changed = true
		description, _ := out["description"].(string)
		out["description"] = strings.TrimSpace(description + " (" + strings.Join(lost, ", ") + ")")
	}
	return out
}

func (f *flattener) children(v any, path []string) any {
	switch v := v.(type) {
	case map[string]any:
		out := make(map[string]any, len(v))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			out[name] = f.node(v[name], path)
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i := range v {
			out[i] = f.node(v[i], path)
		}
		return out
	}
	return v
}

func (f *flattener) resolve(ref string) map[string]any {
	node := f.root
	for _, name := range strings.Split(ref, "/")[1:] {
		node, _ = node[name].(map[string]any)
	}
	return node
}
