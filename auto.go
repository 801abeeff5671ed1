package reasoning

import (
	"context"
)

// Auto is the strategy "auto": it classifies the task and follows the Engine's
// routes, as happens when no strategy is given.
type Auto struct{}

// Name returns "auto".
func (Auto) Name() string { return "auto" }

// Transparent returns true: Auto adds nothing to labels.
func (Auto) Transparent() bool { return true }

// Solve implements [Strategy].
func (a Auto) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, a.solve)
}

func (Auto) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Delegate(ctx, nil, task)
}
