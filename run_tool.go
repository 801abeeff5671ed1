package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/chat"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/textutil"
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
	if err := contextError(ctx); err != nil {
		return ToolResult{Failed: true}, err
	}
	use := toolUse{call: call, written: call.Arguments, in: r.node, mayRepeat: task.RepeatSideEffects}
	use.resolve(task.Tools)
	if use.hasSideEffect() && r.refusesSideEffects() {
		return ToolResult{Failed: true}, repeatError{tool: use.tool.Name}
	}
	use.label = r.nextLabel("tool")
	recalled, isRecalled, err := r.recallTool(&use)
	if isRecalled {
		return toolResult(prompt.From(r), call, &recalled), nil
	}
	if err == nil {
		err = r.countToolCall()
	}
	if err != nil {
		return ToolResult{Failed: true}, err
	}

	step := r.openTool(&use, task.Tools)
	inner, observed := step.observe(ctx)
	out := step.perform(inner, &use)
	if use.wasPending() && out.stop != nil && !use.begun {
		out.fate = FatePending
	}
	text, failure := r.wordOutcome(out, use.tool.MaxResultBytes)
	step.close(nil, func(s *Step) {
		s.Text, s.Error, s.Fate = text, failure, out.fate
		s.Unfinished = out.stop != nil && out.fate == ""
	})
	observed(cmp.Or(out.stop, out.failure))
	save := step.save
	if use.wasPending() && out.fate == FatePending && !use.announced {
		save = step.saveAgain
	}
	saveErr := save(ctx)

	result := toolResult(prompt.From(r), call, new(step.step()))
	result.Failed = result.Failed || out.stop != nil
	return result, cmp.Or(out.stop, saveErr, contextError(ctx))
}

// openTool starts the step of a call. One that an earlier run came to keeps its ID and its
// arguments, which may be what a person has approved, and waits until it is decided on.
func (r *Run) openTool(use *toolUse, tools []Tool) *Run {
	step := Step{Kind: StepTool, Name: use.call.Name, Input: use.call.Arguments}
	if use.stored != nil {
		use.call.Arguments = use.stored.Input
		use.resolve(tools)
		step.Input, step.Hash, step.Fate = use.stored.Input, use.stored.Hash, use.stored.Fate
	}
	step.SideEffect = use.hasSideEffect()
	run := r.open(use.label, &step)
	if use.stored != nil { // only now, so that no checkpoint has neither
		r.session.mu.Lock()
		defer r.session.mu.Unlock()
		r.session.job.claim(use.stored)
	}
	return run
}

// CallTool is [Run.RunTool] for a strategy that needs only the message.
func (r *Run) CallTool(ctx context.Context, task Task, call llm.ToolCall) (llm.Message, error) {
	result, err := r.RunTool(ctx, task, call)
	return result.Message, err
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

	stored    *record // if an earlier run came to it, and has no outcome
	replayed  bool    // it had ended in an earlier run
	announced bool    // it has been stored as about to begin
	begun     bool    // its function has been called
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
	args, err := u.tool.checkArguments(u.call.Arguments)
	if err != nil {
		if chat.HasBrokenArguments(u.call) { // the conversation cannot show them
			err = fmt.Errorf("%w: %s", err, textutil.Clip(u.call.Arguments, 1000))
		}
		u.mistake = &prompt.Feedback{Name: "tool.invalid", Values: prompt.Values{"name": u.tool.Name}, Detail: err}
		return
	}
	u.args = args
	if string(args) != wholeArguments(u.call.Arguments) {
		u.call.Arguments = string(args)
	}
}

// phrase returns a prompt about the tool, which takes its name.
func (u *toolUse) phrase(name string) *prompt.Feedback {
	return prompt.NewFeedback(name, prompt.Values{"name": u.call.Name})
}

// wordOutcome returns the result or the failure that the model is told, as it will be
// when it is read back from a stored trace.
func (r *Run) wordOutcome(out outcome, maxBytes int) (text, failure string) {
	prompts := prompt.From(r)
	if out.failure == nil {
		text = out.text
	} else {
		// A failure is known by its words, so it must have some.
		failure = cmp.Or(prompts.RenderError(out.failure), prompts.Render("tool.failed", nil), "?")
	}
	if limit := cmp.Or(maxBytes, 16<<10); limit > 0 {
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
	return ToolResult{
		Message: llm.Message{Role: llm.RoleTool, ToolCallID: call.ID, Content: text, Images: step.Images},
		Failed:  step.Error != "",
	}
}

// perform takes a call through approval and runs it. Here r is its step.
func (r *Run) perform(ctx context.Context, use *toolUse) outcome {
	if use.mistake != nil && !use.wasPending() {
		return outcome{failure: use.mistake}
	}
	request := r.identify(use)
	if out, ok := r.settledBefore(use); ok {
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
