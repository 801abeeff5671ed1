package reasoning

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/chat"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// A Tool is a function that a model may call. [NewTool] makes one from a typed Go
// function; a literal with Name, Parameters and Func is the untyped form.
type Tool struct {
	// Name has up to 64 letters, digits, underscores and hyphens.
	Name string
	// AltName, if set, takes the place of Name in a task where another tool has that name too.
	AltName     string
	Description string
	// Parameters is the JSON Schema of the arguments, which are checked against it
	// before Func runs. Empty: any object.
	Parameters json.RawMessage
	// Result is the JSON Schema of the result, if that is known. A [Program] is shown it, and nothing is
	// checked against it. [NewTool] sets it, unless the result is a string.
	Result json.RawMessage
	// Func runs the tool. Its result, or the text of its error, goes to the model.
	// The exceptions are an error from [Halt], an [ErrPaused] from an Engine that it called,
	// and an [ErrBudget] if the run's own budget is spent. Then the run ends too, and calls the tool
	// again when it is resumed.
	Func func(ctx context.Context, args json.RawMessage) (string, error)

	// ReadOnly promises that the tool changes nothing. Only such tools run in
	// parallel, and in attempts that compete, such as the samples of a vote.
	ReadOnly bool
	// NeedsApproval sends each call to Engine.Approve first. Without that hook, the
	// run pauses. If a model asks again, in a later turn of the same loop, for a call that
	// has succeeded or was denied, it is told what came of that one, and the tool does not run.
	NeedsApproval bool
	// Timeout limits one call. Default 1 minute; negative: none. A tool that
	// ignores its context is abandoned, and the run goes on; but until it has
	// returned, no other side effect begins.
	Timeout time.Duration
	// MaxResultBytes is how much of a result the model sees; the middle of a longer
	// one is left out. Default 16 KiB; negative: all.
	MaxResultBytes int

	// These are set by NewTool.
	err    error
	decode func(json.RawMessage) any // returns what the function is given, or nil
}

// NewTool returns a tool whose parameters are the fields of the struct In. They
// are named by their json tags and described by their jsonschema tags, and are
// required unless tagged omitempty. A string result goes to the model as it is,
// and any other as JSON.
//
// A field may have any type that encoding/json reads. These tags reach the schema and are
// checked: enum (a list with commas), minimum, maximum, minLength, maxLength, pattern,
// minItems and maxItems. A type T can also list its values in a method Enum() []T.
//
//	State string `json:"state" enum:"open,closed"`
//	Limit int    `json:"limit,omitempty" minimum:"1" maximum:"50"`
//
// A value whose meaning is plain, such as "2" for 2, is taken. In an interface, a whole
// number that a float64 would round is a [json.Number].
//
// If In cannot be described, the task that is given the tool fails and says why.
func NewTool[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	tool := Tool{Name: name, Description: description}
	s, err := schema.For[In]()
	if err == nil && !s.IsObject() {
		err = fmt.Errorf("its input is %T; use a struct", *new(In))
	}
	tool.err = err
	if err != nil || fn == nil {
		return tool
	}
	tool.Parameters = s.JSON
	if _, isText := any(*new(Out)).(string); !isText {
		if result, err := schema.For[Out](); err == nil {
			tool.Result = result.JSON
		}
	}
	tool.Func = func(ctx context.Context, args json.RawMessage) (string, error) {
		var in In
		if err := schema.Decode(args, &in); err != nil {
			return "", &prompt.Feedback{Name: "tool.bad_arguments", Detail: err}
		}
		out, err := fn(ctx, in)
		if text, isText := any(out).(string); isText || err != nil {
			return text, err
		}
		data, err := textutil.MarshalJSON(out)
		return string(data), err
	}
	tool.decode = func(args json.RawMessage) any {
		in := new(In)
		if schema.Decode(args, in) != nil {
			return nil
		}
		return in
	}
	return tool
}

// Spec returns the tool as a request describes it.
func (t Tool) Spec() llm.ToolSpec {
	return llm.ToolSpec{Name: t.Name, Description: t.Description, Parameters: t.Parameters}
}

func specsOf(tools []Tool) []llm.ToolSpec {
	specs := make([]llm.ToolSpec, len(tools))
	for i, tool := range tools {
		specs[i] = tool.Spec()
	}
	return specs
}

