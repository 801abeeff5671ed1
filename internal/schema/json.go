package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file finds JSON in what a model wrote, and reads and writes it as text.

// FindJSON returns the last outermost object in a reply or, if there is none, the list that is plainly
// its answer. It looks past thinking, prose and code fences, and repairs slips that have one reading.
// JSON that was cut off is never completed.
func FindJSON(reply string) (json.RawMessage, bool) {
	if json.Valid([]byte(reply)) {
		return json.RawMessage(strings.TrimSpace(reply)), true
	}
	_, text := textutil.SplitThinking(reply)
	var object json.RawMessage
	var lists []placedList
	whole := text
	for failures := 0; failures < 8; {
		i := strings.IndexAny(text, "{[")
		if i < 0 {
			break
		}
		raw, n := ScanJSON(text[i:])
		switch {
		case n == 0 && strings.HasPrefix(strings.TrimLeft(text[i+1:], " \t\r\n[{"), `"`):
			return nil, false // cut off, and what is inside it is not the reply
		case n == 0:
			failures, n = failures+1, 1
		case raw == nil:
		case raw[0] == '{':
			object = raw
		default:
			lists = append(lists, placeList(raw, whole[:len(whole)-len(text)+i], text[i+n:]))
		}
		text = text[i+n:]
	}
	if object == nil {
		object = plainList(lists)
	}
	return object, object != nil
}

// A placedList is a JSON array, with where it stands in a reply.
type placedList struct {
	raw        json.RawMessage
	hasOwnLine bool
	isSetApart bool // it has a line, or all that follows a colon on one
}

func placeList(raw json.RawMessage, before, after string) placedList {
	before, after = strings.TrimRight(before, " \t*`"), strings.TrimLeft(after, " \t\r.*`")
	endsLine := after == "" || after[0] == '\n'
	hasOwnLine := endsLine && (before == "" || strings.HasSuffix(before, "\n"))
	return placedList{raw: raw, hasOwnLine: hasOwnLine, isSetApart: hasOwnLine || endsLine && strings.HasSuffix(before, ":")}
}

var footnote = lazy.Regexp(`^\[\d\d?\]$`)

// plainList returns the last list, if it is set apart or no other differs, and else nil.
// Footnotes such as [2] do not count after a list that has a line of its own.
func plainList(lists []placedList) json.RawMessage {
	for _, list := range slices.Backward(lists) {
		if list.hasOwnLine {
			return list.raw
		}
		if !footnote().Match(list.raw) {
			break
		}
	}
	if len(lists) == 0 {
		return nil
	}
	last := lists[len(lists)-1]
	differs := func(other placedList) bool { return !bytes.Equal(other.raw, last.raw) }
	if !last.isSetApart && slices.ContainsFunc(lists, differs) {
		return nil
	}
	return last.raw
}

// ScanJSON reads the object or array that s starts with, and returns its length, or
// 0 if it does not end. The JSON is nil if it is beyond repair.
//
// It repairs single quotes, bare keys, trailing commas, Python's True, False and
// None, and raw newlines and stray backslashes in strings.
func ScanJSON(s string) (raw json.RawMessage, n int) {
	var out []byte
	for i, depth := 0, 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"' || c == '\'':
			if out, i = appendString(out, s, i); i < 0 {
				return nil, 0
			}
		case c == '{' || c == '[':
			out, depth = append(out, c), depth+1
		case c == '}' || c == ']':
			if n := len(out); n > 0 && out[n-1] == ',' {
				out = out[:n-1]
			}
			if out, depth = append(out, c), depth-1; depth > 0 {
				continue
			}
			if !json.Valid(out) {
				out = nil
			}
			return out, i + 1
		case isWordByte(c):
			end := i
			for end < len(s) && isWordByte(s[end]) {
				end++
			}
			out, i = appendWord(out, s[i:end], strings.HasPrefix(strings.TrimLeft(s[end:], " "), ":")), end-1
		case c != ' ' && c != '\n' && c != '\r' && c != '\t':
			out = append(out, c)
		}
	}
	return nil, 0
}

func isWordByte(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 || c == '_' }

func appendWord(out []byte, word string, isKey bool) []byte {
	if len(out) > 0 && isWordByte(out[len(out)-1]) {
		out = append(out, ' ') // "1 2" must not become 12
	}
	switch {
	case isKey:
		word = `"` + word + `"`
	case word == "True" || word == "False":
		word = strings.ToLower(word)
	case word == "None":
		word = "null"
	}
	return append(out, word...)
}

// appendString copies the string that opens at s[i], and returns the offset of
// its closing quote, or -1. A string that has two readings is left invalid.
func appendString(out []byte, s string, i int) ([]byte, int) {
	quote := s[i]
	var hasStray, mayHaveCommand bool
	out = append(out, '"')
	for i++; i < len(s); i++ {
		switch c := s[i]; {
		case c == quote && hasStray && mayHaveCommand: // its writer did not escape, so \times may be no tab
			return append(out, '\\'), i
		case c == quote:
			return append(out, '"'), i
		case c == '\\' && i+1 < len(s) && s[i+1] == '\'':
			out, i = append(out, '\''), i+1
		case c == '\\' && i+1 < len(s) && strings.IndexByte(`"\/bfnrtu`, s[i+1]) >= 0:
			mayHaveCommand = mayHaveCommand || commandName().MatchString(s[i+1:min(len(s), i+3)])
			out, i = append(out, c, s[i+1]), i+1
		case c == '\\' || c == '"':
			out, hasStray = append(out, '\\', c), hasStray || c == '\\'
		case c < ' ':
			out = append(out, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		default:
			out = append(out, c)
		}
	}
	return out, -1
}

// commandName matches what follows a backslash, if that may be an escape or the start of a name.
var commandName = lazy.Regexp(`^[bfnrt][a-z]`)

// swallowedBackslash matches a control character before a letter, in a place where text has none.
var swallowedBackslash = lazy.Regexp(strings.Join([]string{
	`(^|[^\\])(\\\\)*\\(b|f|u0008|u000c)[a-z]`, // a backspace or a form feed, anywhere
	`\w \\[tr][a-z]`, // a tab or a return after a word and a blank
	`\W\$([^$"]*[^$"\\])?\\[nrt][a-z][^$"]*\w[})]*\$[^\w({]`, // any within a formula
}, "|"))

// HasSwallowedBackslash reports whether valid JSON has a control character where LaTeX such as \frac was meant.
func HasSwallowedBackslash(value string) bool {
	return strings.Contains(value, `\`) && swallowedBackslash().MatchString(value)
}
