// Package store keeps what is to last: versioned files, and what has been learned of models.
package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"unicode/utf16"

	"github.com/reasoning/reasoning/internal/textutil"
)

// A Format is a kind of stored JSON object, which names it in its members "format" and "version".
type Format struct {
	Name string
	// Version is the one that this release writes. It reads that and every earlier one.
	Version int
	// Unescaped leaves <, > and & as they are, for a file that people read.
	Unescaped bool
}

// Marshal returns the JSON object for the struct v, with the members that name f first.
func (f Format) Marshal(v any) ([]byte, error) {
	marshal := json.Marshal
	if f.Unescaped {
		marshal = textutil.MarshalJSON
	}
	object, err := marshal(v)
	if err != nil {
		return nil, err
	}
	data := fmt.Appendf(nil, `{"format":%q,"version":%d`, f.Name, f.Version)
	if len(object) > len("{}") {
		data = append(data, ',')
	}
	return append(data, object[1:]...), nil
}

// Save writes what [Format.Marshal] returns to a file, as [Save] does.
func (f Format) Save(path string, v any) error {
	data, err := f.Marshal(v)
	if err != nil {
		return err
	}
	return Save(path, json.RawMessage(data))
}

// Unmarshal reads data into v, if it is in format f. It takes a byte order mark, as editors and
// shells write.
func (f Format) Unmarshal(data []byte, v any) error {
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
	case err != nil || head.Format != f.Name || head.Version < 1:
		return fmt.Errorf(`this is not a %s: it needs "format": %[1]q and a "version"`, f.Name)
	case head.Version > f.Version:
		return fmt.Errorf("this %s has version %d, and this release reads up to %d; upgrade the library", f.Name, head.Version, f.Version)
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("this %s is damaged: %w; restore the file or write it again", f.Name, err)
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
