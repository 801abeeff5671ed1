package reasoning

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/defaults"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// CallID returns the ID of the tool call that ctx was made for, or "". Give it to
// other systems as an idempotency key.
func CallID(ctx context.Context) string {
	run := RunFrom(ctx)
	if run == nil {
		return ""
	}
	return run.callID
}

// RunTool runs a call to one of the task's tools, as a step of r.
//
// A mistake in the call, a denial, and a tool's error, panic or timeout are told to the
// model in the result, which is then marked Failed. The error is only for what must end
// the strategy, such as [ErrPaused], [ErrBudget] or the end of the context.
func (r *Run) RunTool(ctx context.Context, task Task, call llm.ToolCall) (ToolResult, error) {
	if err := ended(ctx); err != nil {
		return ToolResult{Failed: true}, err
	}
	if !r.session.choice.Settle() {
		return ToolResult{Failed: true}, Halt(defaults.ErrStartOver)
	}
	use := toolUse{call: call, in: r.node, mayRepeat: task.RepeatSideEffects}
	mistake := use.resolve(task.Tools, r.session.defaults.mendsValues)
	if mistake == nil && !use.tool.ReadOnly && r.refusesSideEffects() {
		return ToolResult{Failed: true}, repeatError{tool: use.tool.Name}
	}
	use.label = r.nextLabel("tool")
	if recalled, ok := r.recallTool(&use); ok {
		return toolResult(prompt.From(r), call, &recalled), nil
	}
	if err := r.countToolCall(); err != nil {
		return ToolResult{Failed: true}, err
	}

	step := r.open(use.label, &Step{Kind: StepTool, Name: call.Name, Input: use.call.Arguments})
	inner, observed := step.observe(ctx)
	out := outcome{failure: mistake}
	if mistake == nil {
		out = step.perform(inner, &use)
	}
	text, failure := r.wordOutcome(out, use.tool.MaxResultBytes)
	step.close(nil, func(s *Step) {
		s.Text, s.Error, s.Fate = text, failure, out.fate
		s.Unfinished = out.stop != nil && out.fate == ""
	})
	observed(cmp.Or(out.stop, out.failure))
	saveErr := step.save(ctx)

	result := toolResult(prompt.From(r), call, new(step.step()))
	result.Failed = result.Failed || out.stop != nil
	return result, cmp.Or(out.stop, saveErr, ended(ctx))
}

// CallTool is [Run.RunTool] for a strategy that needs only the message.
func (r *Run) CallTool(ctx context.Context, task Task, call llm.ToolCall) (llm.Message, error) {
	result, err := r.RunTool(ctx, task, call)
	return result.Message, err
}

// A toolUse is one call to a tool.
type toolUse struct {
	call      llm.ToolCall
	in        *node // the step that makes it
	label     string
	tool      Tool // zero if there is none of that name
	args      json.RawMessage
	mayRepeat bool
	replayed  bool // it had ended in an earlier run
}

// An outcome is what came of a tool call.
type outcome struct {
	text    string
	failure error // for the model
	stop    error // for the strategy
	fate    Fate
}

// resolve finds the call's tool and checks its arguments. Its error is for the model.
func (u *toolUse) resolve(tools []Tool, mend bool) error {
	at := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == u.call.Name })
	if at < 0 {
		names := make([]string, len(tools))
		for i, tool := range tools {
			names[i] = tool.Name
		}
		return prompt.New("tool.unknown", prompt.Values{
			"name":  strconv.Quote(u.call.Name),
			"tools": strings.Join(names, ", "),
		})
	}
	u.tool = tools[at]
	u.args = json.RawMessage(wholeArguments(u.call.Arguments))
	parameters, err := schema.Parse(u.tool.Parameters)
	switch {
	case err != nil:
	case mend:
		err = u.mendArguments(parameters)
	default:
		err = parameters.Validate(u.args)
	}
	if err != nil {
		return &prompt.Phrase{Name: "tool.invalid", Values: prompt.Values{"name": u.tool.Name}, Detail: err}
	}
	return nil
}

// mendArguments changes the call too, so that what is traced and approved is what runs.
func (u *toolUse) mendArguments(parameters *schema.Schema) error {
	mended, err := parameters.Mend(u.args)
	if err == nil && !bytes.Equal(mended, u.args) {
		u.args, u.call.Arguments = mended, string(mended)
	}
	return err
}

func wholeArguments(written string) string { return cmp.Or(strings.TrimSpace(written), "{}") }

// phrase returns a prompt about the tool, which takes its name.
func (u *toolUse) phrase(name string) *prompt.Phrase {
	return prompt.New(name, prompt.Values{"name": u.call.Name})
}

