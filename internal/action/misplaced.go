package action

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/llm"
)

// SkippedStep returns the parameter of a call whose value looks as if another tool should
// have found it first, or "". Known is all that the model has been told, and others are the
// tools that it has not tried.
//
// One of those must take something else. Then the signs are that the question names what
// that tool takes, or that the value is a code which nobody gave, or words where an ID belongs.
func SkippedStep(call llm.ToolCall, question, known string, others []llm.ToolSpec) string {
	var arguments map[string]any
	if json.Unmarshal([]byte(call.Arguments), &arguments) != nil {
		return ""
	}
	var otherNames []string
	for _, tool := range others {
		for _, p := range parameters(tool.Parameters) {
			if _, isOwn := arguments[p.name]; p.required && !isOwn {
				otherNames = append(otherNames, p.name)
			}
		}
	}
	if len(otherNames) == 0 {
		return ""
	}
	asked := wordsOf(question)
	namesOther := slices.ContainsFunc(otherNames, func(name string) bool {
		words := wordsOf(name)
		return len(words) > 0 && len(words[0]) > 2 && slices.Contains(asked, words[0])
	})
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		value, isText := arguments[name].(string)
		if !isText {
			value = fmt.Sprint(arguments[name])
		}
		hasDigit := strings.ContainsFunc(value, unicode.IsDigit)
		isInvented := hasDigit && (isID(name) || isText && !strings.Contains(value, " ")) && !strings.Contains(known, value)
		if namesOther || isInvented || isID(name) && (!hasDigit || strings.Contains(value, " ")) {
			return name
		}
	}
	return ""
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}

func isID(parameter string) bool { return slices.Contains(wordsOf(parameter), "id") }
