package prompt

import (
	"maps"
	"slices"
	"strings"
)

// A Table is one version of the default prompts, by name.
type Table map[string]Entry

// Versions has the tables, version 1 first.
var Versions = []Table{V1, V2}

// Texts returns the prompts by name, in a new map.
func (t Table) Texts() map[string]string {
	texts := make(map[string]string, len(t))
	for name, entry := range t {
		texts[name] = entry.Text
	}
	return texts
}

// with returns a copy of t with other texts for some prompts.
func (t Table) with(texts map[string]string) Table {
	next := maps.Clone(t)
	for name, text := range texts {
		entry := next[name]
		entry.Text = text
		next[name] = entry
	}
	return next
}

func (t Table) entry(name string) (Entry, error) {
	entry, ok := t[name]
	if !ok {
		names := slices.Sorted(maps.Keys(t))
		return Entry{}, errorf("there is no prompt named %q; use one of %s", name, strings.Join(names, ", "))
	}
	return entry, nil
}

// A Set is a table with some of its prompts replaced. A nil Set is [V1] as it stands.
type Set struct {
	table    Table
	replaced map[string]string
}

// NewSet returns table with the given replacements, or says what is wrong with one.
func NewSet(table Table, replaced map[string]string) (*Set, error) {
	if len(replaced) == 0 {
		return &Set{table: table}, nil
	}
	for _, name := range slices.Sorted(maps.Keys(replaced)) {
		entry, err := table.entry(name)
		if err != nil {
			return nil, err
		}
		if replaced[name] == entry.Text {
			continue
		}
		if err := entry.check(`the prompt "`+name+`"`, replaced[name]); err != nil {
			return nil, err
		}
	}
	return &Set{table: table, replaced: replaced}, nil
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
		s = &Set{table: V1}
	}
	entry, err := s.table.entry(name)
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
