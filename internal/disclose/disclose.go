// Package disclose is how the gateway and Engine.Respond agree on what a client may see.
package disclose

import (
	"context"

	"github.com/reasoning/reasoning/llm"
)

type workingKey struct{}

// AllowWorking returns a context under which a reply shows all of a run's working.
func AllowWorking(ctx context.Context) context.Context {
	return context.WithValue(ctx, workingKey{}, true)
}

// WorkingAllowed reports whether ctx comes from [AllowWorking].
func WorkingAllowed(ctx context.Context) bool { return ctx.Value(workingKey{}) != nil }

// A PrivateError has a text that is for the program, and not for its client, since it may
// quote a tool's result, a passage or a rejected answer.
type PrivateError struct{ Err error }

func (e PrivateError) Error() string { return e.Err.Error() }

// Unwrap returns e.Err.
func (e PrivateError) Unwrap() error { return e.Err }

// Unchecked returns the error for a request that names a strategy of an Engine with a
// MinConfidence, and that no strategy can take. The model's own reply would get round the threshold.
func Unchecked(why string) error {
	return &llm.Error{
		Kind:    llm.ErrBadRequest,
		Message: "no strategy can hold the reply to MinConfidence, because " + why,
		Remedy:  "change the request, or name no strategy",
	}
}
