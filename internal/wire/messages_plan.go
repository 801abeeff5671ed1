package wire

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/schema"
	estimate "github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// This file fits the settings of a request to what a model takes.

// adjustments are what has been learned from refusals of how a model takes one request.
type adjustments struct {
	noTemperature, noTopP bool
	noAdaptive            bool // it thinks within a budget
	noThinking            bool
	mustThink             bool
	noEffort              bool
	noForcedTool          bool
	noSchema              bool
	mostTokens            int

	// blamesChat says that a refusal was about the messages, so that its workaround is not for other chats.
	blamesChat bool
}

func (c *MessagesClient) adjustmentsFor(req llm.Request) adjustments {
	known := c.workarounds.Recall(req)
	adjust := known.Shape
	adjust.noTemperature, adjust.noTopP = known.Sampling.noTemperature, known.Sampling.noTopP
	adjust.noSchema = known.Schema.noSchema || c.schemaless.Has(req.Model)
	adjust.mostTokens = known.MaxTokens.mostTokens
	return adjust
}

// learn changes adjust if that would get past a refusal of p. The schema comes first, since a refusal
// of it may quote the name of any other field.
func (adjust *adjustments) learn(p *plan, refusal Refusal) {
	thinking := cmp.Or(p.Thinking, &thinking{}).Type
	before := *adjust
	switch most := refusal.MostTokens(p.MaxTokens); {
	case p.Output.Format != nil && refusal.Names("schema", "grammar", "format"):
		adjust.noSchema = true
	case most > 0:
		adjust.mostTokens = most
	case p.TopP != nil && p.Temperature != nil && refusal.Says("both"):
		adjust.noTopP = true
	case p.Temperature != nil && refusal.Names("temperature") && !refusal.IsOfRange():
		adjust.noTemperature = true
	case p.TopP != nil && *p.TopP <= 1 && refusal.Names("top_p") && !refusal.IsOfRange():
		adjust.noTopP = true
	case p.forcesTool() && refusal.Names("tool_choice"):
		adjust.noForcedTool = true
	case thinking != "" && refusal.Says("expected `thinking`"): // the tool loop so far was another model's
		adjust.noThinking, adjust.blamesChat = true, true
	case thinking == "disabled" && refusal.Names("thinking"):
		adjust.mustThink = true
	case thinking == "adaptive" && refusal.Names("adaptive"):
		adjust.noAdaptive = true
	case p.Output.Effort != "" && refusal.Names("effort"):
		adjust.noEffort = true
	case thinking != "" && refusal.Names("thinking") && !refusal.Names("signature"):
		adjust.noThinking = true
	}
	if *adjust != before && refusal.Names("message", "messages", "block", "blocks") {
		adjust.blamesChat = true
	}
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

func (c *MessagesClient) plan(req llm.Request, adjust adjustments) *plan {
	p := &plan{Model: req.Model, MaxTokens: cmp.Or(req.MaxTokens, c.MaxTokens, defaultMaxTokens)}
	if adjust.mostTokens > 0 && p.MaxTokens > adjust.mostTokens {
		p.MaxTokens = adjust.mostTokens
		p.warn(req.MaxTokens > 0, Lowered(adjust.mostTokens))
	}
	// Blank ones are refused. All are applied locally too.
	p.Stop = slices.DeleteFunc(slices.Clone(req.Stop), func(stop string) bool { return strings.TrimSpace(stop) == "" })
	p.setThinking(req.Effort, adjust)
	p.setSampling(req, adjust)
	p.setToolChoice(req, adjust)
	if len(req.Schema) > 0 {
		subset, canEnforce := schema.ForAnthropic(req.Schema)
		p.schemaInPrompt = !canEnforce || adjust.noSchema
		p.warn(p.schemaInPrompt, SchemaInPrompt)
		if !p.schemaInPrompt {
			p.Output.Format = &format{Type: "json_schema", Schema: subset}
		}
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

func (p *plan) setThinking(effort llm.Effort, adjust adjustments) {
	budget := min(cmp.Or(budgets[effort], 32_000), p.MaxTokens*3/4)
	switch {
	case effort == "":
	case effort == llm.EffortNone && adjust.mustThink:
		p.warn(true, LeastThinking)
		if !adjust.noEffort {
			p.Output.Effort = llm.EffortLow
		}
	case effort == llm.EffortNone:
		p.Thinking = &thinking{Type: "disabled"}
	case adjust.noThinking || adjust.noAdaptive && budget < leastBudget:
		p.warn(true, LeftOut("this effort"))
	case adjust.noAdaptive:
		p.Thinking = &thinking{Type: "enabled", Budget: budget}
	default:
		p.Thinking = &thinking{Type: "adaptive", Display: "summarized"}
		if effort != llm.EffortOn && !adjust.noEffort {
			p.Output.Effort = effort
		}
		p.warn(effort != llm.EffortOn && adjust.noEffort, LeftOut("this effort"))
	}
}

func (p *plan) thinks() bool { return p.Thinking != nil && p.Thinking.Type != "disabled" }

func (p *plan) setSampling(req llm.Request, adjust adjustments) {
	if req.Temperature != nil && !adjust.noTemperature && !p.thinks() {
		p.Temperature = new(min(*req.Temperature, 1))
		p.warn(*req.Temperature > 1, "the model takes a temperature of at most 1, so it was lowered")
	}
	if !adjust.noTopP && !p.thinks() {
		p.TopP = req.TopP
	}
	p.warn(req.Temperature != nil && p.Temperature == nil, LeftOut("a temperature"))
	p.warn(req.TopP != nil && p.TopP == nil, LeftOut("top_p"))
}

func (p *plan) setToolChoice(req llm.Request, adjust adjustments) {
	switch {
	case req.ToolChoice == "" || len(req.Tools) == 0:
	case req.ToolChoice == "none":
		p.ToolChoice = &toolChoice{Type: "none"}
	case adjust.noForcedTool:
		p.warn(true, LeftOut("a forced choice of tool"))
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

func (p *plan) forcesTool() bool {
	return p.ToolChoice != nil && (p.ToolChoice.Type == "any" || p.ToolChoice.Type == "tool")
}
