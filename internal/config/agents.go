package config

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/llm"
)

const commonKeys = "strategy description instructions model effort tools budget "

// settings has the keys that each built-in strategy takes beside the common ones.
var settings = map[string]string{
	"direct": "template", "cot": "template max_steps", "consistency": "of mix samples rolling", "cascade": "stages samples min_confidence",
	"tot": "of branches depth", "reflection": "of max_rounds criteria", "leasttomost": "of", "decompose": "of",
	"react": "max_steps protocol", "supervisor": "workers max_rounds", "recursive": "of max_steps protocol code",
	"program": "template", "bestof": "of samples", "think": "of check samples then",
}

// unreserved are the built-in names that a file may have given to agents of its own, which keep their meaning.
var unreserved = []string{"program", "bestof", "think"}

// A linker makes strategies of agents, each after those that it names.
type linker struct {
	*File
	plain *reasoning.Engine // it knows the strategies that are not agents
	box   *toolbox
	made  map[string]reasoning.Strategy
	trail []string // the agents that are being made
}

var agentName = lazy.Regexp(`^[A-Za-z0-9_]+(-[A-Za-z0-9_]+)*$`)

func (f *File) setAgents(e *reasoning.Engine, box *toolbox) error {
	l := &linker{File: f, plain: &reasoning.Engine{Strategies: maps.Clone(e.Strategies)}, box: box, made: map[string]reasoning.Strategy{}}
	for _, name := range slices.Sorted(maps.Keys(f.Agents)) {
		if !agentName().MatchString(name) || name == "auto" {
			return f.errorAt(f.node("agents", name).Line, "an agent cannot be called %q; use letters, digits, _ and single hyphens, and not auto", name)
		}
		s, err := l.resolve(name, "agents", name)
		if err != nil {
			return err
		}
		e.Strategies[name] = s
	}
	_, err := l.resolve("auto")
	return err
}

// resolve returns the agent or strategy that the file names at a path. Routes are part
// of the same graph: auto leads to each of them.
func (l *linker) resolve(name string, path ...any) (s reasoning.Strategy, err error) {
	if s := l.made[name]; s != nil {
		return s, nil
	}
	if i := slices.Index(l.trail, name); i >= 0 {
		return nil, l.errorAt(l.node(path...).Line, "there is a cycle: %s → %s; remove one of its links", strings.Join(l.trail[i:], " → "), name)
	}
	l.trail = append(l.trail, name)
	defer func() { l.trail = l.trail[:len(l.trail)-1] }()
	if _, isAgent := l.Agents[name]; isAgent {
		s, err = l.agent(name)
	} else if s, err = l.plain.Strategy(name); err != nil {
		known := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(l.plain.StrategyNames(), maps.Keys(l.Agents)))))
		return nil, l.errorAt(l.node(path...).Line, "unknown agent or strategy %q; use one of %s", name, strings.Join(known, ", "))
	}
	for i := 0; name == "auto" && i < len(l.Routes) && err == nil; i++ {
		_, err = l.resolve(l.Routes[i].Strategy, "routes", i, "strategy")
	}
	l.made[name] = s
	return s, err
}

func (l *linker) agent(name string) (reasoning.Strategy, error) {
	a, node := l.Agents[name], l.node("agents", name)
	switch {
	case a.Strategy != "":
	case a.Workers != nil:
		a.Strategy = "supervisor"
	case a.Stages != nil:
		a.Strategy = "cascade"
	case settings[name] != "" && !slices.Contains(unreserved, name):
		a.Strategy = name
	case len(a.Tools) > 0:
		a.Strategy = "react"
	default:
		a.Strategy = "cot"
	}
	if err := cmp.Or(l.only(node, "the strategy "+a.Strategy, commonKeys+settings[a.Strategy]), l.box.check(a.Tools, "agents", name, "tools")); err != nil {
		return nil, err
	}
	of, err := l.base(name, a)
	if err != nil {
		return nil, err
	}
	if a.Model+a.Effort != "" {
		of = reasoning.Using{Model: a.Model, Effort: llm.Effort(a.Effort), Of: of}
	}
	if of.Name() == name && a.Instructions == "" && a.Tools == nil && a.Budget == (Budget{}) {
		return of, nil
	}
	return agent{name, a, of, l.box}, nil
}

