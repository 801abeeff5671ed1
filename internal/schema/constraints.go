package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"

	"github.com/google/jsonschema-go/jsonschema"
)

// This file reads what a Go type declares of its values.

// enumOf returns the values that a type's method Enum lists, if it has one that returns a slice.
func enumOf(t reflect.Type) (values []any, err error) {
	method := reflect.New(t).MethodByName("Enum")
	if !method.IsValid() || method.Type().NumIn() != 0 || method.Type().NumOut() != 1 ||
		method.Type().Out(0) != reflect.SliceOf(t) {
		return nil, nil
	}
	list := method.Call(nil)[0]
	values = make([]any, list.Len())
	for i := range values {
		data, err := json.Marshal(list.Index(i).Addr().Interface())
		if err == nil {
			err = Decode(data, &values[i])
		}
		if err != nil {
			return nil, fmt.Errorf("the method Enum of %v: %w", t, err)
		}
	}
	if len(values) == 0 {
		return nil, fmt.Errorf("the method Enum of %v lists no values", t)
	}
	return values, nil
}

// typesOf returns the JSON types that s allows, or nil for any.
func typesOf(s *jsonschema.Schema) []string {
	if s.Type != "" {
		return []string{s.Type}
	}
	return s.Types
}

// mainType returns the first type of s other than null, or "".
func mainType(s *jsonschema.Schema) string {
	for _, name := range typesOf(s) {
		if name != "null" {
			return name
		}
	}
	return ""
}

// A constraint is a struct tag, which is named as its keyword in JSON Schema is.
type constraint struct {
	tag   string
	types []string // that it can apply to
	set   func(s *jsonschema.Schema, value string) error
}

var (
	numbers = []string{"integer", "number"}
	texts   = []string{"string"}
	lists   = []string{"array"}
)

var constraints = [...]constraint{
	{"enum", []string{"string", "integer", "number"}, setEnum},
	{"minimum", numbers, func(s *jsonschema.Schema, v string) error { return parseInto(&s.Minimum, v) }},
	{"maximum", numbers, func(s *jsonschema.Schema, v string) error { return parseInto(&s.Maximum, v) }},
	{"minLength", texts, func(s *jsonschema.Schema, v string) error { return parseInto(&s.MinLength, v) }},
	{"maxLength", texts, func(s *jsonschema.Schema, v string) error { return parseInto(&s.MaxLength, v) }},
	{"minItems", lists, func(s *jsonschema.Schema, v string) error { return parseInto(&s.MinItems, v) }},
	{"maxItems", lists, func(s *jsonschema.Schema, v string) error { return parseInto(&s.MaxItems, v) }},
	{"pattern", texts, func(s *jsonschema.Schema, v string) error {
		_, err := regexp.Compile(v)
		s.Pattern = v
		return err
	}},
}

func parseInto[T int | float64](field **T, value string) error {
	*field = new(T)
	if json.Unmarshal([]byte(value), *field) != nil {
		return errors.New("it is not a fitting number")
	}
	return nil
}

func setEnum(s *jsonschema.Schema, list string) error {
	s.Enum = nil
	for text := range strings.SplitSeq(list, ",") {
		text = strings.TrimSpace(text)
		if mainType(s) == "string" {
			s.Enum = append(s.Enum, text)
			continue
		}
		number, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return fmt.Errorf("%q is not a number", text)
		}
		if exact := json.Number(text); isLongInteger(exact) {
			s.Enum = append(s.Enum, exact)
		} else {
			s.Enum = append(s.Enum, number)
		}
	}
	if slices.Contains(s.Types, "null") {
		s.Enum = append(s.Enum, nil)
	}
	return nil
}

// otherLibrarysTag matches the way in which other libraries put constraints in this tag.
var otherLibrarysTag = lazy.Regexp(`^[a-zA-Z]\S*=`)

// constrain gives s what the tags of its field say. One that does not apply to a list
// applies to its items.
func constrain(s *jsonschema.Schema, tags reflect.StructTag) error {
	s.Description = tags.Get("jsonschema")
	if otherLibrarysTag().MatchString(s.Description) {
		return errors.New(`the tag jsonschema takes a description; give a constraint a tag of its own, as in enum:"a,b"`)
	}
	for _, c := range constraints {
		value, ok := tags.Lookup(c.tag)
		if !ok {
			continue
		}
		target := s
		for !slices.Contains(c.types, mainType(target)) && target.Items != nil {
			target = target.Items
		}
		if !slices.Contains(c.types, mainType(target)) {
			return fmt.Errorf("the tag %s is for values of type %s", c.tag, strings.Join(c.types, " or "))
		}
		if err := c.set(target, value); err != nil {
			return fmt.Errorf("the tag %s:%q: %w", c.tag, value, err)
		}
	}
	if s.MinItems != nil && *s.MinItems > 0 && slices.Contains(s.Types, "null") && tags.Get("minItems") != "" {
		s.Type, s.Types = "array", nil // null would be an empty list
	}
	return nil
}
