package eval

import (
	"encoding/json"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
)

// This file reads lists and objects in a cell.

const pythonString = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`

var (
	aPythonString = lazy.Regexp(pythonString)
	aPythonList   = lazy.Regexp(`^\[\s*(?:(?:` + pythonString + `)\s*,?\s*)+\]$`)
	unescaped     = strings.NewReplacer(`\'`, `'`, `\"`, `"`, `\n`, "\n", `\\`, `\`)
)

// listIn reads a JSON list, or a list of strings as pandas writes it into a CSV file.
func listIn(cell string) (items []json.RawMessage, ok bool) {
	if !strings.HasPrefix(cell, "[") {
		return nil, false
	}
	if json.Unmarshal([]byte(cell), &items) == nil {
		return items, true
	}
	if !aPythonList().MatchString(cell) {
		return nil, false
	}
	for _, quoted := range aPythonString().FindAllString(cell, -1) {
		item, _ := json.Marshal(unescaped.Replace(quoted[1 : len(quoted)-1])) // a string never fails
		items = append(items, item)
	}
	return items, true
}

// textsOf returns the text of each item: a string itself, an object's member "text", and
// any other value as it is written.
func textsOf(items []json.RawMessage) []string {
	var texts []string
	for _, item := range items {
		text := string(item)
		var object struct{ Text string }
		if json.Unmarshal(item, &object) == nil && object.Text != "" {
			text = object.Text
		}
		_ = json.Unmarshal(item, &text) // only a string changes it
		texts = append(texts, strings.TrimSpace(text))
	}
	return texts
}

// memberNames returns those of a JSON object, in the order in which they are written.
func memberNames(object string) (names []string) {
	dec := json.NewDecoder(strings.NewReader(object))
	if open, _ := dec.Token(); open != json.Delim('{') {
		return nil
	}
	for dec.More() {
		token, _ := dec.Token()
		name, isName := token.(string)
		if !isName || dec.Decode(new(json.RawMessage)) != nil {
			break
		}
		names = append(names, name)
	}
	return names
}

func isObject(text string) bool { return strings.HasPrefix(text, "{") && json.Valid([]byte(text)) }
