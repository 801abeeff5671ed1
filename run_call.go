package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"log/slog"
	"slices"
	"time"

	"github.com/reasoning/reasoning/internal/chat"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// Generate makes one call to the model, as a step of r. Here req.Label is the
// name of the call within r, such as "critique", and may be empty. Thinking that
// the model wrote inline is moved out of the content.
//
// It fails with [ErrBudget], before calling, if the budget is spent. A reply that
// was cut off is not an error; [ReadReply] refuses to take an answer from one.
//
// A second call is made if the model repeats itself without end, or if one of
// req.Stop ends its thinking.
func (r *Run) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	return r.generate(ctx, &req, intent{purpose: forWorking})
}

// Conclude is [Run.Generate] for the call that produces a strategy's final
// answer. In the outermost strategy, and in one that it has delegated to, it may
// spend the call that the budget keeps back.
func (r *Run) Conclude(ctx context.Context, req llm.Request) (llm.Response, error) {
	return r.generate(ctx, &req, intent{purpose: forAnswer})
}

// ConcludeVerbatim is [Run.Conclude] for a call whose content, trimmed, will be the
// result's Text whatever it says. If that will be the run's, it streams as [EventText]
// instead of as a draft.
func (r *Run) ConcludeVerbatim(ctx context.Context, req llm.Request) (llm.Response, error) {
	return r.generate(ctx, &req, intent{purpose: forText, shape: toolcall.Whole})
}

// A purpose is what a call is for.
type purpose uint8

const (
	forWorking purpose = iota
	forAnswer
	forText
)

// An intent is what a call is for, and where in its reply the final text would be.
type intent struct {
	purpose purpose
	shape   toolcall.Shape
	isRetry bool           // see Step.Retry
	tools   []llm.ToolSpec // that the reply may call, in either protocol
}

// A target is the model that a call goes to.
type target struct {
	client llm.LLM
	name   string
	price  Price
	priced bool
}

// generate makes a call, with as much of the chat so far as the model has room for.
func (r *Run) generate(ctx context.Context, req *llm.Request, why intent) (resp llm.Response, err error) {
	req.Messages = r.sendable(req.Messages)
	if chat := r.session.chat; chat != nil && !r.compacting {
		resp, err = chat.generate(ctx, r, req, why)
	} else {
		resp, err = r.generateAdapting(ctx, req, why)
	}
	if passages := r.session.task.Passages; len(passages) > 0 && !r.compacting {
		err = blamePassages(passages, err)
	}
	return resp, err
}

// sendable returns messages in a form that every server takes. A loop adds to one slice, of
// which only the new end has to be looked at.
func (r *Run) sendable(messages []llm.Message) []llm.Message {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	unseen, sent := messages, r.node.sent
	if len(sent) > 0 && len(sent) <= len(messages) && &sent[0] == &messages[0] {
		unseen = messages[len(sent):]
	}
	if slices.ContainsFunc(unseen, chat.IsUnsendable) {
		return chat.Sendable(prompt.From(r), messages)
	}
	r.node.sent = messages
	return messages
}

// generateAdapting makes a call, and once more with other settings if those spoilt the reply.
func (r *Run) generateAdapting(ctx context.Context, req *llm.Request, why intent) (llm.Response, error) {
	again := *req
	resp, err := r.generateOnce(ctx, req, why)
	if err != nil {
		return resp, err
	}
	alreadyShown := why.purpose == forText && r.streams && r.session.events.listening() && resp.Message.Content != ""
	switch {
	case stoppedInThinking(req, &resp):
		r.Notef("a stop string ended the model's thinking, so it is asked again without any")
		again.Stop = nil
	case !alreadyShown && isLoop(&resp):
		r.Notef("the model repeats itself, so it is asked again, at a temperature for sampling")
		again.Temperature = new(r.warmerThan(again.Temperature))
	default:
		return resp, nil
	}
	second, err := r.generateOnce(ctx, &again, why)
	if errors.Is(err, ErrBudget) && ctx.Err() == nil {
		return resp, nil
	}
	return textutil.NormalizeReply(second, req.Stop), err
}

