package runstate

import "context"

// This file tells a recording how a run has changed a request because its model thinks.
// The recording finds the call by the request as it was, so a replay does not depend on what was
// known of the model at the time.

// OriginalSettings has the settings of a request that a run has changed.
type OriginalSettings struct {
	// Temperature is the one that was taken out, or nil.
	Temperature *float64
	// Effort is the one that "none" has replaced, or nil.
	Effort *string
}

// OriginalSettingsKey is the context key of a call's Original.
type OriginalSettingsKey struct{}

// OriginalSettingsOf returns the Original of the call that ctx belongs to.
func OriginalSettingsOf(ctx context.Context) OriginalSettings {
	original, _ := ctx.Value(OriginalSettingsKey{}).(OriginalSettings)
	return original
}
