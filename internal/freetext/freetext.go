// Package freetext tells the free text in a JSON value, which no two samples write alike,
// from what can be compared.
package freetext

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode"
)

// explains matches the names of fields that hold an explanation, however short.
var explains = regexp.MustCompile(
	`(?i)^(\w+_)?(why|reasoning|explanation|rationale|justification|summary|notes?|comments?)$`)

// Is reports whether the value of the named field is free text, or a list with some in it.
func Is(name string, value json.RawMessage) bool {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return isFree(name, text)
	}
	var texts []string
	return json.Unmarshal(value, &texts) == nil && len(texts) > 0 && isFree(name, texts[0])
}

// isFree takes five words for prose, or three that end as a sentence does.
func isFree(name, text string) bool {
	words := len(strings.Fields(text))
	for _, r := range text {
		if unicode.In(r, unicode.Hiragana) || r == '，' || r == '。' { // these scripts have no blanks
			words++
		}
	}
	isSentence := words >= 3 && strings.ContainsAny(text[len(text)-1:], ".!?") || strings.HasSuffix(text, "。")
	isReason := strings.EqualFold(name, "reason") && words > 1 // one word is a code
	return words >= 5 || isSentence || isReason || text != "" && explains.MatchString(name)
}

// Key returns a form of a JSON value that is the same for those that agree. Case and outer
// blanks do not count in a string, nor does free text in the objects of a list.
func Key(value string) string {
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
