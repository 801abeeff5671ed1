package eval

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/defaults"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// This file makes the keys by which stored results are found again.

func (q *Question) key(setup string) string {
	parts := []any{setup, q.Text, q.Answer, q.Also, q.Format.String(), q.Document, specs(q.Tools)}
	// These count only where one is set, so that stored results keep their keys.
	if q.Pattern != nil || q.Calls != nil || q.Rubric != "" || len(q.History)+len(q.Passages) > 0 {
		parts = append(parts, q.Pattern, q.Calls, q.Rubric, q.History, q.Passages)
	}
	return digest(parts...)
}

// setupAt returns a digest of all but the question that a result depends on.
func (r *runner) setupAt(version int) string {
	all := settings(r.Engine)
	if version != 1 { // which has the keys of results that name no version
		all = append(all, version)
	}
	if r.bench != nil {
		all = append(all, r.bench.setup)
	}
	if r.KeepReplies {
		all = append(all, "with replies")
	}
	return digest(r.Setup, all)
}

func (r *runner) defaultsVersion() int {
	return cmp.Or(r.Engine.Defaults, defaults.Of(r.Engine.LLM), len(prompt.Versions))
}

// keepDefaultsOfFile makes r go on with the newest version of the defaults under which its
// ResultsFile has a result for one of the questions.
func (r *runner) keepDefaultsOfFile() {
	if r.Engine.Defaults != 0 {
		return
	}
	stored := map[string]bool{}
	results, _ := LoadResults(r.ResultsFile) // recall reports what is wrong with it
	for i := range results {
		stored[results[i].Key] = true
	}
	for version := r.defaultsVersion(); version >= 1 && len(stored) > 0; version-- {
		setup := r.setupAt(version)
		if !slices.ContainsFunc(r.questions, func(q Question) bool { return stored[q.key(setup)] }) {
			continue
		}
		pinned := *r.Engine
		pinned.Defaults = version
		r.Engine = &pinned
		for i := range r.results {
			r.results[i].Key = r.questions[i/len(r.strategies)].key(setup)
		}
		return
	}
}

// settings returns what can be seen of the ways in which e shapes a result.
func settings(e *reasoning.Engine) []any {
	budget := e.Budget
	budget.MaxParallel = 0
	all := []any{llm.ModelName(e.LLM), e.Instructions, e.Examples, specs(e.Tools), budget, e.Temperature, e.MaxReplyTokens,
		e.Prices, e.Calibration, fmt.Sprintf("%T", e.Classifier)}
	for _, route := range e.Routes {
		all = append(all, route.Name, route.Strategy)
	}
	// These count only where they are set, so that stored results keep their keys.
	if len(e.Prompts) > 0 {
		all = append(all, e.Prompts)
	}
	if e.Effort != "" {
		all = append(all, e.Effort)
	}
	if e.NearestExamples != 0 || !e.Format.IsZero() || e.MinConfidence != 0 {
		all = append(all, e.NearestExamples, e.Format.String(), e.MinConfidence)
	}
	if e.NearestExamples > 0 && e.Embeddings != nil {
		all = append(all, e.Embeddings.ModelName())
	}
	return all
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
