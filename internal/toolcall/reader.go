package toolcall

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// A Toolbox tells of the tools that a model may call.
type Toolbox interface {
	// Kind says what the named tool is.
	Kind(name string) Kind
	// Arguments returns those of a call to a known tool, for comparing.
	Arguments(call llm.ToolCall) schema.Arguments
}

// A Kind says what a call to a tool can do.
type Kind uint8

// The kinds of tool.
const (
	Unknown Kind = iota // there is no such tool
	ReadOnly
	SideEffect
)

// A Reader decides whether a reply calls tools, and which.
type Reader struct {
	Specs []llm.ToolSpec
	Tools Toolbox
}

// Calls returns the calls that a reply writes as text, in any syntax. If there is a problem,
// none may run, and the model should be told it.
func (r Reader) Calls(reply llm.Message) (written Written, problem *prompt.Feedback) {
	written = Calls(reply.Content, r.Specs)
	if reply.Content == "" { // some servers leave a call in the thinking
		written = Written{Calls: Calls(reply.Thinking, r.Specs).Calls}
	}
	if written.Unreadable {
		return Written{}, cmp.Or(Parse(reply.Content, r.Specs).Problem, prompt.NewFeedback("problem.bad_call", nil))
	}
	return written, r.checkMeant(cmp.Or(reply.Content, reply.Thinking), written.Calls...)
}

// Rest reads a reply in which [Reader.Calls] has found none. That is the final reply, unless it follows
// the text protocol, where it may still have a call to an unknown tool, or be a turn that goes nowhere.
func (r Reader) Rest(text string, inTextProtocol bool) Reply {
	reply := Parse(text, r.Specs)
	switch followsProtocol := inTextProtocol || strings.HasPrefix(text, "Thought"); {
	case !followsProtocol && (reply.Call != nil || reply.Problem != nil):
		return Reply{Final: text}
	case reply.Call != nil:
		if problem := r.checkMeant(text, *reply.Call); problem != nil {
			return Reply{Problem: problem}
		}
	case reply.Problem != nil && (inTextProtocol || !reply.Observed):
	case reply.Final == "" && followsProtocol:
		reply.Problem = prompt.NewFeedback("react.problem.idle", nil)
	}
	return reply
}

// checkMeant objects to a side effect that stands among other words, which may only show it.
func (r Reader) checkMeant(text string, calls ...llm.ToolCall) *prompt.Feedback {
	at := slices.IndexFunc(calls, func(call llm.ToolCall) bool { return r.Tools.Kind(call.Name) == SideEffect })
	if at < 0 || StandsAlone(text, r.Specs) {
		return nil
	}
	return prompt.NewFeedback("problem.unclear_call", prompt.Values{"name": calls[at].Name})
}

// IsCall reports whether a reply calls a tool in any way, or tries to.
func IsCall(reply llm.Message, tools []llm.ToolSpec) bool {
	return len(reply.ToolCalls) > 0 || Calls(reply.Content, tools).IsCall()
}

// IDs names calls so that none has the ID of another in its conversation. They do not
// depend on chance, since they are part of later requests.
type IDs struct {
	seed  string
	n     int
	taken map[string]bool
}

// NewIDs returns the IDs for calls that follow a conversation.
func NewIDs(seed string, conversation []llm.Message) IDs {
	ids := IDs{seed: seed, n: len(conversation)}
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

// Next returns an ID that is not taken.
func (c *IDs) Next() string {
	for {
		c.n++
		if id := ID(c.seed, c.n); !c.taken[id] {
			return id
		}
	}
}
