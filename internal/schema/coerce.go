package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reasoning/reasoning/internal/lazy"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reasoning/reasoning/internal/textutil"
)

// Coerce is [Schema.Validate] that first puts right what has one plain meaning, such as "2"
// for 2. It returns data itself if nothing had to change.
func (s *Schema) Coerce(data []byte) ([]byte, error) {
	if s.validator().flat.surelyFits(data) {
		return data, nil
	}
	value, ok := parseJSON(data)
	if !ok {
		return nil, s.Validate(data)
	}
	m := coercer{root: s.root()}
	if value == nil && s.IsObject() {
		value, m.changed = map[string]any{}, true
	}
	value = m.coerce(value, m.root, "")
	if len(m.problems) > 0 {
		return nil, errors.New(strings.Join(m.problems, "; "))
	}
	if m.changed {
		data = encode(value)
	}
	return data, s.Validate(data)
}

func parseJSON(data []byte) (value any, ok bool) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	ok = json.Valid(data) && dec.Decode(&value) == nil
	return value, ok
}

func encode(value any) []byte {
	data, _ := textutil.MarshalJSON(value) // it was decoded from JSON
	return data
}

// A coercer goes through a value beside its schema. What it does not understand of a schema
// it leaves to the validator.
type coercer struct {
	root     *jsonschema.Schema
	changed  bool
	problems []string // worded for the model
}

func (m *coercer) complain(path, format string, args ...any) {
	const most = 5
	if len(m.problems) < most {
		m.problems = append(m.problems, cmp.Or(path, "the value")+" "+fmt.Sprintf(format, args...))
	}
}

func show(value any) string { return textutil.Clip(string(encode(value)), 200) }

// plainly returns the one schema that s comes to for a value that is not null, or nil.
func (m *coercer) plainly(s *jsonschema.Schema) *jsonschema.Schema {
	for s != nil {
		others := slices.Concat(s.AnyOf, s.OneOf)
		others = slices.DeleteFunc(others, func(other *jsonschema.Schema) bool { return other.Type == "null" })
		name := s.Ref[strings.LastIndexByte(s.Ref, '/')+1:]
		switch {
		case s.Ref == "#":
			s = m.root
		case s.Ref == "#/$defs/"+name || s.Ref == "#/definitions/"+name:
			s = cmp.Or(m.root.Defs[name], m.root.Definitions[name])
		case len(others) == 1 && typesOf(s) == nil:
			s = others[0]
		default:
			return s
		}
	}
	return nil
}

func (m *coercer) coerce(value any, declared *jsonschema.Schema, path string) any {
	s := m.plainly(declared)
	if s == nil || value == nil && s != declared || len(path) > 1000 {
		return value
	}
	if types := typesOf(s); types != nil {
		var fits bool
		if value, fits = m.convert(value, types); !fits {
			m.complain(path, "must be %s, not %s", cmp.Or(typeWords[mainType(s)], "null"), show(value))
			return value
		}
	}
	switch v := value.(type) {
	case map[string]any:
		m.members(v, s, path)
	case []any:
		m.checkSize(len(v), s.MinItems, s.MaxItems, "item", path)
		for i := len(s.PrefixItems); i < len(v); i++ {
			v[i] = m.coerce(v[i], s.Items, fmt.Sprintf("%s[%d]", path, i))
		}
	case string:
		return m.text(v, s, path)
	case json.Number:
		m.checkNumber(v, s, path)
	}
	return value
}

var typeWords = map[string]string{
	"string": "a string", "integer": "a whole number", "number": "a number", "boolean": "true or false",
	"array": "a list", "object": "an object",
}

func typeOf(value any) string {
	switch v := value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	case json.Number:
		if strings.ContainsAny(string(v), ".eE") {
			return "number"
		}
		return "integer"
	}
	return "null"
}

// smallExponent matches a number that is quick to write out in full.
var smallExponent = lazy.Regexp(`^[-\d.]{1,400}([eE][-+]?\d{1,2})?$`)

// convert returns value as one of the types, and whether it is one.
func (m *coercer) convert(value any, types []string) (any, bool) {
	fits := func(v any) bool {
		name := typeOf(v)
		return slices.Contains(types, name) || name == "integer" && slices.Contains(types, "number")
	}
	if fits(value) {
		return value, true
	}
	meant := value
	if text, ok := value.(string); ok {
		meant = insideString(strings.TrimSpace(text))
	}
	if number, ok := meant.(json.Number); ok && !fits(meant) && smallExponent().MatchString(string(number)) {
		if exact, ok := new(big.Rat).SetString(string(number)); ok && exact.IsInt() {
			meant = json.Number(exact.Num().String())
		}
	}
	if !fits(meant) {
		return value, false
	}
	m.changed = true
	return meant, true
}

