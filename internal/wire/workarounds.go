package wire

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/llm"
)

// A Workaround is one change that gets a request past a model's refusal. Its Name identifies it.
type Workaround struct {
	Name  string
	Scope Scope

	option     string // the one that it leaves out
	mostTokens int    // the limit that it sets
}

// A Scope is the set of requests for which a workaround is remembered.
//
// A workaround about a field holds only for the value that was refused. The words of a refusal cannot
// be trusted to say whether all values are at fault, and one caller's value must never change what
// is sent for another's.
type Scope int

// The scopes.
const (
	ForOneCall Scope = iota
	ForModel
	ForShape // requests with one effort that use the same features, such as tools and images
	ForSchema
	forSampling // the temperature with top_p
	forSeed
	forStop
	forMaxTokens
	forTools
	forOption
)

// These workarounds are the same in every protocol. A [Learner] applies them to the request.
var (
	NoTemperature   = Workaround{Name: "no temperature", Scope: forSampling}
	NoTopP          = Workaround{Name: "no top_p", Scope: forSampling}
	NoEffort        = Workaround{Name: "no effort", Scope: ForShape}
	noSeed          = Workaround{Name: "no seed", Scope: forSeed}
	noLogProbs      = Workaround{Name: "no log probabilities", Scope: ForShape}
	noForcedTool    = Workaround{Name: "no forced tool", Scope: ForShape}
	noStrictTools   = Workaround{Name: "no strict tools", Scope: forTools}
	noSignatures    = Workaround{Name: "no signatures", Scope: ForOneCall}
	oneSystemPrompt = Workaround{Name: "one system prompt", Scope: ForModel}
)

// These are shared too, but each protocol applies them itself.
var (
	NoSchema = Workaround{Name: "schema in the prompt", Scope: ForSchema}
	// ThinksUnasked marks a model that has thought without being asked to. Some show that only on request.
	ThinksUnasked = Workaround{Name: "thinks unasked", Scope: ForModel}
	noStop        = Workaround{Name: "no stop strings", Scope: forStop}
)

// Doubtful says that none of the other workarounds of a call is to be remembered.
var Doubtful = Workaround{Name: "doubtful", Scope: ForOneCall}

func withoutOption(name string) Workaround {
	return Workaround{Name: "no option " + name, Scope: forOption, option: name}
}

func atMost(tokens int) Workaround {
	return Workaround{Name: "at most " + strconv.Itoa(tokens) + " tokens", Scope: forMaxTokens, mostTokens: tokens}
}

// Workarounds are all that is known of how a model takes one request.
type Workarounds []Workaround

// Has reports whether ws has any of some.
func (ws Workarounds) Has(some ...Workaround) bool {
	return slices.ContainsFunc(ws, func(w Workaround) bool {
		return slices.ContainsFunc(some, func(other Workaround) bool { return other.Name == w.Name })
	})
}

// AddIf adds some if a condition holds.
func (ws *Workarounds) AddIf(holds bool, some ...Workaround) {
	if holds {
		*ws = append(*ws, some...)
	}
}

// Stops returns the stop strings to send, of which a server takes only so many, and no blank ones.
// All are applied locally too.
func (ws Workarounds) Stops(req llm.Request, most int) (stops []string) {
	for _, stop := range req.Stop {
		if len(stops) < most && strings.TrimSpace(stop) != "" && !ws.Has(noStop) {
			stops = append(stops, stop)
		}
	}
	return stops
}

// fit returns req as the model takes it, and names what was asked for and is not sent.
func (ws Workarounds) fit(req llm.Request, defaultMaxTokens int) (sent llm.Request, warnings []string) {
	sent = req
	sent.MaxTokens = cmp.Or(req.MaxTokens, defaultMaxTokens)
	leaveOut := func(wasSet bool, what string) {
		if wasSet {
			warnings = append(warnings, LeftOut(what))
		}
	}
	for _, w := range ws {
		switch w.Name {
		case NoTemperature.Name:
			leaveOut(sent.Temperature != nil, "a temperature")
			sent.Temperature = nil
		case NoTopP.Name:
			leaveOut(sent.TopP != nil, "top_p")
			sent.TopP = nil
		case NoEffort.Name:
			leaveOut(sent.Effort != "", "this effort")
			sent.Effort = ""
		case noSeed.Name:
			leaveOut(sent.Seed != nil, "a seed")
			sent.Seed = nil
		case noForcedTool.Name:
			leaveOut(true, "a forced choice of tool")
			sent.ToolChoice = ""
		case noStrictTools.Name:
			leaveOut(true, "strict decoding of these tools")
			sent.Tools = withoutStrict(sent.Tools)
		case noLogProbs.Name:
			sent.LogProbs = 0
		case noSignatures.Name:
			sent.Messages = withoutSignatures(sent.Messages)
		case oneSystemPrompt.Name:
			sent.Messages = WithOneSystemPrompt(sent.Messages)
		}
		switch w.Scope {
		case forOption:
			leaveOut(true, w.option)
			sent.Options = maps.Clone(sent.Options)
			delete(sent.Options, w.option)
		case forMaxTokens:
			sent.MaxTokens = min(sent.MaxTokens, w.mostTokens)
		}
	}
	if sent.MaxTokens < req.MaxTokens {
		warnings = append(warnings, "the model writes at most "+strconv.Itoa(sent.MaxTokens)+" tokens, so the limit was lowered")
	}
	if len(req.Schema) > 0 && ws.Has(NoSchema) {
		warnings = append(warnings, "the model does not enforce a schema, so it was put in the prompt")
	}
	return sent, warnings
}

func withoutStrict(tools []llm.ToolSpec) []llm.ToolSpec {
	tools = slices.Clone(tools)
	for i := range tools {
		tools[i].Strict = false
	}
	return tools
}

// ParallelCalls is the option of OpenAI's that clients of the gateway send to any model.
const ParallelCalls = "parallel_tool_calls"

// LeftOut is the warning for a part of a request that the server did not get.
func LeftOut(what string) string { return "the model does not take " + what + ", so it was left out" }

// LeastThinking is a warning too.
const LeastThinking = "the model cannot stop thinking, so it was asked to think as little as it can"
