package schema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// This file describes a Go type as encoding/json reads it. The schema library's own
// derivation knows neither recursion, nor marshalers, nor constraints.

type deriver struct {
	// allRequired makes an optional field one that may be null, as strict decoding needs.
	allRequired bool
	open        map[reflect.Type]bool
	names       map[reflect.Type]string // of the types that hold themselves
	defs        map[string]*jsonschema.Schema
}

func derive(t reflect.Type, allRequired bool) (*jsonschema.Schema, error) {
	d := deriver{allRequired: allRequired, open: map[reflect.Type]bool{}, names: map[reflect.Type]string{}}
	s, err := d.of(t)
	if err == nil {
		s.Defs = d.defs
	}
	return s, err
}

func (d *deriver) of(t reflect.Type) (*jsonschema.Schema, error) {
	if t.Kind() == reflect.Pointer && t.Name() == "" {
		s, err := d.of(t.Elem())
		return orNull(s), err
	}
	if d.open[t] && d.names[t] == "" {
		d.names[t] = "type" + strconv.Itoa(len(d.names)+1)
	}
	if name := d.names[t]; name != "" {
		return &jsonschema.Schema{Ref: "#/$defs/" + name}, nil
	}
	d.open[t] = t.Name() != ""
	defer delete(d.open, t)

	s, err := ofMarshaler(t), error(nil)
	if s == nil {
		s, err = d.byKind(t)
	}
	if err == nil {
		s.Enum, err = enumOf(t)
	}
	if name := d.names[t]; name != "" && err == nil {
		if d.defs == nil {
			d.defs = map[string]*jsonschema.Schema{}
		}
		d.defs[name] = s.CloneSchemas()
	}
	return s, err
}

func orNull(s *jsonschema.Schema) *jsonschema.Schema {
	switch {
	case s == nil || slices.Contains(s.Types, "null"):
	case s.Ref != "":
		s.AnyOf, s.Ref = []*jsonschema.Schema{{Ref: s.Ref}, {Type: "null"}}, ""
	case s.Type != "":
		s.Types, s.Type = []string{"null", s.Type}, ""
		if s.Enum != nil {
			s.Enum = append(s.Enum, nil)
		}
	}
	return s
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// ofMarshaler describes a type that is not written as its kind is, or returns nil.
func ofMarshaler(t reflect.Type) *jsonschema.Schema {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case t == reflect.TypeFor[big.Int]():
		return &jsonschema.Schema{Type: "integer"}
	case t == reflect.TypeFor[json.Number]():
		return &jsonschema.Schema{Type: "number"}
	case implements[json.Marshaler](t) && implements[json.Unmarshaler](t):
		return ofZeroValue(t)
	case implements[encoding.TextUnmarshaler](t):
		return &jsonschema.Schema{Type: "string"}
	}
	return nil
}

// ofZeroValue goes by how a type's own method writes its zero value.
func ofZeroValue(t reflect.Type) (s *jsonschema.Schema) {
	anything := &jsonschema.Schema{}
	defer func() {
		if recover() != nil { // not every zero value is meant to be written
			s = anything
		}
	}()
	data, err := json.Marshal(reflect.New(t).Interface())
	switch {
	case err != nil:
		return anything
	case data[0] == '"':
		return &jsonschema.Schema{Type: "string"}
	case t.Kind() == reflect.Struct && hasOnlyMembersOf(t, data):
		return nil
	}
	return anything
}

// hasOnlyMembersOf reports whether data is an object that the fields of t describe.
func hasOnlyMembersOf(t reflect.Type, data []byte) bool {
	var object map[string]json.RawMessage
	if json.Unmarshal(data, &object) != nil || object == nil {
		return false
	}
	members := membersOf(t)
	for _, m := range members {
		delete(object, m.name)
	}
	return len(members) > 0 && len(object) == 0
}

func (d *deriver) byKind(t reflect.Type) (s *jsonschema.Schema, err error) {
	s = &jsonschema.Schema{}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Interface:
	case t.Kind() == reflect.Bool:
		s.Type = "boolean"
	case t.Kind() == reflect.String:
		s.Type = "string"
	case zero.CanFloat():
		s.Type = "number"
	case zero.CanInt() || zero.CanUint():
		s = integer(t.Bits(), zero.CanInt())
	case t.Kind() == reflect.Struct:
		return d.object(t)
	case t.Kind() == reflect.Map:
		return d.dictionary(t)
	case t.Kind() == reflect.Array:
		s.Type, s.MinItems, s.MaxItems = "array", new(t.Len()), new(t.Len())
		s.Items, err = d.of(t.Elem())
	case t.Kind() == reflect.Slice:
		s.Types = []string{"null", "array"}
		if t.Elem() == reflect.TypeFor[byte]() {
			s.Types, s.ContentEncoding = append(s.Types, "string"), "base64"
		}
		s.Items, err = d.of(t.Elem())
	default:
		err = fmt.Errorf("JSON has no form for %v", t)
	}
	return s, err
}

