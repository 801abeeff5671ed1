// Package wire holds what the HTTP adapters share: checking a request, sending
// it within limits, typing its errors and assembling the reply.
package wire

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// Check refuses a request that no server would take.
func Check(req llm.Request) error {
	switch {
	case req.Model == "":
		return &llm.Error{Kind: llm.ErrUnknownModel, Message: "no model is named", Remedy: "set Config.Model or Request.Model"}
	case len(req.Messages) == 0:
		return BadRequest("it has no messages", "set Request.Messages")
	case len(req.Schema) > 0 && !json.Valid(req.Schema):
		return BadRequest("Request.Schema is not valid JSON", "pass a JSON Schema")
	case req.MaxTokens < 0:
		return BadRequest("Request.MaxTokens is negative", "use 0 for no limit")
	}
	for _, p := range []*float64{req.Temperature, req.TopP} {
		if p != nil && (*p < 0 || math.IsNaN(*p) || math.IsInf(*p, 0)) {
			return BadRequest(fmt.Sprint("Temperature or TopP is ", *p), "use a number from 0 up, or nil")
		}
	}
	for _, t := range req.Tools {
		if !toolcall.ValidName(t.Name) {
			return BadRequest(fmt.Sprintf("bad tool name %q", t.Name), "use up to 64 letters, digits, _ and -")
		}
		if len(t.Parameters) > 0 && !json.Valid(t.Parameters) {
			return BadRequest("the parameters of tool "+t.Name+" are not valid JSON", "pass a JSON Schema")
		}
	}
	for i, m := range req.Messages {
		if m.Role == "" {
			return BadRequest(fmt.Sprintf("message %d has no role", i), "set Message.Role")
		}
		for _, im := range m.Images {
			if len(im.Data) == 0 && im.URL == "" {
				return BadRequest(fmt.Sprintf("message %d has an empty image", i), "set Image.Data or Image.URL")
			}
		}
	}
	return nil
}

// BadRequest returns the error for a request that was refused before it was sent.
func BadRequest(problem, remedy string) error {
	return &llm.Error{Kind: llm.ErrBadRequest, Message: problem, Remedy: remedy}
}

// Parameters returns a tool's schema; servers need one even if it is empty.
func Parameters(t llm.ToolSpec) json.RawMessage {
	if len(t.Parameters) == 0 {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return schema.Parameters(t.Parameters)
}

// Arguments returns a call's arguments; servers refuse empty ones.
func Arguments(c llm.ToolCall) string { return schema.WholeArguments(c.Arguments) }

// ArgumentObject returns a call's arguments as the object that Ollama insists
// on. Broken ones are wrapped, so that the model still sees its mistake.
func ArgumentObject(call llm.ToolCall) json.RawMessage {
	args := []byte(Arguments(call))
	if args[0] != '{' || !json.Valid(args) {
		args, _ = json.Marshal(map[string]string{"arguments": call.Arguments}) // a string always encodes
	}
	return args
}

// Finish completes a response from its text, its tool calls and the server's
// finish reason.
func Finish(ctx context.Context, req llm.Request, resp llm.Response, text *Text, reason string) llm.Response {
	msg, hitStop := text.Close()
	msg.ToolCalls, msg.Provider = resp.Message.ToolCalls, resp.Message.Provider
	seen := map[string]bool{}
	for i := range msg.ToolCalls {
		call := &msg.ToolCalls[i]
		if call.ID == "" || seen[call.ID] {
			// Derived, not random, so that a repeated run sends the same requests.
			h := fnv.New64a()
			fmt.Fprint(h, req.Label, "|", len(req.Messages), "|", i)
			call.ID = fmt.Sprintf("call_%016x", h.Sum64())
		}
		seen[call.ID] = true
		call.Arguments = Arguments(*call)
	}
	resp.Message = msg

	updateCallInfo(ctx, func(w *CallInfo) { w.stop = reason })
	resp.Finish = FinishOf(reason, len(msg.ToolCalls) > 0)
	// Beside tools or stop strings, thinking without a reply may be just that.
	onlyThinking := strings.TrimSpace(msg.Content) == "" && text.thinking.Len() > 0 && !text.isSummary
	if onlyThinking && strings.EqualFold(reason, "stop") && len(req.Stop)+len(req.Tools)+len(msg.ToolCalls) == 0 {
		resp.Message.Thinking, resp.Message.Content = text.replyInThinking()
	}
	if hitStop && resp.Finish == llm.FinishLength && len(msg.ToolCalls) == 0 {
		resp.Finish = llm.FinishStop // what was cut off came after the stop string
	}
	const smallestContext = 128 // a server that reports fewer tokens has not counted the prompt
	if got, least := resp.Usage.InputTokens, leastTokens(req); got >= smallestContext && least > 500 && got < least {
		resp.Warnings = append(resp.Warnings, textutil.PromptWasCut(got, least))
	}
	return resp
}

// Servers add to their reasons, as in "content_filter: RECITATION", so these match a part.
var (
	saysIncomplete = lazy.Regexp(`(?i)length|max_?(output_?)?tokens|context_window|pause_turn|enforcement_failed|abort|` +
		`malformed|unexpected_tool_call|too_many_tool_calls|continuation|missing_thought|^other$`)
	saysFiltered = lazy.Regexp(`(?i)filter|refusal|safety|recitation|prohibited|blocklist|spii|^language$|guardrail|armor|escalation|pup_limited`)
)

// FinishOf types a server's reason for stopping.
func FinishOf(reason string, hasCalls bool) llm.Finish {
	switch {
	case reason == "stop" && !hasCalls:
	case saysIncomplete().MatchString(reason):
		return llm.FinishLength
	case saysFiltered().MatchString(reason):
		return llm.FinishFiltered
	case hasCalls: // they decide: some servers say "stop" after them, or "tool_calls" without
		return llm.FinishToolCalls
	}
	return llm.FinishStop
}

// leastTokens is a floor on the size of a prompt that any tokenizer exceeds.
func leastTokens(req llm.Request) int {
	words, bytes := 0, 0
	for _, m := range req.Messages {
		for word := range strings.FieldsSeq(m.Content) {
			words++
			bytes += len(word)
		}
	}
	return max(words*9/10, bytes/10)
}
