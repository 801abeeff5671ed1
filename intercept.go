package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// Intercept returns a model that reasons when it is asked for by a name such as
// "qwen3:8b+tot", and otherwise is e.LLM. Code that is written against [llm.LLM] gains
// strategies by changing a name. [Engine.Respond] has the details.
func Intercept(e *Engine) llm.LLM { return interceptor{e} }

type interceptor struct{ engine *Engine }

func (i interceptor) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	resp, _, err := i.engine.Respond(ctx, req)
	return resp, err
}

func (i interceptor) ModelName() string { return llm.ModelName(i.engine.LLM) }

func (i interceptor) Models(ctx context.Context) ([]string, error) {
	return llm.Models(ctx, i.engine.LLM)
}

// SplitModel splits "qwen3:8b+tot", or "qwen3:8b--tot" for clients that refuse a plus,
// into a model and a strategy. If the name does not end in a strategy that e knows, it
// is all the model's. A ":latest" after the strategy, which some clients add, is dropped.
func (e *Engine) SplitModel(name string) (model, strategy string) {
	bare := strings.TrimSuffix(name, ":latest")
	for _, separator := range []string{"+", "--"} {
		if i := strings.LastIndex(bare, separator); i >= 0 {
			if _, err := e.Strategy(bare[i+len(separator):]); err == nil {
				return bare[:i], bare[i+len(separator):]
			}
		}
	}
	return name, ""
}

// Respond answers a chat request as a model would, with the strategy that its Model
// names (see [Engine.SplitModel]). The last message is the question. Only the final reply
// comes as Content, and Usage counts every call. Temperature applies to the calls that are
// not samples, Schema and Stop to the final reply, and the other settings to every call.
//
// The working comes as Thinking, with the results of tools and whatever the model repeats of
// its instructions. Package gateway serves clients that must not see those. Content streams only
// if nothing can reject it.
//
// An answer that was rejected, or that has not been through its checks, is held back, and
// the run's error is returned. Any other partial reply ends in [llm.FinishLength] with a warning.
//
// A request that names no strategy goes to e.LLM as it is, and the Trace is nil. So
// does one with tools of its own, or whose last turn is not the user's, with a warning
// that no strategy ran; but see Engine.ReasonAfterTools. A MinConfidence implies that
// setting, and refuses what no strategy can take.
func (e *Engine) Respond(ctx context.Context, req llm.Request) (llm.Response, *Trace, error) {
	if e == nil || e.LLM == nil {
		return llm.Response{}, nil, (&Engine{}).validate()
	}
	name := cmp.Or(req.Model, llm.ModelName(e.LLM))
	model, strategy := e.SplitModel(name)
	if strategy == "" {
		resp, err := e.passOn(ctx, req, name, "")
		return resp, nil, err
	}
	if model == "" { // "+tot" is for the client's own model, which may name a strategy too
		model, _ = e.SplitModel(llm.ModelName(e.LLM))
	}
	req.Model = model
	if model == llm.ModelName(e.LLM) {
		req.Model = ""
	}
	if (e.ReasonAfterTools || e.MinConfidence > 0) && isTurnOfAgent(req) {
		return e.respondAfterTools(ctx, req, name, model, strategy)
	}
	task, why := taskOf(req)
	if why != "" {
		resp, err := e.passOn(ctx, req, model, why)
		return resp, nil, err
	}
	return e.respondWith(ctx, req, task, name, strategy)
}

func (e *Engine) respondWith(
	ctx context.Context, req llm.Request, task Task, name, strategy string,
) (llm.Response, *Trace, error) {
	if err := task.Validate(); err != nil {
		message := strings.TrimPrefix(err.Error(), "reasoning: ")
		return llm.Response{}, nil, &llm.Error{Kind: llm.ErrBadRequest, Message: message}
	}
	of, _ := e.Strategy(strategy) // SplitModel has found it
	task.Strategy = Using{Model: req.Model, Effort: req.Effort, Of: of}
	policy := e.policyFor(ctx, task.Strategy, task)
	policy.toldToThink = policy.toldToThink || runstate.HasThinkingOption(req)
	return e.withSettingsOf(req).replyTo(ctx, &req, &task, name, policy)
}