// toolNamed returns the tool of a name, or nil.
func toolNamed(tools []Tool, name string) *Tool {
	for i := range tools {
		if tools[i].Name == name {
			return &tools[i]
		}
	}
	return nil
}

// A toolbox is the tools of a task, as package toolcall asks about them.
type toolbox []Tool

func (b toolbox) Kind(name string) toolcall.Kind {
	switch tool := toolNamed(b, name); {
	case tool == nil:
		return toolcall.Unknown
	case tool.ReadOnly:
		return toolcall.ReadOnly
	}
	return toolcall.SideEffect
}

func (b toolbox) Arguments(call llm.ToolCall) schema.Arguments {
	return toolNamed(b, call.Name).arguments(call.Arguments)
}

func (t *Tool) arguments(written string) schema.Arguments {
	return schema.Arguments{Written: written, Parameters: t.Parameters, Decode: t.decode}
}

// withDistinctNames returns tools with the AltName of each that shares its Name.
func withDistinctNames(tools []Tool) []Tool {
	if !slices.ContainsFunc(tools, func(t Tool) bool { return t.AltName != "" }) {
		return tools
	}
	uses := map[string]int{}
	for _, t := range tools {
		uses[t.Name]++
	}
	tools = slices.Clone(tools)
	for i, t := range tools {
		if uses[t.Name] > 1 {
			tools[i].Name = cmp.Or(t.AltName, t.Name)
		}
	}
	return tools
}

func validateTools(tools []Tool) error {
	seen := make(map[string]bool, len(tools))
	for _, t := range tools {
		err := t.err
		switch {
		case err != nil:
		case !toolcall.ValidName(t.Name):
			err = errors.New("its name must be 1 to 64 letters, digits, _ or -")
		case seen[t.Name]:
			err = errors.New("two tools have this name; rename one")
		case t.Func == nil:
			err = errors.New("it has no function; set Func, or use NewTool")
		default:
			_, err = schema.Parse(t.Parameters)
		}
		if err != nil {
			return fmt.Errorf("reasoning: tool %q: %w", t.Name, err)
		}
		seen[t.Name] = true
	}
	return nil
}

// A ToolResult is what came of a call to a tool.
type ToolResult struct {
	// Message answers the call, for the model.
	Message llm.Message
	// Failed reports that the tool did not run, or gave an error instead of a result.
	Failed bool
}

// CallID returns the ID of the tool call that ctx was made for, or "". Give it to
// other systems as an idempotency key.
func CallID(ctx context.Context) string {
	run := RunFrom(ctx)
	if run == nil {
		return ""
	}
	return run.callID
}

// AttachImages adds images to the result of the tool call that ctx was made for. The model
// sees them with that result or, if it takes no images, is told that there are some. Outside
// a tool's Func it does nothing.
func AttachImages(ctx context.Context, images ...llm.Image) {
	run := RunFrom(ctx)
	if run == nil {
		return
	}
	run.session.job.mu.Lock()
	defer run.session.job.mu.Unlock()
	if step := run.node; step.Kind == StepTool && !step.place.HasEnded() {
		step.Images = append(step.Images, images...)
	}
}

// The model's turn in a tool loop.

// Turn is [Run.Generate] for a round of a tool loop, in which the model either calls the
// task's tools or gives its reply. The tools may be in req.Tools or described in the prompt.
// A reply streams as [EventText], if it will be the run's, and a call does not.
//
// Calls that the model wrote as text are moved to the message's ToolCalls. If one cannot be
// read, or has a side effect and stands among other words, which may only show it, the error
// wraps [ErrNoAnswer] and says what to tell the model. With tools in the prompt, calls that
// wait for the result of an earlier one in the reply are left out. A model that has once
// failed with [llm.ErrToolsUnsupported] fails so again without a call.
func (r *Run) Turn(ctx context.Context, task Task, req llm.Request) (llm.Response, error) {
	why := intent{purpose: forWorking, shape: toolcall.UnlessCalls, tools: req.Tools}
	if len(req.Tools) == 0 {
		why.tools = specsOf(task.Tools)
	}
	if task.Format.isLiteral() {
		why.shape = toolcall.Draft
	}

	to := r.targetOf(cmp.Or(req.Model, r.settings.Model))
	if len(req.Tools) > 0 && r.session.traits.has(&to, lacksTools) {
		r.node.place.NextCallLabel(req.Label) // so that later labels are the same in any process
		return llm.Response{}, fmt.Errorf("reasoning: %w", llm.ErrToolsUnsupported)
	}
	if len(req.Tools) == 0 { // the results of several calls are turns of the user's
		at := endOfHistory(req.Messages, task.History)
		req.Messages = slices.Concat(req.Messages[:at], chat.JoinUserTurns(req.Messages[at:]))
	}
	resp, err := r.call(ctx, &req, why)
	err = typedRefusal(err)
	switch {
	case err == nil:
		return withWrittenCalls(resp, &task, &req, why.tools)
	case errors.Is(err, llm.ErrToolsUnsupported):
		r.session.traits.add(&to, lacksTools)
	case textutil.SaysBadCall(err.Error()) && ctx.Err() == nil:
		err = fmt.Errorf("%w (%w)", noAnswer("problem.bad_call"), err)
	}
	return resp, err
}

