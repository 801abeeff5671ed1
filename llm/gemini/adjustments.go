package gemini

import (
	"strings"

	"google.golang.org/genai"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// adjustments are what has been learned from refusals of how a model takes one request.
type adjustments struct {
	refusedWays int // of those from waysToThink
	mostTokens  int
	noSchema    bool
}

func (c *Client) adjustmentsFor(req llm.Request) adjustments {
	known := c.workarounds.Recall(req)
	return adjustments{refusedWays: known.Shape.refusedWays, mostTokens: known.MaxTokens.mostTokens, noSchema: known.Schema.noSchema}
}

var budgets = map[llm.Effort]int32{llm.EffortLow: 1024, llm.EffortMedium: 8192, llm.EffortHigh: 24576}

// waysToThink returns those in which an effort can be asked for, the best first. Some models
// take levels and some budgets.
func waysToThink(effort llm.Effort) []genai.ThinkingConfig {
	level := func(l genai.ThinkingLevel) genai.ThinkingConfig {
		return genai.ThinkingConfig{ThinkingLevel: l, IncludeThoughts: true}
	}
	budget := func(tokens int32) genai.ThinkingConfig {
		return genai.ThinkingConfig{ThinkingBudget: &tokens, IncludeThoughts: tokens != 0}
	}
	const dynamic, least = -1, 128
	switch effort {
	case "":
		return []genai.ThinkingConfig{{IncludeThoughts: true}}
	case llm.EffortNone:
		return []genai.ThinkingConfig{budget(0), level(genai.ThinkingLevelMinimal), level(genai.ThinkingLevelLow), budget(least)}
	case llm.EffortOn:
		return []genai.ThinkingConfig{budget(dynamic), level(genai.ThinkingLevelHigh)}
	}
	ways := []genai.ThinkingConfig{level(genai.ThinkingLevel(strings.ToUpper(string(effort))))}
	if tokens, ok := budgets[effort]; ok {
		ways = append(ways, budget(tokens))
	}
	return ways
}

// thinking returns nil once every way has been refused.
func (adjust adjustments) thinking(effort llm.Effort) *genai.ThinkingConfig {
	if ways := waysToThink(effort); adjust.refusedWays < len(ways) {
		return &ways[adjust.refusedWays]
	}
	return nil
}

func (adjust adjustments) enforcesSchema(req llm.Request) bool {
	return len(req.Schema) > 0 && !adjust.noSchema
}

func (adjust adjustments) maxTokens(req llm.Request) int {
	if adjust.mostTokens > 0 {
		return min(req.MaxTokens, adjust.mostTokens)
	}
	return req.MaxTokens
}

// learn changes adjust if that would get past a refusal of req. The schema comes first, since a refusal
// of it may quote the name of any other field.
func (adjust *adjustments) learn(req llm.Request, refusal wire.Refusal) {
	isOfThinking := (refusal.Says("thinking") || refusal.Says("budget")) && !refusal.Says("signature")
	switch most := refusal.MostTokens(adjust.maxTokens(req)); {
	case adjust.enforcesSchema(req) && (refusal.Says("schema") || refusal.Says("mime type")): // some take one or tools
		adjust.noSchema = true
	case most > 0:
		adjust.mostTokens = most
	case isOfThinking && adjust.thinking(req.Effort) != nil:
		adjust.refusedWays++
	}
}

func (adjust adjustments) warnings(req llm.Request) (out []string) {
	switch {
	case req.Effort != "" && adjust.thinking(req.Effort) == nil:
		out = append(out, wire.LeftOut("this effort"))
	case req.Effort == llm.EffortNone && adjust.refusedWays > 0:
		out = append(out, wire.LeastThinking)
	}
	if len(req.Schema) > 0 && !adjust.enforcesSchema(req) {
		out = append(out, wire.SchemaInPrompt)
	}
	if req.Options[wire.ParallelCalls] == false {
		out = append(out, wire.LeftOut(wire.ParallelCalls))
	}
	if adjust.maxTokens(req) < req.MaxTokens {
		out = append(out, wire.Lowered(adjust.mostTokens))
	}
	return out
}
