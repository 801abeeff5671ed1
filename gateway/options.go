package gateway

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// This file decides which members of a request reach the model's server. They go under the
// operator's key, so only those that are listed do.

// memberRules are those of one API.
type memberRules struct {
	fields        []string          // that the gateway reads itself, or has no use for
	refused       map[string]string // beside needsStoredState, with the reason
	ignoresOthers bool              // as the API's own server does
}

// replyOptions change only how one reply is written.
var replyOptions = slices.Concat(runstate.ThinkingOptions, strings.Fields(
	// sampling
	"top_k min_p top_a typical_p tfs_z top_n_sigma mirostat mirostat_eta mirostat_tau dynatemp_range dynatemp_exponent "+
		"xtc_probability xtc_threshold min_keep samplers do_sample random_seed logit_bias allowed_token_ids bad_words "+
		// penalties
		"frequency_penalty presence_penalty repetition_penalty repeat_penalty repeat_last_n penalize_newline length_penalty "+
		"dry_multiplier dry_base dry_allowed_length dry_penalty_last_n dry_sequence_breakers "+
		// the form of the reply
		"grammar json_schema guided_choice guided_regex guided_json guided_grammar guided_whitespace_pattern structured_outputs "+
		"stop_token_ids include_stop_str_in_output skip_special_tokens spaces_between_special_tokens "+
		"include_reasoning verbosity parallel_tool_calls "+
		// the prompt
		"num_ctx num_keep n_keep add_generation_prompt continue_final_message safe_prompt"))

// hints change no reply, so they are left out. Those of the second line say how Ollama loads a model.
var hints = strings.Fields("user metadata client_metadata safety_identifier prompt_cache_key prompt_cache_retention cache_prompt usage " +
	"num_gpu main_gpu num_thread num_batch use_mmap use_mlock low_vram numa f16_kv")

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

// takeMembers puts in req.Options those members that may go on, and refuses the request if
// any other could change the reply.
func (x *exchange) takeMembers(req *llm.Request, members rawObject, rules memberRules) error {
	for _, name := range slices.Sorted(maps.Keys(members)) {
		value := members[name]
		// Servers refuse this one on a call without tools.
		isIdle := name == wire.ParallelCalls && (len(req.Tools) == 0 || req.ToolChoice == "none")
		if listed(rules.fields, name) || string(value) == "null" || isIdle {
			continue
		}
		passes, err := x.passes(name, value, rules)
		if err != nil {
			return err
		}
		if passes {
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
	refusal := rules.refused[lower]
	if !x.inProcess { // or else what is stored is the program's own
		refusal += needsStoredState[lower]
	}
	switch {
	case slices.Contains(x.h.Options, name):
		return true, nil
	case refusal != "" && !isOff(value):
		return false, badRequest("the gateway cannot honour %s, since %s%s", name, refusal, orAllow(name))
	case refusal != "" || rules.ignoresOthers:
		return false, nil
	case x.inProcess || shapesOneReply(name, value):
		return true, nil
	case slices.Contains(hints, name):
		return false, nil
	}
	name = textutil.Line(name, 60)
	return false, badRequest("the gateway does not pass %s on, since it could raise the cost of a request or reach beyond it; "+
		"leave it out%s", name, orAllow(name))
}

func orAllow(name string) string {
	return ", or have the operator set --allow-option " + name + " (Handler.Options)"
}

func shapesOneReply(name string, value json.RawMessage) bool {
	switch name {
	case "service_tier":
		return slices.Contains([]string{`"auto"`, `"default"`, `"flex"`}, string(value))
	case "chat_template_kwargs": // some servers take a whole template from among its variables
		var variables rawObject
		return json.Unmarshal(value, &variables) == nil && variables["chat_template"] == nil
	}
	return slices.Contains(replyOptions, name)
}

// isOff reports whether a value asks for nothing.
func isOff(value json.RawMessage) bool {
	return slices.Contains([]string{"false", "[]", "0", `""`}, string(value))
}
