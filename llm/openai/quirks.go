package openai

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	goopenai "github.com/sashabaranov/go-openai"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// quirks is the set of ways in which a model departs from the plain protocol.
// A few are guessed from the server's address; the rest are learned from its
// refusals, because lists of model names go stale.
type quirks uint32

const (
	noTemperature quirks = 1 << iota
	noTopP
	noSeed
	noStop
	noLogProbs
	noEffort
	noEffortNone    // so "minimal" is sent for it
	noEffortMinimal // and so "low"
	thinkingSwitch  // DeepSeek: thinking has a field of its own
	noEncryptedThinking
	noStreamOptions
	noSchema   // takes json_object only
	noJSONMode // takes no json_object
	ignoresSchema
	singleTypes      // Gemini: no list of types
	anthropicSchemas // only its subset
	completionTokens // starts with max_completion_tokens
	otherTokenField  // refused the field that it started with
	toolsNeedResponses
	onlyResponses
	needsThinkingBack // DeepSeek: reasoning_content on every assistant turn
	needsSignature    // Gemini: a thought signature on every tool call
	thinks            // its replies come with thinking
	notStrict         // it takes the schema, but not for strict decoding
)

// ofModel are the workarounds that depend on no value of a request's.
const ofModel = otherTokenField | onlyResponses | noStreamOptions | noEncryptedThinking | needsThinkingBack | needsSignature | singleTypes

func (q quirks) has(other quirks) bool { return q&other != 0 }

func (q quirks) tokenField() string {
	if q.has(completionTokens) != q.has(otherTokenField) {
		return "max_completion_tokens"
	}
	return "max_tokens"
}

// adjustments are all that is known of how a model takes one request.
type adjustments struct {
	quirks
	mostTokens     int // in a reply; 0 if unknown
	unknownOptions []string
	// ambiguous says that a refusal named two fields, of which one may only have been quoted by the other.
	ambiguous bool
}

func (c *Client) remember(req llm.Request, adjust adjustments) {
	// A success on the Responses API proves little, since that is sent no stop strings.
	if adjust.ambiguous || adjust.has(onlyResponses|toolsNeedResponses) && wire.Mentions(req, saysResponses) {
		return
	}
	c.workarounds.Remember(req, adjust)
	for _, name := range adjust.unknownOptions {
		c.unknownOptions.Set(wire.KeyOf(req.Model, name, req.Options[name]), true)
	}
}

func (c *Client) adjustmentsFor(req llm.Request) adjustments {
	known := c.workarounds.Recall(req)
	adjust := adjustments{quirks: c.quirksOfServer() | quirksOfName(req), mostTokens: known.MaxTokens.mostTokens}
	adjust.quirks |= known.Model.quirks & ofModel
	adjust.quirks |= known.Shape.quirks & (toolsNeedResponses | noEffort | noEffortNone | noEffortMinimal | noJSONMode | noLogProbs)
	adjust.quirks |= known.Sampling.quirks & (noTemperature | noTopP)
	adjust.quirks |= known.Seed.quirks & noSeed
	adjust.quirks |= known.Stop.quirks & noStop
	adjust.quirks |= known.Schema.quirks & (noSchema | notStrict)
	if c.schemaless.Has(req.Model) {
		adjust.quirks |= noSchema
	}
	for _, name := range slices.Sorted(maps.Keys(req.Options)) {
		if c.unknownOptions.Of(wire.KeyOf(req.Model, name, req.Options[name])) {
			adjust.unknownOptions = append(adjust.unknownOptions, name)
		}
	}
	switch c.cfg.MaxTokensField {
	case "max_tokens":
		adjust.quirks &^= completionTokens
	case "max_completion_tokens":
		adjust.quirks |= completionTokens
	}
	if adjust.has(anthropicSchemas) && len(req.Schema) > 0 {
		if _, canEnforce := schema.ForAnthropic(req.Schema); !canEnforce {
			adjust.quirks |= noSchema | noJSONMode
		}
	}
	return adjust
}

func (c *Client) quirksOfServer() quirks {
	switch {
	case c.at("openai.com"), c.at("azure.com"):
		return completionTokens
	case c.at("deepseek.com"):
		return needsThinkingBack | noSchema | thinkingSwitch | thinks
	case c.at("generativelanguage.googleapis.com"):
		return needsSignature | singleTypes | thinks
	case c.at("anthropic.com"):
		return ignoresSchema | anthropicSchemas
	case c.at("openrouter.ai"):
		return ignoresSchema
	}
	return 0
}

