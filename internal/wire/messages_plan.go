package wire

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	"github.com/reasoning/reasoning/internal/schema"
	estimate "github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// This file fits the settings of a request to what a model takes.

var (
	thinksInBudget = Workaround{Name: "thinks within a budget", Scope: ForShape}
	mustThink      = Workaround{Name: "must think", Scope: ForShape}
	noLevel        = Workaround{Name: "no level of effort", Scope: ForShape}
	noThinking     = Workaround{Name: "no thinking", Scope: ForShape}
)

func unenforceableSchema(req llm.Request) (given Workarounds) {
	if len(req.Schema) > 0 {
		_, canEnforce := schema.ForAnthropic(req.Schema)
		given.AddIf(!canEnforce, NoSchema)
	}
	return given
}

func explainFormat(sent llm.Request, _ Workarounds, refusal Refusal) (more Workarounds) {
	more.AddIf(len(sent.Schema) > 0 && refusal.Names("schema", "schemas", "grammar", "format"), NoSchema)
	return more
}

func explainThinking(sent llm.Request, ws Workarounds, refusal Refusal) Workarounds {
	var p plan
	p.setThinking(sent, ws)
	switch kind := cmp.Or(p.Thinking, &thinking{}).Type; {
	case kind != "" && refusal.Says("expected `thinking`"): // the tool loop so far was another model's, or was edited
		return Workarounds{noThinking, Doubtful}
	case kind == "disabled" && refusal.Names("thinking"):
		return Workarounds{mustThink}
	case kind == "adaptive" && refusal.Names("adaptive"):
		return Workarounds{thinksInBudget}
	case p.Output.Effort != "" && refusal.Names("effort"):
		return Workarounds{noLevel}
	case kind != "" && refusal.Names("thinking") && !refusal.Names("signature"):
		return Workarounds{noThinking}
	}
	return nil
}

// A plan is the settings that are sent.
type plan struct {
	Model       string      `json:"model"`
	MaxTokens   int         `json:"max_tokens"`
	Temperature *float64    `json:"temperature,omitempty"`
	TopP        *float64    `json:"top_p,omitempty"`
	Stop        []string    `json:"stop_sequences,omitempty"`
	Thinking    *thinking   `json:"thinking,omitempty"`
	ToolChoice  *toolChoice `json:"tool_choice,omitempty"`
	Output      output      `json:"output_config,omitzero"`

	schemaInPrompt bool
	// cachesSystem and cachesChat mark where a prefix ends that is likely to come again.
	cachesSystem, cachesChat bool
	sharesPrompt             bool // with other samples, and is long enough to be cached
	warnings                 []string
}

type thinking struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
}

type toolChoice struct {
	Type       string `json:"type"`
	Name       string `json:"name,omitempty"`
	OneAtATime bool   `json:"disable_parallel_tool_use,omitempty"`
}

type output struct {
	Effort llm.Effort `json:"effort,omitempty"`
	Format *format    `json:"format,omitempty"`
}

type format struct {
	Type   string          `json:"type"`
	Schema json.RawMessage `json:"schema"`
}

// fewestCached is the length in tokens of the shortest prefix that most models cache.
const fewestCached = 1024

func (c *MessagesClient) plan(req llm.Request, ws Workarounds) *plan {
	p := &plan{Model: req.Model, MaxTokens: req.MaxTokens, Stop: ws.Stops(req, math.MaxInt)}
	p.setThinking(req, ws)
	p.setSampling(req)
	p.setToolChoice(req)
	if p.schemaInPrompt = len(req.Schema) > 0 && ws.Has(NoSchema); len(req.Schema) > 0 && !p.schemaInPrompt {
		subset, _ := schema.ForAnthropic(req.Schema)
		p.Output.Format = &format{Type: "json_schema", Schema: subset}
	}

	// To write a prefix costs more than to send it, so a lone question is not cached.
	isSample := req.Seed != nil
	isInChat := slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return m.Role == llm.RoleAssistant })
	p.cachesSystem = !c.NoCache
	p.cachesChat = !c.NoCache && (isSample || isInChat || len(req.Tools) > 0)
	p.sharesPrompt = !c.NoCache && isSample && estimate.EstimateTokens(req.Messages...) >= fewestCached
	return p
}

func (p *plan) warn(when bool, warning string) {
	if when {
		p.warnings = append(p.warnings, warning)
	}
}

// leastBudget is the fewest tokens that a model may be given to think in.
const leastBudget = 1024

var budgets = map[llm.Effort]int{llm.EffortLow: leastBudget, llm.EffortOn: 8192, llm.EffortMedium: 8192}

func (p *plan) setThinking(req llm.Request, ws Workarounds) {
	effort := req.Effort
	budget := min(cmp.Or(budgets[effort], 32_000), req.MaxTokens*3/4)
	shown := &thinking{Type: "adaptive", Display: "summarized"}
	switch {
	case effort == "":
		if LeavesThinking(req) && ws.Has(ThinksUnasked) && !ws.Has(thinksInBudget, noThinking) {
			p.Thinking = shown
		}
	case effort == llm.EffortNone && ws.Has(mustThink):
		p.warn(true, LeastThinking)
		if !ws.Has(noLevel) {
			p.Output.Effort = llm.EffortLow
		}
	case effort == llm.EffortNone:
		p.Thinking = &thinking{Type: "disabled"}
	case ws.Has(noThinking) || ws.Has(thinksInBudget) && budget < leastBudget:
		p.warn(true, LeftOut("this effort"))
	case ws.Has(thinksInBudget):
		p.Thinking = &thinking{Type: "enabled", Budget: budget}
	default:
		p.Thinking = shown
		if effort != llm.EffortOn && !ws.Has(noLevel) {
			p.Output.Effort = effort
		}
		p.warn(effort != llm.EffortOn && ws.Has(noLevel), LeftOut("this effort"))
	}
}

func (p *plan) setSampling(req llm.Request) {
	if p.Thinking != nil && p.Thinking.Type != "disabled" {
		p.warn(req.Temperature != nil, LeftOut("a temperature"))
		p.warn(req.TopP != nil, LeftOut("top_p"))
		return
	}
	p.TopP = req.TopP
	if req.Temperature != nil {
		p.Temperature = new(min(*req.Temperature, 1))
		p.warn(*req.Temperature > 1, "the model takes a temperature of at most 1, so it was lowered")
	}
}

func (p *plan) setToolChoice(req llm.Request) {
	switch {
	case req.ToolChoice == "" || len(req.Tools) == 0:
	case req.ToolChoice == "none":
		p.ToolChoice = &toolChoice{Type: "none"}
	case req.ToolChoice == "required":
		p.ToolChoice = &toolChoice{Type: "any"}
	default:
		p.ToolChoice = &toolChoice{Type: "tool", Name: req.ToolChoice}
	}
	if req.Options[ParallelCalls] == false && len(req.Tools) > 0 && req.ToolChoice != "none" {
		p.ToolChoice = cmp.Or(p.ToolChoice, &toolChoice{Type: "auto"})
		p.ToolChoice.OneAtATime = true
	}
}
