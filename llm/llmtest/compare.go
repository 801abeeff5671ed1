package llmtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/internal/chat"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// This file compares a request with a recorded one that has another hash.

// A wording is the text of a request, as far as a recording keeps it, line by line.
type wording []line

type line struct {
	role llm.Role // empty for what describes a tool
	text string
}

// unescaped undoes what earlier releases did to a tool's JSON result.
var unescaped = strings.NewReplacer(`\u0026`, "&", `\u003c`, "<", `\u003e`, ">")

func wordingOf(req *llm.Request) wording {
	var w wording
	add := func(role llm.Role, text string) {
		for written := range strings.Lines(unescaped.Replace(text)) {
			if written = strings.TrimRightFunc(written, unicode.IsSpace); written != "" {
				w = append(w, line{role: role, text: written})
			}
		}
	}
	for _, m := range req.Messages {
		add(m.Role, m.Content)
		for _, call := range m.ToolCalls {
			if chat.HasBrokenArguments(call) {
				call.Arguments = ""
			}
			add(m.Role, call.Name+" "+schema.Canonical(call.Arguments))
		}
		add(m.Role, strings.Repeat("(image)", len(m.Images)))
	}
	for _, tool := range req.Tools {
		add("", tool.Name+"\n"+tool.Description)
	}
	return w
}

// textOf returns the lines of a role, each between line breaks.
func (w wording) textOf(role llm.Role) string {
	var text strings.Builder
	for _, l := range w {
		if l.role == role {
			text.WriteString("\n" + l.text + "\n")
		}
	}
	return text.String()
}

func (w wording) String() string {
	texts := make([]string, len(w))
	for i, l := range w {
		texts[i] = l.text
	}
	return strings.Join(texts, "\n")
}

// usersWords returns the pieces of w that are not the library's. One that starts or ends
// a line has that line break, so that it does not pass for a part of a longer text.
func (w wording) usersWords() (pieces wording) {
	const sentence = 25 // bytes of the library's, by which a tool's result is known to be its own
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for _, l := range w {
		between := prompt.Between("\n" + l.text + "\n")
		if l.role == llm.RoleTool && len(l.text)-len(strings.Join(between, "")) >= sentence {
			continue
		}
		for _, piece := range between {
			if len(between) == 1 || strings.ContainsFunc(piece, isWord) {
				pieces = append(pieces, line{role: l.role, text: strings.Trim(piece, " ")})
			}
		}
	}
	return pieces
}

// holds reports whether w has the pieces, in their roles and their order.
func (w wording) holds(pieces wording) bool {
	unread := map[llm.Role]string{}
	for _, piece := range pieces {
		text, begun := unread[piece.role]
		if !begun {
			text = w.textOf(piece.role)
		}
		_, rest, found := strings.Cut(text, piece.text)
		if !found {
			return false
		}
		unread[piece.role] = rest
	}
	return true
}

// without returns the lines of w that other lacks, or has less often.
func (w wording) without(other wording) wording {
	left := make(map[line]int, len(other))
	for _, l := range other {
		left[l]++
	}
	return slices.DeleteFunc(slices.Clone(w), func(l line) bool {
		left[l]--
		return left[l] >= 0
	})
}

// schemasAgree reports whether two schemas may be one type's, derived in two ways: they have the
// same properties, and no keyword has another value.
func schemasAgree(was, is json.RawMessage) bool {
	var a, b map[string]json.RawMessage
	if json.Unmarshal(was, &a) != nil || json.Unmarshal(is, &b) != nil {
		isScalar := func(raw json.RawMessage) bool { return len(raw) > 0 && raw[0] != '{' && raw[0] != '[' }
		return !isScalar(was) || !isScalar(is) || sameJSON(was, is)
	}
	var wrapped [2]struct{ Answer json.RawMessage }
	_, _ = json.Unmarshal(a["properties"], &wrapped[0]), json.Unmarshal(b["properties"], &wrapped[1]) // most have none
	if wrapped[0].Answer != nil && wrapped[1].Answer != nil && !sameJSON(a["required"], b["required"]) {
		return schemasAgree(wrapped[0].Answer, wrapped[1].Answer) // whether reasoning comes first is the library's choice
	}
	for keyword, value := range a {
		if !schemasAgree(value, b[keyword]) {
			return false
		}
	}
	var names [2]map[string]json.RawMessage
	_, _ = json.Unmarshal(a["properties"], &names[0]), json.Unmarshal(b["properties"], &names[1]) // most have none
	return maps.EqualFunc(names[0], names[1], func(_, _ json.RawMessage) bool { return true })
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
	case !schemasAgree(was.Schema, is.Schema):
		return "schema"
	case len(was.Tools) > 0 && len(is.Tools) > 0 && !slices.EqualFunc(was.Tools, is.Tools, toolsAgree):
		return "tools' schemas"
	case was.Temperature != nil && is.Temperature != nil && *was.Temperature != *is.Temperature:
		return "temperature"
	case was.Seed != nil && is.Seed != nil && *was.Seed != *is.Seed:
		return "seed"
	case was.Effort != "" && is.Effort != "" && was.Effort != is.Effort:
		return "effort"
	}
	return ""
}

func toolsAgree(was, is llm.ToolSpec) bool { return schemasAgree(was.Parameters, is.Parameters) }

func sameJSON(a, b any) bool {
	first, _ := json.Marshal(a) // what cannot be written cannot be recorded either
	second, _ := json.Marshal(b)
	return string(first) == string(second)
}

// reworded returns the nearest of the older calls from which req differs only in the library's own
// words, or nil. A difference that lies before the kept messages cannot be seen, and is put down
// to the library only if trustsUnseen.
func reworded(calls []*call, req llm.Request, trustsUnseen bool) *call {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return !c.OlderPrompts })
	if len(calls) == 0 {
		return nil
	}
	kept, _ := keptOf(req)
	is := wordingOf(&kept)
	usersWords := is.usersWords()
	return nearest(calls, is, func(c *call, was wording) bool {
		if !was.holds(usersWords) || changedSetting(&c.Request, &kept) != "" {
			return false
		}
		// Where the library has nothing new to say, it is the user who has left something out.
		isShortened := len(is.without(was)) == 0 && len(was.without(is).usersWords()) > 0
		return !isShortened && (trustsUnseen || !sameJSON(c.Request, kept))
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
	added, removed := textutil.Line(is.without(was).String(), 300), textutil.Line(was.without(is).String(), 300)
	switch setting := changedSetting(&c.Request, &kept); {
	case added != "" || removed != "":
		return fmt.Sprintf("it has %q instead of %q", added, removed)
	case setting != "":
		return "it differs in its " + setting
	case !sameJSON(c.Request, kept):
		return "it differs in its sampling, its spacing or a schema"
	}
	return fmt.Sprintf("it differs in an image, or in a message before its last %d", messagesKept)
}
