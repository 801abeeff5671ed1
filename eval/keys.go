package eval

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// This file makes the keys by which stored results are found again. A key hashes only what
// the user gave, so a release with other prompts or routes finds the same results.

func (q *Question) key(setup string) string {
	parts := []any{setup, q.Text, q.Answer, q.Also, formatKey(q.Format), q.Document, specs(q.Tools)}
	// These count only where one is set, so that stored results keep their keys.
	if q.Pattern != nil || q.Calls != nil || q.Rubric != "" || len(q.History)+len(q.Passages) > 0 {
		parts = append(parts, q.Pattern, q.Calls, q.Rubric, q.History, q.Passages)
	}
	return digest(parts...)
}

// setupKey returns a digest of the settings that all of r's results depend on.
func (r *runner) setupKey() string {
	e := r.Engine
	settings := struct {
		Setup, Model, Instructions, Format, Judge, Embeddings string
		Effort                                                llm.Effort
		Prompts                                               map[string]string
		Prices                                                map[string]reasoning.Price
		Budget                                                reasoning.Budget
		Temperature, MinConfidence                            float64
		MaxReplyTokens, NearestExamples, HistoryTokens        int
		KeepReplies                                           bool
	}{
		Setup:           r.Setup,
		Model:           llm.ModelName(e.LLM),
		Instructions:    strings.TrimSuffix(e.Instructions, classSentence(e)),
		Format:          formatKey(e.Format),
		Effort:          e.Effort,
		Prompts:         e.Prompts,
		Prices:          e.Prices,
		Budget:          e.Budget,
		Temperature:     e.Temperature,
		MinConfidence:   e.MinConfidence,
		MaxReplyTokens:  e.MaxReplyTokens,
		NearestExamples: e.NearestExamples,
		HistoryTokens:   e.Memory.MaxTokens,
		KeepReplies:     r.KeepReplies,
	}
	settings.Budget.MaxParallel = 0
	if r.bench != nil {
		settings.Judge = r.bench.setup
	}
	if e.NearestExamples > 0 {
		settings.Embeddings = e.Embeddings.ModelName()
	}
	var routes []any
	for _, route := range ownRoutes(e) {
		routes = append(routes, route.Strategy, route.IfHard, route.IfTooLong, levelsOf(route))
		if route.IfNoAnswer != "" { // only then, so that stored results keep their keys
			routes = append(routes, route.IfNoAnswer)
		}
	}
	return digest(define(settings).hash, e.Examples, specs(e.Tools), curvesOf(e.Calibration), routes)
}

// classSentence returns what [AnswerFormat.Apply] adds to e's instructions for its Format, if anything.
func classSentence(e *reasoning.Engine) string {
	return prompt.WithClasses(e.Prompts, "", "", e.Format.Options())
}

func ownRoutes(e *reasoning.Engine) []reasoning.Route {
	isSame := func(a, b reasoning.Route) bool {
		return a.Name == b.Name && a.Strategy == b.Strategy &&
			a.IfNoAnswer == b.IfNoAnswer && a.IfHard == b.IfHard && a.IfTooLong == b.IfTooLong
	}
	defaults := reasoning.DefaultRoutes()
	for at := range len(e.Routes) - len(defaults) + 1 {
		if slices.EqualFunc(e.Routes[at:at+len(defaults)], defaults, isSame) {
			return e.Routes[:at] // the last default fits every task
		}
	}
	return e.Routes
}

// levelsOf returns the levels of question that a route takes, which tell the routes of two fits apart.
func levelsOf(route reasoning.Route) []reasoning.Level {
	levels := []reasoning.Level{reasoning.LevelSimple, reasoning.LevelModerate, reasoning.LevelComplex, reasoning.LevelAmbiguous}
	return slices.DeleteFunc(levels, func(level reasoning.Level) bool {
		return route.When != nil && !route.When(reasoning.Class{Level: level}, reasoning.Task{})
	})
}

// curvesOf returns c without its Conditions, or nil if those are all that it has.
func curvesOf(c *reasoning.Calibration) json.RawMessage {
	if c == nil {
		return nil
	}
	var file struct{ Curves json.RawMessage }
	data, _ := c.MarshalJSON() // its numbers have been checked
	if json.Unmarshal(data, &file) != nil || string(file.Curves) == "null" {
		return nil
	}
	return file.Curves
}

// formatKeys has what stands in a key for each kind of format, by the prompt that describes it.
// These are stored format, and stay as they are when the prompts change.
var formatKeys = []struct{ prompt, key string }{
	{"format.number", "a number"},
	{"format.yesno", "yes or no"},
	{"format.choice", "one of: {options}"},
	{"format.set", "any of: {options}"},
	{"format.json", "JSON that fits the schema {schema}"},
	{"format.code", "the complete code in one fenced block"},
	{"format.code_in", "the complete {language} code in one fenced block"},
}

var defaultPrompts = sync.OnceValue(reasoning.DefaultPrompts)

// formatKey returns f's description, with the words of formatKeys around the user's part of it.
func formatKey(f reasoning.Format) string {
	description := f.String()
	for _, kind := range formatKeys {
		before, after := aroundPlaceholder(defaultPrompts()[kind.prompt])
		rest, hasBefore := strings.CutPrefix(description, before)
		if own, hasAfter := strings.CutSuffix(rest, after); hasBefore && hasAfter {
			before, after = aroundPlaceholder(kind.key)
			return before + own + after
		}
	}
	return description
}

func aroundPlaceholder(template string) (before, after string) {
	before, rest, _ := strings.Cut(template, "{")
	_, after, _ = strings.Cut(rest, "}")
	return before, after
}

func digest(parts ...any) string {
	h := sha256.New()
	_ = json.NewEncoder(h).Encode(parts) // what cannot be encoded, a NaN, fails the runs themselves
	return hex.EncodeToString(h.Sum(nil)[:12])
}

func specs(tools []reasoning.Tool) (out []llm.ToolSpec) {
	for _, t := range tools {
		out = append(out, t.Spec())
	}
	return out
}
