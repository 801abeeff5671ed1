package reasoning

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"log/slog"
	"time"

	"github.com/reasoning/reasoning/internal/defaults"
	"github.com/reasoning/reasoning/internal/label"
	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/llm"
)

// Generate makes one call to the model, as a step of r. Here req.Label is the
// name of the call within r, such as "critique", and may be empty. Thinking that
// the model wrote inline is moved out of the content.
//
// It fails with [ErrBudget], before calling, if the budget is spent. A reply that
// was cut off is not an error; [ReadReply] refuses to take an answer from one.
func (r *Run) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	return r.generate(ctx, &req, forWorking)
}

// Conclude is [Run.Generate] for the call that produces a strategy's final
// answer. In the outermost strategy, and in one that it has delegated to, it may
// spend the call that the budget keeps back.
func (r *Run) Conclude(ctx context.Context, req llm.Request) (llm.Response, error) {
	return r.generate(ctx, &req, forAnswer)
}

// ConcludeVerbatim is [Run.Conclude] for a call whose content, trimmed, will be the
// result's Text whatever it says. If that will be the run's, it streams as [EventText]
// instead of as a draft.
func (r *Run) ConcludeVerbatim(ctx context.Context, req llm.Request) (llm.Response, error) {
	return r.generate(ctx, &req, forText)
}

// A purpose is what a call is for.
type purpose uint8

const (
	forWorking purpose = iota
	forAnswer
	forText
)

// A target is the model that a call goes to.
type target struct {
	client llm.LLM
	name   string
	price  Price
	priced bool
}

func (r *Run) generate(ctx context.Context, req *llm.Request, why purpose) (llm.Response, error) {
	s := r.session
	r.prepare(req)
	hash := s.job.hasher.Hash(*req)
	kind := EventDraft
	if why == forText && r.streams {
		kind = EventText
	}
	relay := r.relay(req, kind)
	if resp, ok := r.recallCall(req, hash); ok {
		relay.flush(resp.Message)
		return resp, ended(ctx)
	}

	to := r.targetOf(req)
	booking, err := r.bookCall(ctx, why, &to)
	if err != nil {
		return llm.Response{}, err
	}
	defer booking.releaseSlots() // even if the model panics

	call := r.open(req.Label, &Step{Kind: StepCall, Model: to.name, Hash: hash, Input: lastContent(req)})
	resp, err := s.observer.call(modelContext{Context: ctx, run: call}, to.client, to.name, *req)
	if !s.choice.Settle() {
		booking.cancel()
		return llm.Response{}, Halt(defaults.ErrStartOver)
	}
	if err != nil {
		err = callError(ctx, req.Label, err)
		resp = llm.Response{Usage: resp.Usage}
	} else {
		resp = reply.Normalize(resp, req.Stop)
		relay.flush(resp.Message)
	}
	if !to.priced && resp.Model != "" {
		to.price, to.priced = s.prices[resp.Model]
	}
	usage := call.charge(req, &resp, err, &to)
	booking.releaseSlots()
	call.close(err, func(step *Step) { step.recordReply(&resp) })
	call.logCall(ctx, to.name, resp.Finish, usage, err)
	if err != nil {
		return resp, err
	}
	return resp, call.save(ctx)
}

// prepare gives req its label and r's settings.
func (r *Run) prepare(req *llm.Request) {
	segment := r.nextSegment(cmp.Or(req.Label, "call"))
	if req.Label == "" && segment == "call" && r.node.Label != "" {
		req.Label = r.node.Label // a step's first unnamed call has the step's own label
	} else {
		req.Label = label.Join(r.node.Label, segment)
	}
	req.Model = cmp.Or(req.Model, r.settings.Model)
	req.Effort = cmp.Or(req.Effort, r.settings.Effort)
	req.Temperature = cmp.Or(req.Temperature, r.settings.Temperature)
	req.MaxTokens = cmp.Or(req.MaxTokens, max(0, r.session.maxReplyTokens))
	if req.Seed == nil && r.settings.Seed != nil {
		h := fnv.New64a()
		fmt.Fprint(h, *r.settings.Seed, " ", req.Label)
		req.Seed = new(int64(h.Sum64() % (1<<31 - 1))) // some servers take only 32 bits
	}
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

// A modelContext is the context of a call to a model. It holds no Run: an Engine behind
// the model, as behind a gateway, must not wait for the slot that this call holds. It
// does tell such an Engine if attempts compete, and a recording which defaults are in use.
type modelContext struct {
	context.Context
	run *Run
}

type competingKey struct{}

func (c modelContext) Value(key any) any {
	switch key {
	case runKey{}:
		return nil
	case defaults.Key{}:
		return c.run.session.choice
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
	return plain.Clip(req.Messages[len(req.Messages)-1].Content, 8<<10)
}

func (s *Step) recordReply(resp *llm.Response) {
	s.Model = cmp.Or(s.Model, resp.Model)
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
	if cause := ended(ctx); cause != nil {
		if err == ctx.Err() { //nolint:errorlint // only the bare error adds nothing
			return cause
		}
		err = fmt.Errorf("%w: %w", cause, err)
	}
	return fmt.Errorf("reasoning: call %s: %w", label, err)
}
