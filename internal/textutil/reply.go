package textutil

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/llm"
)

// This file evens out what servers do differently with a model's reply: stop
// strings, inline thinking, finish reasons and token counts.

// NormalizeReply makes the reply of any LLM look like that of the built-in adapters, and as
// it will when it is read back from a stored trace.
func NormalizeReply(resp llm.Response, req *llm.Request) llm.Response {
	m := &resp.Message
	m.Role = llm.RoleAssistant
	m.Content = validText(m.Content)
	m.Thinking = validText(m.Thinking)
	m.Provider = CompactJSON(m.Provider)
	m.ToolCalls = slices.Clone(m.ToolCalls)
	for i := range m.ToolCalls {
		call := &m.ToolCalls[i]
		call.Arguments = validText(call.Arguments)
		call.Provider = CompactJSON(call.Provider)
	}
	for _, p := range resp.Probabilities {
		if !(p >= 0 && p <= 1) {
			resp.Probabilities = nil
		}
	}
	if MayHoldThinking(m.Content) && !json.Valid([]byte(m.Content)) {
		thinking, content := SplitThinkingOf(m.Content, m.Thinking != "", req.Messages)
		m.Thinking = cmp.Or(m.Thinking, thinking)
		m.Content = content
	}
	content, stopped := CutAtStop(m.Content, req.Stop)
	m.Content = content
	if resp.Finish == "" || stopped && resp.Finish == llm.FinishLength {
		resp.Finish = llm.FinishStop
	}
	if len(m.ToolCalls) > 0 && resp.Finish == llm.FinishStop {
		resp.Finish = llm.FinishToolCalls
	}
	return resp
}

func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// CutAtStop returns text up to the first stop string in it, and whether there is one.
// An empty stop string is none.
func CutAtStop(text string, stops []string) (string, bool) {
	end := len(text)
	for _, stop := range stops {
		if i := strings.Index(text, stop); i >= 0 && stop != "" {
			end = min(end, i)
		}
	}
	return text[:end], end < len(text)
}

// AsTurn returns a reply as a turn to send back, without its calls to tools. Some
// servers refuse an empty turn, so such a one says ifEmpty.
func AsTurn(m llm.Message, ifEmpty string) llm.Message {
	m.ToolCalls = nil
	if strings.TrimSpace(m.Content) == "" {
		m.Content = ifEmpty
	}
	return m
}

// EstimateTokens guesses the size of messages, at four bytes a token.
func EstimateTokens(messages ...llm.Message) int {
	tokens := 0
	for _, m := range messages {
		size := len(m.Content) + len(m.Thinking)
		for _, call := range m.ToolCalls {
			size += len(call.Name) + len(call.Arguments)
		}
		tokens += size/4 + 1
	}
	return tokens
}

const cutPrompt = "so it may have cut it: raise its context size"

// PromptWasCut returns the warning for a reply to a prompt of which the server read too little.
func PromptWasCut(read, least int) string {
	return fmt.Sprintf("the server read %d tokens of a prompt of at least %d, %s", read, least, cutPrompt)
}

// SaysPromptWasCut reports whether a warning is one of [PromptWasCut].
func SaysPromptWasCut(warning string) bool { return strings.HasSuffix(warning, cutPrompt) }

// SaysBadCall reports whether a server's error is that it could not read a tool call that
// the model wrote.
func SaysBadCall(message string) bool {
	return strings.Contains(message, "error parsing tool call") || strings.Contains(message, "Failed to call a function")
}

// TrimReply drops the blanks around a reply, but not the indentation of its first line.
func TrimReply(text string) string {
	return TrimReplyStart(strings.TrimRightFunc(text, unicode.IsSpace))
}

// TrimReplyStart is [TrimReply] for the start alone. One space is no indentation, but what some tokenizers add.
func TrimReplyStart(text string) string {
	words := strings.TrimLeftFunc(text, unicode.IsSpace)
	blanks := text[:len(text)-len(words)]
	indentation := blanks[len(strings.TrimRight(blanks, " \t")):]
	if indentation == " " || words == "" {
		return words
	}
	return indentation + words
}

const refusedAs = "the server refused the reply as "

// RefusedAs is the warning that says why a server has refused a reply.
func RefusedAs(category, explanation string) string {
	return strings.TrimSuffix(refusedAs+cmp.Or(category, "against its rules")+": "+explanation, ": ")
}

// WhyRefused returns the category and the explanation of [RefusedAs] among warnings, or "".
func WhyRefused(warnings []string) string {
	for _, warning := range warnings {
		if why, ok := strings.CutPrefix(warning, refusedAs); ok {
			return why
		}
	}
	return ""
}
