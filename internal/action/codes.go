package action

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

// RightUse returns what a call that has failed should have been, if it had only the number of a
// code in the question, or a value that the question gives as the parameter of another tool.
func RightUse(call llm.ToolCall, question string, tools []llm.ToolSpec) (Use, bool) {
	var arguments map[string]any
	_ = json.Unmarshal([]byte(call.Arguments), &arguments) // the tool has said what is wrong
	names := slices.Sorted(maps.Keys(arguments))
	for _, found := range aCode.FindAllStringSubmatch(question, mostCodes) {
		code, number := found[0], found[1]
		at := slices.IndexFunc(names, func(name string) bool { return arguments[name] == code || arguments[name] == number })
		if at < 0 {
			continue
		}
		made := Use{Code: code, Parameter: names[at], Tool: call.Name}
		isNamed := func(parameter string) bool { return namesAs(question, code, parameter) }
		if named, ok := firstUse(code, tools, isNamed); ok && !isNamed(made.Parameter) {
			return named, true
		}
		if arguments[made.Parameter] == number {
			return made, true
		}
	}
	return Use{}, false
}

// MistakenForValue returns the use of a code in a tool's result, if a reply gives its number
// as a quantity, and one of the untried tools takes it by the name that it has there.
func MistakenForValue(reply, result string, untried []llm.ToolSpec) (Use, bool) {
	for _, found := range aCode.FindAllStringSubmatch(result, mostCodes) {
		code, number := found[0], found[1]
		isQuantity := strings.Contains(reply, number) && !strings.Contains(reply, code)
		if !isQuantity || strings.Count(result, number) > 1 {
			continue
		}
		before, _, _ := strings.Cut(result, code)
		before = strings.TrimRight(before, `"':= `)
		isNamed := func(parameter string) bool { return strings.HasSuffix(before, parameter) }
		if use, ok := firstUse(code, untried, isNamed); ok {
			return use, true
		}
	}
	return Use{}, false
}

// firstUse returns the first required parameter of the tools that fits.
func firstUse(code string, tools []llm.ToolSpec, fits func(parameter string) bool) (Use, bool) {
	for _, tool := range tools {
		for _, p := range parameters(tool.Parameters) {
			if p.required && fits(p.name) {
				return Use{Code: code, Parameter: p.name, Tool: tool.Name}, true
			}
		}
	}
	return Use{}, false
}

// namesAs reports whether a question says what an ID is, as "order ORD-7" does for order_id.
func namesAs(question, id, parameter string) bool {
	words := wordsOf(parameter)
	return len(words) > 0 && strings.Contains(strings.ToLower(question), strings.ToLower(words[0]+" "+id))
}
