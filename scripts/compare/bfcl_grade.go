package main

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/llm"
)

// accepts reports whether calls are those that the row wants, in any order.
func (row bfclRow) accepts(calls []llm.ToolCall) bool {
	left := slices.Clone(calls)
	for _, wanted := range row.Calls {
		at := slices.IndexFunc(left, func(call llm.ToolCall) bool { return isWanted(call, wanted) })
		if at < 0 {
			return false
		}
		left = slices.Delete(left, at, at+1)
	}
	return len(left) == 0
}

func isWanted(call llm.ToolCall, wanted map[string]map[string]any) bool {
	var arguments map[string]any
	if err := json.Unmarshal([]byte(call.Arguments), &arguments); err != nil {
		return false
	}
	for function, allowed := range wanted {
		if toolName(function) == call.Name && hasAllowedMembers(arguments, allowed) {
			return true
		}
	}
	return false
}

// hasAllowedMembers takes a list of values for each member. One that has "" may be left out.
func hasAllowedMembers(object, allowed map[string]any) bool {
	for name := range object {
		if _, ok := allowed[name]; !ok {
			return false
		}
	}
	for name, values := range allowed {
		value, given := object[name]
		if !given {
			value = ""
		}
		choices, _ := values.([]any)
		if !slices.ContainsFunc(choices, func(choice any) bool { return matches(value, choice) }) {
			return false
		}
	}
	return true
}

// ignored are the marks in which two texts may differ.
var ignored = strings.NewReplacer(" ", "", ",", "", ".", "", "/", "", "-", "", "_", "", "*", "", "^", "")

func matches(value, choice any) bool {
	switch choice := choice.(type) {
	case string:
		text, ok := value.(string)
		return ok && strings.EqualFold(ignored.Replace(text), ignored.Replace(choice))
	case []any:
		list, ok := value.([]any)
		return ok && slices.EqualFunc(list, choice, matches)
	case map[string]any:
		object, ok := value.(map[string]any)
		return ok && hasAllowedMembers(object, choice)
	}
	return value == choice
}
