package toolcall

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// This file reads values as JSON, Python and their mixtures write them, and returns JSON.

// A reader is a place in a reply. After a failure it stands where it gave up.
type reader struct {
	text  string
	at    int
	depth int
	tools []llm.ToolSpec
}

const (
	maxDepth = 64
	blanks   = " \t\r\n"
)

func (r *reader) rest() string { return r.text[r.at:] }

// skip moves past any of the given bytes.
func (r *reader) skip(set string) { r.at = len(r.text) - len(strings.TrimLeft(r.rest(), set)) }

// take moves past blanks, and past prefix if it comes next.
func (r *reader) take(prefix string) bool {
	r.skip(blanks)
	found := strings.HasPrefix(r.rest(), prefix)
	if found {
		r.at += len(prefix)
	}
	return found
}

// ahead returns as much as a pattern is shown, which keeps the work at each place bounded.
func (r *reader) ahead() string { return r.text[r.at:min(len(r.text), r.at+200)] }

// match moves past what an anchored pattern matches, and returns its groups, or nil.
func (r *reader) match(pattern *regexp.Regexp) []string {
	groups := pattern.FindStringSubmatch(r.ahead())
	if groups != nil {
		r.at += len(groups[0])
	}
	return groups
}

func quote(text string) string {
	quoted, _ := textutil.MarshalJSON(text) // a string always encodes
	return string(quoted)
}

// value reads a literal.
func (r *reader) value() (string, bool) {
	r.depth++
	defer func() { r.depth-- }()
	switch {
	case r.depth > maxDepth:
		return "", false
	case r.take("{"):
		return r.braced()
	case r.take("dict("):
		return r.keywords(")", nil)
	case r.take("["):
		return r.list("]")
	case r.take("("):
		return r.list(")")
	}
	if text, opened, closed := r.quoted(); opened {
		return quote(text), closed
	}
	return r.bare()
}

// items calls read for each item up to the closing bracket.
func (r *reader) items(closing string, read func() bool) bool {
	for !r.take(closing) {
		if !read() {
			return false
		}
		if !r.take(",") {
			return r.take(closing)
		}
	}
	return true
}

func (r *reader) list(closing string) (string, bool) {
	var values []string
	ok := r.items(closing, func() bool {
		value, ok := r.value()
		values = append(values, value)
		return ok
	})
	return "[" + strings.Join(values, ",") + "]", ok
}

var bareKey = lazy.Regexp(`^([\pL\pN_$][\pL\pN_$.-]*)\s*[:=]`)

// key reads a member's name and the sign after it. If there is none, r does not move.
func (r *reader) key() (string, bool) {
	r.skip(blanks)
	start := r.at
	if groups := r.match(bareKey()); groups != nil && !strings.HasPrefix(r.rest(), "//") {
		return groups[1], true
	}
	r.at = start
	if name, _, closed := r.quoted(); closed && (r.take(":") || r.take("=")) {
		return name, true
	}
	r.at = start
	return "", false
}

// braced reads an object, or one of Python's sets, after its opening brace.
func (r *reader) braced() (string, bool) {
	start := r.at
	_, isObject := r.key()
	isObject = isObject || r.take("}")
	r.at = start
	if !isObject {
		return r.list("}")
	}
	return r.keywords("}", nil)
}

// keywords reads named values as an object. One without a name is the parameter's in its place.
func (r *reader) keywords(closing string, params []parameter) (string, bool) {
	var members []string
	ok := r.items(closing, func() bool {
		name, named := r.key()
		if !named && len(members) >= len(params) {
			return false
		}
		if !named {
			name = params[len(members)].name
		}
		value, ok := r.value()
		members = append(members, quote(name)+":"+value)
		return ok
	})
	return "{" + strings.Join(members, ",") + "}", ok
}

// quotations are the ways in which a string is delimited, the longer before their beginnings.
var quotations = [...]struct {
	opening, closing string
	escapes          bool
}{
	{`"""`, `"""`, true},
	{`'''`, `'''`, true},
	{`"`, `"`, true},
	{`'`, `'`, true},
	{`r"`, `"`, false},
	{`r'`, `'`, false},
	{`“`, `”`, false},
	{`<|"|>`, `<|"|>`, false},
	{`<escape>`, `<escape>`, false},
}

