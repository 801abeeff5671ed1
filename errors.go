package reasoning

import (
	"context"
	"errors"
	"fmt"

	"github.com/reasoning/reasoning/llm"
)

// The ways in which a run ends without a complete answer. Test for them with
// [errors.Is], which also finds the model's own errors, such as llm.ErrAuth.
var (
	// ErrBudget means that a limit of the [Budget], or of a strategy, was reached.
	ErrBudget = errors.New("reasoning: out of budget")
	// ErrNoAnswer means that the model gave no answer in the task's Format. It may
	// have said that it does not know, or asked a question: see Text and Stop in
	// the [Trace].
	ErrNoAnswer = errors.New("reasoning: no answer")
	// ErrUnverified means that the answer did not pass Task.Verify.
	ErrUnverified = errors.New("reasoning: the answer did not pass verification")
	// ErrUnsure means that the answer falls short of Task.MinConfidence.
	ErrUnsure = errors.New("reasoning: not sure enough")
	// ErrStuck means that a tool loop went round in circles.
	ErrStuck = errors.New("reasoning: stuck")
	// ErrPaused means that the run waits for a tool call to be approved.
	ErrPaused = errors.New("reasoning: paused")
)

// A StopReason says why a run or a strategy ended.
type StopReason string

// The reasons for stopping.
const (
	StopAnswered   StopReason = "answered"
	StopDontKnow   StopReason = "dont_know"  // the model said so
	StopQuestion   StopReason = "question"   // the model asked the user something
	StopNoAnswer   StopReason = "no_answer"  // the reply held none in the Format
	StopCutOff     StopReason = "cut_off"    // the reply reached its token limit
	StopFiltered   StopReason = "filtered"   // the model or a filter refused
	StopBudget     StopReason = "budget"     // see [ErrBudget]
	StopLimit      StopReason = "limit"      // a strategy's own, such as ReAct.MaxSteps; also [ErrBudget]
	StopUnverified StopReason = "unverified" // see [ErrUnverified]
	StopUnsure     StopReason = "unsure"     // see [ErrUnsure]
	StopStuck      StopReason = "stuck"      // see [ErrStuck]
	StopPaused     StopReason = "paused"     // see [ErrPaused]
	StopCancelled  StopReason = "cancelled"  // the caller's context ended
	StopRunning    StopReason = "running"    // the trace is a checkpoint
	StopError      StopReason = "error"      // anything else, such as a failed call
)

func stopFor(err error) StopReason {
	if err == nil {
		return StopAnswered
	}
	for _, known := range []struct {
		err  error
		stop StopReason
	}{
		{ErrPaused, StopPaused}, {ErrBudget, StopBudget}, {ErrUnverified, StopUnverified}, {ErrUnsure, StopUnsure},
		{ErrStuck, StopStuck}, {ErrNoAnswer, StopNoAnswer}, {context.Canceled, StopCancelled},
	} {
		if errors.Is(err, known.err) {
			return known.stop
		}
	}
	return StopError
}

// ended returns why ctx ended, with its cause, or nil.
func ended(ctx context.Context) error {
	if cause := context.Cause(ctx); cause == nil || errors.Is(cause, ctx.Err()) {
		return cause
	}
	return fmt.Errorf("%w: %w", ctx.Err(), context.Cause(ctx))
}

// A misuseError is a mistake in the program, which no further attempt can get past.
type misuseError struct{ error }

// A haltError ends the run, which can be resumed, wherever it arises.
type haltError struct{ error }

func (e haltError) Unwrap() error { return e.error }

// outOfRun reports whether err means that the run itself cannot go on, as opposed
// to one attempt, which may have had a smaller budget, having failed.
func outOfRun(ctx context.Context, run *Run, err error) bool {
	if err == nil {
		return false
	}
	_, ok := run.Remaining(ctx)
	_, halts := errors.AsType[haltError](err)
	return ctx.Err() != nil || errors.Is(err, ErrPaused) || halts || errors.Is(err, ErrBudget) && !ok
}

// fatal reports whether further attempts on the same model would end in err too.
func fatal(ctx context.Context, run *Run, err error) bool {
	_, misuse := errors.AsType[misuseError](err)
	return misuse || outOfRun(ctx, run, err) || errors.Is(err, llm.ErrAuth) || errors.Is(err, llm.ErrQuota) || errors.Is(err, llm.ErrUnknownModel)
}
