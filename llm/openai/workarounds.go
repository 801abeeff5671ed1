package openai

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"

	goopenai "github.com/sashabaranov/go-openai"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// This file has the ways in which a model departs from the plain protocol. A few are known from the
// server's address or the model's name, and the rest are learnt from its refusals.

var (
	noEffortNone        = wire.Workaround{Name: "minimal for none", Scope: wire.ForShape}
	noEffortMinimal     = wire.Workaround{Name: "low for none", Scope: wire.ForShape}
	noJSONMode          = wire.Workaround{Name: "no json_object", Scope: wire.ForShape}
	toolsNeedResponses  = wire.Workaround{Name: "tools need Responses", Scope: wire.ForShape}
	notStrict           = wire.Workaround{Name: "no strict decoding", Scope: wire.ForSchema}
	onlyResponses       = wire.Workaround{Name: "only Responses", Scope: wire.ForModel}
	noEncryptedThinking = wire.Workaround{Name: "no encrypted thinking", Scope: wire.ForModel}
	noSummary           = wire.Workaround{Name: "no summary of thinking", Scope: wire.ForModel}
	noStreamOptions     = wire.Workaround{Name: "no stream_options", Scope: wire.ForModel}
	otherTokenField     = wire.Workaround{Name: "the other field for the limit", Scope: wire.ForModel}
	singleTypes         = wire.Workaround{Name: "no list of types", Scope: wire.ForModel}
	needsThinkingBack   = wire.Workaround{Name: "reasoning_content on every assistant turn", Scope: wire.ForModel}
	needsSignature      = wire.Workaround{Name: "a thought signature on every tool call", Scope: wire.ForModel}

	// These are never learnt.
	thinkingSwitch   = wire.Workaround{Name: "thinking has a field of its own"}
	ignoresSchema    = wire.Workaround{Name: "the schema in the prompt too"}
	anthropicSchemas = wire.Workaround{Name: "Anthropic's subset of schemas"}
	completionTokens = wire.Workaround{Name: "max_completion_tokens first"}
)

func (c *Client) given(req llm.Request) wire.Workarounds {
	ws := c.quirksOfServer()
	switch c.cfg.MaxTokensField {
	case "max_completion_tokens":
		ws = append(ws, completionTokens)
	case "":
		// Those that refuse log probabilities refuse max_tokens too, but not a local model such as "o1-local:7b".
		isReasoning := !strings.Contains(req.Model, ":") && validate(goopenai.ChatCompletionRequest{Model: req.Model, LogProbs: true}) != nil
		ws.AddIf(isReasoning || c.at("openai.com") || c.at("azure.com"), completionTokens)
	}
	if ws.Has(anthropicSchemas) && len(req.Schema) > 0 {
		_, canEnforce := schema.ForAnthropic(req.Schema)
		ws.AddIf(!canEnforce, wire.NoSchema, noJSONMode)
	}
	return append(ws, quirksOfName(req)...)
}

func (c *Client) quirksOfServer() wire.Workarounds {
	switch {
	case c.at("deepseek.com"):
		return wire.Workarounds{needsThinkingBack, wire.NoSchema, thinkingSwitch, wire.ThinksUnasked}
	case c.at("generativelanguage.googleapis.com"):
		return wire.Workarounds{needsSignature, singleTypes, wire.ThinksUnasked}
	case c.at("anthropic.com"):
		return wire.Workarounds{ignoresSchema, anthropicSchemas}
	case c.at("openrouter.ai"):
		return wire.Workarounds{ignoresSchema}
	}
	return nil
}

var validate = goopenai.NewReasoningValidator().Validate

// quirksOfName asks go-openai, which knows OpenAI's reasoning models by name.
func quirksOfName(req llm.Request) (ws wire.Workarounds) {
	chat := goopenai.ChatCompletionRequest{Model: req.Model, ReasoningEffort: string(levelOf(req.Effort))}
	ws.AddIf(req.Effort == llm.EffortNone && validate(chat) != nil, noEffortNone, noEffortMinimal)
	chat.ReasoningEffort = string(levelOf(effortFor(req, ws)))
	sampled, withTools := chat, chat
	sampled.Temperature, withTools.Tools = 0.5, make([]goopenai.Tool, 1)
	ws.AddIf(errors.Is(validate(sampled), goopenai.ErrReasoningSamplingUnsupported), wire.NoTemperature, wire.NoTopP)
	ws.AddIf(validate(withTools) != nil, toolsNeedResponses)
	return ws
}

