package reasoning

import (
	"context"
	"errors"
	"fmt"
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

// stopFor returns the reason for stopping that follows from err. A Run fills it in, so a
// strategy needs this only to name one of several errors as the reason.
func stopFor(err error) StopReason {
	switch {
	case err == nil:
		return StopAnswered
	case errors.Is(err, ErrPaused):
		return StopPaused
	case errors.Is(err, ErrBudget):
		return StopBudget
	case errors.Is(err, ErrUnverified):
		return StopUnverified
	case errors.Is(err, ErrUnsure):
		return StopUnsure
	case errors.Is(err, ErrStuck):
		return StopStuck
	case errors.Is(err, ErrNoAnswer):
		return StopNoAnswer
	case errors.Is(err, context.Canceled):
		return StopCancelled
	}
	return StopError
}

// Halt wraps err so that it ends the whole run, which can then be resumed. It is for a
// tool, whose error is otherwise told to the model, and for one of several attempts,
// after whose error the others go on. Halt(nil) is nil.
func Halt(err error) error {
	if err == nil {
		return nil
	}
	return haltError{err}
}

type haltError struct{ error }

func (e haltError) Unwrap() error { return e.error }

// A repeatError refuses a tool with side effects to attempts that compete.
type repeatError struct{ tool string }

func (e repeatError) Error() string {
	return fmt.Sprintf("reasoning: this strategy makes several attempts, and could run tool %q in each; "+
		"mark the tool ReadOnly, or set Task.RepeatSideEffects", e.tool)
}

// An unverifiedError is an ErrUnverified, and wraps the error of the Verify function.
type unverifiedError struct{ cause error }

func (e unverifiedError) Error() string { return ErrUnverified.Error() + ": " + e.cause.Error() }

func (unverifiedError) Is(target error) bool { return target == ErrUnverified }

func (e unverifiedError) Unwrap() error { return e.cause }

// isA reports whether err is, or wraps, an E.
func isA[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// contextError returns why ctx ended, with its cause, or nil.
func contextError(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	cause := context.Cause(ctx)
	if errors.Is(cause, ctx.Err()) {
		return cause
	}
	return fmt.Errorf("%w: %w", ctx.Err(), cause)
}
