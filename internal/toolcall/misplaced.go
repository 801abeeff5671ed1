package toolcall

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/llm"
)

var saysNothingFound = regexp.MustCompile(`(?i)\b(no such|not (be )?found|not_found|unknown|(not|n't) (exist|find)|` +
	`no \w+( \w+)? (found|with|for|named|called|match\w*)|no (match|result|record)\w*|invalid|not (a )?valid|404)\b|` +
	`^(null|\[\]|\{\})$`)

// FoundNothing reports whether a tool's result says that there is nothing by the given arguments.
func FoundNothing(result string) bool {
	const longest = 300 // bytes; more is something
	return len(result) <= longest && saysNothingFound.MatchString(result)
}

// SkippedStep returns the parameter of a call whose value looks as if another tool should
// have found it first, or "". Known is all that the model has been told, and others are the
// tools that it has not tried.
//
// One of those must take something else, and the question must not give the value as what
// the call takes it for. Then the signs are that the question names what that tool takes, that
// the tool's name has the kind of ID in it, that the value is a code which nobody gave, or that
// it is words where an ID belongs.
func SkippedStep(call llm.ToolCall, question, known string, others []llm.ToolSpec) string {
	var arguments map[string]any
	if json.Unmarshal([]byte(call.Arguments), &arguments) != nil {
		return ""
	}
	var otherNames, inToolNames []string
	for _, tool := range others {
		for _, p := range parameters(tool.Parameters) {
			if _, isOwn := arguments[p.name]; p.required && !isOwn {
				otherNames = append(otherNames, p.name)
				inToolNames = append(inToolNames, wordsOf(tool.Name)...)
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
		if namesAs(question, value, name) {
			continue
		}
		hasDigit := strings.ContainsFunc(value, unicode.IsDigit)
		isInvented := hasDigit && (isID(name) || isText && !strings.Contains(value, " ")) && !strings.Contains(known, value)
		hasFinder := isID(name) && slices.Contains(inToolNames, wordsOf(name)[0])
		isWords := isID(name) && (!hasDigit || strings.Contains(value, " "))
		if namesOther || hasFinder || isInvented || isWords {
			return name
		}
	}
	return ""
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}

func isID(parameter string) bool { return slices.Contains(wordsOf(parameter), "id") }