// base returns the strategy that an agent runs, with its settings.
func (l *linker) base(name string, a Agent) (_ reasoning.Strategy, err error) {
	link := func(target string, path ...any) (s reasoning.Strategy) {
		if target != "" && err == nil {
			s, err = l.resolve(target, append([]any{"agents", name}, path...)...)
		}
		return s
	}
	linkAll := func(targets []string, key string) (all []reasoning.Strategy) {
		for i, target := range targets {
			all = append(all, link(target, key, i))
		}
		return all
	}
	need := func(ok bool, key, what string) {
		if !ok && err == nil {
			err = l.errorAt(l.node("agents", name, key).Line, "agent %s needs %s", name, what)
		}
	}
	need(min(a.Samples, a.MaxSteps, a.MaxRounds, a.Branches, a.Depth) >= 0, "", "numbers that are not negative")
	need(slices.Contains([]string{"", "native", "text"}, a.Protocol), "protocol", "the protocol native or text")
	need(a.Template == "" || strings.Contains(a.Template, "{question}"), "template", "{question} in its template")
	need(a.Of == "" || a.Mix == nil, "mix", "either of or mix")
	of, loop := link(a.Of, "of"), reasoning.ReAct{MaxSteps: a.MaxSteps, Protocol: reasoning.Protocol(a.Protocol)}
	s := map[string]reasoning.Strategy{
		"direct":      reasoning.Direct{Template: a.Template},
		"cot":         reasoning.CoT{Template: a.Template, MaxSteps: a.MaxSteps},
		"program":     reasoning.Program{Template: a.Template},
		"consistency": reasoning.SelfConsistency{Of: of, Mix: linkAll(a.Mix, "mix"), MaxSamples: a.Samples, Rolling: a.Rolling},
		"bestof":      reasoning.BestOf{Of: of, N: a.Samples},
		"think":       reasoning.ThinkIfNeeded{Of: of, Check: link(a.Check, "check"), Attempts: a.Samples, Then: link(a.Then, "then")},
		"tot":         reasoning.TreeOfThought{Of: of, Branches: a.Branches, Depth: a.Depth},
		"reflection":  reasoning.Reflection{Of: of, MaxRounds: a.MaxRounds, Criteria: a.Criteria},
		"leasttomost": reasoning.LeastToMost{Of: of},
		"decompose":   reasoning.Decompose{Of: of},
		"react":       loop,
	}[a.Strategy]
	_, namesAgent := l.Agents[a.Strategy]
	switch {
	case namesAgent && a.Strategy != name && slices.Contains(unreserved, a.Strategy):
		s = link(a.Strategy, "strategy")
	case s != nil:
	case a.Strategy == "recursive":
		s = reasoning.Recursive{Of: of, Loop: loop}
	case a.Strategy == "cascade":
		need(len(a.Stages) > 0, "stages", "stages, the cheapest first")
		s = reasoning.Cascade{Stages: linkAll(a.Stages, "stages"), Samples: a.Samples, MinConfidence: a.MinConfidence}
	case a.Strategy == "supervisor":
		need(len(a.Workers) > 0, "workers", "workers")
		// Without cycles, no nesting is deeper than this.
		team := reasoning.Supervisor{MaxRounds: a.MaxRounds, MaxDepth: len(l.Agents) + 1}
		for i, worker := range a.Workers {
			team.Workers = append(team.Workers, reasoning.Worker{Name: worker, Description: cmp.Or(l.Agents[worker].Description, worker), Strategy: link(worker, "workers", i)})
		}
		s = team
	case a.Strategy == name && slices.Contains(l.plain.StrategyNames(), name):
		return l.plain.Strategy(name)
	default:
		s = link(a.Strategy, "strategy")
	}
	return s, err
}

// An agent runs a strategy with instructions, tools and a budget of its own.
type agent struct {
	name string
	Agent
	of  reasoning.Strategy
	box *toolbox
}

func (a agent) Name() string { return a.name }

func (a agent) Solve(ctx context.Context, run *reasoning.Run, task reasoning.Task) (_ reasoning.Result, err error) {
	task.Instructions = strings.TrimSpace(task.Instructions + "\n\n" + a.Instructions)
	task.Budget = reasoning.Budget(a.Budget)
	if a.Tools != nil {
		if task.Tools, err = a.box.get(ctx, a.Tools); err != nil {
			return reasoning.Result{}, err
		}
	}
	return run.Delegate(ctx, a.of, task)
}