// quoted reads a string, if one opens here.
func (r *reader) quoted() (text string, opened, closed bool) {
	for _, q := range quotations {
		if !r.take(q.opening) {
			continue
		}
		var b strings.Builder
		for r.at < len(r.text) {
			switch {
			case strings.HasPrefix(r.rest(), q.closing) && !r.atApostrophe():
				r.at += len(q.closing)
				return b.String(), true, true
			case q.escapes && r.text[r.at] == '\\':
				b.WriteString(r.escape())
			default:
				b.WriteByte(r.text[r.at])
				r.at++
			}
		}
		return "", true, false
	}
	return "", false, false
}

// atApostrophe reports whether a single quote is inside a word, as in 'McDonald's'.
func (r *reader) atApostrophe() bool {
	rest := r.rest()
	return len(rest) > 1 && rest[0] == '\'' && (rest[1]|0x20)-'a' < 26
}

var (
	unicodeEscapes = lazy.Regexp(`^\\u([dD][89abAB][[:xdigit:]]{2})\\u([[:xdigit:]]{4})|^\\u([[:xdigit:]]{4})`)
	shortEscapes   = map[string]string{
		`\n`: "\n", `\t`: "\t", `\r`: "\r", `\b`: "\b", `\f`: "\f", `\\`: `\`, `\/`: "/", `\"`: `"`, `\'`: "'",
	}
)

// escape reads what a backslash begins. An unknown one stays, as it does in Python.
func (r *reader) escape() string {
	if text, ok := shortEscapes[r.text[r.at:min(len(r.text), r.at+2)]]; ok {
		r.at += 2
		return text
	}
	groups := r.match(unicodeEscapes())
	if groups == nil {
		r.at++
		return `\`
	}
	var units []uint16
	for _, digits := range groups[1:] {
		if unit, err := strconv.ParseUint(digits, 16, 16); err == nil {
			units = append(units, uint16(unit))
		}
	}
	return string(utf16.Decode(units))
}

var (
	constants = map[string]string{
		"true": "true", "True": "true", "false": "false", "False": "false", "null": "null", "None": "null",
	}
	pythonNumber = lazy.Regexp(`^[-+]?(\d+(_\d{3})*\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
)

// bare reads a value without quotes: a constant, a number, or else text.
func (r *reader) bare() (string, bool) {
	start, open := r.at, 0
	for ; r.at < len(r.text) && r.text[r.at] != '\n'; r.at++ {
		c := r.text[r.at]
		closes := c == ')' || c == ']' || c == '}'
		if open == 0 && (closes || c == ',') {
			break
		}
		if closes {
			open--
		} else if c == '(' || c == '[' || c == '{' {
			open++
		}
	}
	word := strings.TrimSpace(r.text[start:r.at])
	isPlaceholder := word == "" || word == "..." || word == "…" || word[0] == '<'
	name, _, hasArguments := strings.Cut(word, "(")
	isResultOfCall := hasArguments && find(name, r.tools) != nil
	return bareValue(word), !isPlaceholder && !isResultOfCall && open == 0
}

func bareValue(word string) string {
	if constant, ok := constants[word]; ok {
		return constant
	}
	if digits, closed := strings.CutSuffix(word, `"`); closed && pythonNumber().MatchString(digits) {
		word = digits // a habit of ending the last value with a quote
	}
	if !pythonNumber().MatchString(word) {
		return quote(word)
	}
	number := strings.TrimSuffix(strings.TrimPrefix(strings.ReplaceAll(word, "_", ""), "+"), ".")
	if sign, fraction, ok := strings.Cut(number, "."); ok && (sign == "" || sign == "-") {
		number = sign + "0." + fraction
	}
	if !json.Valid([]byte(number)) { // such as the postcode 01234
		return quote(word)
	}
	return number
}
