package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"
)

// maxAlternatives is how many schemas one value may be checked against.
const maxAlternatives = 10_000

// checkRefs refuses a schema whose references go round without going into the value,
// or fan out without measure. The validator would overflow the stack, or never end.
func checkRefs(raw json.RawMessage) error {
	var root any
	if err := json.Unmarshal(raw, &root); err != nil {
		return err
	}
	c := refCheck{root: root, sizes: map[string]int{}}
	c.walk(root)
	return c.err
}

type refCheck struct {
	root  any
	sizes map[string]int // by reference; 0 while it is being followed
	err   error
}

func (c *refCheck) walk(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			c.walk(item)
		}
	case map[string]any:
		for _, name := range []string{"$dynamicRef", "$ref"} {
			if ref, ok := node[name].(string); ok && (name != "$ref" || !strings.HasPrefix(ref+"/", "#/")) {
				c.err = errors.New(`it has a reference that is not a path; write it like "#/$defs/name"`)
			} else if ok {
				c.size(node)
			}
		}
		for _, member := range node {
			if object, ok := member.(map[string]any); ok && len(c.sizes) > 0 && isText(object["$id"]) {
				c.err = errors.New(`it has both references and an inner "$id"; remove that`)
			}
			c.walk(member)
		}
	}
}

func isText(v any) bool { _, ok := v.(string); return ok }

// size counts the schemas that apply to the same value as node does.
func (c *refCheck) size(node any) (n int) {
	object, ok := node.(map[string]any)
	if !ok || c.err != nil {
		return 1
	}
	if ref, ok := object["$ref"].(string); ok {
		size, seen := c.sizes[ref]
		if !seen {
			c.sizes[ref] = 0
			size = c.size(c.follow(ref))
			c.sizes[ref] = size
		} else if size == 0 {
			c.err = errors.New("a reference in it leads back to itself; break the cycle")
		}
		n += size
	}
	for name, member := range object {
		switch name {
		case "allOf", "anyOf", "oneOf":
			list, _ := member.([]any)
			for _, item := range list {
				n += c.size(item)
			}
		case "dependentSchemas", "dependencies":
			members, _ := member.(map[string]any)
			for _, item := range members {
				n += c.size(item)
			}
		case "not", "if", "then", "else":
			n += c.size(member)
		}
	}
	if n > maxAlternatives && c.err == nil {
		c.err = errors.New("it has over 10,000 alternatives for one value; simplify it")
	}
	return n + 1
}

func (c *refCheck) follow(ref string) any {
	node := c.root
	ref, _ = url.PathUnescape(ref) // the validator reports one that leads nowhere
	for _, part := range strings.Split(ref, "/")[1:] {
		part = strings.NewReplacer("~1", "/", "~0", "~").Replace(part)
		switch parent := node.(type) {
		case map[string]any:
			if node = parent[part]; node == nil && (part == "$defs" || part == "definitions") {
				node = parent[map[string]string{"$defs": "definitions", "definitions": "$defs"}[part]]
			}
		case []any:
			if i, err := strconv.Atoi(part); err == nil && i >= 0 && i < len(parent) {
				node = parent[i]
			}
		}
	}
	return node
}

// Wrap returns the schema of an object with the members "reasoning" and "answer", the
// second of which s describes. Definitions are repeated at the top, where references
// look for them.
func (s *Schema) Wrap() json.RawMessage {
	out := `{"type":"object","properties":{"reasoning":{"type":"string"},"answer":` +
		string(bytes.ReplaceAll(s.JSON, []byte(`"$ref":"#"`), []byte(`"$ref":"#/properties/answer"`))) +
		`},"required":["reasoning","answer"],"additionalProperties":false`
	var members map[string]json.RawMessage
	if bytes.Contains(s.JSON, []byte(`"$ref"`)) && json.Unmarshal(s.JSON, &members) == nil {
		for _, name := range []string{"$defs", "definitions"} {
			if members[name] != nil {
				out += `,"` + name + `":` + string(members[name])
			}
		}
	}
	return json.RawMessage(out + "}")
}
