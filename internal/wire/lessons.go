package wire

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/llm"
)

// lessons are the workarounds that have made requests succeed, each under the key of its scope.
type lessons struct{ known store.Cache[key, Workarounds] }

func (l *lessons) recall(req llm.Request) (ws Workarounds) {
	for scope := ForModel; scope < forOption; scope++ {
		ws = append(ws, l.known.Of(keyIn(Workaround{Scope: scope}, req))...)
	}
	for _, name := range slices.Sorted(maps.Keys(req.Options)) {
		ws = append(ws, l.known.Of(keyIn(withoutOption(name), req))...)
	}
	return ws
}

func (l *lessons) remember(req llm.Request, ws ...Workaround) {
	for _, w := range ws {
		at := keyIn(w, req)
		if known := l.known.Of(at); w.Scope != ForOneCall && !known.Has(w) {
			l.known.Set(at, append(slices.Clip(known), w))
		}
	}
}

// keyIn returns the key that req shares with the other requests in the scope of w.
func keyIn(w Workaround, req llm.Request) key {
	var value any
	switch w.Scope {
	case ForShape:
		value = shapeOf(req)
	case ForSchema:
		value = []any{shapeOf(req), []byte(req.Schema)}
	case forSampling:
		value = []any{req.Temperature, req.TopP, req.Effort, runstate.HasThinkingOption(req)}
	case forSeed:
		value = req.Seed
		// Each sample of a vote has a seed of its own, and no server takes only some of these.
		if req.Seed != nil && *req.Seed >= 0 && *req.Seed <= math.MaxInt32 {
			value = 0
		}
	case forStop:
		value = req.Stop
	case forMaxTokens:
		value = req.MaxTokens
	case forTools:
		if slices.ContainsFunc(req.Tools, isStrict) {
			value = req.Tools
		}
	case forOption:
		value = []any{w.option, req.Options[w.option]}
	}
	return keyOf(req.Model, w.Scope, value)
}

func isStrict(t llm.ToolSpec) bool { return t.Strict }

func forcesTool(req llm.Request) bool {
	return len(req.Tools) > 0 && req.ToolChoice != "" && req.ToolChoice != "none"
}

// shapeOf tells apart the features that a server may take alone and refuse together.
func shapeOf(req llm.Request) any {
	hasImages := slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return len(m.Images) > 0 })
	features := []bool{len(req.Tools) > 0, forcesTool(req), len(req.Schema) > 0, hasImages, req.LogProbs > 0}
	return []any{req.Effort, features, slices.Sorted(maps.Keys(req.Options))}
}

// A key stands for some values, whatever their size.
type key [sha256.Size]byte

func keyOf(values ...any) key {
	data, _ := json.Marshal(values) // what is no JSON is never sent
	return sha256.Sum256(data)
}
