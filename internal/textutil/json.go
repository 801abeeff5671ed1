package textutil

import (
	"bytes"
	"encoding/json"
)

// MarshalJSON is json.Marshal for text that a model or a person reads: it leaves <, > and & as they are.
func MarshalJSON(v any) ([]byte, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSpace(out.Bytes()), err
}

// CompactJSON returns raw as encoding/json writes it by default, which is the one
// form that survives being stored, with or without indentation.
func CompactJSON(raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 {
		return nil
	}
	out, err := json.Marshal(raw)
	if err != nil {
		return raw
	}
	return out
}

// JSONText returns a JSON string's text, nothing for null, and any other value as it is written.
func JSONText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
