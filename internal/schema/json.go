package schema

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
)

// This file finds JSON in what a model wrote, and reads and writes it as text.

// FindJSON returns the last outermost object in a reply or, if there is none, the last array;
// one on lines of its own comes before one within a sentence, which may be a citation. It looks past thinking, prose and code fences, and repairs slips
// that have one reading. JSON that was cut off is never completed.
func FindJSON(reply string) (json.RawMessage, bool) {
	if json.Valid([]byte(reply)) {
		return json.RawMessage(strings.TrimSpace(reply)), true
	}
	_, text := textutil.SplitThinking(reply)
	var object, array, arrayInSentence json.RawMessage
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
		case standsAlone(whole[:len(whole)-len(text)+i], text[i+n:]):
			array = raw
		default:
			arrayInSentence = raw
		}
		text = text[i+n:]
	}
	for _, raw := range []json.RawMessage{object, array, arrayInSentence} {
		if raw != nil {
			return raw, true
		}
	}
	return nil, false
}

// standsAlone reports whether a value starts its line or follows a colon, and ends that line.
func standsAlone(before, after string) bool {
	before, after = strings.TrimRight(before, " \t*`"), strings.TrimLeft(after, " \t\r.*`")
	starts := before == "" || strings.ContainsAny(before[len(before)-1:], "\n:")
	return starts && (after == "" || after[0] == '\n')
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
// its closing quote, or -1.
func appendString(out []byte, s string, i int) ([]byte, int) {
	quote := s[i]
	escapes := `"\/bfnrtu`
	if hasStrayBackslash(s[i+1:], quote) { // its writer did not escape, so \frac and \times are no controls either
		escapes = `"\`
	}
	out = append(out, '"')
	for i++; i < len(s); i++ {
		switch c := s[i]; {
		case c == quote:
			return append(out, '"'), i
		case c == '\\' && i+1 < len(s) && s[i+1] == '\'':
			out, i = append(out, '\''), i+1
		case c == '\\' && i+1 < len(s) && (strings.IndexByte(escapes, s[i+1]) >= 0 || isPlainEscape(s[i+1:])):
			out, i = append(out, c, s[i+1]), i+1
		case c == '\\' || c == '"':
			out = append(out, '\\', c)
		case c < ' ':
			out = append(out, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		default:
			out = append(out, c)
		}
	}
	return out, -1
}

// hasStrayBackslash reports whether a string that ends at quote has a backslash that JSON does not allow.
func hasStrayBackslash(s string, quote byte) bool {
	for i := 0; i+1 < len(s) && s[i] != quote; i++ {
		if s[i] == '\\' {
			if i++; strings.IndexByte(`"'\/bfnrtu`, s[i]) < 0 {
				return true
			}
		}
	}
	return false
}

// isPlainEscape reports whether what follows a backslash is an escape, and cannot be the name of a command.
func isPlainEscape(s string) bool {
	return strings.IndexByte("nrt/", s[0]) >= 0 && (len(s) == 1 || s[1]-'a' >= 26)
}

// swallowedBackslash matches a backspace or a form feed before a letter, and a tab or a return before one between dollars.
var swallowedBackslash = regexp.MustCompile(`(^|[^\\])(\\\\)*\\(b|f|u0008|u000c)[a-z]|\$([^$"]*[^$"\\])?\\[tr][a-z][^$"]*\$\D`)

// HasSwallowedBackslash reports whether valid JSON has a control character where LaTeX such as \frac was meant.
func HasSwallowedBackslash(value string) bool {
	return strings.Contains(value, `\`) && swallowedBackslash.MatchString(value)
}
