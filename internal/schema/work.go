package schema

// A meter counts the checks that validating a value would take at most. With references,
// they can multiply at each level of the value, and the validator cannot be cancelled.
type meter struct {
	refs *refCheck
	left int
}

// affordable reports whether the work is in proportion to a value of so many bytes.
func (c *refCheck) affordable(value any, size int) bool {
	m := meter{c, 100_000 + 10*size}
	m.check(c.root, value)
	return m.left > 0
}

func (m *meter) check(schema, value any) {
	if m.left--; m.left <= 0 {
		return
	}
	if list, ok := schema.([]any); ok {
		for _, item := range list {
			m.check(item, value)
		}
	}
	keywords, _ := schema.(map[string]any)
	members, _ := value.(map[string]any)
	for keyword, sub := range keywords {
		named, _ := sub.(map[string]any)
		switch keyword {
		case "$ref":
			ref, _ := sub.(string)
			m.check(m.refs.follow(ref), value)
		case "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			m.check(sub, value)
		case "dependentSchemas", "dependencies":
			for _, each := range named {
				m.check(each, value)
			}
		case "properties":
			for name, member := range members {
				m.check(named[name], member)
			}
		case "patternProperties":
			for _, each := range named {
				m.children(each, value)
			}
		case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties", "unevaluatedProperties", "propertyNames":
			m.children(sub, value)
		}
	}
}

func (m *meter) children(schema, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			m.check(schema, item)
		}
	case map[string]any:
		for _, member := range value {
			m.check(schema, member)
		}
	}
}
