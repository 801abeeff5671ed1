package eval

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reasoning/reasoning"
)

// setSchema gives the questions whose answers are JSON objects one format that fits them all.
func setSchema(questions []Question) error {
	var objects []json.RawMessage
	for _, q := range questions {
		if isObject(q.Answer) {
			objects = append(objects, json.RawMessage(q.Answer))
		}
	}
	if objects == nil {
		return nil
	}
	schema, err := json.Marshal(schemaOf(objects, 0))
	if err != nil {
		return err
	}
	format := reasoning.FormatForSchema(schema)
	for i := range questions {
		if isObject(questions[i].Answer) {
			questions[i].Format = format
		}
	}
	return nil
}

const maxSchemaDepth = 8

// schemaOf returns a schema that all the values fit.
func schemaOf(values []json.RawMessage, depth int) *jsonschema.Schema {
	schema := &jsonschema.Schema{}
	if depth > maxSchemaDepth {
		return schema
	}
	byType := map[string][]json.RawMessage{}
	for _, value := range values {
		name := typeOf(value)
		byType[name] = append(byType[name], value)
	}
	if types := slices.Sorted(maps.Keys(byType)); len(types) == 1 {
		schema.Type = types[0]
	} else {
		schema.Types = types
	}
	if objects := byType["object"]; objects != nil {
		describeMembers(schema, objects, depth)
	}
	var items []json.RawMessage
	for _, array := range byType["array"] {
		more, _ := listIn(string(array))
		items = append(items, more...)
	}
	if items != nil {
		schema.Items = schemaOf(items, depth+1)
	}
	if schema.Type == "string" {
		schema.Enum = classesAmong(textsOf(values))
	}
	return schema
}

func describeMembers(schema *jsonschema.Schema, objects []json.RawMessage, depth int) {
	values := map[string][]json.RawMessage{}
	for _, object := range objects {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(object, &members) // it is an object
		for _, name := range memberNames(string(object)) {
			if values[name] == nil {
				schema.PropertyOrder = append(schema.PropertyOrder, name)
			}
			values[name] = append(values[name], members[name])
		}
	}
	schema.Properties = map[string]*jsonschema.Schema{}
	for _, name := range schema.PropertyOrder {
		schema.Properties[name] = schemaOf(values[name], depth+1)
		if len(values[name]) >= len(objects) {
			schema.Required = append(schema.Required, name)
		}
	}
}

// classesAmong returns the distinct texts if they repeat as class labels do, and otherwise nil.
func classesAmong(texts []string) (classes []any) {
	distinct := slices.Compact(slices.Sorted(slices.Values(texts)))
	if len(distinct) < 2 || len(distinct) > maxClasses || rowsPerClass*len(distinct) > len(texts) {
		return nil
	}
	for _, text := range distinct {
		classes = append(classes, text)
	}
	return classes
}

func typeOf(value json.RawMessage) string {
	switch value[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}
