package reasoning

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/reasoning/reasoning/internal/chat"
	"github.com/reasoning/reasoning/internal/probability"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// This file is the one path from a strategy to the model. It reads from the outside in:
//
//	Answer, Reply, AskUntil  ask again after a reply that cannot be used (askUntil)
//	call                     puts in the chat so far, and recovers from an overflow or a reply that loops
//	prepareCall              gives the request its label, its settings and its model
//	callOnce                 replays it if the run is resumed, and otherwise sends and records it
//	send                     spends the budget, and calls the client's Generate through Observer.callModel
//
// Generate, Conclude and Turn enter at call. A failure of the network is not retried here, but by the client.

// Answer makes the call that should yield task's answer, as [Run.Conclude] does, and
// reads it as [Run.ReadReply] does. If the reply is cut off or holds no answer, it asks again,
// up to task.Reasks times, in calls named "retry". A typed Format's schema is added to req,
// and a choice is asked for again under its own.
//
// If req has the Wording's AnswerOnlySchema, the result has the model's probabilities, where the
// server gives any. What follows "Final answer:" streams as [EventText], if it will be the run's.
func (r *Run) Answer(ctx context.Context, task Task, req llm.Request) (Result, error) {
	f := task.Format
	var wording Wording
	if f.isChoice() || f.typed != nil || req.Schema != nil {
		wording = r.Wording(task)
	}
	isOnlyAnswer := req.Schema != nil && bytes.Equal(req.Schema, wording.AnswerOnlySchema)
	if isOnlyAnswer {
		req.LogProbs = probability.TokensFor(req.Schema)
		ctx = runstate.WithFormatInstruction(ctx, wording.AnswerOnly)
	} else if f.typed != nil {
		req.Schema = f.Schema()
	}

	var result Result
	var problem error
	rejected := ""        // the reply before, which is working too
	keepsWorking := false // the model will not write its working out
	err := r.askUntil(ctx, task.reasks(), &req, intentToAnswer(f), func(resp llm.Response) *prompt.Feedback {
		invalid := result.Answer
		result, problem = r.ReadReply(resp, task)
		result.Answer = cmp.Or(result.Answer, invalid)
		if rejected != "" {
			result.Working = strings.TrimSpace(rejected + "\n" + result.Working)
		}
		if isOnlyAnswer && problem == nil {
			result = withProbabilities(result, f, &resp)
		}
		keepsWorking = strings.HasPrefix(textutil.WhyRefused(resp.Warnings), "reasoning_extraction")
		if result.Stop != StopNoAnswer && result.Stop != StopCutOff {
			return nil
		}
		rejected = strings.TrimSpace(resp.Message.Content)
		if f.isChoice() && wording.AnswerOnlySchema != nil {
			req.Schema = wording.AnswerOnlySchema
			return prompt.NewFeedback("retry.answer", prompt.Values{"format": wording.AnswerOnly})
		}
		return r.feedbackOnAnswer(f, problem)
	})
	if err != nil {
		return Result{Working: result.Working}, err
	}
	if keepsWorking && f.typed != nil && !isOnlyAnswer && task.reasks() > 0 {
		return r.Answer(ctx, task, forAnswerOnly(req, &wording))
	}
	return result, problem
}

// forAnswerOnly returns a request for a typed answer that no longer asks for the working.
func forAnswerOnly(req llm.Request, wording *Wording) llm.Request {
	req.Schema, req.Messages = wording.AnswerOnlySchema, slices.Clone(req.Messages)
	for i, m := range req.Messages {
		req.Messages[i].Content = strings.ReplaceAll(m.Content, wording.Instruction, wording.AnswerOnly)
	}
	return req
}

