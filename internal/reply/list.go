package reply

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/schema"
)

// This file reads the plans that models write: lists of steps or questions, and
// subtasks that need each other.
//
// Its schemas are written out, and not derived from the types that they describe,
// because their bytes are part of the hash by which a stored call is found.

// ListSchema describes an object with one member, a list of strings.
func ListSchema(member string, least, most int) json.RawMessage {
	return fmt.Appendf(nil, `{"type":"object","properties":{%q:`+
		`{"type":"array","items":{"type":"string"},"minItems":%d,"maxItems":%d}},`+
		`"required":[%[1]q],"additionalProperties":false}`, member, least, most)
}

// ReadList reads a list of strings: JSON, by itself or as a member of an object, or
// else items as [Split] finds them.
//
// Of several lists in an object it takes the one that the request names in quotation
// marks, or else the given member, or else one with a usual name for a plan. If that
// does not decide, there is none.
func ReadList(reply, request, member string) []string {
	raw, _ := schema.FindJSON(reply)
	var object map[string]json.RawMessage
	isObject := json.Unmarshal(raw, &object) == nil && object != nil
	if isObject {
		raw = chooseList(object, request, member)
	}
	var list []string
	if json.Unmarshal(raw, &list) != nil {
		if isObject {
			return nil
		}
		list = SplitSteps(reply)
	}
	for i := range list {
		list[i] = strings.TrimSpace(list[i])
	}
	return slices.DeleteFunc(list, func(item string) bool { return strings.Trim(item, ".…") == "" })
}

var usualNames = []string{"questions", "subquestions", "sub_questions", "steps", "options", "thoughts", "plan"}

func chooseList(object map[string]json.RawMessage, request, member string) json.RawMessage {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(object)), func(name string) bool {
		return object[name][0] != '['
	})
	if len(names) > maxLists {
		return object[member]
	}
	for _, fits := range []func(name string) bool{
		func(name string) bool { return strings.Contains(request, strconv.Quote(name)) },
		func(name string) bool { return strings.EqualFold(name, member) },
		func(name string) bool { return slices.Contains(usualNames, strings.ToLower(name)) },
	} {
		fitting := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !fits(name) })
		if len(fitting) > 0 {
			names = fitting
		}
	}
	if len(names) != 1 {
		return nil
	}
	return object[names[0]]
}

// maxLists bounds how often the request is searched.
const maxLists = 64
