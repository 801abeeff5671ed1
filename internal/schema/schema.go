// Package schema derives JSON Schemas from Go types, and checks values against
// them. It remembers the schemas that it has seen, because tools are checked on
// every run.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Schema is ready to validate. It must not be modified.
type Schema struct {
	JSON     json.RawMessage
	resolved *jsonschema.Resolved
	refs     *refCheck
	flat     *flat
}

var (
	byType sync.Map // derived to *Schema

	mu     sync.Mutex
	byText = map[string]*Schema{}
	kept   int // bytes in byText
)

// A derivation is a way to describe a type.
type derivation uint8

const (
	full derivation = iota
	strict
	released
)

type derived struct {
	t   reflect.Type
	how derivation
}

// For returns the schema of T, with properties in the order of its fields.
func For[T any]() (*Schema, error) { return forType(reflect.TypeFor[T](), full) }

// StrictFor is [For] with every field required, and those that are optional allowed to be null.
// Servers enforce no other schema.
func StrictFor[T any]() (*Schema, error) { return forType(reflect.TypeFor[T](), strict) }

// ReleasedFor returns the schema that T has in version 1 of the defaults.
func ReleasedFor[T any]() (*Schema, error) { return forType(reflect.TypeFor[T](), released) }

func forType(t reflect.Type, how derivation) (*Schema, error) {
	for t.Kind() == reflect.Pointer && t.Name() == "" {
		t = t.Elem()
	}
	if s, ok := byType.Load(derived{t, how}); ok {
		return s.(*Schema), nil
	}
	described, err := describe(t, how)
	if err != nil {
		return nil, err
	}
	raw, err := json.Marshal(described)
	if err != nil {
		return nil, err
	}
	s, err := Parse(raw)
	if err == nil {
		byType.Store(derived{t, how}, s)
	}
	return s, err
}

func describe(t reflect.Type, how derivation) (*jsonschema.Schema, error) {
	if how != released {
		return derive(t, how == strict)
	}
	s, err := jsonschema.ForType(t, nil)
	if err == nil && s.Type == "object" && s.Properties == nil && t.Kind() == reflect.Struct {
		s.Properties = map[string]*jsonschema.Schema{} // servers want the member
	}
	return s, err
}

// Parse reads a schema. An empty one takes any object.
func Parse(raw json.RawMessage) (*Schema, error) {
	if len(raw) == 0 {
		raw = json.RawMessage(`{"type":"object"}`)
	}
	mu.Lock()
	s := byText[string(raw)]
	mu.Unlock()
	if s != nil {
		return s, nil
	}
	s, err := parse(raw)
	if err != nil {
		return nil, fmt.Errorf("its JSON Schema is not usable: %w", err)
	}
	mu.Lock()
	defer mu.Unlock()
	if kept += len(raw); len(byText) >= 1000 || kept > 4<<20 {
		clear(byText)
		kept = len(raw)
	}
	byText[string(raw)] = s
	return s, nil
}

func parse(raw json.RawMessage) (s *Schema, err error) {
	if len(raw) > maxBytes {
		return nil, errors.New("it is over 256 KiB; shorten it")
	}
	s = &Schema{JSON: slices.Clone(raw), flat: flatOf(raw)}
	var parsed jsonschema.Schema
	if s.refs, err = checkRefs(raw); err == nil {
		err = json.Unmarshal(raw, &parsed)
	}
	if err == nil {
		s.resolved, err = parsed.Resolve(nil)
	}
	return s, err
}

// IsObject reports whether s describes a JSON object.
func (s *Schema) IsObject() bool { return s.resolved.Schema().Type == "object" }

var noise = regexp.MustCompile(`validating root: |validating /properties/|<invalid reflect.Value>`)

// Validate checks data. Its error is worded for the model that wrote the data.
func (s *Schema) Validate(data []byte) error {
	if s.flat.surelyFits(data) {
		return nil
	}
	var v any
	if err := json.Unmarshal(data, &v); err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	if s.refs != nil && !s.refs.affordable(v, len(data)) {
		return errors.New("it is nested too deep to check")
	}
	if err := s.resolved.Validate(v); err != nil {
		return errors.New(noise.ReplaceAllString(err.Error(), ""))
	}
	return nil
}
