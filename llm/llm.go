// Package llm defines how the reasoning engine talks to a language model: one
// method, the types it passes, typed errors, and middleware for retries,
// failover, limits and caching.
//
//	model := llm.WithCache(llm.WithFallback(first, second), llm.Cache{})
//	resp, err := model.Generate(ctx, llm.Request{Messages: []llm.Message{llm.User("Hello")}})
//
// The subpackages openai and ollama implement [LLM] for real servers, and
// llmtest for tests.
package llm

import (
	"context"
	"encoding/json"
	"errors"
)

// An LLM generates one reply to a conversation.
//
// Generate must be safe for concurrent use, must return soon after ctx ends,
// and must not modify anything that req points to. It may return Usage beside
// an error, when a failed call was billed. llmtest.TestLLM checks an
// implementation against this contract.
type LLM interface {
	Generate(ctx context.Context, req Request) (Response, error)
}

// Func makes an [LLM] of a function.
type Func func(context.Context, Request) (Response, error)

// Generate calls f.
func (f Func) Generate(ctx context.Context, req Request) (Response, error) { return f(ctx, req) }

// ModelName returns the model that l uses for a request that names none, or ""
// if l does not say. An LLM says so with a method
//
//	ModelName() string
//
// which middleware should pass on, because prices are looked up by that name.
func ModelName(l LLM) string {
	if named, ok := l.(interface{ ModelName() string }); ok {
		return named.ModelName()
	}
	return ""
}

// Models returns the names of the models that l can use. An LLM says so with a method
//
//	Models(context.Context) ([]string, error)
//
// which middleware should pass on. Without one, the error is [errors.ErrUnsupported].
func Models(ctx context.Context, l LLM) ([]string, error) {
	if lister, ok := l.(interface {
		Models(context.Context) ([]string, error)
	}); ok {
		return lister.Models(ctx)
	}
	return nil, errors.ErrUnsupported
}

// Thinks reports whether l knows that a model thinks before it replies, without being
// asked to. The model "" is l's own. An LLM says so with a method
//
//	Thinks(ctx context.Context, model string) bool
//
// which middleware should pass on. Without one, an Engine learns it from the replies.
func Thinks(ctx context.Context, l LLM, model string) bool {
	knowing, ok := l.(interface {
		Thinks(context.Context, string) bool
	})
	return ok && knowing.Thinks(ctx, model)
}

// A Request asks for one reply. Only Messages is required; a field left at its
// zero value is not sent.
type Request struct {
	// Label is the call's place in its run, such as "consistency/sample[3]/cot".
	// It is never sent to a server.
	Label string `json:"label,omitempty"`
	// Model overrides the client's own model.
	Model    string     `json:"model,omitempty"`
	Messages []Message  `json:"messages"`
	Tools    []ToolSpec `json:"tools,omitempty"`
	// ToolChoice is "required", "none", or the name of the tool to call. Default: the
	// model decides.
	ToolChoice string `json:"tool_choice,omitempty"`
	// Schema is a JSON Schema that constrains the reply. It is raw so that the
	// order of its properties survives: a model should reason before it answers.
	// Some servers ignore it, so check the reply all the same.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Temperature and TopP are sent whenever they are not nil, zero included.
	Temperature *float64 `json:"temperature,omitempty"`
	TopP        *float64 `json:"top_p,omitempty"`
	Seed        *int64   `json:"seed,omitempty"`
	// MaxTokens limits the reply. A model's thinking counts against it.
	MaxTokens int `json:"max_tokens,omitempty"`
	// Stop ends the reply before the first of these strings.
	Stop []string `json:"stop,omitempty"`
	// Effort says how long a thinking model should think.
	Effort Effort `json:"effort,omitempty"`
	// LogProbs asks for the log probability of each token of the reply, and of so many of
	// the likeliest tokens at its place, up to 20. A server that has none replies without them.
	LogProbs int `json:"logprobs,omitempty"`
	// Options are settings that have no field here, by the server's own names, such
	// as "top_k". The fields come first.
	Options map[string]any `json:"options,omitempty"`
	// OnDelta, if not nil, asks for a stream. It is called in order, one call at
	// a time, and never after Generate returns. The full Response is returned
	// all the same.
	OnDelta func(Delta) `json:"-"`
}

// Effort is how long a thinking model thinks. Other values are passed to the
// server as they are.
type Effort string

// The efforts that most thinking models know.
const (
	EffortNone   Effort = "none"
	EffortOn     Effort = "on" // think, for as long as the model would
	EffortLow    Effort = "low"
	EffortMedium Effort = "medium"
	EffortHigh   Effort = "high"
)

// A Delta is the next piece of a streamed reply. Tool calls are not streamed:
// they arrive whole, in the Response.
type Delta struct {
	Content  string
	Thinking string
}

// A Response is a model's reply.
type Response struct {
	Message Message `json:"message"`
	Finish  Finish  `json:"finish,omitempty"`
	Usage   Usage   `json:"usage,omitzero"`
	// Model is the model that replied, as the server names it.
	Model string `json:"model,omitempty"`
	// Fallback names the model that replied in place of the one asked for, as
	// under [WithFallback].
	Fallback string `json:"fallback,omitempty"`
	// LogProbs has the reply's tokens, if they were asked for and the server gives them. Some
	// servers include the thinking. The values may be those from before a Schema was enforced.
	LogProbs []Token `json:"logprobs,omitempty"`
	// Probabilities has that of each option of a choice. It comes from a model that decides
	// and writes no tokens; see package llm/decision.
	Probabilities map[string]float64 `json:"probabilities,omitempty"`
	// Warnings says where the call differed from the request, as when the
	// server refused a temperature or seems to have cut the prompt.
	Warnings []string `json:"warnings,omitempty"`
}

// Finish says why a reply ended.
type Finish string

// The ways a reply ends.
const (
	FinishStop      Finish = "stop"       // the model was done, or reached a stop string
	FinishLength    Finish = "length"     // cut off: the reply is incomplete
	FinishToolCalls Finish = "tool_calls" // the model waits for tool results
	FinishFiltered  Finish = "filtered"   // refused by the model or a content filter
)

// Usage counts the tokens of a call.
type Usage struct {
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// CachedTokens is the part of InputTokens that the server had cached, and
	// CacheWriteTokens the part that it has put in its cache.
	CachedTokens     int `json:"cached_tokens,omitempty"`
	CacheWriteTokens int `json:"cache_write_tokens,omitempty"`
	// ThinkingTokens is the part of OutputTokens that was spent on thinking.
	ThinkingTokens int `json:"thinking_tokens,omitempty"`
	// Reported marks the counts as real even if they are zero. See [Usage.Known].
	Reported bool `json:"reported,omitempty"`
}

// Known reports whether the counts mean anything. The zero Usage is "not
// reported", which is not the same as a free call.
func (u Usage) Known() bool { return u.Reported || u.InputTokens > 0 || u.OutputTokens > 0 }

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		InputTokens:      u.InputTokens + v.InputTokens,
		OutputTokens:     u.OutputTokens + v.OutputTokens,
		CachedTokens:     u.CachedTokens + v.CachedTokens,
		CacheWriteTokens: u.CacheWriteTokens + v.CacheWriteTokens,
		ThinkingTokens:   u.ThinkingTokens + v.ThinkingTokens,
		Reported:         u.Reported || v.Reported,
	}
}
