package chat

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// This file takes a chat's messages apart by turns, and rewrites their tool calls for
// requests that offer no tools.

// imageTokens is about what an image costs.
const imageTokens = 800

// Tokens estimates the size of messages.
func Tokens(messages ...llm.Message) int {
	const perMessage = 4 // the marks of a chat template
	tokens := textutil.EstimateTokens(messages...)
	for _, m := range messages {
		tokens += perMessage + imageTokens*len(m.Images)
	}
	return tokens
}

// CutInstructions splits off the system messages that open a chat.
func CutInstructions(messages []llm.Message) (instructions, rest []llm.Message) {
	at := 0
	for at < len(messages) && messages[at].Role == llm.RoleSystem {
		at++
	}
	return messages[:at:at], messages[at:]
}

// Turns splits a chat before each message of the user's, so a call stays with its result.
func Turns(messages []llm.Message) [][]llm.Message {
	var turns [][]llm.Message
	start := 0
	for at := 1; at <= len(messages); at++ {
		if at == len(messages) || messages[at].Role == llm.RoleUser && !awaitsResult(messages[at:]) {
			turns = append(turns, messages[start:at:at])
			start = at
		}
	}
	return turns
}

// awaitsResult reports whether a message stands between a call and its result.
func awaitsResult(from []llm.Message) bool { return len(from) > 1 && from[1].Role == llm.RoleTool }

// Index returns where part stands in messages, or -1.
func Index(messages, part []llm.Message) int {
	same := func(a, b llm.Message) bool {
		return a.Role == b.Role && a.Content == b.Content && len(a.ToolCalls) == len(b.ToolCalls)
	}
	for at := 0; at+len(part) <= len(messages); at++ {
		if slices.EqualFunc(messages[at:at+len(part)], part, same) {
			return at
		}
	}
	return -1
}

// HasCalls reports whether any of the messages calls a tool.
func HasCalls(messages []llm.Message) bool {
	return slices.ContainsFunc(messages, func(m llm.Message) bool { return len(m.ToolCalls) > 0 })
}

// DescribeCalls lists calls a line each.
func DescribeCalls(calls []llm.ToolCall) string {
	lines := make([]string, len(calls))
	for i, call := range calls {
		lines[i] = call.Name + " " + call.Arguments
	}
	return strings.Join(lines, "\n")
}

// InText returns a message as the text protocol has it.
func InText(prompts prompt.Renderer, m llm.Message) llm.Message {
	switch {
	case m.Role == llm.RoleTool:
		return llm.User(prompts.Render("react.observation", prompt.Values{"result": m.Content}), m.Images...)
	case len(m.ToolCalls) > 0:
		text := prompts.Render("react.action", prompt.Values{"action": DescribeCalls(m.ToolCalls[:1])})
		for _, call := range m.ToolCalls[1:] {
			text += "\n" + prompts.Render("react.action.next", prompt.Values{"action": DescribeCalls([]llm.ToolCall{call})})
		}
		if m.Content != "" {
			text = prompts.Render("react.thought", prompt.Values{"thought": m.Content}) + "\n" + text
		}
		return llm.Assistant(text)
	}
	return m
}

// AsNotes returns a chat in which calls and their results are notes after the user's
// message. A model that has no tools then sees none that it might copy.
func AsNotes(prompts prompt.Renderer, messages []llm.Message) []llm.Message {
	var out []llm.Message
	var lines []string
	calls := map[string]llm.ToolCall{}
	addNotes := func() {
		if len(lines) > 0 {
			out = append(out, llm.User(prompts.Render("react.results", prompt.Values{"history": strings.Join(lines, "\n")})))
			lines = nil
		}
	}
	for _, m := range messages {
		switch {
		case m.Role == llm.RoleTool:
			call := calls[m.ToolCallID]
			lines = append(lines, "- "+DescribeCalls([]llm.ToolCall{call})+" → "+m.Content)
		case len(m.ToolCalls) > 0:
			for _, call := range m.ToolCalls {
				calls[call.ID] = call
			}
		default:
			addNotes()
			out = append(out, m)
		}
	}
	addNotes()
	return JoinUserTurns(out)
}

// JoinUserTurns makes one message of several of the user's in a row, which some chat
// templates refuse.
func JoinUserTurns(messages []llm.Message) []llm.Message {
	joined := make([]llm.Message, 0, len(messages))
	for at := 0; at < len(messages); {
		m := messages[at]
		texts := []string{m.Content}
		m.Images = slices.Clip(m.Images)
		for at++; m.Role == llm.RoleUser && at < len(messages) && messages[at].Role == llm.RoleUser; at++ {
			texts = append(texts, messages[at].Content)
			m.Images = append(m.Images, messages[at].Images...)
		}
		m.Content = strings.Join(texts, "\n\n")
		joined = append(joined, m)
	}
	return joined
}

// WithShortResults returns messages in which the tools' results have about limit bytes.
// One that has been shortened is not changed again.
func WithShortResults(prompts prompt.Renderer, messages []llm.Message, limit int) []llm.Message {
	const markSize = 100 // more than the note on what is left out
	messages = slices.Clone(messages)
	for i, m := range messages {
		if m.Role == llm.RoleTool && len(m.Content) > limit+markSize {
			messages[i].Content = prompts.Clip(m.Content, limit)
		}
	}
	return messages
}