// passOn sends req to the model of the given name, and says why no strategy ran if one was
// asked for. A misspelt strategy is reported as one, even by a server that answers to any name.
func (e *Engine) passOn(ctx context.Context, req llm.Request, name, why string) (llm.Response, error) {
	if why != "" && e.MinConfidence > 0 {
		return llm.Response{}, runstate.ErrUnchecked(why)
	}
	if strings.Contains(name, "+") && e.lacksModel(ctx, name) {
		return llm.Response{}, e.unknownModel(name, nil)
	}
	resp, err := e.Observer.call(ctx, e.LLM, name, req)
	mayNameStrategy := strings.Contains(name, "+") || strings.Contains(name, "--")
	if mayNameStrategy && refusesModelName(err) {
		err = e.unknownModel(name, err)
	}
	if why != "" {
		resp.Warnings = append(slices.Clip(resp.Warnings), "no strategy ran, because "+why)
	}
	return resp, err
}

// lacksModel reports whether the server lists its models, and the named one is not among them.
func (e *Engine) lacksModel(ctx context.Context, name string) bool {
	names, err := llm.Models(ctx, e.LLM)
	return err == nil && !slices.Contains(names, name) && !slices.Contains(names, name+":latest")
}

func refusesModelName(err error) bool {
	return errors.Is(err, llm.ErrUnknownModel) ||
		errors.Is(err, llm.ErrBadRequest) && strings.Contains(err.Error(), "model name")
}

func (e *Engine) unknownModel(name string, cause error) error {
	return &llm.Error{
		Kind:    llm.ErrUnknownModel,
		Err:     cause,
		Message: fmt.Sprintf("%q is no model of the server's, and ends in no strategy", textutil.Clip(name, 200)),
		Remedy:  "the strategies are " + strings.Join(e.StrategyNames(), ", "),
	}
}

// taskOf returns the task in a request, or why no strategy can take it.
func taskOf(req llm.Request) (task Task, why string) {
	last := len(req.Messages) - 1
	for last >= 0 && req.Messages[last].Role == llm.RoleSystem {
		last--
	}
	switch {
	case len(req.Tools) > 0 && req.ToolChoice != "none":
		return task, "the request brings its own tools"
	case last < 0 || req.Messages[last].Role != llm.RoleUser:
		return task, "the last turn is not the user's"
	}
	task = Task{
		Question: req.Messages[last].Content,
		Images:   req.Messages[last].Images,
		History:  slices.Concat(req.Messages[:last], req.Messages[last+1:]),
	}
	for i, m := range task.History {
		if len(m.ToolCalls) == 0 {
			task.History[i].Thinking = "" // it is our account of a run, and no model's own
		}
	}
	if len(req.Schema) > 0 {
		task.Format = FormatForSchema(req.Schema)
	}
	return task, ""
}

// withSettingsOf returns a copy of e whose calls take the settings of req.
func (e *Engine) withSettingsOf(req llm.Request) *Engine {
	with := *e
	with.Memory = Memory{MaxTokens: -1} // the caller sends all of the chat each time, and would pay each time
	if req.Label != "" || req.Seed != nil || req.Temperature != nil || req.TopP != nil || req.Options != nil {
		with.LLM = &inherit{next: e.LLM, outer: req}
	}
	if req.Temperature != nil {
		with.Temperature = *req.Temperature
	}
	if req.MaxTokens > 0 && (e.MaxReplyTokens <= 0 || req.MaxTokens < e.MaxReplyTokens) {
		with.MaxReplyTokens = req.MaxTokens
	}
	return &with
}

// inherit gives a run's calls the settings of the request that the run answers.
type inherit struct {
	next  llm.LLM
	outer llm.Request
}

func (m *inherit) ModelName() string { return llm.ModelName(m.next) }

func (m *inherit) Thinks(ctx context.Context, model string) bool {
	return llm.Thinks(ctx, m.next, model)
}

func (m *inherit) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	if m.outer.Label != "" { // so that a cache keeps the runs of an outer vote apart
		req.Label = m.outer.Label + "/" + req.Label
	}
	if isSample := req.Seed != nil; !isSample { // to an Engine, a temperature of 0 is none
		req.Temperature = cmp.Or(req.Temperature, m.outer.Temperature)
	}
	if req.Seed != nil && m.outer.Seed != nil { // samples must still differ
		req.Seed = new((*req.Seed ^ *m.outer.Seed) & (1<<31 - 1))
	}
	req.Seed = cmp.Or(req.Seed, m.outer.Seed)
	req.TopP = cmp.Or(req.TopP, m.outer.TopP)
	if req.Options == nil {
		req.Options = m.outer.Options
	}
	return m.next.Generate(ctx, req)
}