// wordOutcome returns the result or the failure that the model is told, as it will be
// when it is read back from a stored trace.
func (r *Run) wordOutcome(out outcome, maxBytes int) (text, failure string) {
	words := prompt.From(r)
	if out.failure == nil {
		text = out.text
	} else {
		// A failure is known by its words, so it must have some.
		failure = cmp.Or(words.Tell(out.failure), words.Say("tool.failed", nil), "?")
	}
	if limit := cmp.Or(maxBytes, 16<<10); limit > 0 {
		text = words.Clip(text, limit)
		failure = words.Clip(failure, max(limit, 200))
	}
	return strings.ToValidUTF8(text, "\uFFFD"), strings.ToValidUTF8(failure, "\uFFFD")
}

// toolResult returns what the model is told of a call whose step has ended.
func toolResult(words prompt.Writer, call llm.ToolCall, step *Step) ToolResult {
	text := step.Text
	if step.Error != "" {
		text = words.Say("tool.error", prompt.Values{"error": step.Error})
	}
	return ToolResult{
		Message: llm.Message{Role: llm.RoleTool, ToolCallID: call.ID, Content: text, Images: step.Images},
		Failed:  step.Error != "",
	}
}

// perform takes a valid call through approval and runs it. Here r is its step.
func (r *Run) perform(ctx context.Context, use *toolUse) outcome {
	request := r.identify(use)
	if out, ok := r.settledBefore(use); ok {
		return out
	}
	if use.tool.NeedsApproval {
		if out, allowed := r.approve(ctx, use, request); !allowed {
			return out
		}
	}
	if !use.tool.ReadOnly {
		return r.takeEffect(ctx, use)
	}
	out, _ := r.invoke(ctx, use)
	if r.endsRun(ctx, out.failure) {
		out.stop = cmp.Or(ended(ctx), out.failure) // no result: a resumed run calls it again
	}
	return out
}

// endsRun reports whether a tool's error is for the strategy, and not for the model.
func (r *Run) endsRun(ctx context.Context, failure error) bool {
	return r.Halted(ctx, failure) || isA[repeatError](failure)
}

// identify gives the call its ID, which covers the run, the place in it and the arguments.
func (r *Run) identify(use *toolUse) ToolRequest {
	s := r.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.job.id == "" {
		s.job.id = rand.Text()
	}
	sum := sha256.Sum256([]byte(s.job.id + "\n" + use.label + "\n" + use.call.Name + "\n" + string(use.args)))
	r.callID = hex.EncodeToString(sum[:16])
	r.node.Hash = r.callID
	return r.node.request()
}

func (r *Run) approve(ctx context.Context, use *toolUse, request ToolRequest) (out outcome, allowed bool) {
	decision, decided := r.session.job.decisions[request.ID]
	if hook := r.session.approve; !decided && hook != nil {
		var err error
		decision, err = hook(r.carry(ctx), request)
		if err != nil {
			return outcome{stop: fmt.Errorf("%w: Engine.Approve failed: %w", ErrPaused, err), fate: FatePending}, false
		}
	}
	switch decision {
	case DecisionAllow:
		return outcome{}, true
	case DecisionDeny:
		denied := outcome{failure: use.phrase("tool.denied"), fate: FateDenied}
		r.settle(use, denied) // so that nobody is asked twice
		return denied, false
	}
	paused := fmt.Errorf("%w: %s needs approval; resume with Task.Decisions[%q], as in Trace.Pending",
		ErrPaused, request.Name, request.ID)
	return outcome{stop: paused, fate: FatePending}, false
}

// defaultToolTimeout is for a Tool that sets none.
const defaultToolTimeout = time.Minute

// invoke calls the tool's function. If that does not return in time it is abandoned, and
// running is a channel that is closed when it has.
func (r *Run) invoke(ctx context.Context, use *toolUse) (out outcome, running <-chan struct{}) {
	if timeout := cmp.Or(use.tool.Timeout, defaultToolTimeout); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	call := &invocation{name: use.tool.Name, f: use.tool.Func, args: use.args, done: make(chan struct{})}
	if ctx.Done() == nil { // it can never be abandoned, so it needs no goroutine
		call.run(r.carry(ctx))
		return call.out, nil
	}
	go call.run(r.carry(ctx))
	select {
	case <-call.done:
		return call.out, nil
	case <-ctx.Done():
	}
	// A tool that heeds its context needs a moment to return, with its result perhaps.
	select {
	case <-call.done:
		return call.out, nil
	case <-time.After(10 * time.Millisecond):
		return outcome{failure: use.phrase("tool.timed_out")}, call.done
	}
}

// An invocation is a tool's function at work.
type invocation struct {
	name string
	f    func(context.Context, json.RawMessage) (string, error)
	args json.RawMessage
	out  outcome // set once done is closed
	done chan struct{}
}

func (c *invocation) run(ctx context.Context) {
	defer close(c.done)
	defer func() {
		if p := recover(); p != nil {
			c.out.failure = prompt.New("tool.panicked", prompt.Values{"name": c.name, "value": fmt.Sprint(p)})
		}
	}()
	c.out.failure = errExited
	c.out.text, c.out.failure = c.f(ctx, c.args)
}
