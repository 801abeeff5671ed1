package answer

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file reads a set of options. Every item must be one of them: a set is never picked out of prose.

var betweenItems = lazy.Regexp(`[,;|\n，；、]| and `)

// setIn returns the options that s lists, as JSON, in the order of options.
func setIn(s string, options []Option) (string, verdict) {
	var items []string
	switch s = strings.TrimSuffix(s, "."); {
	case json.Unmarshal([]byte(s), &items) == nil && items != nil:
	case byText(clean(s), options) != "": // it may have a comma of its own
		items = []string{s}
	case strings.EqualFold(clean(s), "none"):
	default:
		items = betweenItems().Split(strings.Trim(s, "[]{}. \n"), -1)
		items = slices.DeleteFunc(items, func(item string) bool { return strings.TrimSpace(item) == "" })
		if len(items) == 0 {
			return "", skip
		}
	}

	chosen := map[string]bool{}
	for _, item := range items {
		name := itemIn(item, options)
		if name == "" {
			return "", conflict
		}
		chosen[name] = true
	}
	names := []string{}
	for _, o := range options {
		if chosen[o.Name] {
			names, chosen[o.Name] = append(names, o.Name), false
		}
	}
	list, _ := textutil.MarshalJSON(names) // strings always encode
	return string(list), found
}

func itemIn(item string, options []Option) string {
	if name := byText(item, options); name != "" {
		return name
	}
	item = clean(itemMark().ReplaceAllString(strings.TrimSpace(item), ""))
	if name := byText(item, options); name != "" {
		return name
	}
	if letter, rest := leadingLetter(item, true); rest == "" {
		return byLetter(letter, options)
	}
	return ""
}
