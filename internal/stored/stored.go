// Package stored reads and writes the versioned JSON files that users keep.
package stored

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unicode/utf16"
)

// Decode reads data into v if its "format" member is format and its "version"
// is from 1 to version. It takes the encodings that editors and shells save.
func Decode(data []byte, format string, version int, v any) error {
	data = UTF8(data)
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

// UTF8 returns text without its byte order mark, and converts it if it is in UTF-16.
func UTF8(data []byte) []byte {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		order, data = binary.LittleEndian, data[2:]
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		order, data = binary.BigEndian, data[2:]
	case len(data) > 3 && data[0] != 0 && data[1] == 0 && data[3] == 0:
		order = binary.LittleEndian
	case len(data) > 3 && data[0] == 0 && data[1] != 0 && data[2] == 0:
		order = binary.BigEndian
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

// Save writes v as indented JSON, for its owner's eyes only. It makes the folder if
// need be, and replaces the file in one step, so that a crash leaves either the old
// content or the new.
func Save(path string, v any) error {
	var data bytes.Buffer
	enc := json.NewEncoder(&data)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := errors.Join(enc.Encode(v), os.MkdirAll(filepath.Dir(path), 0o750)); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"*")
	if err != nil {
		return err
	}
	_, err = f.Write(data.Bytes())
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}
