package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/reasoning/reasoning"
)

// A Job is one task.
type Job struct {
	ID, Question string
	// Patience is how long a worker may be silent before another takes over.
	Patience time.Duration
}

// An Outcome is small, since Temporal keeps it. The whole trace is in the shared folder.
type Outcome struct {
	Text  string
	Stop  reasoning.StopReason
	Calls int
	// InDoubt lists the side effects that a worker died in, for a person to check.
	InDoubt []reasoning.ToolRequest
}

// Answer is the workflow. A run is a single activity, because a strategy's goroutines
// and clocks are not those that a workflow must use.
func Answer(ctx workflow.Context, job Job) (outcome Outcome, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: time.Hour,
		HeartbeatTimeout:    job.Patience,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 10}, // each has the Engine's budget anew
	})
	err = workflow.ExecuteActivity(ctx, (*Solver).Solve, job).Get(ctx, &outcome)
	return outcome, err
}

// A Solver has the activity.
type Solver struct {
	Engine reasoning.Engine
	// Shared holds the checkpoints. Heartbeat details would not do: Temporal sends only
	// some of them, and a checkpoint must be stored before the side effect that it announces.
	Shared string
}

// Solve goes on from the job's last checkpoint, if an earlier attempt left one.
func (s *Solver) Solve(ctx context.Context, job Job) (Outcome, error) {
	path := filepath.Join(s.Shared, url.QueryEscape(job.ID)+".json")
	earlier, err := reasoning.LoadTrace(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Outcome{}, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go beat(ctx, job.Patience/4)

	engine := s.Engine
	engine.Checkpoint = func(_ context.Context, trace *reasoning.Trace) error { return trace.Save(path) }
	trace, err := engine.Solve(ctx, reasoning.Task{ID: job.ID, Question: job.Question, Resume: earlier})
	if trace.Stop == reasoning.StopError || trace.Stop == reasoning.StopCancelled {
		return Outcome{}, err // another attempt may get further
	}
	return Outcome{trace.Text, trace.Stop, trace.Usage.Calls, trace.InDoubt}, trace.Save(path)
}

func beat(ctx context.Context, every time.Duration) {
	for ticks := time.Tick(every); ; {
		select {
		case <-ticks:
			activity.RecordHeartbeat(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// refund stands for a side effect. A real one would give its CallID to the payment system
// as an idempotency key, against a worker that is cut off from Temporal but still running.
func refund(shared string) reasoning.Tool {
	return reasoning.NewTool("refund", "Pays back an order.", func(ctx context.Context, in struct {
		Order int `json:"order"`
	}) (string, error) {
		ledger, err := os.OpenFile(filepath.Join(shared, "refunds.txt"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return "", err
		}
		_, err = fmt.Fprintln(ledger, in.Order, reasoning.CallID(ctx))
		return "The order is refunded.", errors.Join(err, ledger.Close())
	})
}