func integer(bits int, signed bool) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "integer"}
	switch {
	case !signed && bits < 64:
		s.Minimum, s.Maximum = new(0.0), new(math.Ldexp(1, bits)-1)
	case !signed:
		s.Minimum = new(0.0)
	case bits < 64:
		s.Minimum, s.Maximum = new(-math.Ldexp(1, bits-1)), new(math.Ldexp(1, bits-1)-1)
	}
	return s
}

func (d *deriver) dictionary(t reflect.Type) (s *jsonschema.Schema, err error) {
	s = &jsonschema.Schema{Type: "object"}
	switch key := reflect.Zero(t.Key()); {
	case key.Kind() == reflect.String, implements[encoding.TextUnmarshaler](t.Key()):
		keys, err := enumOf(t.Key())
		if err != nil {
			return nil, err
		}
		if keys != nil {
			s.PropertyNames = &jsonschema.Schema{Enum: keys}
		}
	case key.CanInt() || key.CanUint():
		s.PropertyNames = &jsonschema.Schema{Pattern: `^-?[0-9]+$`}
	default:
		return nil, fmt.Errorf("JSON has no keys of type %v", t.Key())
	}
	s.AdditionalProperties, err = d.of(t.Elem())
	return s, err
}

func (d *deriver) object(t reflect.Type) (*jsonschema.Schema, error) {
	s := &jsonschema.Schema{
		Type:                 "object",
		Properties:           map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, m := range membersOf(t) {
		property, err := d.property(m)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", m.Name, err)
		}
		optional := m.has("omitempty") || m.has("omitzero")
		if optional && d.allRequired {
			property = orNull(property)
		}
		if !optional || d.allRequired {
			s.Required = append(s.Required, m.name)
		}
		s.Properties[m.name] = property
		s.PropertyOrder = append(s.PropertyOrder, m.name)
	}
	return s, nil
}

func (d *deriver) property(m member) (*jsonschema.Schema, error) {
	s, err := d.of(m.Type)
	if err != nil {
		return nil, err
	}
	if m.Type.Kind() == reflect.Map {
		s = orNull(s) // as a nil map is written
	}
	if kind := mainType(s); m.has("string") && (kind == "integer" || kind == "number" || kind == "boolean") {
		s = &jsonschema.Schema{Type: "string", Pattern: quotedForms[kind]}
		if m.Type.Kind() == reflect.Pointer {
			s = orNull(s)
		}
	}
	return s, constrain(s, m.Tag)
}

// quotedForms are the patterns of values under the json option "string".
var quotedForms = map[string]string{
	"integer": `^-?[0-9]+$`,
	"number":  `^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$`,
	"boolean": `^(true|false)$`,
}

// A member is a field as encoding/json sees it.
type member struct {
	reflect.StructField
	name    string
	options []string
	depth   int
}

func (m member) has(option string) bool { return slices.Contains(m.options, option) }

// membersOf returns the members of a struct and of those that it embeds. Of two with one
// name, the outer counts.
func membersOf(t reflect.Type) []member {
	all := appendMembers(nil, []reflect.Type{t})
	var members []member
	for _, m := range all {
		hides := func(other member) bool { return other.name == m.name && other.depth < m.depth }
		repeats := func(other member) bool { return other.name == m.name }
		if !slices.ContainsFunc(all, hides) && !slices.ContainsFunc(members, repeats) {
			members = append(members, m)
		}
	}
	return members
}

// appendMembers adds those of the last struct in path, which the others embed.
func appendMembers(members []member, path []reflect.Type) []member {
	for field := range path[len(path)-1].Fields() {
		tag := field.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		embedsStruct := field.Anonymous && inner.Kind() == reflect.Struct
		switch {
		case tag == "-", !field.IsExported() && !embedsStruct:
		case embedsStruct && name == "":
			if !slices.Contains(path, inner) {
				members = appendMembers(members, append(path, inner))
			}
		default:
			if name == "" {
				name = field.Name
			}
			members = append(members, member{field, name, strings.Split(options, ","), len(path)})
		}
	}
	return members
}
