package openai

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	goopenai "github.com/sashabaranov/go-openai"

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
	noEffort
	noStreamOptions
	noSchema   // takes json_object only
	noJSONMode // takes no response_format at all
	ignoresSchema
	completionTokens // starts with max_completion_tokens
	otherTokenField  // refused the field that it started with
	toolsNeedResponses
	onlyResponses
	needsThinkingBack // DeepSeek: reasoning_content on every assistant turn
	needsSignature    // Gemini: a thought signature on every tool call
	thinks            // its replies come with thinking
	laxSchema         // this one schema cannot be strict, so it is not remembered
)

// A mode is a model at one effort, since what it takes depends on both.
type mode struct {
	model  string
	effort llm.Effort
}

func (q quirks) has(other quirks) bool { return q&other != 0 }

// maxLearned bounds the memory of a client whose callers choose the model.
const maxLearned = 1000

func (c *Client) remember(req llm.Request, q quirks) {
	if q &^= laxSchema; q == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.learned) >= maxLearned {
		clear(c.learned)
	}
	c.learned[mode{req.Model, req.Effort}] |= q
}

func (c *Client) quirksOf(req llm.Request) quirks {
	c.mu.Lock()
	q := c.learned[mode{req.Model, req.Effort}]
	c.mu.Unlock()
	switch {
	case c.at("openai.com"), c.at("azure.com"):
		q |= completionTokens
	case c.at("deepseek.com"):
		q |= needsThinkingBack | noSchema
	case c.at("generativelanguage.googleapis.com"):
		q |= needsSignature
	case c.at("anthropic.com"), c.at("openrouter.ai"):
		q |= ignoresSchema
	}
	// go-openai knows OpenAI's reasoning models by name. That is a good hint, but
	// not for a local model such as "o1-local:7b".
	validator := goopenai.NewReasoningValidator()
	if !strings.Contains(req.Model, ":") && validator.Validate(goopenai.ChatCompletionRequest{Model: req.Model, LogProbs: true}) != nil {
		q |= completionTokens // the models that refuse log probabilities refuse max_tokens too
	}
	if validator.Validate(goopenai.ChatCompletionRequest{Model: req.Model, ReasoningEffort: string(req.Effort), Tools: make([]goopenai.Tool, 1)}) != nil {
		q |= toolsNeedResponses
	}
	switch c.cfg.MaxTokensField {
	case "max_tokens":
		q &^= completionTokens
	case "max_completion_tokens":
		q |= completionTokens
	}
	return q
}

func (q quirks) tokenField() string {
	if q.has(completionTokens) != q.has(otherTokenField) {
		return "max_completion_tokens"
	}
	return "max_tokens"
}

var (
	word          = regexp.MustCompile(`[a-z_]+`)
	saysRange     = regexp.MustCompile(`too large|(above|below)[ _](max|min)|(less|greater) than|between|range|at (most|least)|must be (in|<|>)`)
	saysUnknown   = regexp.MustCompile(`unknown|unrecognized|unsupported|not (supported|permitted|allowed)|extra`)
	saysResponses = regexp.MustCompile(`v1/responses|responses api`)
)

// refusal returns the text of a server's objection to a request, and the words in it.
func refusal(err error) (text string, names map[string]bool) {
	e, ok := errors.AsType[*llm.Error](err)
	if !ok || e.Status < 400 || !errors.Is(e, llm.ErrBadRequest) && !errors.Is(e, llm.ErrUnsupported) {
		return "", nil
	}
	text, names = strings.ToLower(e.Param+" "+e.Message), map[string]bool{}
	for _, w := range word.FindAllString(text, -1) {
		names[w] = true
	}
	return text, names
}

// refusedOption returns one of req's options that the server does not know, or "".
func refusedOption(req llm.Request, err error) string {
	text, names := refusal(err)
	for _, name := range slices.Sorted(maps.Keys(req.Options)) {
		if names[name] && saysUnknown.MatchString(text) {
			return name
		}
	}
	return ""
}

func leftOut(field string) string { return "the model does not take " + field + ", so it was left out" }

// adapt returns the quirks that would explain a refusal of req.
func (q quirks) adapt(req llm.Request, err error) quirks {
	text, names := refusal(err)
	// A value out of range is the caller's mistake, and must not be hidden.
	field := !saysRange.MatchString(text)
	schema := len(req.Schema) > 0 && (names["response_format"] || names["json_schema"] || names["json_object"] || names["schema"])
	badSchema := strings.Contains(text, "invalid schema")

	var more quirks
	set := func(quirk quirks, when bool) {
		if when {
			more |= quirk
		}
	}
	if saysResponses.MatchString(text) {
		set(toolsNeedResponses, len(req.Tools) > 0)
		set(onlyResponses, len(req.Tools) == 0)
		return more
	}
	set(noTemperature, field && req.Temperature != nil && names["temperature"])
	set(noTopP, field && req.TopP != nil && names["top_p"])
	set(noSeed, req.Seed != nil && names["seed"])
	set(noStop, len(req.Stop) > 0 && (names["stop"] || names["stop_sequences"]))
	set(noEffort, req.Effort != "" && (names["reasoning_effort"] || names["effort"] || strings.Contains(text, "support thinking")))
	set(noStreamOptions, req.OnDelta != nil && (names["stream_options"] || names["include_usage"]))
	set(otherTokenField, field && req.MaxTokens > 0 && names[q.tokenField()])
	set(needsThinkingBack, names["reasoning_content"])
	set(needsSignature, names["thought_signature"])
	set(laxSchema, schema && badSchema)
	set(noSchema, schema && !badSchema)
	set(noJSONMode, schema && !badSchema && q.has(noSchema))
	return more
}

// warnings names what req asked for and the server did not get.
func (q quirks) warnings(req llm.Request, responses bool) []string {
	var out []string
	warn := func(when bool, field string) {
		if when {
			out = append(out, leftOut(field))
		}
	}
	warn(req.Temperature != nil && q.has(noTemperature), "a temperature")
	warn(req.TopP != nil && q.has(noTopP), "top_p")
	warn(req.Seed != nil && (responses || q.has(noSeed)), "a seed")
	warn(req.Effort != "" && q.has(noEffort), "this effort")
	if len(req.Schema) > 0 && q.has(noSchema) {
		out = append(out, "the model does not enforce a schema, so it was put in the prompt")
	}
	return out
}
