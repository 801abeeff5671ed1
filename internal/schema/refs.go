package schema

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

const (
	maxBytes = 256 << 10
	maxDepth = 64
	// maxAlternatives is how many schemas one value may be checked against.
	maxAlternatives = 10_000
)

// checkRefs refuses a schema whose references go round without going into the value,
// or fan out without measure. The validator would overflow the stack, or never end.
// The result is nil if there are no references.
func checkRefs(raw json.RawMessage) (*refCheck, error) {
	var root any
	if err := json.Unmarshal(raw, &root); err != nil {
		return nil, err
	}
	c := &refCheck{root: root, sizes: map[string]int{}}
	if c.walk(root, 0); len(c.sizes) == 0 {
		return nil, c.err
	}
	if c.hasInnerID {
		return nil, errors.New(`it has both references and an inner "$id"; remove that`)
	}
	return c, c.err
}

type refCheck struct {
	root       any
	sizes      map[string]int // by reference; 0 while it is being followed
	hasInnerID bool
	err        error
}

func (c *refCheck) walk(node any, depth int) {
	if depth > maxDepth {
		c.err = errors.New("it is nested over 64 deep; flatten it with references")
		return
	}
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			c.walk(item, depth+1)
		}
	case map[string]any:
		for _, name := range []string{"$dynamicRef", "$ref"} {
			if ref, ok := node[name].(string); ok && (name != "$ref" || !strings.HasPrefix(ref+"/", "#/")) {
				c.err = errors.New(`it has a reference that is not a path; write it like "#/$defs/name"`)
			} else if ok {
				c.size(node)
			}
		}
		c.hasInnerID = c.hasInnerID || depth > 0 && isText(node["$id"])
		for _, member := range node {
			c.walk(member, depth+1)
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
	path, _ := RefPath(ref) // the validator reports one that leads nowhere
	for _, part := range path {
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
