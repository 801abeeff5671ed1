package js

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/lazy"
)

// An outcome is how a program has ended.
type outcome struct {
	// Value is the JSON of its variable "answer" or its last expression, or empty if it has neither.
	Value   string
	Printed string
	// LastPrinted is what it printed last, and FlawInLastPrinted says why that would not do as an answer.
	LastPrinted, FlawInLastPrinted string
	Error                          string
}

// accident matches what JavaScript writes into a string in place of a value that it does not have.
var accident = lazy.Regexp(`\b(NaN|undefined|Infinity)\b|\[object \w+\]|\d\.\d{14,}e\+\d+`)

// evaluation returns the answer of a program that has run to its end.
func (o outcome) evaluation(code string) (reasoning.Evaluation, error) {
	result := reasoning.Evaluation{Printed: o.LastPrinted}
	value := cmp.Or(o.Value, result.Printed)
	switch {
	case value == "" || o.Value == "null":
		return result, errors.New("it has no result; end it with `const answer = …`")
	case o.Value == "" && o.FlawInLastPrinted != "":
		return result, errors.New(o.FlawInLastPrinted)
	}
	if found := accident().FindString(value); found != "" && !isQuotedIn(code, found) {
		return result, fmt.Errorf("the result has %s in it", found)
	}

	result.Answer = value
	if json.Valid([]byte(value)) {
		result.Answer, result.JSON = plainly(value), value
	}
	return result, nil
}

var aString = lazy.Regexp(`"[^"\n]*"|'[^'\n]*'`)

// isQuotedIn reports whether a word is part of a longer string in code, and so may be the program's data.
func isQuotedIn(code, word string) bool {
	return slices.ContainsFunc(aString().FindAllString(code, -1), func(quoted string) bool {
		return len(quoted) > len(word)+2 && strings.Contains(quoted, word)
	})
}

// plainly writes JSON as a person would: a string with no quotes, and a list of plain values with commas.
func plainly(value string) string {
	var text string
	if json.Unmarshal([]byte(value), &text) == nil {
		return text
	}
	if n, err := strconv.ParseFloat(value, 64); err == nil && strings.Contains(value, "e-") {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	var items []json.RawMessage
	if json.Unmarshal([]byte(value), &items) != nil || len(items) == 0 {
		return value
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = plainly(string(item))
		if item[0] == '[' || item[0] == '{' || texts[i] == "" || strings.Contains(texts[i], ",") {
			return value
		}
	}
	return strings.Join(texts, ", ")
}
