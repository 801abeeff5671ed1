package schema

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
)

// This file checks and compares the arguments of calls to tools.

// WholeArguments returns a call's arguments as JSON, for which none are an empty object.
func WholeArguments(written string) string { return cmp.Or(strings.TrimSpace(written), "{}") }

// CheckArguments holds arguments to a tool's parameters, and corrects what has one plain meaning.
func CheckArguments(parameters json.RawMessage, written string) (json.RawMessage, error) {
	s, err := Parse(parameters)
	if err != nil {
		return nil, err
	}
	return s.Coerce([]byte(WholeArguments(written)))
}

// A CallKey identifies a call, whatever the spelling of its JSON.
type CallKey struct{ name, arguments string }

// KeyOfCall returns the key for a call to the named tool.
func KeyOfCall(name, arguments string) CallKey {
	return CallKey{name: name, arguments: Canonical(arguments)}
}

// Arguments are those of one call. They are decoded only if they have to be compared.
type Arguments struct {
	Written    string
	Parameters json.RawMessage
	// Decode, if set, returns what the tool's function would be given, or nil.
	Decode func(json.RawMessage) any

	value any
}

// Equal reports whether the tool's function would be given the same value for a and b.
func (a *Arguments) Equal(b *Arguments) bool {
	return a.Written == b.Written || reflect.DeepEqual(a.decoded(), b.decoded())
}

func (a *Arguments) decoded() any {
	if a.value != nil {
		return a.value
	}
	args, err := CheckArguments(a.Parameters, a.Written)
	if err != nil {
		args = json.RawMessage(a.Written)
	} else if a.Decode != nil {
		a.value = a.Decode(args)
	}
	if a.value == nil {
		a.value = Canonical(string(args))
	}
	return a.value
}
