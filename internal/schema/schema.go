// Package schema finds and repairs JSON, derives JSON Schemas from Go types, and checks values against them.
// It remembers the schemas that it has seen, because tools are checked on every run.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/reasoning/reasoning/internal/lazy"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Schema is ready to validate. It must not be modified.
type Schema struct {
	JSON json.RawMessage

	once     sync.Once
	compiled *validator // see [Schema.validator]
}

// A validator is a schema that has been compiled.
type validator struct {
	resolved *jsonschema.Resolved
	refs     *refCheck // nil if there are no references
	flat     *flat     // nil if it is not flat
	divisors []float64
}

var byType sync.Map // derived to *Schema

type derived struct {
	t        reflect.Type
	isStrict bool
}

// For returns the schema of T, with properties in the order of its fields.
func For[T any]() (*Schema, error) { return forType(reflect.TypeFor[T](), false) }

// StrictFor is [For] with every field required, and those that are optional allowed to be null.
// Servers enforce no other schema.
func StrictFor[T any]() (*Schema, error) { return forType(reflect.TypeFor[T](), true) }

func forType(t reflect.Type, isStrict bool) (*Schema, error) {
	for t.Kind() == reflect.Pointer && t.Name() == "" {
		t = t.Elem()
	}
	if s, ok := byType.Load(derived{t, isStrict}); ok {
		return s.(*Schema), nil
	}
	described, err := derive(t, isStrict)
	if err != nil {
		return nil, err
	}
	raw, err := json.Marshal(described)
	if err != nil {
		return nil, err
	}
	s, err := Parse(raw)
	if err == nil {
		byType.Store(derived{t, isStrict}, s)
	}
	return s, err
}

// Parse reads a schema. An empty one takes any object. For a text that it has read before, it
// costs no more than a hash and a copy.
func Parse(raw json.RawMessage) (*Schema, error) {
	if len(raw) == 0 {
		raw = json.RawMessage(`{"type":"object"}`)
	}
	s, isUsable := seen.get(raw)
	if s != nil {
		return s, nil
	}
	s = &Schema{JSON: slices.Clone(raw)}
	if isUsable {
		return s, nil
	}
	var err error
	if s.compiled, err = compile(s.JSON); err != nil {
		return nil, fmt.Errorf("its JSON Schema is not usable: %w", err)
	}
	seen.put(s)
	return s, nil
}

// validator compiles s, if Parse left that until it was needed.
func (s *Schema) validator() *validator {
	s.once.Do(func() {
		if s.compiled == nil {
			s.compiled, _ = compile(s.JSON) // this text has compiled before
			seen.put(s)
		}
	})
	return s.compiled
}

func compile(raw json.RawMessage) (*validator, error) {
	if len(raw) > maxBytes {
		return nil, errors.New("it is over 256 KiB; shorten it")
	}
	refs, err := checkRefs(raw)
	if err != nil {
		return nil, err
	}
	var root jsonschema.Schema
	if err := json.Unmarshal(raw, &root); err != nil {
		return nil, err
	}
	root.Schema = nearestDraft(root.Schema)
	resolved, err := root.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return &validator{resolved: resolved, refs: refs, flat: flatOf(raw), divisors: divisorsOf(&root)}, nil
}

// nearestDraft returns the nearer of the two drafts that the validator knows. Under any other
// "$schema", or another spelling of these, it would refuse every value.
func nearestDraft(uri string) string {
	if strings.Contains(uri, "/draft-0") {
		return "http://json-schema.org/draft-07/schema#"
	}
	return "https://json-schema.org/draft/2020-12/schema"
}

func (s *Schema) root() *jsonschema.Schema { return s.validator().resolved.Schema() }

// IsObject reports whether s describes a JSON object.
func (s *Schema) IsObject() bool { return s.root().Type == "object" }

var noise = lazy.Regexp(`validating root: |validating /properties/|<invalid reflect.Value>`)

// Validate checks data. Its error is worded for the model that wrote the data.
func (s *Schema) Validate(data []byte) error {
	v := s.validator()
	if v.flat.surelyFits(data) {
		return nil
	}
	return v.validate(data)
}

func (v *validator) validate(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	if v.refs != nil && !v.refs.affordable(value, len(data)) {
		return errors.New("it is nested too deep to check")
	}
	resolved, err := v.forNumbersIn(value)
	if err != nil {
		return err
	}
	if err = resolved.Validate(value); err == nil {
		return nil
	}
	// A schema's own numbers are floats, so the value's were too. But as floats, two long IDs
	// may be equal, which uniqueItems refuses.
	var exact any
	if hasLongNumber(data) && Decode(data, &exact) == nil && resolved.Validate(exact) == nil {
		return nil
	}
	return errors.New(noise().ReplaceAllString(err.Error(), ""))
}