// endOfHistory returns where in a request's messages the task's own begin.
func endOfHistory(messages, chatSoFar []llm.Message) int {
	_, chatSoFar = chat.CutInstructions(chatSoFar)
	at := chat.Index(messages, chatSoFar)
	if at < 0 {
		return 0
	}
	return at + len(chatSoFar)
}

// typedRefusal makes an [llm.ErrToolsUnsupported] of an error that only says so in words.
func typedRefusal(err error) error {
	saysSo := err != nil && strings.Contains(err.Error(), "does not support tools")
	if !saysSo || errors.Is(err, llm.ErrToolsUnsupported) {
		return err
	}
	return fmt.Errorf("%w: %w", llm.ErrToolsUnsupported, err)
}

// withWrittenCalls moves the calls in a reply's text to its ToolCalls.
func withWrittenCalls(resp llm.Response, task *Task, req *llm.Request, tools []llm.ToolSpec) (llm.Response, error) {
	m := &resp.Message
	if len(m.ToolCalls) > 0 || !isComplete(resp.Finish) || isTypedAnswer(resp, task) {
		return resp, nil
	}
	written, problem := toolcall.Reader{Specs: tools, Tools: toolbox(task.Tools)}.Calls(*m)
	if problem != nil {
		return resp, fmt.Errorf("%w: %w", ErrNoAnswer, problem)
	}
	if len(written.Calls) == 0 {
		return resp, nil
	}

	if len(req.Tools) == 0 {
		written.Calls = toolcall.Ready(written.Calls, task.Question, req.Messages)
	}
	ids := toolcall.NewIDs(req.Label, req.Messages)
	for i := range written.Calls {
		written.Calls[i].ID = ids.Next()
	}
	m.Content, m.ToolCalls = written.Before, written.Calls
	resp.Finish = llm.FinishToolCalls
	return resp, nil
}

// isTypedAnswer reports whether a reply is the value that was asked for, which may have a
// "name" that is a tool's.
func isTypedAnswer(resp llm.Response, task *Task) bool {
	if task.Format.typed == nil || !json.Valid([]byte(resp.Message.Content)) {
		return false
	}
	_, err := ReadReply(resp, *task)
	return err == nil
}

// Running a call: check it, have it approved, take turns with other side effects, invoke it.

