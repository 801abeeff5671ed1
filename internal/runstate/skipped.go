package runstate

import "context"

type skippedKey struct{}

// WithFirstBranchSkipped returns a context for a branch whose sibling 0 makes no call.
// A fake that hands out replies by the branch's number needs to know.
func WithFirstBranchSkipped(ctx context.Context) context.Context {
	return context.WithValue(ctx, skippedKey{}, true)
}

// IsFirstBranchSkipped reports whether ctx says so of the one branch in a label.
func IsFirstBranchSkipped(ctx context.Context, label string) bool {
	return ctx.Value(skippedKey{}) != nil && len(Forks(label, "")) == 1
}
