package llmtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// This file compares a request with a recorded one that has another hash.

// A wording is the text of a request, as far as a recording keeps it, line by line.
type wording []string

func wordingOf(req *llm.Request) wording {
	var w wording
	add := func(text string) {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" {
				w = append(w, line)
			}
		}
	}
	for _, m := range req.Messages {
		add(m.Content)
		for _, call := range m.ToolCalls {
			add(call.Name)
		}
		for range m.Images {
			add("(image)")
		}
	}
	for _, tool := range req.Tools {
		add(tool.Name + "\n" + tool.Description)
		w = append(w, propertyNames(tool.Parameters)...)
	}
	return append(w, propertyNames(req.Schema)...)
}

// propertyNames returns the part of a schema that stays when the library derives it in another way.
func propertyNames(schema json.RawMessage) (names []string) {
	var parts struct {
		Properties map[string]json.RawMessage
		Items      json.RawMessage
	}
	if json.Unmarshal(schema, &parts) != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(parts.Properties)) {
		names = append(append(names, name), propertyNames(parts.Properties[name])...)
	}
	return append(names, propertyNames(parts.Items)...)
}

func (w wording) String() string { return "\n" + strings.Join(w, "\n") + "\n" }

// usersWords returns the pieces of w that are not the library's. One that starts or ends
// a line has that line break, so that it does not pass for a part of a longer text.
func (w wording) usersWords() (pieces []string) {
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for _, line := range w {
		between := prompt.Between("\n" + line + "\n")
		for _, piece := range between {
			if len(between) == 1 || strings.ContainsFunc(piece, isWord) {
				pieces = append(pieces, strings.Trim(piece, " "))
			}
		}
	}
	return pieces
}

// holds reports whether w has the pieces, in their order.
func (w wording) holds(pieces []string) bool {
	text := w.String()
	for _, piece := range pieces {
		at := strings.Index(text, piece)
		if at < 0 {
			return false
		}
		text = text[at+len(strings.TrimSuffix(piece, "\n")):]
	}
	return true
}

// without returns the lines of w that other lacks.
func (w wording) without(other wording) wording {
	has := make(map[string]bool, len(other))
	for _, line := range other {
		has[line] = true
	}
	return slices.DeleteFunc(slices.Clone(w), func(line string) bool { return has[line] })
}

// changedSetting names a setting of the user's in which two requests differ, or returns "".
// One that the library fills in for some models counts only if both have it.
func changedSetting(was, is *llm.Request) string {
	switch {
	case was.Model != is.Model:
		return "model"
	case was.MaxTokens != is.MaxTokens:
		return "limit on tokens"
	case was.ToolChoice != is.ToolChoice || !reflect.DeepEqual(was.TopP, is.TopP) || !sameJSON(was.Options, is.Options):
		return "options"
	case was.Temperature != nil && is.Temperature != nil && *was.Temperature != *is.Temperature:
		return "temperature"
	case was.Seed != nil && is.Seed != nil && *was.Seed != *is.Seed:
		return "seed"
	case was.Effort != "" && is.Effort != "" && was.Effort != is.Effort:
		return "effort"
	}
	return ""
}

func sameJSON(a, b any) bool {
	first, _ := json.Marshal(a) // what cannot be written cannot be recorded either
	second, _ := json.Marshal(b)
	return string(first) == string(second)
}

// reworded returns the nearest of the older calls from which req differs only in the library's own words, or nil.
func reworded(calls []*call, req llm.Request) *call {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return !c.OlderPrompts })
	if len(calls) == 0 {
		return nil
	}
	kept, earlier := keptOf(req)
	is := wordingOf(&kept)
	usersWords := is.usersWords()
	wordedEarlier := slices.ContainsFunc(req.Messages[:earlier], func(m llm.Message) bool {
		return len(prompt.Between(m.Content)) > 1
	})
	return nearest(calls, is, func(c *call, was wording) bool {
		if !was.holds(usersWords) || changedSetting(&c.Request, &kept) != "" {
			return false
		}
		// Where the library has nothing new to say, it is the user who has changed something.
		onlyShorter := len(is.without(was)) == 0 && len(was.without(is)) > 0
		changedEarlier := !wordedEarlier && sameJSON(c.Request, kept)
		return !onlyShorter && !changedEarlier
	})
}

// nearest returns the call that fits and has the least text that differs from is, or nil.
func nearest(calls []*call, is wording, fits func(*call, wording) bool) (best *call) {
	least := 0
	for _, c := range calls {
		was := wordingOf(&c.Request)
		if !fits(c, was) {
			continue
		}
		if distance := len(was.without(is).String()) + len(is.without(was).String()); best == nil || distance < least {
			best, least = c, distance
		}
	}
	return best
}

// difference says how req differs from the nearest of some calls.
func difference(calls []*call, req llm.Request) string {
	kept, _ := keptOf(req)
	is := wordingOf(&kept)
	c := nearest(calls, is, func(*call, wording) bool { return true })
	was := wordingOf(&c.Request)
	added, removed := plain.Line(is.without(was).String(), 300), plain.Line(was.without(is).String(), 300)
	switch setting := changedSetting(&c.Request, &kept); {
	case added != "" || removed != "":
		return fmt.Sprintf("it has %q instead of %q", added, removed)
	case setting != "":
		return "it differs in its " + setting
	case !sameJSON(c.Request.Tools, kept.Tools) || !sameJSON(c.Request.Schema, kept.Schema):
		return "it differs in a schema"
	case !sameJSON(c.Request, kept):
		return "it differs in its sampling, its spacing or a tool call"
	}
	return fmt.Sprintf("it differs in an image, or in a message before its last %d", messagesKept)
}
