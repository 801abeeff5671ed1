package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/chat"
	"github.com/reasoning/reasoning/internal/prompt"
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
	if (e.ReasonAfterTools || e.MinConfidence > 0 || runstate.IsStrategyRequired(ctx)) && isTurnOfAgent(req) {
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
	task.Strategy = Using{Model: req.Model, Effort: req.Effort, Of: e.known(strategy)}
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
	if slices.ContainsFunc(req.Messages, chat.IsResultWithImages) {
		req.Messages = chat.Sendable(prompt.Renderer{}, req.Messages)
	}
	resp, err := e.Observer.callModel(ctx, e.LLM, name, req)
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
	return err == nil && !textutil.HasModel(names, name)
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
	last := lastTurn(req.Messages)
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

// lastTurn returns the place of the last message that is not the system's, or -1.
func lastTurn(messages []llm.Message) int {
	last := len(messages) - 1
	for last >= 0 && messages[last].Role == llm.RoleSystem {
		last--
	}
	return last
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

// Requests from an agent that runs its own tools.

func isTurnOfAgent(req llm.Request) bool {
	return len(req.Tools) > 0 && req.ToolChoice != "none" || endsInResult(req.Messages)
}

func endsInResult(messages []llm.Message) bool {
	last := lastTurn(messages)
	return last >= 0 && messages[last].Role == llm.RoleTool
}

// respondAfterTools lets the model choose its calls, and has the strategy answer once it makes none.
func (e *Engine) respondAfterTools(
	ctx context.Context, req llm.Request, name, model, strategy string,
) (llm.Response, *Trace, error) {
	task, why := taskOf(askedAgain(req))
	if why != "" && runstate.IsStrategyRequired(ctx) {
		return llm.Response{}, nil, &llm.Error{
			Kind: llm.ErrBadRequest, Message: "no strategy can run, because " + why, Remedy: "name no strategy",
		}
	}
	if why != "" {
		resp, err := e.passOn(ctx, req, model, why)
		return resp, nil, err
	}
	if strategy == (Auto{}).Name() && e.routesToSameCall(ctx, task) {
		resp, err := e.passOn(ctx, req, model, "")
		return resp, nil, err
	}

	var spent llm.Usage
	if len(req.Tools) > 0 && req.ToolChoice != "none" {
		unstreamed := req
		unstreamed.OnDelta = nil
		first, err := e.passOn(ctx, unstreamed, model, "")
		if isFinal := len(first.Message.ToolCalls) == 0 && first.Finish != llm.FinishFiltered; err != nil || !isFinal {
			sendWhole(req.OnDelta, first.Message)
			return first, nil, err
		}
		spent = first.Usage
	}
	resp, trace, err := e.respondWith(ctx, req, task, name, strategy)
	resp.Usage = resp.Usage.Add(spent)
	return resp, trace, err
}

// askedAgain returns req without tools, and with the user's last message once more after their results.
func askedAgain(req llm.Request) llm.Request {
	req.Tools = nil
	if endsInResult(req.Messages) {
		for _, m := range slices.Backward(req.Messages) {
			if m.Role == llm.RoleUser {
				req.Messages = append(slices.Clip(req.Messages), m)
				break
			}
		}
	}
	return req
}

// routesToSameCall reports whether auto would only repeat the model's own call, and check nothing.
func (e *Engine) routesToSameCall(ctx context.Context, task Task) bool {
	policy := e.policyFor(ctx, e.known("bare"), task)
	return classifyByRules(&task).FreeReply && e.Routes == nil && !policy.private && !policy.mayReject()
}

func sendWhole(onDelta func(llm.Delta), m llm.Message) {
	if whole := (llm.Delta{Content: m.Content, Thinking: m.Thinking}); onDelta != nil && whole != (llm.Delta{}) {
		onDelta(whole)
	}
}

// A run as a response.

// replyTo solves the task of a request, and tells of it as the response of the named model.
func (e *Engine) replyTo(
	ctx context.Context, req *llm.Request, task *Task, name string, policy *replyPolicy,
) (llm.Response, *Trace, error) {
	n := &narrator{policy: policy, onDelta: req.OnDelta, hasStops: len(req.Stop) > 0, holdsText: true}
	var listen listener
	if req.OnDelta != nil {
		listen = func(ev Event) <-chan struct{} {
			n.listen(ctx, ev)
			return nil
		}
	}
	trace, err := e.solve(ctx, *task, listen)
	var lastCall Step
	for step := range trace.All() {
		if policy.note(&step); step.Kind == StepCall {
			policy.learnFrom(&step)
			lastCall = step
		}
	}

	isHeldBack := err != nil && !policy.allowsPartial(ctx, trace, &lastCall, err)
	text := trace.Text
	switch {
	case isHeldBack:
		text = ""
	case len(req.Schema) > 0 && trace.Answer != "":
		text = trace.Answer
	case trace.Stop == StopDontKnow && policy.hidesWorking() && !policy.verbatim && !answer.IsBrief(text):
		text = "I don't know." // with no answer to cut it at, the text has all of the working
	}
	resp := llm.Response{Usage: usageOf(trace)}
	nothingToSay := text == "" && trace.Stop != StopFiltered
	if err != nil && (ctx.Err() != nil || nothingToSay) {
		return resp, trace, policy.marked(err)
	}

	if isTold := listen != nil && policy.streamsWorking(); !isTold && !isHeldBack && !policy.hidesWorking() {
		n.retell(trace)
	}
	content, stopped := textutil.CutAtStop(text, req.Stop)
	resp.Message = n.end(content)
	resp.Finish = llm.FinishStop
	resp.Model = name
	resp.Warnings = warningsOf(trace)
	if resp.Message.Content != content && content != "" {
		resp.Warnings = append(resp.Warnings, "the content opens with words that turned out not to be the reply")
	}
	declines := trace.Stop == StopDontKnow || trace.Stop == StopQuestion // in a chat, these are whole replies
	switch {
	case err == nil, declines, stopped && trace.Stop == StopCutOff:
	case trace.Stop == StopFiltered:
		resp.Finish = llm.FinishFiltered
	default: // the text of err is for the program, which has it in the trace
		resp.Finish = llm.FinishLength
		resp.Warnings = append(resp.Warnings, "the reply is partial; the run stopped: "+string(trace.Stop))
	}
	return resp, trace, nil
}

func usageOf(trace *Trace) llm.Usage {
	u := trace.Usage
	return llm.Usage{
		InputTokens:      u.InputTokens,
		OutputTokens:     u.OutputTokens,
		CachedTokens:     u.CachedTokens,
		CacheWriteTokens: u.CacheWriteTokens,
		ThinkingTokens:   u.ThinkingTokens,
		Reported:         u.Unreported < u.Calls,
	}
}

func warningsOf(trace *Trace) (warnings []string) {
	for step := range trace.All() {
		for _, w := range step.Warnings {
			if !slices.Contains(warnings, w) {
				warnings = append(warnings, w)
			}
		}
	}
	if u := trace.Usage; u.Unreported > 0 && u.Unreported < u.Calls {
		warnings = append(warnings, "the usage leaves out "+textutil.Count(u.Unreported, "call")+" that reported none")
	}
	return warnings
}

// What the sender may see.

// A replyPolicy says what the sender of a request may see of the run that answers it.
//
// A model can repeat anything that it was shown, in any words. So the policy goes by
// what the Engine gives the run, and never searches the text that comes out.
type replyPolicy struct {
	engine    *Engine
	forClient bool // the sender is a gateway's client, and not the program itself
	public    any  // examples that are the library's own

	private     bool // the model is given text that the sender did not send
	checked     bool // the reply must be in a Format, or meet a MinConfidence
	custom      bool // code of the program's runs, which may add any text and any check
	toldToThink bool
	verbatim    bool // the latest strategy to start takes its reply as it is written
}

func (e *Engine) policyFor(ctx context.Context, s Strategy, task Task) *replyPolicy {
	p := &replyPolicy{
		engine:    e,
		forClient: runstate.IsForClient(ctx),
		public:    runstate.PublicExamples(ctx),
		private:   e.Instructions != "" || len(e.Examples) > 0 || len(e.Tools) > 0 || len(e.Prompts) > 0,
		checked:   !task.Format.IsZero() || !e.Format.IsZero() || e.MinConfidence > 0,
	}
	p.inspect(runstate.Parts{s, e.Effort}, 0)
	return p
}

// note takes a step of the run into account.
func (p *replyPolicy) note(step *Step) {
	if step.Kind == StepStrategy { // any other may ask again, or keep only a part of what it has streamed
		p.verbatim = step.Name == (Bare{}).Name() || step.Name == (Direct{}).Name()
	}
	if step.Kind != StepClassify {
		return
	}
	var classifier replyPolicy // which checks no reply
	classifier.inspect(p.engine.Classifier, 0)
	p.private = p.private || classifier.private || classifier.custom

	names := []string{step.Name}
	for _, route := range p.engine.routes() {
		if route.Strategy != step.Name {
			continue
		}
		names = append(names, route.IfNoAnswer, route.IfHard, route.IfTooLong)
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
		p.inspect(p.engine.known(name), 0)
	}
}

// inspect notes the text and the code of the program's in a strategy, or in a part of one.
func (p *replyPolicy) inspect(part any, depth int) {
	if p.custom = p.custom || depth > maxDepth; p.custom {
		return
	}
	switch part := part.(type) {
	case nil, WaveRule: // which only counts
	case string:
		p.private = p.private || part != ""
	case Tool:
		p.private = true
	case []Example:
		p.private = p.private || len(part) > 0 && !reflect.DeepEqual(part, p.public)
	case llm.Effort:
		p.toldToThink = p.toldToThink || part != "" && part != llm.EffortNone
	case *named:
		p.inspect(part.of, depth+1)
	case runstate.Composite:
		p.inspect(part.Parts(), depth+1)
	default:
		p.inspectValue(reflect.ValueOf(part), depth+1)
	}
}

func (p *replyPolicy) inspectValue(v reflect.Value, depth int) {
	switch kind := v.Kind(); {
	case !isLibraryType(v.Type()):
		p.custom = true
	case v.IsZero():
	case kind == reflect.Func, kind == reflect.Map:
		p.custom = true
	case kind == reflect.Pointer:
		p.inspect(v.Elem().Interface(), depth)
	case kind == reflect.Slice:
		for _, item := range v.Seq2() {
			p.inspect(item.Interface(), depth)
		}
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			isModelName := field.Type.Kind() == reflect.String && strings.HasSuffix(field.Name, "Model")
			switch {
			case !field.IsExported():
				p.custom = p.custom || !value.IsZero()
			case !isModelName && field.Type != reflect.TypeFor[llm.LLM]():
				p.inspect(value.Interface(), depth)
			}
		}
	}
}

// isLibraryType reports whether t is of the language, of this package, or of those with its
// sandboxes and defaults.
func isLibraryType(t reflect.Type) bool {
	below, inModule := strings.CutPrefix(t.PkgPath(), reflect.TypeFor[Engine]().PkgPath())
	if !inModule { // a struct with no name can have the methods of any type that it embeds
		return t.PkgPath() == "" && t.Kind() != reflect.Struct || t == reflect.TypeFor[time.Duration]()
	}
	isSupport := strings.HasPrefix(below, "/tools/") || strings.HasPrefix(below, "/internal/")
	return below == "" || isSupport && !strings.HasSuffix(below, "_test")
}

// mayReject reports whether the reply may have a check to pass once it is written.
func (p *replyPolicy) mayReject() bool { return p.checked || p.custom }

// hidesWorking reports whether the sender gets nothing of the run but its reply.
func (p *replyPolicy) hidesWorking() bool { return p.forClient && (p.private || p.custom) }

// streamsWorking reports whether the working may go out before the reply, which it gives away, is accepted.
func (p *replyPolicy) streamsWorking() bool {
	return !p.forClient || !p.private && !p.mayReject()
}

// mayBeThinking reports whether the content of a call that has shown no thinking may be thinking
// that the sender is not to see. Some models mark only where theirs ends.
func (p *replyPolicy) mayBeThinking(ctx context.Context, model string) bool {
	if !p.hidesWorking() {
		return false
	}
	e := p.engine
	hasThought := e.traits().has(&target{client: e.LLM, name: model}, thinksUnasked)
	return p.toldToThink || hasThought || llm.Thinks(ctx, e.LLM, model)
}

// learnFrom notes a model that thinks unasked. The run does too, but for a copy of the Engine
// that ends with it.
func (p *replyPolicy) learnFrom(step *Step) {
	if step.Thinking != "" && !p.toldToThink {
		p.engine.traits().add(&target{client: p.engine.LLM, name: step.Model}, thinksUnasked)
	}
}

// allowsPartial reports whether the text of a run that has ended in an error may be the reply.
// It may not if a check has rejected it or has not seen it, or if it may be working that is hidden.
func (p *replyPolicy) allowsPartial(ctx context.Context, trace *Trace, lastCall *Step, err error) bool {
	if trace.Stop == StopDontKnow || trace.Stop == StopQuestion {
		return !p.checked && !isA[uncheckedError](err)
	}
	if p.custom || p.engine.MinConfidence > 0 {
		return false
	}
	switch trace.Stop {
	case StopNoAnswer:
		return !p.checked && p.verbatim
	case StopBudget, StopLimit, StopStuck, StopCutOff, StopFiltered, StopError:
		isReply := p.verbatim && (lastCall.Thinking != "" || !p.mayBeThinking(ctx, lastCall.Model))
		return trace.Answer != "" || !p.checked && (isReply || !p.hidesWorking())
	default:
		return false
	}
}

// marked returns err, marked as private if it may quote what the sender is not to see.
func (p *replyPolicy) marked(err error) error {
	quotesRejected := p.forClient && p.checked && errors.Is(err, ErrNoAnswer)
	if p.hidesWorking() || quotesRejected {
		return runstate.PrivateError{Err: err}
	}
	return err
}

// Telling a run as it goes.

// A narrator tells a run as the thinking and the content of one reply. Of calls that
// go on at once, it tells one as it streams and the others after it, each in one piece.
type narrator struct {
	policy   *replyPolicy
	onDelta  func(llm.Delta) // may be nil
	hasStops bool            // they can be applied only at the end

	thinking, content strings.Builder
	model             string     // of the latest call
	thought           bool       // that call has set its thinking apart
	holdsText         bool       // any more of it comes with the end of the run
	waiting           []*account // the first is being told
	strategy          string     // the label of the outermost strategy
}

// An account is what there is to tell of one step.
type account struct {
	label, heading string
	untold         strings.Builder
	begun, ended   bool
}

// listen passes on as much of a run as cannot be withdrawn later, since no protocol can do that.
func (n *narrator) listen(ctx context.Context, ev Event) {
	if ev.Kind == EventStart || ev.Kind == EventStep && ev.Step.Kind == StepClassify {
		n.policy.note(ev.Step)
	}
	switch {
	case ev.Kind == EventStart && ev.Step.Kind == StepStrategy:
		n.holdsText = !n.policy.verbatim || n.hasStops || n.policy.mayReject()
	case ev.Kind == EventStart && ev.Step.Kind == StepCall:
		n.model, n.thought = ev.Step.Model, false
	case ev.Kind == EventThinking:
		n.thought = true
	case ev.Kind == EventWithdrawn, ev.Kind == EventStep && ev.Step.Kind == StepCall:
		n.holdsText = true
	case ev.Kind == EventText && !n.holdsText:
		if n.content.Len() == 0 && !n.thought {
			n.holdsText = n.policy.mayBeThinking(ctx, n.model)
		}
		if !n.holdsText {
			n.send(llm.Delta{Content: ev.Text})
		}
	}
	if n.policy.streamsWorking() {
		n.follow(ev)
	}
}

// follow tells what an event adds to the working.
func (n *narrator) follow(ev Event) {
	i := slices.IndexFunc(n.waiting, func(p *account) bool { return p.label == ev.Label && !p.ended })
	switch {
	case ev.Kind == EventStart && ev.Step.Kind == StepStrategy:
		n.strategy = cmp.Or(n.strategy, ev.Label)
	case ev.Kind == EventStart && ev.Step.Kind == StepCall:
		n.waiting = append(n.waiting, &account{label: ev.Label, heading: n.heading(ev.Label)})
	case ev.Kind == EventStep && ev.Step.Kind != StepCall:
		n.add("", remark(*ev.Step))
	case i < 0:
	case ev.Kind == EventStep:
		n.waiting[i].ended = true
	case ev.Kind == EventDraft || ev.Kind == EventThinking:
		n.waiting[i].untold.WriteString(ev.Text)
	}
	n.tell()
}

// retell tells a run that has ended.
func (n *narrator) retell(trace *Trace) {
	for step := range trace.All() {
		switch {
		case step.Kind == StepStrategy:
			n.strategy = cmp.Or(n.strategy, step.Label)
		case step.Kind != StepCall:
			n.add("", remark(step))
		case step.Label == n.strategy && strings.TrimSpace(step.Text) == trace.Text: // it is the content
			n.add(n.heading(step.Label), step.Thinking)
		default:
			n.add(n.heading(step.Label), strings.TrimSpace(step.Thinking+"\n"+step.Text))
		}
		n.tell()
	}
}

func (n *narrator) add(heading, text string) {
	if text != "" {
		p := &account{heading: heading, ended: true}
		p.untold.WriteString(text)
		n.waiting = append(n.waiting, p)
	}
}

func (n *narrator) tell() {
	for len(n.waiting) > 0 {
		p := n.waiting[0]
		if text := p.untold.String(); text != "" {
			if !p.begun {
				text = n.separator() + p.heading + text
				p.begun = true
			}
			p.untold.Reset()
			n.send(llm.Delta{Thinking: text})
		}
		if !p.ended {
			return
		}
		n.waiting = n.waiting[1:]
	}
}

func (n *narrator) separator() string {
	if n.thinking.Len() == 0 {
		return ""
	}
	return "\n\n"
}

func (n *narrator) send(d llm.Delta) {
	n.thinking.WriteString(d.Thinking)
	n.content.WriteString(d.Content)
	if n.onDelta != nil {
		n.onDelta(d)
	}
}

// end sends what is left of the content, and returns all that was told.
func (n *narrator) end(content string) llm.Message {
	rest, continues := strings.CutPrefix(content, n.content.String())
	if !continues && rest != "" { // a model has ended thinking that it never marked as begun
		rest = "\n\n" + rest
	}
	if rest != "" {
		n.send(llm.Delta{Content: rest})
	}
	return llm.Message{Role: llm.RoleAssistant, Thinking: n.thinking.String(), Content: n.content.String()}
}

// heading names a call, unless it is the outermost strategy's first.
func (n *narrator) heading(label string) string {
	if label == n.strategy {
		return ""
	}
	return "[" + label + "]\n"
}

// remark returns what a step adds to the replies of the calls.
func remark(s Step) string {
	switch {
	case s.Kind == StepTool:
		return s.Name + " " + s.Input + " → " + textutil.Clip(cmp.Or(s.Error, s.Text), 500)
	case s.Kind == StepNote && s.Aside:
		return ""
	case s.Kind == StepNote && s.Name != "":
		return s.Name + ": " + s.Text
	case s.Kind == StepNote, s.Kind == StepClassify, s.Kind == StepTree:
		return s.Text
	}
	return ""
}