// RunTool runs a call to one of the task's tools, as a step of r.
//
// A mistake in the call, a denial, and a tool's error, panic or timeout are told to the
// model in the result, which is then marked Failed. The error is only for what must end
// the strategy, such as [ErrPaused], [ErrBudget] or the end of the context.
func (r *Run) RunTool(ctx context.Context, task Task, call llm.ToolCall) (ToolResult, error) {
	if err := contextError(ctx); err != nil {
		return ToolResult{Failed: true}, err
	}
	use := toolUse{call: call, written: call.Arguments, in: r.node, mayRepeat: task.RepeatSideEffects}
	use.resolve(task.Tools)
	if use.hasSideEffect() && r.refusesSideEffects() {
		return ToolResult{Failed: true}, repeatError{tool: use.tool.Name}
	}

	use.label = r.node.place.NextLabel("tool")

	stored, err := r.recallTool(&use)
	if stored != nil {
		return toolResult(prompt.From(r), call, stored), nil
	}
	if err != nil {
		return ToolResult{Failed: true}, err
	}
	if err := r.ledger.CountToolCall(); err != nil {
		return ToolResult{Failed: true}, fmt.Errorf("%w: %w", ErrBudget, err)
	}

	step := r.openTool(&use, task.Tools)
	inner, observed := step.observe(ctx)
	out := step.perform(inner, &use)
	if use.wasPending() && out.stop != nil && !use.begun { // the run ended first, so it still waits
		out.fate = FatePending
	}
	text, failure := r.renderOutcome(out, use.tool.MaxResultBytes)
	var result ToolResult
	step.close(nil, func(s *Step) {
		s.Text, s.Error, s.Fate = text, failure, out.fate
		s.Unfinished = out.stop != nil && out.fate == ""
		result = toolResult(prompt.From(r), call, s)
	})
	observed(cmp.Or(out.stop, out.failure))
	step.logStep(ctx)

	isUnchanged := use.wasPending() && out.fate == FatePending && !use.announced
	saveErr := step.save(ctx, isUnchanged)
	result.Failed = result.Failed || out.stop != nil
	return result, cmp.Or(out.stop, saveErr, contextError(ctx))
}

// A toolUse is one call to a tool.
type toolUse struct {
	call      llm.ToolCall
	written   string // the arguments, before they were corrected
	in        *node  // the step that makes it
	label     string
	tool      Tool // zero if there is none of that name
	args      json.RawMessage
	mistake   error // in the call, for the model
	mayRepeat bool

	// These are set if an earlier run came to the call, and has no outcome.
	record *runstate.Record
	stored *Step

	announced bool // it has been stored as about to begin
	begun     bool // its function has been called
}

func (u *toolUse) hasSideEffect() bool { return u.mistake == nil && !u.tool.ReadOnly }

func (u *toolUse) wasPending() bool { return u.stored != nil && u.stored.Fate == FatePending }

// An outcome is what came of a tool call.
type outcome struct {
	text    string
	failure error // for the model
	stop    error // for the strategy
	fate    Fate
}

// resolve finds the call's tool and checks its arguments. If it corrects them it changes the
// call too, so that what is traced and approved is what runs.
func (u *toolUse) resolve(tools []Tool) {
	found := toolNamed(tools, u.call.Name)
	if found == nil {
		names := make([]string, len(tools))
		for i, tool := range tools {
			names[i] = tool.Name
		}
		u.mistake = prompt.NewFeedback("tool.unknown", prompt.Values{
			"name":  strconv.Quote(u.call.Name),
			"tools": strings.Join(names, ", "),
		})
		return
	}
	u.tool, u.mistake = *found, nil
	args, err := schema.CheckArguments(u.tool.Parameters, u.call.Arguments)
	if err != nil {
		if chat.HasBrokenArguments(u.call) { // the conversation cannot show them
			err = fmt.Errorf("%w: %s", err, textutil.Clip(u.call.Arguments, 1000))
		}
		u.mistake = &prompt.Feedback{Name: "tool.invalid", Values: prompt.Values{"name": u.tool.Name}, Detail: err}
		return
	}
	u.args = args
	if string(args) != schema.WholeArguments(u.call.Arguments) {
		u.call.Arguments = string(args)
	}
}

// feedback returns the named prompt, with the tool's name in it.
func (u *toolUse) feedback(name string) *prompt.Feedback {
	return prompt.NewFeedback(name, prompt.Values{"name": u.call.Name})
}

// effect returns u as a side effect. The caller holds the lock.
func (u *toolUse) effect() *runstate.Effect {
	return &runstate.Effect{
		Func:        runstate.FuncIDOf(u.tool.Func),
		Name:        u.call.Name,
		Description: u.tool.Description,
		Arguments:   u.tool.arguments(u.call.Arguments),
		In:          &u.in.place,
		Turn:        u.in.place.Turns,
	}
}