// Reply is [Run.Answer] for a call whose whole reply is the Text, and streams as it is
// written. It asks again only if the reply cites a passage that the task does not have.
func (r *Run) Reply(ctx context.Context, task Task, req llm.Request) (Result, error) {
	var result Result
	var problem error
	why := intentToReply
	why.keepsIndentation = true
	err := r.askUntil(ctx, task.reasks(), &req, why, func(resp llm.Response) *prompt.Feedback {
		result, problem = r.ReadReply(resp, task)
		result.Text = textutil.TrimReply(resp.Message.Content)
		if !isA[citationError](problem) {
			return nil
		}
		return r.feedbackOnAnswer(task.Format, problem)
	})
	if err != nil {
		return Result{}, err
	}
	return result, problem
}

// feedbackOnAnswer returns what to tell a model whose reply had a problem in place of an answer.
func (r *Run) feedbackOnAnswer(f Format, problem error) *prompt.Feedback {
	prompts := prompt.From(r)
	if misfit, ok := errors.AsType[misfitError](problem); ok {
		return prompt.NewFeedback("retry.json", prompt.Values{"problem": prompts.RenderError(misfit.Detail)})
	}
	if miscited, ok := errors.AsType[citationError](problem); ok {
		return prompt.NewFeedback("retry.citation", prompt.Values{"problem": prompts.RenderError(miscited.Feedback)})
	}
	if r.wantsFullReply(f) {
		return prompt.NewFeedback("retry.reply", nil)
	}
	return prompt.NewFeedback("retry.answer", prompt.Values{"format": f.instruction(prompts)})
}

// AskUntil makes a call, as [Run.Generate] does, until read takes its reply. Each time that
// read returns an error, the model is told it and asked again, up to task.Reasks times.
// A reply that was cut off is never given to read.
//
// If no reply was taken, the error wraps [ErrNoAnswer] and the last objection.
func (r *Run) AskUntil(ctx context.Context, task Task, req llm.Request, read func(reply string) error) error {
	return r.GenerateUntil(ctx, task, req, func(resp llm.Response) error { return read(resp.Message.Content) })
}

// GenerateUntil is [Run.AskUntil] for a reader that needs more of the response than its text.
func (r *Run) GenerateUntil(ctx context.Context, task Task, req llm.Request, read func(llm.Response) error) error {
	r.skipRejectedTries(req.Label)
	var problem error
	err := r.askUntil(ctx, task.reasks(), &req, intent{purpose: forWorking}, func(resp llm.Response) *prompt.Feedback {
		if resp.Finish == llm.FinishLength {
			problem = prompt.NewFeedback("problem.too_long", nil)
		} else if problem = read(resp); problem == nil {
			return nil
		}
		return prompt.NewFeedback("retry", prompt.Values{"problem": prompt.From(r).RenderError(problem)})
	})
	if err == nil && problem != nil {
		return fmt.Errorf("%w: %w", ErrNoAnswer, problem)
	}
	return err
}

// AskFor is [Run.AskUntil] for a reply in JSON, which must decode into a T and then pass
// check, if that is not nil. Beside an error, the value is zero.
//
// If req has no Schema, it gets that of T, as [NewTool] derives it, and the reply must fit
// it. The prompt should still ask for the JSON, since some servers ignore a schema.
func AskFor[T any](ctx context.Context, r *Run, task Task, req llm.Request, check func(T) error) (T, error) {
	var taken T
	var derived *schema.Schema
	if req.Schema == nil {
		var err error
		derived, err = schema.For[T]()
		if err != nil {
			return taken, fmt.Errorf(
				"reasoning: AskFor cannot describe %T: %w; use a type that encoding/json reads", taken, err)
		}
		if derived.IsObject() { // servers take no other
			req.Schema = derived.JSON
		}
	}
	err := r.AskUntil(ctx, task, req, func(text string) error {
		value, err := decodeReply[T](text, derived)
		if err == nil && check != nil {
			err = check(value)
		}
		if err == nil {
			taken = value
		}
		return err
	})
	return taken, err
}

// decodeReply reads the JSON in a reply, and holds it to fit if that is not nil.
func decodeReply[T any](text string, fit *schema.Schema) (T, error) {
	var value T
	raw, found := schema.FindJSON(text)
	if found && fit != nil {
		var err error
		if raw, err = fit.Coerce(raw); err != nil {
			return value, err
		}
	}
	if !found || schema.Decode(raw, &value) != nil {
		return value, prompt.NewFeedback("problem.other_json", nil)
	}
	return value, nil
}

