package eval

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// legacySetupKey returns what setupKey was in the releases that had versions of the defaults,
// for version 1 or 2. It is only looked up, never written, and must not change.
func (r *runner) legacySetupKey(defaults int) string {
	e := r.Engine
	budget := struct {
		MaxCalls, MaxTokens int
		MaxCost             float64
		Timeout             int64
		MaxParallel         int
		MaxToolCalls        int `json:",omitempty"`
	}{e.Budget.MaxCalls, e.Budget.MaxTokens, e.Budget.MaxCost, int64(e.Budget.Timeout), 0, e.Budget.MaxToolCalls}
	var calibration json.RawMessage
	if curves := curvesOf(e.Calibration); curves != nil {
		calibration = fmt.Appendf(nil, `{"format":"reasoning-calibration","version":1,"curves":%s}`, curves)
	}
	all := []any{llm.ModelName(e.LLM), legacyInstructions(e), e.Examples, specs(e.Tools), budget, e.Temperature, e.MaxReplyTokens,
		e.Prices, calibration, fmt.Sprintf("%T", e.Classifier)}
	own := ownRoutes(e)
	for _, route := range own {
		all = append(all, route.Name, route.Strategy)
	}
	if len(own) < len(e.Routes) {
		all = append(all, legacyDefaultRoutes...)
	}
	if len(e.Prompts) > 0 {
		all = append(all, e.Prompts)
	}
	if e.Effort != "" {
		all = append(all, e.Effort)
	}
	if e.NearestExamples != 0 || !e.Format.IsZero() || e.MinConfidence != 0 {
		all = append(all, e.NearestExamples, formatKey(e.Format), e.MinConfidence)
	}
	if e.NearestExamples > 0 && e.Embeddings != nil {
		all = append(all, e.Embeddings.ModelName())
	}
	if defaults != 1 {
		all = append(all, defaults)
	}
	if r.bench != nil {
		all = append(all, r.bench.setup)
	}
	if r.KeepReplies {
		all = append(all, "with replies")
	}
	return digest(r.Setup, all)
}

// legacyDefaultRoutes are the names and strategies that the default routes had then.
var legacyDefaultRoutes = []any{
	"tools and a verifier", "react-verify", "tools", "react", "a very long document", "recursive",
	"a free reply that matters or is checked", "revise", "a free reply", "bare", "a verifier", "reflection",
	"a search puzzle", "bare", "a problem that matters", "crosscheck", "a short answer that matters", "consistency",
	"high stakes", "reflection", "simple", "direct", "examples", "fewshot", "work on letters", "program",
	"moderate", "cot", "moderate", "cot",
}

// legacyInstructions returns e's, with any sentence about labels in the words that it had then.
func legacyInstructions(e *reasoning.Engine) string {
	sentence := classSentence(e)
	own, hasSentence := strings.CutSuffix(e.Instructions, sentence)
	if !hasSentence || sentence == "" || e.Prompts["eval.classes"] != "" {
		return e.Instructions
	}
	return own + "Classify each message. The options are: " + strings.Join(e.Format.Options(), ", ") + "."
}

// A legacyKey leads from a key of an earlier release to today's.
type legacyKey struct {
	key string
	// prompts stands in for Result.Prompts, where those are known to have been other ones.
	prompts string
}

// legacyKeys returns today's keys of r's questions, by the keys that earlier releases gave them.
func (r *runner) legacyKeys() map[string]legacyKey {
	keys := map[string]legacyKey{}
	for defaults, prompts := range map[int]string{1: "defaults 1", 2: ""} {
		setup := r.legacySetupKey(defaults)
		for i := range r.questions {
			keys[r.questions[i].key(setup)] = legacyKey{key: r.resultsOf(i)[0].Key, prompts: prompts}
		}
	}
	return keys
}
