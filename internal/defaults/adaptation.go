package defaults

import "context"

// An Adaptation has the settings that a run has changed in a request, because its model
// thinks. A recording finds the call by the request as it was, so a replay does not depend
// on what was known of the model at the time.
type Adaptation struct {
	// Temperature is the one that was taken out, or nil.
	Temperature *float64
	// Effort is the one that "none" has replaced, or nil.
	Effort *string
}

// AdaptationKey is the context key of a call's Adaptation.
type AdaptationKey struct{}

// AdaptationFrom returns the Adaptation of the call that ctx belongs to.
func AdaptationFrom(ctx context.Context) Adaptation {
	adaptation, _ := ctx.Value(AdaptationKey{}).(Adaptation)
	return adaptation
}