// warmerThan returns a temperature for a second try at a request with the given one.
func (r *Run) warmerThan(own *float64) float64 {
	warm := sampleTemperature
	if used := cmp.Or(own, r.settings.Temperature); used != nil && *used >= warm {
		return max(*used, 1)
	}
	return warm
}

func (r *Run) generateOnce(ctx context.Context, req *llm.Request, why intent) (llm.Response, error) {
	s := r.session
	may := r.adaptableIn(req)
	r.prepare(req)
	hash := s.job.hasher.Hash(*req)
	relay := r.relay(req, why)
	stored, fate, isStored := r.recallCall(req, hash)
	if isStored && stored.Error != "" {
		return llm.Response{}, storedError(stored.Error)
	}
	if isStored {
		resp := textutil.NormalizeReply(stored.recordedReply(), req.Stop)
		relay.flush(&resp)
		return resp, contextError(ctx)
	}

	to := r.targetOf(req)
	booking, err := r.bookCall(ctx, why.purpose, &to)
	if err != nil {
		return llm.Response{}, err
	}
	defer booking.releaseSlots() // even if the model panics

	call := r.open(req.Label, &Step{
		Kind: StepCall, Model: to.name, Hash: hash, Input: lastContent(req), Fate: fate, Retry: why.isRetry,
	})
	resp, err := call.send(ctx, req, may, why.purpose, &to)
	if at := slices.IndexFunc(resp.Warnings, textutil.SaysPromptWasCut); at >= 0 && err == nil {
		err = fmt.Errorf("%w: %s", llm.ErrContextOverflow, resp.Warnings[at]) // it answers only a part of the prompt
	}
	if resp.Fallback != "" {
		err = cmp.Or(err, r.retarget(&to, resp.Fallback))
	}
	if err != nil {
		err = callError(ctx, req.Label, err)
		resp = llm.Response{Usage: resp.Usage, Fallback: resp.Fallback}
	} else {
		resp = textutil.NormalizeReply(resp, req.Stop)
		relay.flush(&resp)
		r.learnFrom(req, &resp, &to)
	}
	if !to.priced && resp.Model != "" {
		to.price, to.priced = s.prices[resp.Model]
	}
	usage := call.charge(req, &resp, err, &to)
	booking.releaseSlots()
	call.close(err, func(step *Step) { step.recordReply(&resp) })
	call.logCall(ctx, to.name, resp.Finish, usage, err)
	if err != nil {
		call.saveLater()
		return resp, err
	}
	return resp, call.save(ctx)
}

// send passes req to the model, as the call that r's step is.
func (r *Run) send(
	ctx context.Context, req *llm.Request, may adaptable, why purpose, to *target,
) (llm.Response, error) {
	forModel := &modelContext{Context: ctx, run: r}
	forModel.adaptation = r.adapt(forModel, req, may, to)
	if req.OnDelta == nil {
		return r.session.observer.call(forModel, to.client, to.name, *req)
	}
	watched, stop := watchForLoop(forModel, req, why)
	defer stop(nil)
	resp, err := r.session.observer.call(watched, to.client, to.name, *req)
	if written := abandonedReply(watched); written != nil && err != nil {
		return *written, nil
	}
	return resp, err
}

// prepare gives req its label and r's settings.
func (r *Run) prepare(req *llm.Request) {
	req.Label = r.labelOfCall(req.Label, r.countUses(callName(req.Label), 1)+1)
	req.Model = cmp.Or(req.Model, r.settings.Model)
	req.Effort = cmp.Or(req.Effort, r.settings.Effort, r.session.effort)
	req.Temperature = cmp.Or(req.Temperature, r.settings.Temperature)
	req.MaxTokens = cmp.Or(req.MaxTokens, max(0, r.session.maxReplyTokens))
	if req.Seed == nil && r.settings.Seed != nil {
		h := fnv.New64a()
		fmt.Fprint(h, *r.settings.Seed, " ", req.Label)
		req.Seed = new(int64(h.Sum64() % (1<<31 - 1))) // some servers take only 32 bits
	}
}

