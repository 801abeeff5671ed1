package schema

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file tells the free text in a JSON value, which no two samples write alike,
// from what can be compared.

// explains matches the names of fields that hold an explanation, however short.
var explains = regexp.MustCompile(
	`(?i)^(\w+_)?(why|reasoning|explanation|rationale|justification|summary|notes?|comments?)$`)

// A FreeText knows the options of a schema's enums, which are never free text.
type FreeText struct{ options map[string]bool }

// FreeTextOf returns the Detector for values of a JSON Schema.
func FreeTextOf(schema json.RawMessage) FreeText {
	d := FreeText{options: map[string]bool{}}
	var decoded any
	if json.Unmarshal(schema, &decoded) == nil {
		d.addOptions(decoded, false)
	}
	return d
}

func (d FreeText) addOptions(value any, inEnum bool) {
	switch v := value.(type) {
	case string:
		d.options[v] = d.options[v] || inEnum
	case []any:
		for _, item := range v {
			d.addOptions(item, inEnum)
		}
	case map[string]any:
		for keyword, member := range v {
			d.addOptions(member, keyword == "enum")
		}
	}
}

// Is reports whether the value of the named field is free text, or a list with some in it.
func (d FreeText) Is(name string, value json.RawMessage) bool {
	var text string
	var texts []string
	if json.Unmarshal(value, &text) != nil && json.Unmarshal(value, &texts) == nil && len(texts) > 0 {
		text = texts[0]
	}
	return !d.options[text] && isFree(name, text)
}

// isFree takes five words for prose, or three that end as a sentence does, unless they are a name.
func isFree(name, text string) bool {
	words := len(strings.Fields(text))
	for _, r := range text {
		if unicode.In(r, unicode.Hiragana) || r == '，' || r == '。' { // these scripts have no blanks
			words++
		}
	}
	isSentence := words >= 3 && strings.ContainsAny(text[len(text)-1:], ".!?") || strings.HasSuffix(text, "。")
	isReason := strings.EqualFold(name, "reason") && words > 1 // one word is a code
	isProse := (words >= 5 || isSentence) && !isName(text)
	return isProse || isReason || text != "" && explains.MatchString(name)
}

// isName reports whether text is written as a title or an address is: few of its words start in lower case.
func isName(text string) bool {
	capitalised, lower := 0, 0
	for word := range strings.FieldsSeq(text) {
		first, _ := utf8.DecodeRuneInString(word)
		if unicode.IsUpper(first) {
			capitalised++
		} else if unicode.IsLower(first) {
			lower++
		}
	}
	return capitalised >= 3 && capitalised > lower
}

// ComparisonKey returns a form of a JSON value that is the same for those that agree. Case and outer
// blanks do not count in a string, nor does free text in the objects of a list.
func ComparisonKey(value string) string {
	var decoded any
	dec := json.NewDecoder(strings.NewReader(value))
	dec.UseNumber()
	if dec.Decode(&decoded) != nil {
		return value
	}
	key, _ := json.Marshal(withoutNoise(decoded, false)) // it was decoded from JSON
	return string(key)
}

func withoutNoise(value any, inList bool) any {
	switch v := value.(type) {
	case string:
		return strings.ToLower(strings.TrimSpace(v))
	case []any:
		for i := range v {
			v[i] = withoutNoise(v[i], true)
		}
	case map[string]any:
		for name, member := range v {
			if text, ok := member.(string); ok && inList && len(v) > 1 && isFree(name, text) {
				member = nil
			}
			v[name] = withoutNoise(member, inList)
		}
	}
	return value
}