// askUntil calls the model and shows review the reply. While review has feedback, the model gets
// that and is asked again, at most reasks times, with req as it then is. The error is only that of a call.
func (r *Run) askUntil(
	ctx context.Context, reasks int, req *llm.Request, why intent, review func(llm.Response) *prompt.Feedback,
) error {
	prompts := prompt.From(r)
	for ; ; reasks-- {
		resp, err := r.call(ctx, new(*req), why)
		if err != nil {
			return err
		}
		feedback := review(resp)
		if feedback == nil || reasks == 0 {
			return nil
		}

		turn := textutil.AsTurn(resp.Message, prompts.Render("retry.empty_turn", nil))
		req.Messages = append(slices.Clip(req.Messages), turn, llm.User(prompts.RenderError(feedback)))
		if why.purpose == forWorking {
			why.isRetry = true // it keeps its name, so the step says what it is
		} else {
			req.Label = "retry"
		}
	}
}

// One reply.

// Generate makes one call to the model, as a step of r. Here req.Label is the
// name of the call within r, such as "critique", and may be empty. Thinking that
// the model wrote inline is moved out of the content.
//
// It fails with [ErrBudget], before calling, if the budget is spent. A reply that
// was cut off is not an error; [ReadReply] refuses to take an answer from one.
//
// If req has a Schema and asks for LogProbs, the response has Probabilities in their place. They are
// those of the options of the schema's last enum, or without one, of each value by its path.
//
// A second call is made if the model repeats itself without end, or if one of
// req.Stop ends its thinking.
func (r *Run) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	return r.call(ctx, &req, intent{purpose: forWorking})
}

// Conclude is [Run.Generate] for the call that produces a strategy's final
// answer. In the outermost strategy, and in one that it has delegated to, it may
// spend the budget's reserved call.
func (r *Run) Conclude(ctx context.Context, req llm.Request) (llm.Response, error) {
	return r.call(ctx, &req, intent{purpose: forAnswer})
}

// ConcludeVerbatim is [Run.Conclude] for a call whose content, trimmed, will be the
// result's Text whatever it says. If that will be the run's, it streams as [EventText]
// instead of as a draft.
func (r *Run) ConcludeVerbatim(ctx context.Context, req llm.Request) (llm.Response, error) {
	return r.call(ctx, &req, intentToReply)
}

// An intent is what a call is for, and where in its reply the final text would be.
type intent struct {
	purpose          purpose
	shape            toolcall.Shape
	isRetry          bool           // see Step.Retry
	keepsIndentation bool           // the text is trimmed by textutil.TrimReply
	tools            []llm.ToolSpec // that the reply may call, in either protocol
}

type purpose uint8

const (
	forWorking purpose = iota // a step on the way
	forAnswer                 // the final answer, perhaps after some working
	forText                   // the final reply, word for word
)

var intentToReply = intent{purpose: forText, shape: toolcall.Whole}

func intentToAnswer(f Format) intent {
	if f.IsZero() {
		return intent{purpose: forAnswer, shape: toolcall.AfterLabel}
	}
	return intent{purpose: forAnswer} // the answer is short, or has to be checked before it is shown
}

// call gets one reply to req, with as much of the chat so far as the model has room for.
// It leaves in req the label and the messages that were sent.
func (r *Run) call(ctx context.Context, req *llm.Request, why intent) (llm.Response, error) {
	asked := *req
	asked.Messages = r.sendable(asked.Messages)
	for {
		withChat := asked
		history := r.insertHistory(&withChat, why)
		c := r.prepareCall(withChat, why)
		req.Label, req.Messages = c.req.Label, c.req.Messages
		resp, err := r.callOnce(ctx, &c)

		if err == nil && r.adjustForRetry(&withChat, &resp, why) {
			c = r.prepareCall(withChat, why)
			second, secondErr := r.callOnce(ctx, &c)
			if !wasRefused(ctx, secondErr) {
				resp, err = textutil.NormalizeReply(second, req), secondErr
			}
		}

		if !errors.Is(err, llm.ErrContextOverflow) {
			return resp, err
		}
		if err := r.makeRoom(ctx, history, req, err); err != nil { // the chat cannot get any shorter
			return resp, err
		}
	}
}