// openTool starts the step of a call. One that an earlier run came to keeps its ID and its
// arguments, which may be what a person has approved, and waits until it is decided on.
func (r *Run) openTool(use *toolUse, tools []Tool) *Run {
	step := Step{Kind: StepTool, Name: use.call.Name, Input: use.call.Arguments}
	if use.stored != nil {
		use.call.Arguments = use.stored.Input
		use.resolve(tools)
		step.Input, step.Hash, step.Fate = use.stored.Input, use.stored.Hash, use.stored.Fate
		step.Proposed = use.stored.Proposed
	}
	step.SideEffect = use.hasSideEffect()
	run := r.open(use.label, &step)
	if use.stored != nil { // claimed after the new step is open, so that every checkpoint has one of the two
		r.session.job.mu.Lock()
		defer r.session.job.mu.Unlock()
		r.session.job.past.Claim(use.record)
	}
	return run
}

// perform takes a call through approval and runs it. Here r is its step.
func (r *Run) perform(ctx context.Context, use *toolUse) outcome {
	if use.mistake != nil && !use.wasPending() {
		return outcome{failure: use.mistake}
	}
	request := r.assignCallID(use)
	if out, ok := r.earlierOutcome(use); ok {
		return out
	}
	if use.tool.NeedsApproval || use.wasPending() {
		if out, allowed := r.approve(ctx, use, request); !allowed {
			return out
		}
	}
	if use.mistake != nil {
		return outcome{stop: Halt(fmt.Errorf("reasoning: the approved call cannot run (%w); "+
			"resume it with the tool that it was made for, or deny it", use.mistake))}
	}
	if !use.tool.ReadOnly {
		return r.takeEffect(ctx, use)
	}
	out, _ := r.invoke(ctx, use)
	if r.endsRun(ctx, out.failure) {
		out.stop = cmp.Or(contextError(ctx), out.failure) // no result: a resumed run calls it again
	}
	return out
}

// endsRun reports whether a tool's error is for the strategy, and not for the model.
func (r *Run) endsRun(ctx context.Context, failure error) bool {
	return r.Halted(ctx, failure) || isA[repeatError](failure)
}

// assignCallID gives the call its ID, which covers the run, the place in it and the arguments.
func (r *Run) assignCallID(use *toolUse) ToolRequest {
	s := r.session
	s.job.mu.Lock()
	defer s.job.mu.Unlock()
	if s.job.id == "" {
		s.job.id = rand.Text()
	}
	if r.node.Hash == "" {
		call := append(make([]byte, 0, 256), s.job.id+"\n"...)
		call = append(append(call, use.label+"\n"+use.call.Name+"\n"...), use.args...)
		r.node.Hash = textutil.Digest(call)
	}
	r.callID = r.node.Hash
	return r.node.request()
}

// takeEffect runs a tool that is not ReadOnly, when no other is running and the trace
// that says so has been stored. Here r is its step.
func (r *Run) takeEffect(ctx context.Context, use *toolUse) outcome {
	lock := r.effectLock
	select {
	case lock <- struct{}{}:
		defer func() { <-lock }()
	case <-ctx.Done():
		return outcome{stop: contextError(ctx)}
	}
	r.effectLock = make(chan struct{}, 1) // the tools that this one reaches take turns among themselves

	if out, ok := r.earlierOutcome(use); ok { // another branch made the call while this one waited
		return out
	}
	patience := use.tool.Timeout
	if patience <= 0 { // even a tool with no limit must not wait for ever on one that is stuck
		patience = defaultToolTimeout
	}
	if other := r.session.job.abandoned.Wait(ctx, patience); other != "" {
		if err := contextError(ctx); err != nil {
			return outcome{stop: err}
		}
		values := prompt.Values{"name": use.tool.Name, "other": other}
		return outcome{failure: prompt.NewFeedback("tool.blocked", values)}
	}

	use.announced = true
	r.update(func(s *Step) { s.Fate = FateInDoubt }) // until there is a result
	if err := cmp.Or(r.save(ctx, false), contextError(ctx)); err != nil {
		return outcome{stop: err}
	}

	out, abandoned := r.invoke(ctx, use)
	if abandoned != nil {
		r.session.job.abandoned.Add(abandoned)
	}
	switch {
	case abandoned != nil, errors.Is(out.failure, context.Canceled), errors.Is(out.failure, context.DeadlineExceeded):
		prompts := prompt.From(r)
		text := prompts.RenderError(out.failure) + ": " + prompts.RenderError(use.feedback("tool.in_doubt"))
		out.fate, out.failure = FateInDoubt, renderedError{text: text, cause: out.failure}
		r.remember(use, out)
	case ctx.Err() == nil && r.endsRun(ctx, out.failure):
		out.stop = out.failure // no result: a resumed run calls it again
	case use.tool.NeedsApproval && out.failure == nil:
		r.remember(use, out)
	}
	return out
}

