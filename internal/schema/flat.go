package schema

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/reasoning/reasoning/internal/textutil"
)

// A flat schema is an object of plain values with no further rules, as that of most tools
// is. What fits it can be seen without the validator, at a tenth of the cost.
type flat struct {
	Type       string
	Required   []string
	Properties map[string]struct{ Type, Description string }

	Description          string
	AdditionalProperties *bool
}

// flatOf returns nil for a schema that says anything more.
func flatOf(raw json.RawMessage) *flat {
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.DisallowUnknownFields()
	if f := new(flat); dec.Decode(f) == nil && f.Type == "object" && len(f.Required) < 64 {
		return f
	}
	return nil
}

// surelyFits may say no to what fits: the validator has the last word, and the reasons.
func (f *flat) surelyFits(data []byte) bool {
	if f == nil || len(data) == 0 || data[0] != '{' || !json.Valid(data) {
		return false
	}
	missing := uint64(1)<<len(f.Required) - 1
	for name, value := range Items(data) {
		name = name[1 : len(name)-1]
		if bytes.IndexByte(name, '\\') >= 0 || !isOfType(value, f.Properties[string(name)].Type) {
			return false
		}
		if i := slices.IndexFunc(f.Required, func(required string) bool { return required == string(name) }); i >= 0 {
			missing &^= 1 << i
		}
	}
	return missing == 0
}

func isOfType(value []byte, kind string) bool {
	switch kind {
	case "string":
		return value[0] == '"'
	case "boolean":
		return value[0] == 't' || value[0] == 'f'
	case "integer":
		return len(value) < 100 && isPlainNumber(value) && bytes.IndexByte(value, '.') < 0
	case "number":
		return len(value) < 100 && isPlainNumber(value)
	}
	return false
}

// isPlainNumber reports whether a valid JSON value is a number with no exponent.
func isPlainNumber(value []byte) bool {
	return !slices.ContainsFunc(value, func(c byte) bool { return !textutil.IsDigit(c) && c != '-' && c != '.' })
}