// quirksOfName asks go-openai, which knows OpenAI's reasoning models by name. That is a good
// hint, but not for a local model such as "o1-local:7b".
func quirksOfName(req llm.Request) (q quirks) {
	refuses := func(chat goopenai.ChatCompletionRequest) bool {
		return goopenai.NewReasoningValidator().Validate(chat) != nil
	}
	if !strings.Contains(req.Model, ":") && refuses(goopenai.ChatCompletionRequest{Model: req.Model, LogProbs: true}) {
		q |= completionTokens // the models that refuse log probabilities refuse max_tokens too
	}
	if refuses(goopenai.ChatCompletionRequest{Model: req.Model, ReasoningEffort: string(req.Effort), Tools: make([]goopenai.Tool, 1)}) {
		q |= toolsNeedResponses
	}
	return q
}

// fit returns req as the model takes it, as far as a Request can say that.
func (adjust *adjustments) fit(req llm.Request) llm.Request {
	if adjust.mostTokens > 0 {
		req.MaxTokens = min(req.MaxTokens, adjust.mostTokens)
	}
	if adjust.has(noLogProbs) {
		req.LogProbs = 0
	}
	if adjust.unknownOptions != nil {
		req.Options = maps.Clone(req.Options)
		maps.DeleteFunc(req.Options, func(name string, _ any) bool { return slices.Contains(adjust.unknownOptions, name) })
	}
	switch {
	case adjust.has(noEffort):
		req.Effort = ""
	case adjust.has(noEffortMinimal):
		req.Effort = llm.EffortLow
	case adjust.has(noEffortNone):
		req.Effort = "minimal"
	}
	switch {
	case len(req.Schema) == 0 || adjust.has(noSchema):
	case adjust.has(anthropicSchemas):
		req.Schema, _ = schema.ForAnthropic(req.Schema)
	case adjust.has(singleTypes):
		req.Schema = schema.SingleTypes(req.Schema)
	}
	return req
}

// learn reports whether a refusal of req has taught something new. Each workaround sets a bit that
// was clear, lowers a limit or drops an option, so they come to an end.
//
// A refusal may quote a field that holds a caller's text, and so seem to be about another field.
// Those that hold text are therefore tried first, one at a time.
func (adjust *adjustments) learn(req llm.Request, refusal wire.Refusal) bool {
	sent := adjust.fit(req)
	options := slices.Sorted(maps.Keys(sent.Options))
	option := slices.IndexFunc(options, func(name string) bool { return refusal.Names(name) })
	isOfOption := option >= 0 && refusal.IsOfUnknown()
	isOfStop := len(sent.Stop) > 0 && refusal.IsOfUnknown() && refusal.Names("stop", "stop_sequences")
	ofSchema := adjust.explainSchema(sent, refusal)
	adjust.ambiguous = adjust.ambiguous || isOfOption && isOfStop || ofSchema != 0 && (isOfOption || isOfStop)
	switch {
	case isOfOption:
		adjust.unknownOptions = append(slices.Clip(adjust.unknownOptions), options[option])
		return true
	case saysResponses.MatchString(string(refusal)) && len(sent.Tools) > 0:
		return adjust.add(toolsNeedResponses)
	case saysResponses.MatchString(string(refusal)):
		return adjust.add(onlyResponses)
	case isOfStop && adjust.add(noStop), adjust.add(ofSchema), adjust.add(adjust.explainEffort(sent.Effort, refusal)):
		return true
	}
	if most := refusal.MostTokens(sent.MaxTokens); most > 0 {
		adjust.mostTokens = most
		return true
	}
	return adjust.add(adjust.explain(sent, refusal))
}

// add reports whether any of more is new.
func (adjust *adjustments) add(more quirks) bool {
	isNew := more&^adjust.quirks != 0
	adjust.quirks |= more
	return isNew
}

var (
	aNumber        = regexp.MustCompile(`-?\d+`)
	saysResponses  = regexp.MustCompile(`v1/responses|responses api`)
	saysMustThink  = regexp.MustCompile(`(reasoning|thinking) is mandatory|only works in thinking mode|cannot be disabled|budget 0 is invalid|thinking.level`)
	saysListOfType = regexp.MustCompile(`cannot start list`)
)

