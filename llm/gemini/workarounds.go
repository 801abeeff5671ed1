package gemini

import (
	"strconv"
	"strings"

	"google.golang.org/genai"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

var thoughtless = wire.Workaround{Name: "cannot think", Scope: wire.ForModel}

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

func refusedWay(n int) wire.Workaround {
	return wire.Workaround{Name: "not way " + strconv.Itoa(n) + " to think", Scope: wire.ForShape}
}

// thinking returns the best way that has not been refused, or nil, and how many have been.
func thinking(effort llm.Effort, ws wire.Workarounds) (way *genai.ThinkingConfig, refused int) {
	ways := waysToThink(effort)
	for n := range ways {
		if !ws.Has(refusedWay(n)) {
			return &ways[n], n
		}
	}
	return nil, len(ways)
}

func nextWayToThink(sent llm.Request, ws wire.Workarounds) (more wire.Workarounds) {
	way, n := thinking(sent.Effort, ws)
	more.AddIf(way != nil, refusedWay(n))
	more.AddIf(way != nil && wire.LeavesThinking(sent), thoughtless)
	return more
}

func explainThinking(sent llm.Request, ws wire.Workarounds, refusal wire.Refusal) wire.Workarounds {
	if (refusal.Says("thinking") || refusal.Says("budget")) && !refusal.Says("signature") {
		return nextWayToThink(sent, ws)
	}
	return nil
}

// guessMustThink is for the models that refuse to stop thinking, and do not say so.
func guessMustThink(sent llm.Request, ws wire.Workarounds, refused *llm.Error) wire.Workarounds {
	if wire.MayRefuseNoThinking(sent, refused) {
		return nextWayToThink(sent, ws)
	}
	return nil
}

func explainSchema(sent llm.Request, _ wire.Workarounds, refusal wire.Refusal) (more wire.Workarounds) {
	more.AddIf(len(sent.Schema) > 0 && (refusal.Says("schema") || refusal.Says("mime type")), wire.NoSchema) // some take one or tools
	return more
}

func warnings(req llm.Request, ws wire.Workarounds) (out []string) {
	switch way, refused := thinking(req.Effort, ws); {
	case req.Effort != "" && way == nil:
		out = append(out, wire.LeftOut("this effort"))
	case req.Effort == llm.EffortNone && refused > 0:
		out = append(out, wire.LeastThinking)
	}
	if req.Options[wire.ParallelCalls] == false {
		out = append(out, wire.LeftOut(wire.ParallelCalls))
	}
	return out
}