// insideString returns the JSON value that text is, or text.
func insideString(text string) any {
	data := []byte(text)
	if lower := strings.ToLower(text); lower == "true" || lower == "false" {
		data = []byte(lower)
	}
	if strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") {
		if repaired, n := ScanJSON(text); n == len(text) {
			data = repaired
		}
	}
	if value, ok := parseJSON(data); ok {
		return value
	}
	return text
}

func (m *coercer) members(object map[string]any, s *jsonschema.Schema, path string) {
	if path != "" {
		path += "."
	}
	for _, name := range s.Required {
		if _, given := object[name]; !given {
			m.complain(fmt.Sprintf("%q", path+name), "is missing")
		}
	}
	closed := s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil && s.AdditionalProperties.Type == ""
	for _, name := range slices.Sorted(maps.Keys(object)) {
		property := s.Properties[name]
		switch {
		case property != nil && !slices.Contains(s.Required, name) && m.meansAbsent(object[name], property):
			delete(object, name)
			m.changed = true
		case property != nil:
			object[name] = m.coerce(object[name], property, path+name)
		case len(s.PatternProperties) > 0:
		case closed:
			known := strings.Join(slices.Sorted(maps.Keys(s.Properties)), ", ")
			m.complain(fmt.Sprintf("%q", textutil.Clip(path+name, 200)), "is unknown (there are: %s)", cmp.Or(known, "none"))
		default:
			object[name] = m.coerce(object[name], s.AdditionalProperties, path+name)
		}
	}
}

// meansAbsent reports whether value is null or "", where the schema takes no such thing.
func (m *coercer) meansAbsent(value any, declared *jsonschema.Schema) bool {
	s := m.plainly(declared)
	if s == nil {
		return false
	}
	if value == nil && len(declared.AnyOf)+len(declared.OneOf) > 1 {
		return false
	}
	if len(s.Enum) > 0 {
		return (value == nil || value == "") && !slices.Contains(s.Enum, value)
	}
	types := typesOf(s)
	if value == nil {
		return types != nil && !slices.Contains(types, "null")
	}
	takesAnyText := slices.Contains(types, "string") && s.Format == "" && s.Pattern == "" && s.MinLength == nil
	return (value == "" || value == "null") && types != nil && !takesAnyText
}

func (m *coercer) text(text string, s *jsonschema.Schema, path string) string {
	meant := text
	switch {
	case len(s.Enum) > 0:
		meant = m.option(text, s.Enum, path)
	case s.Format == "date-time":
		meant = asDateTime(text)
	}
	m.changed = m.changed || meant != text
	m.checkSize(utf8.RuneCountInString(meant), s.MinLength, s.MaxLength, "character", path)
	return meant
}

// option returns the one of the options that text is, but for case and blanks.
func (m *coercer) option(text string, options []any, path string) string {
	var alike []string
	for _, option := range options {
		if option == text {
			return text
		}
		if name, ok := option.(string); ok && strings.EqualFold(name, strings.TrimSpace(text)) {
			alike = append(alike, name)
		}
	}
	if len(alike) != 1 {
		m.complain(path, "must be one of %s, not %s", encode(options), show(text))
		return text
	}
	return alike[0]
}

// asDateTime takes a date alone for its midnight in UTC. A time without a zone has no one meaning.
func asDateTime(text string) string {
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return date.Format(time.RFC3339)
	}
	if moment, err := time.Parse(time.DateTime+"Z07:00", text); err == nil {
		return moment.Format(time.RFC3339Nano)
	}
	return text
}

func (m *coercer) checkSize(size int, least, most *int, unit, path string) {
	if least != nil && size < *least {
		m.complain(path, "must have at least %s, not %d", textutil.Count(*least, unit), size)
	}
	if most != nil && size > *most {
		m.complain(path, "must have at most %s, not %d", textutil.Count(*most, unit), size)
	}
}

func (m *coercer) checkNumber(number json.Number, s *jsonschema.Schema, path string) {
	value, _ := number.Float64() // one that is too large is infinite
	if s.Minimum != nil && value < *s.Minimum {
		m.complain(path, "must be at least %s, not %s", show(*s.Minimum), show(number))
	}
	if s.Maximum != nil && value > *s.Maximum {
		m.complain(path, "must be at most %s, not %s", show(*s.Maximum), show(number))
	}
}
