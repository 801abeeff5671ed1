package toolcall

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/llm"
)

// This file notices what a small model does wrong with a code, such as SKU-591.

// A Use is the right use of a code: as a parameter of a tool.
type Use struct{ Code, Parameter, Tool string }

// aCode matches a code, and has its number as a group.
var aCode = regexp.MustCompile(`\b[A-Za-z]{1,10}[-_]?(\d{2,30})\b`)

const mostCodes = 100 // that are looked at in a text

// FirstUse returns the use of a code that the question gives as a parameter which only one tool takes.
func FirstUse(question string, tools []llm.ToolSpec) (Use, bool) {
	const longest = 4000 // bytes; a longer question has codes that it is not about
	if len(question) > longest {
		return Use{}, false
	}
	codes := aCode.FindAllString(question, 2)
	if len(codes) != 1 {
		return Use{}, false
	}
	uses := usesOf(codes[0], tools, func(parameter string) bool { return namesAs(question, codes[0], parameter) })
	if len(uses) != 1 {
		return Use{}, false
	}
	return uses[0], true
}

// CutCode returns what a call should have been, if it has only the number of a code in the question.
func CutCode(call llm.ToolCall, question string) (Use, bool) {
	var arguments map[string]any
	_ = json.Unmarshal([]byte(call.Arguments), &arguments) // the tool has said what is wrong
	names := slices.Sorted(maps.Keys(arguments))
	for _, found := range aCode.FindAllStringSubmatch(question, mostCodes) {
		code, number := found[0], found[1]
		if at := slices.IndexFunc(names, func(name string) bool { return arguments[name] == number }); at >= 0 {
			return Use{Code: code, Parameter: names[at], Tool: call.Name}, true
		}
	}
	return Use{}, false
}

// MistakenForValue returns the use of a code in a tool's result, if a reply gives its number
// as a quantity, and one of the untried tools takes it by the name that it has there.
func MistakenForValue(reply, result string, untried []llm.ToolSpec) (Use, bool) {
	for _, found := range aCode.FindAllStringSubmatch(result, mostCodes) {
		code, number := found[0], found[1]
		isQuantity := indexWord(strings.ReplaceAll(reply, ".", " "), number) >= 0 && !strings.Contains(reply, code)
		if !isQuantity || strings.Count(result, number) > 1 {
			continue
		}
		before, _, _ := strings.Cut(result, code)
		before = strings.TrimRight(before, `"':= `)
		isNamed := func(parameter string) bool { return strings.HasSuffix(before, parameter) }
		if uses := usesOf(code, untried, isNamed); len(uses) > 0 {
			return uses[0], true
		}
	}
	return Use{}, false
}

// usesOf returns a use for each required parameter of the tools that fits.
func usesOf(code string, tools []llm.ToolSpec, fits func(parameter string) bool) (uses []Use) {
	for _, tool := range tools {
		for _, p := range parameters(tool.Parameters) {
			if p.required && fits(p.name) {
				uses = append(uses, Use{Code: code, Parameter: p.name, Tool: tool.Name})
			}
		}
	}
	return uses
}

// namesAs reports whether a question says what an ID is, as "order ORD-7" does for order_id.
func namesAs(question, id, parameter string) bool {
	words := wordsOf(parameter)
	return len(words) > 0 && strings.Contains(strings.ToLower(question), strings.ToLower(words[0]+" "+id))
}
