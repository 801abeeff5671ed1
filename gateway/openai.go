package gateway

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// A completion is a whole reply, or a chunk of one.
type completion struct {
	ID        string   `json:"id"`
	Object    string   `json:"object"`
	Created   int64    `json:"created"`
	Model     string   `json:"model"`
	Choices   []choice `json:"choices"`
	Usage     object   `json:"usage,omitempty"`
	Reasoning *account `json:"reasoning,omitempty"`
}

type choice struct {
	Index    int          `json:"index"`
	Message  *openaiReply `json:"message,omitempty"`
	Delta    *openaiReply `json:"delta,omitempty"`
	Logprobs any          `json:"logprobs"`
	Finish   *string      `json:"finish_reason"`
}

// An openaiReply has its thinking under both names that clients look for. Its raw
// members are null in a message, and absent from a delta.
type openaiReply struct {
	Role             string          `json:"role,omitempty"`
	Content          any             `json:"content,omitempty"`
	Refusal          json.RawMessage `json:"refusal,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	ReasoningContent string          `json:"reasoning_content,omitempty"`
	ToolCalls        []openaiCall    `json:"tool_calls,omitempty"`
	Provider         json.RawMessage `json:"provider_state,omitempty"`
}

var null = json.RawMessage("null")

func openaiChat(x *exchange) error {
	var in openaiRequest
	var members map[string]json.RawMessage
	if err := x.read(&in, &members); err != nil {
		return err
	}
	req, err := in.request(x)
	if err != nil {
		return err
	}
	if err := cmp.Or(x.askForTrace(in.Trace), x.takeMembers(&req, members, openaiMembers)); err != nil {
		return err
	}
	id := "chatcmpl-" + rand.Text()
	frame := func(kind string, choices ...choice) completion {
		return completion{ID: id, Object: kind, Created: x.start.Unix(), Model: x.model, Choices: append([]choice{}, choices...)}
	}
	if in.Stream {
		return x.streamOpenAI(&in, req, func(choices ...choice) completion { return frame("chat.completion.chunk", choices...) })
	}
	if err := x.respond(req, nil); err != nil {
		return err
	}
	m := x.resp.Message
	reply := &openaiReply{Role: "assistant", Content: m.Content, Refusal: null, Reasoning: m.Thinking, ReasoningContent: m.Thinking,
		ToolCalls: openaiCalls(m.ToolCalls, false), Provider: m.Provider}
	if m.Content == "" && len(m.ToolCalls) > 0 {
		reply.Content = null
	}
	whole := frame("chat.completion", choice{Message: reply, Logprobs: in.openaiLogProbs(x.resp), Finish: openaiFinish(x.resp)})
	whole.Usage, whole.Reasoning = openaiUsage(x.resp.Usage), x.account()
	return x.json(http.StatusOK, whole)
}

func (x *exchange) streamOpenAI(in *openaiRequest, req llm.Request, frame func(...choice) completion) error {
	chunkOf := func(delta openaiReply) completion {
		if !x.streams {
			delta.Role = "assistant"
		}
		return frame(choice{Delta: &delta})
	}
	err := x.respond(req, func(d llm.Delta) any {
		delta := openaiReply{Reasoning: d.Thinking, ReasoningContent: d.Thinking}
		if d.Content != "" {
			delta.Content = d.Content
		}
		return chunkOf(delta)
	})
	if m := x.resp.Message; err == nil && len(m.ToolCalls) > 0 {
		err = x.chunk(chunkOf(openaiReply{ToolCalls: openaiCalls(m.ToolCalls, true), Provider: m.Provider}))
	}
	if err != nil {
		return err
	}
	last := chunkOf(openaiReply{})
	last.Choices[0].Finish, last.Reasoning = openaiFinish(x.resp), x.account()
	last.Choices[0].Logprobs = in.openaiLogProbs(x.resp)
	err = x.chunk(last)
	if usage := frame(); err == nil && in.StreamOptions.IncludeUsage && x.resp.Usage.Known() {
		usage.Usage = openaiUsage(x.resp.Usage)
		err = x.chunk(usage)
	}
	return cmp.Or(err, x.chunk(nil))
}

func openaiCalls(calls []llm.ToolCall, indexed bool) []openaiCall {
	out := make([]openaiCall, len(calls))
	for i, call := range calls {
		out[i] = openaiCall{ID: cmp.Or(call.ID, "call_"+rand.Text()), Type: "function", Provider: call.Provider}
		if out[i].Function.Name, out[i].Function.Arguments = call.Name, wire.Arguments(call); indexed {
			out[i].Index = &i
		}
	}
	return out
}

func openaiFinish(resp llm.Response) *string {
	switch {
	case resp.Finish == llm.FinishLength:
		return new("length")
	case resp.Finish == llm.FinishFiltered:
		return new("content_filter")
	case len(resp.Message.ToolCalls) > 0:
		return new("tool_calls")
	}
	return new("stop")
}

// openaiUsage is nil for usage that was not reported.
func openaiUsage(u llm.Usage) object {
	if !u.Known() {
		return nil
	}
	return object{"prompt_tokens": u.InputTokens, "completion_tokens": u.OutputTokens, "total_tokens": u.InputTokens + u.OutputTokens,
		"prompt_tokens_details":     object{"cached_tokens": u.CachedTokens, "cache_write_tokens": u.CacheWriteTokens},
		"completion_tokens_details": object{"reasoning_tokens": u.ThinkingTokens}}
}

func openaiError(f *failure) object {
	kind := "invalid_request_error"
	switch {
	case f.status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case f.status >= 500:
		kind = "server_error"
	}
	return object{"error": object{"message": f.message, "type": kind, "param": nil, "code": f.code()}}
}