// callName returns the name by which a call that was given a label, or none, is counted.
func callName(given string) string { return runstate.LabelName(cmp.Or(given, "call")) }

// labelOfCall returns the label of the nth call of its name in r, from 1.
func (r *Run) labelOfCall(given string, n int) string {
	if given == "" && n == 1 && r.node.Label != "" {
		return r.node.Label // a step's first unnamed call has the step's own label
	}
	return runstate.JoinLabel(r.node.Label, nthSegment(callName(given), n))
}

func (r *Run) targetOf(req *llm.Request) target {
	to := target{client: r.settings.LLM}
	if to.client == nil {
		to.client = r.session.model
	}
	to.name = cmp.Or(req.Model, llm.ModelName(to.client))
	if to.name != "" {
		to.price, to.priced = r.session.prices[to.name]
	}
	if enginesOwn := req.Model == "" && r.settings.LLM == nil; enginesOwn && !to.priced {
		to.price, to.priced = r.session.prices[""]
	}
	return to
}

// retarget gives a call the name and the price of the model that took it over.
func (r *Run) retarget(to *target, name string) error {
	to.name = name
	to.price, to.priced = r.session.prices[name]
	for l := r.ledger; l != nil; l = l.parent {
		if l.limit.MaxCost > 0 && !to.priced {
			return Halt(errNoPrice(name))
		}
	}
	return nil
}

// A modelContext is the context of a call to a model. It holds no Run: an Engine behind
// the model, as behind a gateway, must not wait for the slot that this call holds. It
// does tell such an Engine if attempts compete, and a recording how the request was adapted.
type modelContext struct {
	context.Context
	run        *Run
	adaptation runstate.OriginalSettings
}

type competingKey struct{}

func (c *modelContext) Value(key any) any {
	switch key {
	case runKey{}:
		return nil
	case runstate.OriginalSettingsKey{}:
		return c.adaptation
	case competingKey{}:
		if c.run.refusesSideEffects() {
			return true
		}
	}
	return c.Context.Value(key)
}

// lastContent returns as much of a request's last message as its step keeps.
func lastContent(req *llm.Request) string {
	if len(req.Messages) == 0 {
		return ""
	}
	return textutil.Clip(req.Messages[len(req.Messages)-1].Content, 8<<10)
}

func (s *Step) recordReply(resp *llm.Response) {
	s.Model = cmp.Or(resp.Fallback, s.Model, resp.Model)
	s.Finish = resp.Finish
	s.Warnings = resp.Warnings
	s.Text = resp.Message.Content
	s.Thinking = resp.Message.Thinking
	s.ToolCalls = resp.Message.ToolCalls
	s.Provider = resp.Message.Provider
}

// recordedReply is the inverse of recordReply. It costs nothing.
func (s *Step) recordedReply() llm.Response {
	return llm.Response{
		Message: llm.Message{Content: s.Text, Thinking: s.Thinking, ToolCalls: s.ToolCalls, Provider: s.Provider},
		Finish:  s.Finish,
		Model:   s.Model,
		Usage:   llm.Usage{Reported: true},
	}
}

// logCall tells of the call that r's step is.
func (r *Run) logCall(ctx context.Context, model string, finish llm.Finish, usage Usage, err error) {
	if r.session.logger == nil {
		return
	}
	r.session.logger.LogAttrs(ctx, slog.LevelDebug, "reasoning call",
		slog.String("label", r.node.Label),
		slog.String("model", model),
		slog.String("finish", string(finish)),
		slog.Bool("failed", err != nil),
		slog.Duration("duration", time.Since(r.node.began)),
		slog.Any("usage", usage))
}

func callError(ctx context.Context, label string, err error) error {
	if cause := contextError(ctx); cause != nil {
		if err == ctx.Err() { //nolint:errorlint // only the bare error adds nothing
			return cause
		}
		err = fmt.Errorf("%w: %w", cause, err)
	}
	return fmt.Errorf("reasoning: call %s: %w", label, err)
}
