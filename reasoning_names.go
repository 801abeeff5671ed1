package reasoning

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file gives strategies their names.

var builtin = map[string]Strategy{
	"auto":         Auto{},
	"bare":         Bare{},
	"direct":       Direct{},
	"cot":          CoT{},
	"fewshot":      FewShotCoT{},
	"program":      Program{},
	"consistency":  SelfConsistency{},
	"crosscheck":   crosscheck(CoT{}, Program{}),
	"fullvote":     SelfConsistency{MaxSamples: 16, Waves: AllSamples},
	"bestof":       BestOf{},
	"cascade":      Cascade{},
	"think":        ThinkIfNeeded{},
	"tot":          TreeOfThought{},
	"reflection":   Reflection{},
	"revise":       Reflection{Of: Bare{}},
	"leasttomost":  LeastToMost{},
	"decompose":    Decompose{},
	"react":        ReAct{},
	"react-verify": ReAct{MaxCorrections: 2},
	"supervisor":   Supervisor{},
	"recursive":    Recursive{},
}

// crosscheck takes the first answer that two attempts agree on. Going on from there gains
// little, since a model's programs for one problem are nearly copies of each other.
func crosscheck(chain, program Strategy) Strategy {
	untilTwoAgree := func(t Tally, _ int) int {
		if len(t.Votes) > 0 && t.Votes[0].Count >= 2 {
			return 0
		}
		return max(1, 2-t.Samples())
	}
	return SelfConsistency{Mix: []Strategy{chain, program}, MaxSamples: 5, Waves: untilTwoAgree}
}

// builtinNamed gives the strategies that check a chain with a program e's own of each.
func (e *Engine) builtinNamed(name string) Strategy {
	chain, program := e.Strategies["cot"], e.Strategies["program"]
	switch name {
	case "crosscheck":
		return crosscheck(cmp.Or(chain, builtin["cot"]), cmp.Or(program, builtin["program"]))
	case "think":
		return ThinkIfNeeded{Check: program}
	}
	return builtin[name]
}

// Strategy returns the strategy of the given name, from e.Strategies or else the
// built-in one. The error for an unknown name lists the known ones.
func (e *Engine) Strategy(name string) (Strategy, error) {
	if s := e.Strategies[name]; s != nil {
		return s, nil
	}
	if key := strings.ToLower(strings.TrimSpace(name)); builtin[key] != nil {
		return cmp.Or(e.Strategies[key], e.builtinNamed(key)), nil
	}
	known := strings.Join(e.StrategyNames(), ", ")
	return nil, fmt.Errorf("reasoning: unknown strategy %q; use one of %s", name, known)
}

// StrategyNames returns the names that [Engine.Strategy] knows, sorted.
func (e *Engine) StrategyNames() []string {
	names := slices.Collect(maps.Keys(builtin))
	for name, s := range e.Strategies {
		if s != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
