package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"unicode/utf16"
)

// This file reads and writes the versioned JSON files that users keep.

// Decode reads data into v if its "format" member is format and its "version"
// is from 1 to version. It takes a byte order mark, as editors and shells write.
func Decode(data []byte, format string, version int, v any) error {
	data = asUTF8(data)
	var head struct {
		Format  string
		Version int
	}
	err := json.Unmarshal(data, &head)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n"))
		return fmt.Errorf("line %d is not valid JSON: %w; restore the file or write it again", line, err)
	}
	switch {
	case err != nil || head.Format != format || head.Version < 1:
		return fmt.Errorf(`this is not a %s: it needs "format": %[1]q and a "version"`, format)
	case head.Version > version:
		return fmt.Errorf("this %s has version %d, and this release reads up to %d; upgrade the library", format, head.Version, version)
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("this %s is damaged: %w; restore the file or write it again", format, err)
	}
	return nil
}

// asUTF8 returns text without its byte order mark, and converts it if that says UTF-16.
// The core does not link golang.org/x/text, which does this elsewhere.
func asUTF8(data []byte) []byte {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		order, data = binary.LittleEndian, data[2:]
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		order, data = binary.BigEndian, data[2:]
	default:
		return bytes.TrimPrefix(data, []byte("\uFEFF"))
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}

// Compact returns raw as encoding/json writes it by default, which is the one
// form that survives being stored, with or without indentation.
func Compact(raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 {
		return nil
	}
	out, err := json.Marshal(raw)
	if err != nil {
		return raw
	}
	return out
}

// Load reads the file at path into a new T.
func Load[T any, P interface {
	*T
	json.Unmarshaler
}](path string) (*T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	v := new(T)
	if err := P(v).UnmarshalJSON(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return v, nil
}

// Marshal is json.Marshal for a file that people read: it leaves <, > and & as they are.
func Marshal(v any) ([]byte, error) {
	var data bytes.Buffer
	enc := json.NewEncoder(&data)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return data.Bytes(), err
}
