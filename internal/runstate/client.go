package runstate

import (
	"context"
	"slices"

	"github.com/reasoning/reasoning/llm"
)

// This file is how the gateway and Engine.Respond agree on what a client may see.

type (
	clientKey   struct{}
	publicKey   struct{}
	requiredKey struct{}
)

// ForClient returns a context under which a reply has nothing that is the server's.
func ForClient(ctx context.Context) context.Context { return context.WithValue(ctx, clientKey{}, true) }

// IsForClient reports whether ctx comes from [ForClient].
func IsForClient(ctx context.Context) bool { return ctx.Value(clientKey{}) != nil }

// RequireStrategy returns a context under which an agent with tools of its own gets the strategy that it
// names, or an error. Such clients show no warnings.
func RequireStrategy(ctx context.Context) context.Context {
	return context.WithValue(ctx, requiredKey{}, true)
}

// IsStrategyRequired reports whether ctx comes from [RequireStrategy].
func IsStrategyRequired(ctx context.Context) bool { return ctx.Value(requiredKey{}) != nil }

// WithPublicExamples returns a context under which a list of examples is no secret, since it comes with the library.
func WithPublicExamples(ctx context.Context, examples any) context.Context {
	return context.WithValue(ctx, publicKey{}, examples)
}

// PublicExamples returns the examples of [WithPublicExamples], or nil.
func PublicExamples(ctx context.Context) any { return ctx.Value(publicKey{}) }

// Parts are strategies, and the text that is given to them.
type Parts []any

// A Composite is a strategy that adds nothing to a run but its parts, and checks nothing.
type Composite interface{ Parts() Parts }

// ThinkingOptions are those by which a request can make a model think, beside its effort.
var ThinkingOptions = []string{"chat_template_kwargs", "enable_thinking", "reasoning", "thinking", "thinking_budget"}

// HasThinkingOption reports whether req has one of them.
func HasThinkingOption(req llm.Request) bool {
	return slices.ContainsFunc(ThinkingOptions, func(name string) bool { return req.Options[name] != nil })
}

// A PrivateError has a text that is for the program, and not for its client, since it may
// quote a tool's result, a passage or a rejected answer.
type PrivateError struct{ Err error }

func (e PrivateError) Error() string { return e.Err.Error() }

// Unwrap returns e.Err.
func (e PrivateError) Unwrap() error { return e.Err }

// ErrUnchecked returns the error for a request that names a strategy of an Engine with a
// MinConfidence, and that no strategy can take. The model's own reply would get round the threshold.
func ErrUnchecked(why string) error {
	return &llm.Error{
		Kind:    llm.ErrBadRequest,
		Message: "no strategy can hold the reply to MinConfidence, because " + why,
		Remedy:  "change the request, or name no strategy",
	}
}