// maxTemperature is the highest that the protocol has.
const maxTemperature = 2

// explain returns the quirks that would explain a refusal of what was sent.
func (q quirks) explain(sent llm.Request, refusal wire.Refusal) (more quirks) {
	set := func(quirk quirks, when bool) {
		if when {
			more |= quirk
		}
	}
	isOfField := !refusal.IsOfRange()
	set(noTemperature, isOfField && sent.Temperature != nil && *sent.Temperature <= maxTemperature && refusal.Names("temperature"))
	set(noTopP, isOfField && sent.TopP != nil && *sent.TopP <= 1 && refusal.Names("top_p"))
	set(noSeed, sent.Seed != nil && refusal.Names("seed") && refusesEverySeed(refusal, *sent.Seed))
	set(noEncryptedThinking, refusal.Says("encrypted content") && refusal.IsOfUnknown())
	set(noStreamOptions, sent.OnDelta != nil && refusal.Names("stream_options", "include_usage"))
	set(otherTokenField, isOfField && sent.MaxTokens > 0 && refusal.Names(q.tokenField()))
	set(needsThinkingBack, refusal.Names("reasoning_content"))
	set(needsSignature, refusal.Names("thought_signature"))
	set(singleTypes, saysListOfType.MatchString(string(refusal)))
	return more
}

// refusesEverySeed needs more care than other workarounds, since it is learned for other seeds too.
// A refusal that quotes the seed is about that one, unless it says that the field is extra.
func refusesEverySeed(refusal wire.Refusal, seed int64) bool {
	quotesSeed := slices.Contains(aNumber.FindAllString(string(refusal), -1), strconv.FormatInt(seed, 10))
	return refusal.IsOfUnknown() && (!quotesSeed || refusal.Says("extra"))
}

func (q quirks) explainEffort(effort llm.Effort, refusal wire.Refusal) quirks {
	mustThink := saysMustThink.MatchString(string(refusal))
	if effort == "" || !mustThink && !refusal.Names("reasoning_effort", "effort") && !refusal.Says("support thinking") {
		return 0
	}
	listsLevels := refusal.Names("low", "minimal")
	switch {
	case effort == llm.EffortNone && listsLevels && !refusal.Names("minimal"):
		return noEffortNone | noEffortMinimal
	case effort == llm.EffortNone && (mustThink || listsLevels || refusal.Names("none")):
		return noEffortNone
	case effort == "minimal" && q.has(noEffortNone):
		return noEffortMinimal
	}
	return noEffort
}

func (q quirks) explainSchema(sent llm.Request, refusal wire.Refusal) quirks {
	switch {
	case len(sent.Schema) == 0 || !refusal.IsOfSchema():
		return 0
	case refusal.Says("invalid schema") && strict(sent.Schema, q):
		return notStrict
	case refusal.Says("invalid schema"):
		return 0 // it is the caller's mistake
	case q.has(noSchema) || schema.IsAnyObject(sent.Schema):
		return noSchema | noJSONMode
	}
	return noSchema
}

// warnings names what req asked for and the server did not get.
func (adjust *adjustments) warnings(req llm.Request, responses bool) (out []string) {
	warn := func(when bool, warning string) {
		if when {
			out = append(out, warning)
		}
	}
	for _, name := range adjust.unknownOptions {
		out = append(out, wire.LeftOut(name))
	}
	warn(req.Temperature != nil && adjust.has(noTemperature), wire.LeftOut("a temperature"))
	warn(req.TopP != nil && adjust.has(noTopP), wire.LeftOut("top_p"))
	warn(req.Seed != nil && (responses || adjust.has(noSeed)), wire.LeftOut("a seed"))
	warn(req.Effort != "" && adjust.has(noEffort), wire.LeftOut("this effort"))
	warn(adjust.has(noEffortNone) && !adjust.has(noEffort), wire.LeastThinking)
	warn(adjust.mostTokens > 0 && req.MaxTokens > adjust.mostTokens, wire.Lowered(adjust.mostTokens))
	warn(len(req.Schema) > 0 && adjust.has(noSchema), wire.SchemaInPrompt)
	return out
}
