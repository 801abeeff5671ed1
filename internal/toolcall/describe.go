package toolcall

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// Describe lists tools for a prompt, in fewer tokens than their schemas take.
func Describe(prompts prompt.Renderer, tools []llm.ToolSpec) string {
	var b strings.Builder
	for _, t := range tools {
		s := sketcher{prompts: prompts, notes: []string{t.Description}}
		fields := s.object(parameters(t.Parameters), 0)
		fmt.Fprintf(&b, "- %s %s: %s\n", t.Name, fields, strings.Join(s.notes, " "))
	}
	return strings.TrimSpace(b.String())
}

// A sketcher writes a schema in the shape of its values, as [string] for a list of strings.
// A small model that is shown the schema itself passes that as the argument.
type sketcher struct {
	prompts prompt.Renderer
	notes   []string // the descriptions that it has met
}

const maxSketchDepth = 4

func (s *sketcher) object(fields []parameter, depth int) string {
	written := make([]string, len(fields))
	for i, p := range fields {
		kind := string(p.schema)
		if s.canSketch(p.schema, depth) {
			if p.about != "" {
				s.notes = append(s.notes, p.name+": "+p.about+".")
			}
			kind = s.value(p.schema, depth)
		}
		if !p.required {
			kind = s.prompts.Render("react.optional", prompt.Values{"type": kind})
		}
		written[i] = fmt.Sprintf("%q: %s", p.name, kind)
	}
	return "{" + strings.Join(written, ", ") + "}"
}

// outline is what a sketch shows of a schema.
type outline struct {
	Type  any
	Enum  []json.RawMessage
	Items json.RawMessage
}

func outlineOf(schema json.RawMessage) (o outline, kind string) {
	_ = json.Unmarshal(schema, &o) // "true" is a schema too
	if kinds, ok := o.Type.([]any); ok && len(kinds) > 0 {
		o.Type = kinds[len(kinds)-1]
	}
	kind, _ = o.Type.(string)
	return o, kind
}

// canSketch reports whether a sketch does in place of a schema.
func (s *sketcher) canSketch(schema json.RawMessage, depth int) bool {
	o, kind := outlineOf(schema)
	isPlain := kind != "object" && kind != "array" && !bytes.Contains(schema, []byte(`"enum"`))
	switch {
	case kind == "" || isPlain:
		return kind != ""
	case depth == maxSketchDepth:
		return false
	case kind == "array":
		return s.canSketch(o.Items, depth+1)
	case kind == "object":
		return len(parameters(schema)) > 0
	}
	return true
}

func (s *sketcher) value(schema json.RawMessage, depth int) string {
	o, kind := outlineOf(schema)
	switch {
	case len(o.Enum) > 0:
		values := make([]string, len(o.Enum))
		for i, value := range o.Enum {
			values[i] = string(value)
		}
		return s.prompts.Render("react.enum", prompt.Values{"values": strings.Join(values, " | ")})
	case kind == "array":
		return "[" + s.value(o.Items, depth+1) + ", ...]"
	case kind == "object":
		return s.object(parameters(schema), depth+1)
	}
	return kind
}

// DescribeFunction describes a tool as a program calls it. The schema of its result may be nil.
func DescribeFunction(prompts prompt.Renderer, tool llm.ToolSpec, result json.RawMessage) string {
	s := sketcher{prompts: prompts, notes: []string{tool.Description}}
	signature := functionName(tool.Name) + "(" + s.object(parameters(tool.Parameters), 0) + ")"
	if s.canSketch(result, 0) {
		signature += " → " + s.value(result, 0)
	}
	return "- " + signature + ": " + strings.Join(s.notes, " ")
}

func functionName(tool string) string {
	if strings.Contains(tool, "-") || textutil.IsDigit(tool[0]) {
		return fmt.Sprintf("tools[%q]", tool)
	}
	return "tools." + tool
}
