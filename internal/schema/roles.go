package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
)

// This file has what a type says of its fields beyond their form: which are sets, which are not voted
// on, and which must be quoted.

const (
	roleTag     = "reasoning"
	roleKeyword = "x-reasoning" // the same in a schema
)

// A Role describes a field, and those within it. The nil Role says nothing.
type Role struct {
	// IsSet marks a list whose order and repeats do not count.
	IsSet bool
	// NoVote marks a value that samples need not agree on.
	NoVote bool
	// IsQuote marks text that must stand in the source.
	IsQuote bool

	members map[string]*Role
	others  *Role // of a list's items, or a map's values
}

// Member returns the role of an object's member.
func (r *Role) Member(name string) *Role {
	if r == nil {
		return nil
	}
	if member, isDeclared := r.members[name]; isDeclared {
		return member
	}
	return r.others
}

// IsVoted reports whether samples are compared on the value.
func (r *Role) IsVoted() bool { return r == nil || !r.NoVote }

func (r *Role) isQuote() bool { return r != nil && r.IsQuote }

func (r *Role) item() *Role {
	if r == nil {
		return nil
	}
	return r.others
}

// with returns a copy of r that has the roles of a tag too.
func (r *Role) with(tag string) (*Role, error) {
	if tag == "" {
		return r, nil
	}
	tagged := Role{}
	if r != nil {
		tagged = *r
	}
	for word := range strings.SplitSeq(tag, ",") {
		switch strings.TrimSpace(word) {
		case "set":
			tagged.IsSet = true
		case "novote":
			tagged.NoVote = true
		case "quote":
			tagged.IsQuote = true
		default:
			return nil, fmt.Errorf("%q is no role; use set, novote or quote", word)
		}
	}
	return &tagged, nil
}

var errNotText = errors.New("only text can be quoted; add a string that holds the words which give this value")

// isScalar reports whether t is a number or a truth value, or points to one.
func isScalar(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Float64
}

// RolesFor reads the tags of T.
func RolesFor[T any]() (*Role, error) {
	return rolesOfType(reflect.TypeFor[T](), map[reflect.Type]*Role{})
}

func rolesOfType(t reflect.Type, known map[reflect.Type]*Role) (role *Role, err error) {
	if role, isKnown := known[t]; isKnown {
		return role, nil
	}
	switch t.Kind() { //nolint:exhaustive // the others hold no fields
	case reflect.Pointer:
		if t.Name() != "" { // it may point to itself
			known[t] = nil
		}
		return rolesOfType(t.Elem(), known)
	case reflect.Slice, reflect.Array, reflect.Map:
		role = &Role{}
		known[t] = role
		role.others, err = rolesOfType(t.Elem(), known)
	case reflect.Struct:
		role = &Role{members: map[string]*Role{}}
		known[t] = role
		for _, m := range membersOf(t) {
			inner, err := rolesOfType(m.Type, known)
			if err == nil {
				role.members[m.name], err = inner.with(m.Tag.Get(roleTag))
			}
			if err == nil && role.members[m.name].isQuote() && isScalar(m.Type) {
				err = errNotText
			}
			if err != nil {
				return nil, fmt.Errorf("field %s: %w", m.Name, err)
			}
		}
	}
	return role, err
}

// Roles reads the keyword "x-reasoning" in s, its properties and its items. Anywhere else it is an error.
func (s *Schema) Roles() (*Role, error) {
	unread := strings.Count(string(s.JSON), `"`+roleKeyword+`":"`)
	role, err := rolesOfSchema(s.JSON, 0, &unread)
	if err == nil && unread > 0 {
		return nil, fmt.Errorf("%q is read in properties and items, and not behind $ref or anyOf; move it there", roleKeyword)
	}
	return role, err
}

