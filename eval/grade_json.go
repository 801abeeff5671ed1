package eval

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// This file grades typed answers and tool calls.

// gradeFields says of each field of the expected object whether the given one has its value.
// The fields of an object inside are named as in "address.city".
func gradeFields(given, expected string) map[string]bool {
	var got, want any
	_ = json.Unmarshal([]byte(given), &got) // what is not JSON has no field right
	_ = json.Unmarshal([]byte(expected), &want)
	fields := map[string]bool{}
	addFields(fields, "", got, want)
	return fields
}

func addFields(fields map[string]bool, path string, got, want any) {
	members, isObject := want.(map[string]any)
	if !isObject {
		fields[path] = sameValue(got, want)
		return
	}
	given, _ := got.(map[string]any)
	for name, value := range members {
		addFields(fields, strings.TrimPrefix(path+"."+name, "."), given[name], value)
	}
}

// sameValue compares JSON values. Texts may differ in case and in the space around them.
func sameValue(got, want any) bool {
	switch want := want.(type) {
	case string:
		text, isText := got.(string)
		return isText && strings.EqualFold(strings.TrimSpace(text), strings.TrimSpace(want))
	case []any:
		list, isList := got.([]any)
		return isList && slices.EqualFunc(list, want, sameValue)
	case map[string]any:
		object, isObject := got.(map[string]any)
		for name, value := range want {
			isObject = isObject && sameValue(object[name], value)
		}
		return isObject
	}
	return reflect.DeepEqual(got, want)
}

// hasFields reports whether a JSON object has all the fields of the expected one.
func hasFields(given, expected string) bool {
	return !slices.Contains(slices.Collect(maps.Values(gradeFields(given, expected))), false)
}

func hasArguments(given, expected string) bool { return expected == "" || hasFields(given, expected) }

// madeCalls reports whether a run has made each of the expected calls, or none if there are none.
// A call that waits for approval counts.
func madeCalls(trace *reasoning.Trace, expected []llm.ToolCall) bool {
	var made []llm.ToolCall
	for step := range trace.All() {
		if step.Kind == reasoning.StepTool {
			made = append(made, llm.ToolCall{Name: step.Name, Arguments: step.Input})
		}
	}
	if len(expected) == 0 {
		return len(made) == 0
	}
	// The most specific go first, so that a vague one does not use up their calls.
	byDetail := func(a, b llm.ToolCall) int { return len(b.Arguments) - len(a.Arguments) }
	for _, want := range slices.SortedStableFunc(slices.Values(expected), byDetail) {
		at := slices.IndexFunc(made, func(call llm.ToolCall) bool {
			return call.Name == want.Name && hasArguments(call.Arguments, want.Arguments)
		})
		if at < 0 {
			return false
		}
		made = slices.Delete(made, at, at+1)
	}
	return true
}

// describeCalls returns text such as `weather {"city": "Oslo"}`.
func describeCalls(calls []llm.ToolCall) string {
	if calls != nil && len(calls) == 0 {
		return "no call"
	}
	var parts []string
	for _, call := range calls {
		parts = append(parts, strings.TrimSpace(call.Name+" "+call.Arguments))
	}
	return strings.Join(parts, "; ")
}
