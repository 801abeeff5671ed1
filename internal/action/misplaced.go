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

// CountReady returns how many of a reply's calls can run now. A model that plans ahead
// writes later calls too, with a stand-in for the result of an earlier one.
func CountReady(calls []llm.ToolCall, question string) int {
	const most = 16 // calls that are looked at
	if len(calls) == 1 {
		return 1
	}
	question = strings.ToLower(question)
	idNames := map[string]string{} // the parameter that each ID has been given to
	for i, call := range calls[:min(len(calls), most)] {
		var arguments map[string]any
		_ = json.Unmarshal([]byte(call.Arguments), &arguments) // the tool will say what is wrong
		for _, name := range slices.Sorted(maps.Keys(arguments)) {
			text := fmt.Sprint(arguments[name])
			reusesID := isID(name) && idNames[text] != "" && idNames[text] != name
			if call.Name != calls[0].Name && (reusesID || describesValue(text, name) && !strings.Contains(question, strings.ToLower(text))) {
				return i
			}
			if i == 0 && isID(name) && strings.ContainsFunc(text, unicode.IsLetter) {
				idNames[text] = name
			}
		}
	}
	return len(calls)
}

// describesValue reports whether text says what a parameter's value is to be, as "the member's card" does.
func describesValue(text, parameter string) bool {
	words := wordsOf(text)
	isAbout := func(word string) bool { return slices.Contains(words, word) }
	return len(text) < 100 && !strings.ContainsFunc(text, unicode.IsDigit) &&
		(isAbout("result") || isAbout("previous") || slices.ContainsFunc(wordsOf(parameter), isAbout))
}

func isID(parameter string) bool { return slices.Contains(wordsOf(parameter), "id") }
