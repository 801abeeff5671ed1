package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/chat"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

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

	to := r.targetOf(&llm.Request{Model: cmp.Or(req.Model, r.settings.Model)})
	if len(req.Tools) > 0 && r.session.traits.has(&to, lacksTools) {
		r.countUses(callName(req.Label), 1) // so that later labels are the same in any process
		return llm.Response{}, fmt.Errorf("reasoning: %w", llm.ErrToolsUnsupported)
	}
	if len(req.Tools) == 0 { // the results of several calls are turns of the user's
		at := endOfHistory(req.Messages, task.History)
		req.Messages = slices.Concat(req.Messages[:at], chat.JoinUserTurns(req.Messages[at:]))
	}
	resp, err := r.generate(ctx, &req, why)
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

func specsOf(tools []Tool) []llm.ToolSpec {
	specs := make([]llm.ToolSpec, len(tools))
	for i, tool := range tools {
		specs[i] = tool.Spec()
	}
	return specs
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
	if resp.Finish != llm.FinishStop || isTypedAnswer(resp, task) {
		return resp, nil
	}
	written := toolcall.Calls(m.Content, tools)
	if m.Content == "" { // some servers leave a call in the thinking
		written = toolcall.Written{Calls: toolcall.Calls(m.Thinking, tools).Calls}
	}
	if written.Unreadable {
		problem := cmp.Or(toolcall.Parse(m.Content, tools).Problem, prompt.NewFeedback("problem.bad_call", nil))
		return resp, fmt.Errorf("%w: %w", ErrNoAnswer, problem)
	}
	if len(written.Calls) == 0 {
		return resp, nil
	}
	name := firstSideEffect(written.Calls, task.Tools)
	if name != "" && !toolcall.StandsAlone(cmp.Or(m.Content, m.Thinking), tools) {
		return resp, fmt.Errorf("%w: %w", ErrNoAnswer, prompt.NewFeedback("problem.unclear_call", prompt.Values{"name": name}))
	}
	if len(req.Tools) == 0 {
		written.Calls = toolcall.Ready(written.Calls, task.Question, req.Messages)
	}
	ids := newCallIDs(req.Label, req.Messages)
	for i := range written.Calls {
		written.Calls[i].ID = ids.next()
	}
	m.Content, m.ToolCalls = written.Before, written.Calls
	resp.Finish = llm.FinishToolCalls
	return resp, nil
}

// firstSideEffect returns the name of the first call whose tool is not ReadOnly, or "".
func firstSideEffect(calls []llm.ToolCall, tools []Tool) string {
	for _, call := range calls {
		if tool := toolNamed(tools, call.Name); tool != nil && !tool.ReadOnly {
			return call.Name
		}
	}
	return ""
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

// callIDs names calls so that none has the ID of another in its conversation. They do not
// depend on chance, since they are part of later requests.
type callIDs struct {
	seed  string
	n     int
	taken map[string]bool
}

func newCallIDs(seed string, conversation []llm.Message) callIDs {
	ids := callIDs{seed: seed, n: len(conversation)}
	for _, m := range conversation {
		for _, call := range m.ToolCalls {
			if ids.taken == nil {
				ids.taken = map[string]bool{}
			}
			ids.taken[call.ID] = true
		}
	}
	return ids
}

func (c *callIDs) next() string {
	for {
		c.n++
		if id := toolcall.ID(c.seed, c.n); !c.taken[id] {
			return id
		}
	}
}