func rolesOfSchema(raw json.RawMessage, depth int, unread *int) (role *Role, err error) {
	o, isSchema := parse(raw)
	if !isSchema || depth > maxDialectDepth {
		return nil, nil
	}
	role = &Role{members: map[string]*Role{}}
	properties, _ := parse(o.get("properties"))
	for _, property := range properties {
		if role.members[property.name], err = rolesOfSchema(property.value, depth+1, unread); err != nil {
			return nil, fmt.Errorf("property %s: %w", property.name, err)
		}
	}
	if role.others, err = rolesOfSchema(o.get("items"), depth+1, unread); err != nil {
		return nil, err
	}
	if o.get(roleKeyword) != nil {
		*unread--
	}
	role, err = role.with(textutil.JSONText(o.get(roleKeyword)))
	if role.isQuote() && slices.Contains([]string{"number", "integer", "boolean"}, textutil.JSONText(o.get("type"))) {
		return nil, errNotText
	}
	return role, err
}

// Key returns a form of a JSON value that is the same for those that agree. Case and outer
// blanks do not count in a string, nor does a member that is null.
func (r *Role) Key(value string) string {
	var decoded any
	if Decode([]byte(value), &decoded) != nil {
		return value
	}
	return r.keyOf(decoded)
}

func (r *Role) keyOf(value any) string {
	var parts []string
	switch v := value.(type) {
	case string:
		return fmt.Sprintf("%q", strings.ToLower(strings.TrimSpace(v)))
	case json.Number:
		return plainNumber(string(v))
	case []any:
		for _, item := range v {
			parts = append(parts, r.item().keyOf(item))
		}
		if r != nil && r.IsSet {
			slices.Sort(parts)
			parts = slices.Compact(parts)
		}
		return "[" + strings.Join(parts, ",") + "]"
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if member := r.Member(name); member.IsVoted() && v[name] != nil {
				parts = append(parts, fmt.Sprintf("%q:%s", name, member.keyOf(v[name])))
			}
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	return fmt.Sprint(value)
}

// Fields returns the values in a JSON object that are voted on, by their paths, each as its [Role.Key].
// A list is one value. For anything but an object it returns nil.
func (r *Role) Fields(value string) map[string]Field {
	var object map[string]any
	if Decode([]byte(value), &object) != nil {
		return nil
	}
	fields := map[string]Field{}
	r.addFields(fields, "", object)
	return fields
}

// A Field is a value, as it is written and as it is compared.
type Field struct{ JSON, Key string }

func (r *Role) addFields(fields map[string]Field, path string, object map[string]any) {
	for name, value := range object {
		member := r.Member(name)
		inner, _ := value.(map[string]any)
		switch {
		case !member.IsVoted():
		case len(inner) > 0:
			member.addFields(fields, path+name+".", inner)
		default:
			written, _ := textutil.MarshalJSON(value) // it was decoded from JSON
			fields[path+name] = Field{JSON: string(written), Key: member.keyOf(value)}
		}
	}
}

// QuotedPaths returns those of the fields that must be quoted, sorted.
func (r *Role) QuotedPaths() []string { return r.appendQuotedPaths(nil, "", map[*Role]bool{}) }

func (r *Role) appendQuotedPaths(paths []string, path string, open map[*Role]bool) []string {
	if r == nil || open[r] {
		return paths
	}
	if r.IsQuote {
		return append(paths, path)
	}
	open[r] = true
	defer delete(open, r)
	for _, name := range slices.Sorted(maps.Keys(r.members)) {
		paths = r.members[name].appendQuotedPaths(paths, strings.TrimPrefix(path+"."+name, "."), open)
	}
	return r.others.appendQuotedPaths(paths, path, open)
}

// Quotes returns the texts in a JSON value that must stand in the source.
func (r *Role) Quotes(value string) []string {
	var decoded any
	_ = Decode([]byte(value), &decoded) // what is no JSON has none
	return r.appendQuotes(nil, decoded, false)
}

func (r *Role) appendQuotes(quotes []string, value any, inQuote bool) []string {
	inQuote = inQuote || r.isQuote()
	switch v := value.(type) {
	case string:
		if inQuote {
			quotes = append(quotes, v)
		}
	case []any:
		for _, item := range v {
			quotes = r.item().appendQuotes(quotes, item, inQuote)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			quotes = r.Member(name).appendQuotes(quotes, v[name], inQuote)
		}
	}
	return quotes
}