// A renderedError is an error in the words that the model is told.
type renderedError struct {
	text  string
	cause error
}

func (e renderedError) Error() string { return e.text }

func (e renderedError) Unwrap() error { return e.cause }

// remember notes the outcome of a side effect that is not to be made again.
func (r *Run) remember(use *toolUse, out outcome) {
	r.session.job.mu.Lock()
	defer r.session.job.mu.Unlock()
	effect := use.effect()
	if out.fate == FateInDoubt {
		r.session.job.effects.AddInDoubt(effect)
		return
	}
	effect.Result, effect.Denial = out.text, out.failure
	r.session.job.effects.AddDecided(effect)
}

// earlierOutcome returns what the model is told of a call that repeats one that was remembered.
func (r *Run) earlierOutcome(use *toolUse) (outcome, bool) {
	effects := &r.session.job.effects
	r.session.job.mu.Lock()
	defer r.session.job.mu.Unlock()
	if use.tool.ReadOnly || effects.IsEmpty() {
		return outcome{}, false
	}

	effect := use.effect()
	if effects.IsInDoubt(effect) {
		return outcome{failure: use.feedback("tool.in_doubt")}, true
	}
	switch earlier := effects.Decided(effect, use.mayRepeat); {
	case earlier == nil:
		return outcome{}, false
	case earlier.Denial != nil:
		return outcome{failure: earlier.Denial, fate: FateDenied}, true
	default:
		values := prompt.Values{"name": use.call.Name, "result": earlier.Result}
		return outcome{failure: prompt.NewFeedback("tool.repeat", values)}, true
	}
}

// These are for a Tool that sets none.
const (
	defaultToolTimeout = time.Minute
	defaultResultBytes = 16 << 10
)

// invoke calls the tool's function. If that does not return in time, it is abandoned.
func (r *Run) invoke(ctx context.Context, use *toolUse) (out outcome, abandoned *runstate.Invocation) {
	use.begun = true
	r.session.job.mu.Lock()
	delete(r.session.job.approved, r.callID)
	r.session.job.mu.Unlock()
	if timeout := cmp.Or(use.tool.Timeout, defaultToolTimeout); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}

	call := &runstate.Invocation{Name: use.tool.Name, Func: use.tool.Func, Arguments: use.args}
	switch hasReturned := call.Run(r.carry(ctx)); {
	case !hasReturned:
		return outcome{failure: use.feedback("tool.timed_out")}, call
	case call.Panic != nil:
		values := prompt.Values{"name": call.Name, "value": fmt.Sprint(call.Panic)}
		return outcome{failure: prompt.NewFeedback("tool.panicked", values)}, nil
	}
	return outcome{text: call.Result, failure: call.Err}, nil
}

// renderOutcome returns the result or the failure that the model is told, as it will be
// when it is read back from a stored trace.
func (r *Run) renderOutcome(out outcome, maxBytes int) (text, failure string) {
	prompts := prompt.From(r)
	if out.failure == nil {
		text = out.text
	} else {
		// A failure is known by its words, so it must have some.
		failure = cmp.Or(prompts.RenderError(out.failure), prompts.Render("tool.failed", nil), "?")
	}
	if limit := cmp.Or(maxBytes, defaultResultBytes); limit > 0 {
		text = prompts.Clip(text, limit)
		failure = prompts.Clip(failure, max(limit, 200))
	}
	return strings.ToValidUTF8(text, "\uFFFD"), strings.ToValidUTF8(failure, "\uFFFD")
}

// toolResult returns what the model is told of a call whose step has ended.
func toolResult(prompts prompt.Renderer, call llm.ToolCall, step *Step) ToolResult {
	text := step.Text
	if step.Error != "" {
		text = prompts.Render("tool.error", prompt.Values{"error": step.Error})
	}
	if step.Proposed != "" {
		text = prompts.Render("tool.edited", prompt.Values{"arguments": step.Input, "result": text})
	}
	return ToolResult{
		Message: llm.Message{Role: llm.RoleTool, ToolCallID: call.ID, Content: text, Images: step.Images},
		Failed:  step.Error != "",
	}
}
