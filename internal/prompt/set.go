package prompt

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Defaults returns the default prompts by name, in a new map.
func Defaults() map[string]string {
	texts := make(map[string]string, len(table))
	for name, entry := range table {
		texts[name] = entry.Text
	}
	return texts
}

func entryNamed(name string) (Entry, error) {
	entry, ok := table[name]
	if !ok {
		names := slices.Sorted(maps.Keys(table))
		return Entry{}, errorf("there is no prompt named %q; use one of %s", name, strings.Join(names, ", "))
	}
	return entry, nil
}

// A Set is the default prompts with some of them replaced. A nil Set replaces none.
type Set struct{ replaced map[string]string }

// NewSet returns the defaults with the given replacements, or says what is wrong with one.
func NewSet(replaced map[string]string) (*Set, error) {
	for _, name := range slices.Sorted(maps.Keys(replaced)) {
		if err := Check(name, replaced[name]); err != nil {
			return nil, err
		}
	}
	return &Set{replaced: replaced}, nil
}

// Check says what is wrong with text as a replacement for a prompt. One that is [Retired] takes any.
func Check(name, text string) error {
	if Retired(name) {
		return nil
	}
	entry, err := entryNamed(name)
	if err != nil || text == entry.Text {
		return err
	}
	return entry.check(`the prompt "`+name+`"`, text)
}

// Digest identifies the prompts in effect, with some replacements and instructions. A replacement
// that equals its default changes nothing.
func Digest(replaced map[string]string, instructions string) string {
	texts := Defaults()
	maps.Copy(texts, replaced)
	h := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if !Retired(name) {
			fmt.Fprintf(h, "%s %d %s", name, len(texts[name]), texts[name])
		}
	}
	fmt.Fprint(h, instructions)
	return hex.EncodeToString(h.Sum(nil)[:8])
}

// Replaces reports whether s has a replacement for the named prompt.
func (s *Set) Replaces(name string) bool {
	_, ok := s.replaced[name]
	return ok
}

// Prompt returns the prompt of the given name with its values filled in. Every
// placeholder that it has needs one, and every value must be one that it can take.
func (s *Set) Prompt(name string, values Values) (string, error) {
	if s == nil {
		s = &Set{}
	}
	entry, err := entryNamed(name)
	if err != nil {
		return "", err
	}
	if !entry.takes(values) {
		return "", errorf("the values %v do not fit the prompt %q; %s",
			slices.Sorted(maps.Keys(values)), name, listPlaceholders(entry.placeholders()))
	}
	template, ok := s.replaced[name]
	if !ok {
		template = entry.Text
	}
	return entry.fill(template, values), nil
}

// takes reports whether values has the placeholders of e's text, and none that e does not allow.
func (e Entry) takes(values Values) bool {
	for name := range values {
		if !slices.Contains(strings.Fields(e.Allows), name) && !strings.Contains(e.Text, "{"+name+"}") {
			return false
		}
	}
	for rest := range strings.SplitSeq(e.Text, "{") {
		name := leadingName(rest)
		if _, given := values[name]; isName(name) && !given {
			return false
		}
	}
	return true
}

func isName(text string) bool {
	return text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_") == ""
}
