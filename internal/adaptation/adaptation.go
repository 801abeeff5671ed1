// Package adaptation tells a recording how a run has changed a request because its model thinks.
// The recording finds the call by the request as it was, so a replay does not depend on what was
// known of the model at the time.
package adaptation

import "context"

// Original has the settings of a request that a run has changed.
type Original struct {
	// Temperature is the one that was taken out, or nil.
	Temperature *float64
	// Effort is the one that "none" has replaced, or nil.
	Effort *string
}

// Key is the context key of a call's Original.
type Key struct{}

// From returns the Original of the call that ctx belongs to.
func From(ctx context.Context) Original {
	original, _ := ctx.Value(Key{}).(Original)
	return original
}
