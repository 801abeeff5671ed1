package gateway

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
)

// This file keeps what a strategy's reply held from a server that never made it.

// ownID matches the IDs of this package's responses and their items. OpenAI's are in hexadecimal.
var ownID = lazy.Regexp(`^[a-z]+_[A-Z2-7]{26}$`)

var errOwnResponse = badRequest("previous_response_id names a reply that a strategy made, which is stored nowhere; " +
	"send the whole conversation as the input")

// A rawObject keeps its members as they came.
type rawObject = map[string]json.RawMessage

// dropOwnParts takes them out of a request, and reports whether it had any.
func dropOwnParts(request rawObject) (changed bool) {
	var items, turns []rawObject
	if json.Unmarshal(request["input"], &items) == nil && slices.ContainsFunc(items, hasOwnID) {
		items = slices.DeleteFunc(items, func(item rawObject) bool { return hasOwnID(item) && textAt(item, "type") == "reasoning" })
		for _, item := range items {
			if hasOwnID(item) {
				delete(item, "id")
			}
		}
		request["input"], _ = json.Marshal(items) // all here came from JSON
		return true
	}
	_ = json.Unmarshal(request["messages"], &turns) // what is wrong with them is for the server to say
	for _, turn := range turns {
		var blocks []rawObject
		if json.Unmarshal(turn["content"], &blocks) == nil && slices.ContainsFunc(blocks, isOwnThinking) {
			turn["content"], _ = json.Marshal(slices.DeleteFunc(blocks, isOwnThinking))
			changed = true
		}
	}
	if changed {
		request["messages"], _ = json.Marshal(turns)
	}
	return changed
}

func hasOwnID(item rawObject) bool { return ownID().MatchString(textAt(item, "id")) }

func isOwnThinking(block rawObject) bool {
	return textAt(block, "signature") == unsigned || strings.HasPrefix(textAt(block, "data"), statePrefix)
}

// textAt returns "" for a member that is no string.
func textAt(o rawObject, name string) (text string) {
	_ = json.Unmarshal(o[name], &text)
	return text
}
