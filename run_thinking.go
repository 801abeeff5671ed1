package reasoning

import (
	"context"
	"slices"

	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/llm"
)

// This file fits calls to a model that thinks.

// WithoutThinking returns a Run like r for calls that classify, judge or pick, which gain
// little from thinking. A model that is known to think is told not to, whatever
// Engine.Effort says, unless an effort was set for a strategy around them, as by [Using].
func (r *Run) WithoutThinking() *Run {
	with := *r
	with.judging = true
	return &with
}

// WithModelTemperature returns a Run like r whose calls leave the temperature to the model,
// unless the Engine or a strategy around them has set one.
func (r *Run) WithModelTemperature() *Run {
	with := *r
	if with.temperature == greedyByDefault {
		with.settings.Temperature = nil
	}
	return &with
}

// A temperatureSource says why a Run has the temperature that it has.
type temperatureSource uint8

const (
	chosenByUser temperatureSource = iota
	greedyByDefault
	samplingByDefault
)

// An adaptable says which settings of a request nobody has asked for.
type adaptable struct{ temperature, effort bool }

func (r *Run) adaptableIn(req *llm.Request) adaptable {
	return adaptable{
		temperature: req.Temperature == nil && r.temperature != chosenByUser,
		effort:      req.Effort == "" && r.settings.Effort == "" && r.judging,
	}
}

// adapt changes req if its model thinks: such a model loops when it is made to be greedy,
// and is best at the sampling that it came with.
//
// What is known of a model changes with time, so this follows the hashing of req.
func (r *Run) adapt(ctx context.Context, req *llm.Request, may adaptable, to *target) runstate.OriginalSettings {
	var made runstate.OriginalSettings
	if !may.temperature && !may.effort || !r.willThink(ctx, req, to) {
		return made
	}
	if may.temperature {
		made.Temperature, req.Temperature = req.Temperature, nil
	}
	if may.effort {
		made.Effort, req.Effort = new(string(req.Effort)), llm.EffortNone
	}
	return made
}

func (r *Run) willThink(ctx context.Context, req *llm.Request, to *target) bool {
	if req.Effort != "" {
		return req.Effort != llm.EffortNone
	}
	return r.session.traits.has(to, thinksUnasked) || llm.Thinks(ctx, to.client, req.Model)
}

// learnFrom notes a model that thinks without being asked to.
func (r *Run) learnFrom(req *llm.Request, resp *llm.Response, to *target) {
	thought := resp.Message.Thinking != "" || resp.Usage.ThinkingTokens > 0
	if thought && req.Effort == "" {
		r.session.traits.add(to, thinksUnasked)
	}
}

// stoppedInThinking reports whether a stop string seems to have ended a reply before it began.
func stoppedInThinking(req *llm.Request, resp *llm.Response) bool {
	m := &resp.Message
	return len(req.Stop) > 0 && resp.Finish == llm.FinishStop && m.Content == "" && m.Thinking != ""
}

// HasThought reports whether the model has thought in any call under r's step so far.
func (r *Run) HasThought() bool {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	return r.node.hasThinking()
}

func (n *node) hasThinking() bool {
	return n.Usage.ThinkingTokens > 0 || n.Thinking != "" || slices.ContainsFunc(n.kids, (*node).hasThinking)
}
