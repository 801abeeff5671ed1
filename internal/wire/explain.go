package wire

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/llm"
)

// This file finds the workaround for a refusal.

// explain returns the new workarounds that a refusal points to, or nil.
//
// A refusal may quote a field that holds a caller's text, and so seem to be about another field.
// Those that hold text are therefore tried first, one at a time.
func (p Protocol) explain(sent llm.Request, ws Workarounds, refusal Refusal) Workarounds {
	if refusal == "" {
		return nil
	}
	found := func(explainers ...Explainer) (all []Workarounds) {
		for _, explain := range explainers {
			if explain == nil {
				continue
			}
			if more := ws.newOf(explain(sent, ws, refusal)); more != nil {
				all = append(all, more)
			}
		}
		return all
	}
	ofText := found(explainOption, explainStop, p.ExplainSchema)
	all := slices.Concat(ofText, found(explainLimit, explainSampling, explainChat, p.Explain, explainKindOfOption))
	if all == nil {
		return nil
	}
	more := all[0]
	mayQuoteChat := refusal.Names("messages", "block", "blocks") && more[0].Scope != ForModel
	more.AddIf(len(ofText) > 1 || mayQuoteChat, Doubtful)
	return more
}

// newOf returns those of some that ws lacks, or nil if they would change nothing.
func (ws Workarounds) newOf(some Workarounds) Workarounds {
	some = slices.DeleteFunc(slices.Clone(some), func(w Workaround) bool { return ws.Has(w) })
	if !slices.ContainsFunc(some, func(w Workaround) bool { return w != Doubtful }) {
		return nil
	}
	return some
}

// guess tries without what the Engine asks for by itself, since that must never be why a call fails,
// whatever the words of the refusal. OpenAI refuses log probabilities with a 403.
func (p Protocol) guess(sent llm.Request, ws Workarounds, err error) Workarounds {
	refused, isTyped := errors.AsType[*llm.Error](err)
	switch isRefusal := refusalIn(err) != ""; {
	case isTyped && sent.LogProbs > 0 && (isRefusal || refused.Status == http.StatusForbidden):
		return Workarounds{noLogProbs}
	case isRefusal && p.Guess != nil:
		return ws.newOf(p.Guess(sent, ws, refused))
	}
	return nil
}

func explainOption(sent llm.Request, _ Workarounds, refusal Refusal) Workarounds {
	return unknownOption(sent, refusal, strings.ToLower)
}

// explainKindOfOption is for a refusal that has only the last word of a name, such as "penalty".
func explainKindOfOption(sent llm.Request, _ Workarounds, refusal Refusal) Workarounds {
	return unknownOption(sent, refusal, func(name string) string { return name[strings.LastIndex(name, "_")+1:] })
}

func unknownOption(sent llm.Request, refusal Refusal, wordFor func(name string) string) Workarounds {
	for _, name := range slices.Sorted(maps.Keys(sent.Options)) {
		if refusal.Names(wordFor(name)) && refusal.IsOfUnknown() {
			return Workarounds{withoutOption(name)}
		}
	}
	return nil
}

func explainStop(sent llm.Request, _ Workarounds, refusal Refusal) (more Workarounds) {
	more.AddIf(len(sent.Stop) > 0 && refusal.IsOfUnknown() && refusal.Names("stop", "stop_sequences"), noStop)
	return more
}

func explainLimit(sent llm.Request, _ Workarounds, refusal Refusal) (more Workarounds) {
	most := refusal.mostTokens(sent.MaxTokens)
	more.AddIf(most > 0, atMost(most))
	return more
}

// maxTemperature is the highest that any protocol has.
const maxTemperature = 2

func explainSampling(sent llm.Request, _ Workarounds, refusal Refusal) (more Workarounds) {
	if sent.Temperature != nil && sent.TopP != nil && refusal.Names("both") && refusal.Names("top_p") {
		return Workarounds{NoTopP}
	}
	isOfField := !refusal.IsOfRange()
	more.AddIf(isOfField && sent.Temperature != nil && *sent.Temperature <= maxTemperature && refusal.Names("temperature"), NoTemperature)
	more.AddIf(isOfField && sent.TopP != nil && *sent.TopP <= 1 && refusal.Names("top_p"), NoTopP)
	more.AddIf(sent.Seed != nil && refusal.Names("seed") && refusesEverySeed(refusal, *sent.Seed), noSeed)
	return more
}

var aNumber = lazy.Regexp(`-?\d+`)

// refusesEverySeed needs more care than other workarounds, since it is learnt for other seeds too.
// A refusal that quotes the seed is about that one, unless it says that the field is extra.
func refusesEverySeed(refusal Refusal, seed int64) bool {
	quotesSeed := slices.Contains(aNumber().FindAllString(string(refusal), -1), strconv.FormatInt(seed, 10))
	return refusal.IsOfUnknown() && (!quotesSeed || refusal.Says("extra"))
}

func explainChat(sent llm.Request, _ Workarounds, refusal Refusal) (more Workarounds) {
	more.AddIf(refusal.Names("signature") && slices.ContainsFunc(sent.Messages, isSigned), noSignatures)
	more.AddIf(refusal.Names("system") && hasLaterSystemPrompt(sent.Messages), oneSystemPrompt)
	more.AddIf(refusal.Names("tool_choice") && forcesTool(sent), noForcedTool)
	more.AddIf(refusal.Names("strict", "grammar", "schemas") && slices.ContainsFunc(sent.Tools, isStrict), noStrictTools)
	return more
}

// MayRefuseNoThinking reports whether sent is worth sending again with the least thinking in place of none.
func MayRefuseNoThinking(sent llm.Request, refused *llm.Error) bool {
	return sent.Effort == llm.EffortNone && refused.Status == http.StatusBadRequest && refused.Param == ""
}
