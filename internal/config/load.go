package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/lazy"

	"go.yaml.in/yaml/v3"

	"github.com/reasoning/reasoning/internal/textutil"
)

const maxBytes = 1 << 20

// Load reads a file, and refuses any key that it does not know.
func Load(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is [Load] for a file that has been read.
func Parse(path string, data []byte) (*File, error) {
	f := &File{path: path, isGenerated: bytes.Contains(data, []byte("# "+generatedMark))}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("%s is over 1 MiB; name a configuration file", path)
	}
	dec := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var doc yaml.Node
		switch err := dec.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return f, f.decode()
		case err != nil:
			return nil, f.yamlError(err)
		case doc.Content[0].ShortTag() == "!!null":
		case f.root != nil:
			return nil, f.errorAt(doc.Line, "a second document begins; keep one")
		default:
			f.root = doc.Content[0]
		}
	}
}

func (f *File) decode() error {
	if f.root == nil {
		return nil
	}
	// The version comes first, since a later one may have keys that are unknown here.
	if node := f.node("version"); node != f.root && node.Decode(&f.Version) == nil && f.Version > Version {
		return f.errorAt(node.Line, "this file has version %d, and this release reads up to %d; upgrade it", f.Version, Version)
	}
	if err := f.checkShape(f.root, reflect.TypeFor[File](), "the file", map[visit]bool{}); err != nil {
		return err
	}
	if err := f.root.Decode(f); err != nil {
		return f.yamlError(err)
	}
	return nil
}

var yamlPrefix = lazy.Regexp(`^yaml: (unmarshal errors:\s*)?`)

func (f *File) yamlError(err error) error {
	text := yamlPrefix().ReplaceAllString(err.Error(), "")
	if strings.Contains(text, "cannot start any token") {
		text += "; indent with spaces, and put a value that starts with a sign in quotation marks"
	} else if strings.Contains(text, "did not find expected") || strings.Contains(text, "not allowed in this context") {
		text += "; check the indentation there and just below, and put text that holds : or ? in quotation marks"
	}
	return fmt.Errorf("%s, %s", f.path, textutil.Line(text, 400))
}

type visit struct {
	node *yaml.Node
	as   reflect.Type
}

// checkShape holds a node to a type. The YAML package can refuse unknown keys too, but
// it names Go types where a person needs the keys that would do. No value is quoted,
// because a misplaced one may be a key.
func (f *File) checkShape(node *yaml.Node, t reflect.Type, name string, seen map[visit]bool) (err error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if seen[visit{node, t}] || node.ShortTag() == "!!null" {
		return nil
	}
	seen[visit{node, t}] = true
	switch kind := t.Kind(); {
	case kind == reflect.Slice && node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			err = cmp.Or(err, f.checkShape(item, t.Elem(), "each of "+name, seen))
		}
	case (kind == reflect.Struct || kind == reflect.Map) && node.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			err = cmp.Or(err, f.checkMember(pair[0], pair[1], t, name, seen))
		}
	case node.Kind != yaml.ScalarNode || node.Decode(reflect.New(t).Interface()) != nil || kind == reflect.Int && strings.Contains(node.Value, "."):
		err = f.errorAt(node.Line, "%s must be %s", name, describe(t))
	}
	return err
}

func (f *File) checkMember(key, value *yaml.Node, t reflect.Type, name string, seen map[visit]bool) error {
	switch {
	case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
		return f.checkShape(value, reflect.SliceOf(t), name, seen)
	case key.ShortTag() == "!!merge":
		return f.checkShape(value, t, name, seen)
	case t.Kind() == reflect.Map:
		return f.checkShape(value, t.Elem(), textutil.Line(key.Value, 60), seen)
	}
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		if tag, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); tag != "" {
			fields[tag] = field.Type
		}
	}
	switch known := fields[key.Value] != nil; {
	case !known && value.Value == "" && strings.Contains(key.Value, ":"):
		return f.errorAt(key.Line, "put a space after the colon that follows %s", textutil.Line(strings.Split(key.Value, ":")[0], 60))
	case !known && value.ShortTag() == "!!null" && strings.ContainsAny(key.Value, " ."):
		return f.errorAt(key.Line, "a comma ends a value within { }; put text that holds one in quotation marks")
	case !known:
		return f.errorAt(key.Line, "unknown key %q in %s; use one of %s", textutil.Line(key.Value, 60), name, keys(fields))
	}
	return f.checkShape(value, fields[key.Value], key.Value, seen)
}

func describe(t reflect.Type) string {
	if t == reflect.TypeFor[time.Duration]() {
		return "a time such as 90s or 5m"
	}
	return cmp.Or(map[reflect.Kind]string{
		reflect.Slice: "a list, such as [a, b]", reflect.String: "text", reflect.Bool: "true or false",
		reflect.Int: "a whole number", reflect.Int64: "a whole number", reflect.Float64: "a number, such as 0.5",
	}[t.Kind()], "a set of keys with values")
}

func keys[V any](m map[string]V) string {
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(m)), ", "), "(none)")
}

// node returns what a path of keys and indexes leads to, or the nearest thing above it.
func (f *File) node(path ...any) *yaml.Node {
	node := cmp.Or(f.root, &yaml.Node{})
	for _, step := range path {
		at := -1
		for i := range node.Content {
			if node.Kind == yaml.SequenceNode && step == i || node.Kind == yaml.MappingNode && i%2 == 1 && step == node.Content[i-1].Value {
				at = i
			}
		}
		if at < 0 {
			break
		}
		node = node.Content[at]
	}
	return node
}

func (f *File) errorAt(line int, format string, args ...any) error {
	if line == 0 { // it came from a flag
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("%s, line %d: %w", f.path, line, fmt.Errorf(format, args...))
}

// only refuses the keys of an entry that are not among those allowed for its kind.
func (f *File) only(entry *yaml.Node, kind, allowed string) error {
	for pair := range slices.Chunk(entry.Content, 2) {
		if key := pair[0]; key.ShortTag() != "!!merge" && !slices.Contains(strings.Fields(allowed), key.Value) {
			return f.errorAt(key.Line, "%s does not take %s; it takes %s", kind, key.Value, strings.Join(strings.Fields(allowed), ", "))
		}
	}
	return nil
}
