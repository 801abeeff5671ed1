package main

import (
	"context"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/config"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/tools/js"
)

// A set is some questions and the strategies that get them.
type set struct {
	name       string
	questions  []eval.Question
	strategies []string
	own        map[string]reasoning.Strategy // those that only this set has
	grade      func(context.Context, eval.Question, *reasoning.Trace) (bool, error)
}

// trials are the sets that run only when they are named.
var trials = map[string]func() (set, error){
	"computable": computableSet, "other": otherSet, "freight": freightSet,
	"game24": game24Set, "code": codeSet, "long": longSet, "languages": languagesSet,
}

// engine has the strategies of the reason command, except that a vote has the peers'
// cap of five samples.
func engine(model llm.LLM) *reasoning.Engine {
	e := &reasoning.Engine{LLM: model, Budget: reasoning.Budget{Timeout: -1}, Strategies: map[string]reasoning.Strategy{
		"consistency":   reasoning.SelfConsistency{MaxSamples: 5},
		"bare":          greedyBare,
		"careful":       highStakes,
		"think-after-2": reasoning.ThinkIfNeeded{Attempts: 2},
		"thinking":      reasoning.Using{Effort: llm.EffortOn, Of: reasoning.CoT{}},
		"native":        reasoning.ReAct{Protocol: reasoning.ProtocolNative},
		"text":          reasoning.ReAct{Protocol: reasoning.ProtocolText},
	}}
	if !*arithmetic {
		e.Sandbox = js.Sandbox{}
	}
	if *oneCall {
		e.Budget.MaxCalls = 1
	}
	e.Effort, e.MaxReplyTokens = llm.Effort(*effort), *maxReply
	if *chainPrompt != "" {
		e.Prompts = map[string]string{"cot": *chainPrompt}
	}
	config.CompleteStrategies(e)
	return e
}

// greedyBare is the bare call at temperature 0, as the strategies have it, so that only
// the prompts differ and a run repeats.
var greedyBare = reasoning.StrategyFunc("bare", func(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
	return reasoning.Bare{}.Solve(ctx, run.With(reasoning.CallSettings{Temperature: new(0.0)}), task)
})

var highStakes = reasoning.StrategyFunc("careful", func(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
	task.HighStakes = true
	return run.Delegate(ctx, nil, task)
})

// sets returns the questions to report on, or others to tune on.
func sets(svamp, mixed []eval.Question, tuning bool) []set {
	words, chains := svamp[100:160], rentals.questions(30)
	if tuning {
		words = svamp[800:840]
		chains = nil
		for _, w := range []world{campus, airline, shop, library} {
			chains = append(chains, w.questions(30)[:6]...)
		}
	}
	return []set{
		{name: "baseline", questions: mixed, strategies: []string{"bare", "cot", "program", "auto", "careful", "consistency", "think", "think-after-2", "thinking"}},
		{name: "words", questions: words, strategies: []string{"bare", "direct", "cot", "fewshot", "consistency"}},
		{name: "chains", questions: chains, strategies: []string{"react", "native", "text", "program", "auto"}},
	}
}