func tokenField(ws wire.Workarounds) string {
	if ws.Has(completionTokens) != ws.Has(otherTokenField) {
		return "max_completion_tokens"
	}
	return "max_tokens"
}

func effortFor(req llm.Request, ws wire.Workarounds) llm.Effort {
	switch {
	case req.Effort != llm.EffortNone:
	case ws.Has(noEffortMinimal):
		return llm.EffortLow
	case ws.Has(noEffortNone):
		return "minimal"
	}
	return req.Effort
}

func schemaFor(req llm.Request, ws wire.Workarounds) json.RawMessage {
	switch {
	case len(req.Schema) == 0 || ws.Has(wire.NoSchema):
	case ws.Has(anthropicSchemas):
		subset, _ := schema.ForAnthropic(req.Schema)
		return subset
	case ws.Has(singleTypes):
		return schema.SingleTypes(req.Schema)
	}
	return req.Schema
}

var (
	saysResponses = lazy.Regexp(`v1/responses|responses api`)
	saysMustThink = lazy.Regexp(`(reasoning|thinking) is mandatory|only works in thinking mode|cannot be disabled|budget 0 is invalid|thinking.level`)
)

func explain(sent llm.Request, ws wire.Workarounds, refusal wire.Refusal) (more wire.Workarounds) {
	if saysResponses().MatchString(string(refusal)) {
		more.AddIf(len(sent.Tools) > 0, toolsNeedResponses)
		more.AddIf(len(sent.Tools) == 0, onlyResponses)
		// A success there proves little, since that endpoint is sent no stop strings.
		more.AddIf(wire.Mentions(sent, saysResponses()), wire.Doubtful)
		return more
	}
	if more = explainEffort(effortFor(sent, ws), ws, refusal); more != nil {
		return more
	}
	more.AddIf(refusal.Says("encrypted content") && refusal.IsOfUnknown(), noEncryptedThinking)
	more.AddIf(refusal.Names("summary", "summaries"), noSummary)
	more.AddIf(sent.OnDelta != nil && refusal.Names("stream_options", "include_usage"), noStreamOptions)
	more.AddIf(sent.MaxTokens > 0 && refusal.Names(tokenField(ws)) && !refusal.IsOfRange(), otherTokenField)
	more.AddIf(refusal.Names("reasoning_content"), needsThinkingBack)
	more.AddIf(refusal.Names("thought_signature"), needsSignature)
	more.AddIf(refusal.Says("cannot start list"), singleTypes)
	return more
}

func explainEffort(effort llm.Effort, ws wire.Workarounds, refusal wire.Refusal) wire.Workarounds {
	mustThink := saysMustThink().MatchString(string(refusal))
	if effort == "" || !mustThink && !refusal.Names("reasoning_effort", "effort") && !refusal.Says("support thinking") {
		return nil
	}
	listsLevels := refusal.Names("low", "minimal")
	switch {
	case effort == llm.EffortNone && listsLevels && !refusal.Names("minimal"):
		return wire.Workarounds{noEffortNone, noEffortMinimal}
	case effort == llm.EffortNone && (mustThink || listsLevels || refusal.Names("none")):
		return wire.Workarounds{noEffortNone}
	case effort == "minimal" && ws.Has(noEffortNone):
		return wire.Workarounds{noEffortMinimal}
	}
	return wire.Workarounds{wire.NoEffort}
}

func explainSchema(sent llm.Request, ws wire.Workarounds, refusal wire.Refusal) wire.Workarounds {
	switch {
	case len(sent.Schema) == 0 || !refusal.IsOfSchema():
		return nil
	case refusal.Says("invalid schema") && strict(schemaFor(sent, ws), ws):
		return wire.Workarounds{notStrict}
	case refusal.Says("invalid schema"):
		return nil // it is the caller's mistake
	case ws.Has(wire.NoSchema) || schema.IsAnyObject(sent.Schema):
		return wire.Workarounds{wire.NoSchema, noJSONMode}
	}
	return wire.Workarounds{wire.NoSchema}
}

// guess is for a model that exists and is not found on this endpoint, and for one that refuses to stop
// thinking and does not say so.
func (c *Client) guess(sent llm.Request, ws wire.Workarounds, refused *llm.Error) (more wire.Workarounds) {
	isOfModel := refused.Param == "model" || strings.Contains(refused.Message, "model")
	more.AddIf(refused.Status == http.StatusNotFound && isOfModel && c.cfg.API == "", onlyResponses)
	if wire.MayRefuseNoThinking(sent, refused) {
		more.AddIf(ws.Has(noEffortNone), noEffortMinimal)
		more = append(more, noEffortNone)
	}
	return more
}
