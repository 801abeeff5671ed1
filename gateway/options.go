package gateway

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// This file decides which members of a request reach the model's server. They go under the
// operator's key, so only those that are listed do. The lists of refusals guard nothing more:
// they are for members that a client must not think were honoured.

// memberRules are those of one API.
type memberRules struct {
	fields       []string          // that the gateway reads itself
	refused      map[string]string // beside needsStoredState, with the reason
	takesOptions bool              // its clients send settings for sampling among the members
}

// samplingOptions change only how one reply is written.
var samplingOptions = strings.Fields("top_k min_p top_a typical_p tfs_z mirostat mirostat_eta mirostat_tau " +
	"frequency_penalty presence_penalty repetition_penalty repeat_penalty repeat_last_n penalize_newline logit_bias " +
	"num_ctx num_keep verbosity parallel_tool_calls service_tier")

// hints change no reply, so they are left out with no warning.
var hints = strings.Fields("user metadata client_metadata safety_identifier prompt_cache_key prompt_cache_retention")

const storesNothing = "it stores no responses; leave that out, and send the whole conversation as the input"

// needsStoredState is refused on every route, since any of them may lead to a server that has some.
var needsStoredState = map[string]string{
	"store":                storesNothing,
	"previous_response_id": storesNothing,
	"conversation":         storesNothing,
	"background":           "it stores no responses; stream the reply instead",
	"prompt":               "it stores no prompts; send the text as the instructions",
	"cached_content":       "it stores no prompts; send the text itself",
	"container":            "it runs no code; leave that out",
	"mcp_servers":          "it reaches no server of a client's; give the tools themselves",
}

// costlyOptions would multiply a call's cost, or get round its limits, on some server.
var costlyOptions = strings.Fields("n best_of n_cmpl n_predict num_predict max_tokens max_completion_tokens max_output_tokens max_new_tokens " +
	"min_tokens ignore_eos models route fallbacks plugins web_search_options extra_body provider api_base base_url api_key")

// takeMembers puts in req.Options those members that may go on. It refuses the request or warns
// of the others.
func (x *exchange) takeMembers(req *llm.Request, members rawObject, rules memberRules) error {
	for _, name := range slices.Sorted(maps.Keys(members)) {
		value := members[name]
		if listed(rules.fields, name) || string(value) == "null" {
			continue
		}
		passes, err := x.passes(name, value, rules)
		if err != nil {
			return err
		}
		// Servers refuse this one on a call without tools.
		isIdle := name == wire.ParallelCalls && (len(req.Tools) == 0 || req.ToolChoice == "none")
		if passes && !isIdle {
			if req.Options == nil {
				req.Options = map[string]any{}
			}
			req.Options[name] = value
		}
	}
	return nil
}

func (x *exchange) passes(name string, value json.RawMessage, rules memberRules) (bool, error) {
	lower := strings.ToLower(name)
	reason := needsStoredState[lower] + rules.refused[lower]
	switch {
	case slices.Contains(x.h.Options, name):
		return true, nil
	case rules.takesOptions && isCostly(lower, value):
		return false, badRequest("the gateway does not pass %s on, since it could raise the cost of a request; leave it out", name)
	case rules.takesOptions && (x.ownKey || slices.Contains(samplingOptions, name)):
		return true, nil
	case reason != "" && !isOff(value):
		return false, badRequest("the gateway cannot honour %s, since %s", name, reason)
	case reason == "" && !slices.Contains(hints, name) && len(x.warnings) < maxWarnings:
		x.warnings = append(x.warnings, plain.Line(name, 60)+" was left out")
	}
	return false, nil
}

const maxWarnings = 20

func isCostly(name string, value json.RawMessage) bool {
	if name == "service_tier" {
		return !slices.Contains([]string{`"auto"`, `"default"`, `"flex"`}, string(value))
	}
	return slices.Contains(costlyOptions, name)
}

// isOff reports whether a value asks for nothing.
func isOff(value json.RawMessage) bool {
	return slices.Contains([]string{"false", "[]", "0", `""`}, string(value))
}