// sendable returns messages in a form that every server takes. A tool loop appends to one slice,
// so only what is new since the step's last call is looked at.
func (r *Run) sendable(messages []llm.Message) []llm.Message {
	r.session.job.mu.Lock()
	defer r.session.job.mu.Unlock()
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

// adjustForRetry reports whether the settings of req have ruined its reply, and if so changes them
// for a second try.
func (r *Run) adjustForRetry(req *llm.Request, resp *llm.Response, why intent) bool {
	m := &resp.Message
	if len(req.Stop) > 0 && resp.Finish == llm.FinishStop && m.Content == "" && m.Thinking != "" {
		r.Notef("a stop string ended the model's thinking, so it is asked again without any")
		req.Stop = nil
		return true
	}

	alreadyShown := why.purpose == forText && r.streams && r.session.events.listening() && m.Content != ""
	if alreadyShown || !isLoop(resp) {
		return false
	}
	r.Notef("the model repeats itself, so it is asked again, at a temperature for sampling")
	warmer := sampleTemperature
	if used := cmp.Or(req.Temperature, r.settings.Temperature); used != nil && *used >= warmer {
		warmer = max(*used, 1)
	}
	req.Temperature = &warmer
	return true
}

// One call.

// A modelCall is one request on its way to the model.
type modelCall struct {
	req llm.Request
	intent
	// These say which settings of req are only defaults, and may be changed for a model that thinks.
	mayDropTemperature, mayDropThinking bool

	hash  string // by which a later run finds the call; recallCall sets it
	fate  Fate   // FateDetour if a resumed run has left its record, as recallCall finds
	relay *relay // nil if nobody listens
	to    target
}

// prepareCall gives req its label and r's settings, and has it stream into events.
func (r *Run) prepareCall(req llm.Request, why intent) modelCall {
	c := modelCall{
		intent:             why,
		mayDropTemperature: req.Temperature == nil && r.temperature != chosenByUser,
		mayDropThinking:    req.Effort == "" && r.settings.Effort == "" && r.skipsThinking,
	}
	e := r.session.engine
	req.Label = r.node.place.NextCallLabel(req.Label)
	req.Model = cmp.Or(req.Model, r.settings.Model)
	req.Effort = cmp.Or(req.Effort, r.settings.Effort, e.Effort)
	req.Temperature = cmp.Or(req.Temperature, r.settings.Temperature)
	if most := r.settings.MaxTokens; most > 0 && (e.MaxReplyTokens <= 0 || most < e.MaxReplyTokens) {
		req.MaxTokens = cmp.Or(req.MaxTokens, most)
	}
	req.MaxTokens = cmp.Or(req.MaxTokens, max(0, e.MaxReplyTokens))
	if req.Seed == nil && r.settings.Seed != nil {
		h := fnv.New64a()
		fmt.Fprint(h, *r.settings.Seed, " ", req.Label)
		req.Seed = new(int64(h.Sum64() % (1<<31 - 1))) // some servers take only 32 bits
	}
	c.relay = r.relay(&req, why)
	c.req, c.to = req, r.targetOf(req.Model)
	return c
}

// callOnce makes exactly one call, as a step of r, unless a resumed run has its reply.
func (r *Run) callOnce(ctx context.Context, c *modelCall) (llm.Response, error) {
	if stored := r.recallCall(c); stored != nil {
		return replayCall(ctx, c, stored)
	}

	step, resp, err := r.send(ctx, c)
	if step == nil {
		return resp, err
	}
	if err != nil || !isComplete(resp.Finish) {
		r.hashFromHere(c)
	}
	step.close(err, func(s *Step) {
		s.Hash = c.hash
		s.recordReply(&resp)
	})
	step.logStep(ctx)
	if err != nil {
		step.saveLater()
		return resp, err
	}
	return resp, step.save(ctx, false)
}

// send spends the budget on a call and makes it. It returns the call's step, which is still open,
// or nil if the budget did not allow it.
func (r *Run) send(ctx context.Context, c *modelCall) (step *Run, resp llm.Response, err error) {
	if !c.to.priced && r.ledger.LimitsCost() {
		return nil, resp, errNoPrice(c.to.name)
	}
	switch err := r.ledger.BeginCall(ctx, r.reserveFor(c.purpose)); {
	case isA[runstate.LimitError](err):
		return nil, resp, fmt.Errorf("%w: %w", ErrBudget, err)
	case err != nil:
		return nil, resp, contextError(ctx)
	}
	defer r.ledger.EndCall() // after the charge, so that a call that waits for the slot sees it

	step = r.open(c.req.Label, &Step{
		Kind: StepCall, Model: c.to.name, Hash: c.hash, Input: lastContent(&c.req), Fate: c.fate, Retry: c.isRetry,
	})
	forModel := &modelContext{Context: ctx, run: step}
	req := c.req // c keeps the request by which a later run finds the call
	forModel.original = r.adaptToThinking(forModel, c, &req)
	generate := r.session.engine.Observer.callModel
	if req.OnDelta == nil {
		resp, err = generate(forModel, c.to.client, c.to.name, req)
	} else {
		watched, stopWatching := watchForLoop(forModel, &req, c.purpose)
		defer stopWatching(nil)
		resp, err = generate(watched, c.to.client, c.to.name, req)
		if loop := loopIn(watched); loop != nil && err != nil {
			resp, err = loop.Reply, nil
		}
	}

	resp, err = r.receive(ctx, c, &req, resp, err)
	step.charge(c, &resp, err)
	return step, resp, err
}

// receive makes of what a client returned either a normalized reply or an error, and finds the call's price.
func (r *Run) receive(
	ctx context.Context, c *modelCall, sent *llm.Request, resp llm.Response, err error,
) (llm.Response, error) {
	prices := r.session.engine.Prices
	if at := slices.IndexFunc(resp.Warnings, textutil.SaysPromptWasCut); at >= 0 && err == nil {
		err = fmt.Errorf("%w: %s", llm.ErrContextOverflow, resp.Warnings[at]) // it answers only a part of the prompt
	}
	if resp.Fallback != "" { // another model took the call over
		c.to.name = resp.Fallback
		c.to.price, c.to.priced = prices[resp.Fallback]
		if !c.to.priced && r.ledger.LimitsCost() {
			err = cmp.Or(err, Halt(errNoPrice(resp.Fallback)))
		}
	}
	if err != nil {
		return llm.Response{Usage: resp.Usage, Fallback: resp.Fallback}, callError(ctx, c.req.Label, err)
	}

	resp = textutil.NormalizeReply(resp, &c.req)
	if len(c.req.Schema) > 0 && len(resp.LogProbs) > 0 { // a trace keeps what they come to, which is far smaller
		resp.Probabilities, resp.LogProbs = probability.Of(c.req.Schema, &resp), nil
	}
	c.relay.flush(&resp)
	if hasThought := resp.Message.Thinking != "" || resp.Usage.ThinkingTokens > 0; hasThought && sent.Effort == "" {
		r.session.traits.add(&c.to, thinksUnasked)
	}
	if !c.to.priced && resp.Model != "" {
		c.to.price, c.to.priced = prices[resp.Model]
	}
	return resp, nil
}

// charge books a finished call in the ledger, and in r's step and those above it.
func (r *Run) charge(c *modelCall, resp *llm.Response, err error) {
	tokens := resp.Usage
	tokens.InputTokens = max(0, tokens.InputTokens)
	tokens.OutputTokens = max(0, tokens.OutputTokens)
	usage := Usage{
		Calls:            1,
		InputTokens:      tokens.InputTokens,
		OutputTokens:     tokens.OutputTokens,
		CachedTokens:     tokens.CachedTokens,
		CacheWriteTokens: tokens.CacheWriteTokens,
		ThinkingTokens:   tokens.ThinkingTokens,
		Cost:             c.to.price.of(tokens),
	}
	if !c.to.priced {
		usage.Unpriced = 1
	}
	if !tokens.Known() {
		usage.Unreported = 1
	}
	if !tokens.Known() && err == nil { // for the limits only: the trace shows no invented count
		tokens = llm.Usage{
			InputTokens:  textutil.EstimateTokens(c.req.Messages...),
			OutputTokens: textutil.EstimateTokens(resp.Message),
		}
	}
	r.ledger.Charge(tokens.InputTokens+tokens.OutputTokens, c.to.price.of(tokens))
	r.session.job.mu.Lock()
	defer r.session.job.mu.Unlock()
	r.node.addUsage(usage)
}

func (s *Step) recordReply(resp *llm.Response) {
	s.Model = cmp.Or(resp.Fallback, s.Model, resp.Model)
	s.Finish = resp.Finish
	s.Warnings = resp.Warnings
	s.Text = resp.Message.Content
	s.Thinking = resp.Message.Thinking
	s.ToolCalls = resp.Message.ToolCalls
	s.Provider = resp.Message.Provider
	s.LogProbs, s.Probabilities = resp.LogProbs, resp.Probabilities
}

// recordedReply is the inverse of recordReply. It costs nothing.
func (s *Step) recordedReply() llm.Response {
	return llm.Response{
		Message: llm.Message{Content: s.Text, Thinking: s.Thinking, ToolCalls: s.ToolCalls, Provider: s.Provider},
		Finish:  s.Finish,
		Model:   s.Model,
		Usage:   llm.Usage{Reported: true},

		LogProbs:      s.LogProbs,
		Probabilities: s.Probabilities,
	}
}

// lastContent returns as much of a request's last message as its step keeps.
func lastContent(req *llm.Request) string {
	if len(req.Messages) == 0 {
		return ""
	}
	return textutil.Clip(req.Messages[len(req.Messages)-1].Content, 8<<10)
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

// A target is the model that a call goes to.
type target struct {
	client llm.LLM
	name   string
	price  Price
	priced bool
}

// targetOf returns where r sends a request for a model, which may be unnamed.
func (r *Run) targetOf(model string) target {
	e := r.session.engine
	to := target{client: r.settings.LLM}
	if to.client == nil {
		to.client = e.LLM
	}
	to.name = cmp.Or(model, llm.ModelName(to.client))
	if to.name != "" {
		to.price, to.priced = e.Prices[to.name]
	}
	if isEnginesOwn := r.settings.LLM == nil && model == ""; isEnginesOwn && !to.priced {
		to.price, to.priced = e.Prices[""]
	}
	return to
}

func errNoPrice(model string) error {
	return fmt.Errorf("reasoning: Budget.MaxCost needs a price for model %q; add it to Engine.Prices", model)
}

// A modelContext is the context of a call to a model. It hides the Run, since an Engine behind
// the model, as behind a gateway, would wait for the slot that this call holds. It does tell
// such an Engine if attempts compete, and a recording how the request was adapted.
type modelContext struct {
	context.Context
	run      *Run
	original runstate.OriginalSettings
}

type competingKey struct{}

func (c *modelContext) Value(key any) any {
	switch key {
	case runKey{}:
		return nil
	case runstate.OriginalSettingsKey{}:
		return c.original
	case competingKey{}:
		if c.run.refusesSideEffects() {
			return true
		}
	}
	return c.Context.Value(key)
}

// Fitting a call to its model.

// adaptToThinking drops the default temperature for a model that thinks, which loops when it is made
// to be greedy, and tells it not to think in a call that only judges. It returns what it has changed.
func (r *Run) adaptToThinking(ctx context.Context, c *modelCall, req *llm.Request) runstate.OriginalSettings {
	var original runstate.OriginalSettings
	if !c.mayDropTemperature && !c.mayDropThinking || !r.willThink(ctx, c) {
		return original
	}
	if c.mayDropTemperature {
		original.Temperature, req.Temperature = req.Temperature, nil
	}
	if c.mayDropThinking {
		original.Effort, req.Effort = new(string(req.Effort)), llm.EffortNone
	}
	return original
}

func (r *Run) willThink(ctx context.Context, c *modelCall) bool {
	if c.req.Effort != "" {
		return c.req.Effort != llm.EffortNone
	}
	return r.session.traits.has(&c.to, thinksUnasked) || llm.Thinks(ctx, c.to.client, c.req.Model)
}

// These are the bytes of repetition after which a reply is taken to loop.
const (
	loopWhenGreedy = 2 << 10  // in thinking, and in working at temperature 0
	loopInAnyText  = 32 << 10 // a person may have asked for one line many times
)

// watchForLoop makes a call that streams end as soon as the model repeats itself without end.
// [loopIn] then finds what it had written in the context that this returns.
func watchForLoop(ctx context.Context, req *llm.Request, why purpose) (context.Context, context.CancelCauseFunc) {
	thinking := textutil.LoopWatch{Limit: loopWhenGreedy}
	content := textutil.LoopWatch{Limit: loopInAnyText}
	if greedy := req.Temperature != nil && *req.Temperature == 0; greedy && why != forText {
		content.Limit = loopWhenGreedy
	}
	ctx, cancel := context.WithCancelCause(ctx)
	passOn := req.OnDelta
	req.OnDelta = func(d llm.Delta) {
		if loopIn(ctx) != nil {
			return
		}
		passOn(d)
		thinkingLoops, contentLoops := thinking.Add(d.Thinking), content.Add(d.Content)
		if thinkingLoops || contentLoops {
			written := llm.Message{Content: content.String(), Thinking: thinking.String()}
			cancel(&textutil.LoopError{Reply: llm.Response{Message: written, Finish: llm.FinishLength}})
		}
	}
	return ctx, cancel
}

// loopIn returns the cause of a call that was given up as a loop, or nil.
func loopIn(ctx context.Context) *textutil.LoopError {
	loop, _ := errors.AsType[*textutil.LoopError](context.Cause(ctx))
	return loop
}

// modelTraits finds what an Engine has learned of its models from their replies.
type modelTraits struct{ engine weak.Pointer[Engine] }

func (e *Engine) traits() modelTraits { return modelTraits{weak.Make(e)} }

// traitsByEngine keeps the traits for as long as their Engine lives. They are no field of it, since
// programs copy an Engine while it is in use.
var traitsByEngine sync.Map // from a modelTraits to a *traitCache

type traitCache = store.Cache[modelTrait, bool]

type modelTrait struct {
	client any
	model  string
	trait  trait
}

type trait uint8

const (
	thinksUnasked trait = iota
	lacksTools
)

func (m modelTraits) has(to *target, t trait) bool {
	known, hasAny := traitsByEngine.Load(m)
	if !hasAny {
		return false
	}
	return known.(*traitCache).Of(keyOf(to, t))
}

func (m modelTraits) add(to *target, t trait) {
	known, hadAny := traitsByEngine.LoadOrStore(m, &traitCache{})
	if !hadAny { // the Engine is alive, since it is making a call
		runtime.AddCleanup(m.engine.Value(), func(m modelTraits) { traitsByEngine.Delete(m) }, m)
	}
	known.(*traitCache).Set(keyOf(to, t), true)
}

func keyOf(to *target, t trait) modelTrait {
	key := modelTrait{client: to.client, model: to.name, trait: t}
	if client := reflect.ValueOf(to.client); client.Kind() == reflect.Func {
		key.client = runstate.FuncIDOf(to.client)
	} else if !client.Comparable() {
		key.client = client.Type()
	}
	return key
}
