package reasoning

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// A ToolRequest is a tool call that a person may have to look at.
type ToolRequest struct {
	// ID is the same each time the run is resumed, and for no other run, call or
	// arguments. The tool gets it from [CallID].
	ID        string `json:"id"`
	Label     string `json:"label"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// A Decision is the answer to a [ToolRequest].
type Decision string

// The decisions. Any other value pauses.
const (
	DecisionAllow Decision = "allow"
	DecisionDeny  Decision = "deny"  // the model is told, and the run goes on
	DecisionPause Decision = "pause" // the run ends in [ErrPaused], to be resumed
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

// RunFrom returns the Run that a tool or a Verify function was called from, or nil.
// With it the function can call the model as a step under its own.
func RunFrom(ctx context.Context) *Run {
	run, _ := ctx.Value(runKey{}).(*Run)
	return run
}

// CallTool runs a call to one of the task's tools, as a step of r, and returns the
// message that answers it.
//
// A mistake in the call, a denial, and a tool's error, panic or timeout are told to
// the model in that message, which then starts with "Error:". The error is only for
// what must end the strategy, such as [ErrPaused] or the end of the context.
func (r *Run) CallTool(ctx context.Context, task Task, call llm.ToolCall) (llm.Message, error) {
	if err := ended(ctx); err != nil {
		return llm.Message{}, err
	}
	tool, args, failure := resolve(task.Tools, call)
	if r.competing && failure == nil && !tool.ReadOnly {
		return llm.Message{}, errRepeats(tool)
	}
	segment := r.unique("tool")
	reply := func(s Step) llm.Message {
		if s.Error != "" {
			s.Text = "Error: " + s.Error
		}
		return llm.Message{Role: llm.RoleTool, ToolCallID: call.ID, Content: s.Text}
	}
	if step, ok := r.recallTool(r.label(segment), call, tool); ok {
		return reply(step), nil
	}

	step := r.open(StepTool, segment, Step{Name: call.Name, Input: call.Arguments})
	inner, observed := step.observe(ctx)
	var out outcome
	if out.failure = failure; failure == nil {
		out = step.callTool(inner, tool, call, args, task.RepeatSideEffects)
	}
	limit := cmp.Or(tool.MaxResultBytes, 16<<10)
	done := Step{Text: out.text}
	if out.failure != nil {
		done = Step{Error: cmp.Or(out.failure.Error(), "it failed")}
	}
	if limit > 0 {
		done.Text, done.Error = clip(done.Text, limit), clip(done.Error, max(limit, 200))
	}
	// As it will be when it is read back from a stored trace.
	done.Text, done.Error = strings.ToValidUTF8(done.Text, "\uFFFD"), strings.ToValidUTF8(done.Error, "\uFFFD")
	step.close(nil, func(s *Step) {
		s.Text, s.Error, s.Fate = done.Text, done.Error, out.fate
		s.Unfinished = out.stop != nil && out.fate == ""
	})
	observed(cmp.Or(out.stop, out.failure))
	return reply(done), cmp.Or(out.stop, r.checkpoint(ctx), ended(ctx))
}

// An outcome is what came of a tool call.
type outcome struct {
	text    string
	failure error // for the model
	stop    error // for the strategy
	fate    Fate
}

// resolve finds a call's tool and checks its arguments. Its error is for the model.
func resolve(tools []Tool, call llm.ToolCall) (Tool, json.RawMessage, error) {
	for _, tool := range tools {
		if tool.Name != call.Name {
			continue
		}
		args := json.RawMessage(cmp.Or(strings.TrimSpace(call.Arguments), "{}"))
		s, err := schema.Parse(tool.Parameters)
		if err == nil {
			err = s.Validate(args)
		}
		if err != nil {
			return tool, nil, fmt.Errorf("%s did not run, because of its arguments: %w", tool.Name, err)
		}
		return tool, args, nil
	}
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return Tool{}, nil, fmt.Errorf("there is no tool named %q. The tools are: %s", call.Name, strings.Join(names, ", "))
}

// callTool takes a valid call through approval and runs it. Here r is its step.
func (r *Run) callTool(ctx context.Context, tool Tool, call llm.ToolCall, args json.RawMessage, repeat bool) outcome {
	s, j := r.session, r.session.job
	s.tree.Lock()
	if j.id == "" {
		j.id = rand.Text()
	}
	sum := sha256.Sum256([]byte(j.id + "\n" + r.node.Label + "\n" + call.Name + "\n" + string(args)))
	r.callID = hex.EncodeToString(sum[:16])
	r.node.Hash = r.callID
	request := r.node.request()
	s.tree.Unlock()

	settled := func() (out outcome, ok bool) {
		s.tree.Lock()
		defer s.tree.Unlock()
		if len(j.settled) > 0 && !tool.ReadOnly {
			out, ok = j.settled[effectKey(call)]
		}
		return out, ok && (out.failure != nil || !repeat)
	}
	if out, ok := settled(); ok {
		return out
	}
	if tool.NeedsApproval {
		if out, allowed := r.approve(ctx, request); !allowed {
			if out.fate == FateDenied { // so that nobody is asked twice
				s.tree.Lock()
				defer s.tree.Unlock()
				j.settle(effectKey(call), out)
			}
			return out
		}
	}
	if !tool.ReadOnly {
		release, err := r.takeTurn(ctx)
		if err != nil {
			return outcome{stop: err}
		}
		defer release()
		if out, ok := settled(); ok { // by another branch, while this one waited
			return out
		}
		s.tree.Lock()
		r.node.Fate = FateInDoubt // until there is a result
		s.tree.Unlock()
		if err := cmp.Or(r.checkpoint(ctx), ended(ctx)); err != nil {
			return outcome{stop: err}
		}
	}
	out, returned := r.runTool(ctx, tool, args)
	interrupted := !returned || errors.Is(out.failure, context.Canceled) || errors.Is(out.failure, context.DeadlineExceeded)
	if (tool.ReadOnly || !interrupted && ctx.Err() == nil) && outOfRun(ctx, r, out.failure) {
		out.stop = cmp.Or(ended(ctx), out.failure) // no result: a resumed run calls it again
	}
	s.tree.Lock()
	defer s.tree.Unlock()
	if interrupted && !tool.ReadOnly {
		out.fate, out.failure = FateInDoubt, fmt.Errorf("%w: %w", out.failure, inDoubt(tool.Name))
		j.settle(effectKey(call), outcome{failure: inDoubt(tool.Name)})
	} else if tool.NeedsApproval && out.failure == nil {
		j.settle(effectKey(call), out)
	}
	return out
}

func (s *Step) request() ToolRequest { return ToolRequest{s.Hash, s.Label, s.Name, s.Input} }

func (r *Run) approve(ctx context.Context, request ToolRequest) (out outcome, allowed bool) {
	decision, decided := r.session.decisions[request.ID]
	if hook := r.session.engine.Approve; !decided && hook != nil {
		var err error
		if decision, err = hook(r.carry(ctx), request); err != nil {
			return outcome{stop: fmt.Errorf("%w: Engine.Approve failed: %w", ErrPaused, err), fate: FatePending}, false
		}
	}
	switch decision {
	case DecisionAllow:
		return outcome{}, true
	case DecisionDeny:
		return outcome{failure: fmt.Errorf("%s did not run: it was not approved. Do not try again; tell the user", request.Name), fate: FateDenied}, false
	}
	return outcome{stop: fmt.Errorf("%w: %s needs approval; resume with Task.Decisions[%q], as in Trace.Pending", ErrPaused, request.Name, request.ID), fate: FatePending}, false
}

// runTool calls the tool's function, and reports whether that returned in time.
func (r *Run) runTool(ctx context.Context, tool Tool, args json.RawMessage) (out outcome, returned bool) {
	if timeout := cmp.Or(tool.Timeout, time.Minute); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	done := make(chan outcome, 1)
	go func() {
		out := outcome{failure: errExited}
		defer func() {
			if p := recover(); p != nil {
				out.failure = fmt.Errorf("%s panicked: %v", tool.Name, p)
			}
			done <- out
		}()
		out.text, out.failure = tool.Func(r.carry(ctx), args)
	}()
	select {
	case out = <-done:
	case <-ctx.Done():
		// A tool that heeds its context needs a moment to return, with its result perhaps.
		select {
		case out = <-done:
		case <-time.After(10 * time.Millisecond):
			return outcome{failure: fmt.Errorf("%s did not finish in time", tool.Name)}, false
		}
	}
	return out, true
}

// takeTurn waits until no other tool with side effects runs. Tools that this one
// reaches through an Engine of its own then take turns among themselves.
func (r *Run) takeTurn(ctx context.Context) (release func(), err error) {
	turn := r.turn
	select {
	case turn <- struct{}{}:
		r.turn = make(chan struct{}, 1)
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, ended(ctx)
	}
}
