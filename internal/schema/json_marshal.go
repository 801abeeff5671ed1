package schema

import (
	"bytes"
	"encoding/json"
)

// Marshal is json.Marshal for text that a model or a person reads: it leaves <, > and & as they are.
func Marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSpace(out.Bytes()), err
}
