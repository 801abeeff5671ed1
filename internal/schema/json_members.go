package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"math/big"
	"slices"
	"strings"
)

// This file looks into valid JSON without decoding it, which a tool loop would otherwise
// spend most of its time on.

// Items yields the items of a valid list with no names, or the members of a valid object
// with their names in quotation marks, all as they are written.
func Items(data []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		var name []byte
		depth, start := 0, 0
		for i := 0; i < len(data); i++ {
			c := data[i]
			if c == '"' {
				for i++; data[i] != '"'; i++ {
					if data[i] == '\\' {
						i++
					}
				}
			}
			if depth == 1 && (c == ':' || c == ',' || c == '}' || c == ']') {
				piece := bytes.TrimSpace(data[start:i])
				if start = i + 1; c == ':' {
					name = piece
				} else if len(piece) > 0 && !yield(name, piece) {
					return
				}
			}
			switch c {
			case '{', '[':
				if depth++; depth == 1 {
					start = i + 1
				}
			case '}', ']':
				depth--
			}
		}
	}
}

// Canonical returns JSON in a form that ignores spacing, escapes, the order of members, those
// that are null, the spelling of numbers, and the quotes around a number. Other text stays as it is.
func Canonical(text string) string {
	data := []byte(cmp.Or(strings.TrimSpace(text), "{}"))
	if !json.Valid(data) {
		return text
	}
	return string(appendCanonical(make([]byte, 0, len(data)+16), data, 0))
}

// maxMemberDepth is where a value is taken as it is, since each level is read again.
const maxMemberDepth = 16

func appendCanonical(out, value []byte, depth int) []byte {
	var s string
	switch {
	case value[0] == '"' && bytes.IndexByte(value, '\\') >= 0 && json.Unmarshal(value, &s) == nil:
		return append(append(append(out, '"'), escaper.Replace(s)...), '"')
	case value[0] == '-' || value[0]-'0' < 10:
		return append(append(append(out, '"'), plainNumber(string(value))...), '"')
	case value[0] != '{' && value[0] != '[' || depth == maxMemberDepth:
		return append(out, value...)
	}
	items := make([][2][]byte, 0, 8)
	for name, item := range Items(value) {
		if bytes.IndexByte(name, '\\') >= 0 {
			name = appendCanonical(nil, name, depth)
		}
		if name == nil || string(item) != "null" {
			items = append(items, [2][]byte{name, item})
		}
	}
	slices.SortStableFunc(items, func(a, b [2][]byte) int { return bytes.Compare(a[0], b[0]) })
	out = append(out, value[0])
	for _, item := range items {
		out = append(appendCanonical(append(out, item[0]...), item[1], depth+1), ',')
	}
	return append(out, value[len(value)-1])
}

// plainNumber writes a number with no exponent and no needless zeros, unless it is outlandish.
func plainNumber(number string) string {
	_, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	if !strings.ContainsAny(number, ".eE") || len(number) > 400 || len(exponent) > 3 {
		return number
	}
	exact, _ := new(big.Rat).SetString(number) // it is valid JSON
	digits, _ := exact.FloatPrec()
	return exact.FloatString(digits)
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
