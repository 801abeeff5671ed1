package js

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning"
)

// An outcome is how a program has ended.
type outcome struct {
	// Value is the JSON of its variable "answer" or its last expression, or empty if it has neither.
	Value   string
	Printed string
	// FlawInLastLine says why the last line that it printed would not do as an answer.
	FlawInLastLine string
	Error          string
}

// accident matches what JavaScript writes into a string in place of a value that it does not have.
var accident = regexp.MustCompile(`\b(NaN|undefined|Infinity)\b|\[object \w+\]|\d\.\d{14,}e\+\d+`)

// evaluation returns the answer of a program that has run to its end.
func (o outcome) evaluation(code string) (reasoning.Evaluation, error) {
	printed := strings.TrimSpace(o.Printed)
	result := reasoning.Evaluation{Printed: strings.TrimSpace(printed[strings.LastIndexByte(printed, '\n')+1:])}
	value := cmp.Or(o.Value, result.Printed)
	switch {
	case value == "" || o.Value == "null":
		return result, errors.New("it has no result; end it with `const answer = …`")
	case o.Value == "" && o.FlawInLastLine != "":
		return result, errors.New(o.FlawInLastLine)
	}
	if found := accident.FindString(value); found != "" && !strings.Contains(code, found) {
		return result, fmt.Errorf("the result has %s in it", found)
	}

	result.Answer = value
	if json.Valid([]byte(value)) {
		result.Answer, result.JSON = plainly(value), value
	}
	return result, nil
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
