package schema

import (
	"encoding/json"

	"github.com/reasoning/reasoning/internal/textutil"
)

// OneOf returns the schema of a string that is one of the options.
func OneOf(options []string) *Schema {
	list, _ := textutil.MarshalJSON(options) // strings always encode
	return &Schema{JSON: json.RawMessage(`{"type":"string","enum":` + string(list) + `}`)}
}

// ListOf returns the schema of a list of such items.
func ListOf(item *Schema) *Schema {
	return &Schema{JSON: json.RawMessage(`{"type":"array","items":` + string(item.JSON) + `}`)}
}

// A Choice is a member of an object whose values are listed.
type Choice struct {
	Member string
	// Options has the values as text, and Literals as JSON.
	Options, Literals []string
}

// ChoiceIn returns the last property of an object's schema that has an enum, if there is one.
func ChoiceIn(schema json.RawMessage) (choice Choice, ok bool) {
	return lastEnum(schema, func(property object) object { return property })
}

// SetIn is [ChoiceIn] for a list whose items have an enum.
func SetIn(schema json.RawMessage) (choice Choice, ok bool) {
	return lastEnum(schema, func(property object) object {
		items, _ := parse(property.get("items"))
		return items
	})
}

func lastEnum(schema json.RawMessage, within func(property object) object) (choice Choice, ok bool) {
	root, _ := parse(schema)
	properties, _ := parse(root.get("properties"))
	for _, property := range properties {
		described, _ := parse(property.value)
		values, _ := as[[]json.RawMessage](within(described).get("enum"))
		if len(values) == 0 {
			continue
		}
		choice = Choice{Member: property.name}
		for _, value := range values {
			option := textutil.JSONText(value)
			if value[0] == '"' {
				value, _ = textutil.MarshalJSON(option) // without the escapes that no model writes
			}
			choice.Options, choice.Literals = append(choice.Options, option), append(choice.Literals, string(value))
		}
	}
	return choice, choice.Options != nil
}
