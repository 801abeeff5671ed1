package reasoning

import (
	"cmp"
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

// An Error tells a client what kind of failure there was. It has nothing of the error's own
// text, which may quote a tool's result, a passage or a rejected answer.
type Error struct {
	// Code does not change between releases; docs/service.md lists the codes.
	Code string `json:"code"`
	// Message is a fixed text for the Code.
	Message string `json:"message"`
}

// ErrorOf returns the Error for an error of a run, or nil for nil.
func ErrorOf(err error) *Error {
	if err == nil {
		return nil
	}
	for _, kind := range errorKinds {
		if errors.Is(err, kind.err) {
			return &Error{Code: kind.code, Message: kind.message}
		}
	}
	if isA[*llm.Error](err) {
		return &Error{Code: "upstream_failed", Message: "the model's server failed; try again later"}
	}
	return &Error{Code: "internal_server_error", Message: "the run failed; tell the operator"}
}

// errorKinds has the first that fits first.
var errorKinds = []struct {
	err           error
	code, message string
}{
	{context.Canceled, "client_left", "the request was cancelled"},
	{context.DeadlineExceeded, "timeout", "the time for a reply ran out"},
	{llm.ErrUnknownModel, "model_not_found", "the model was not found; use one from the server's list"},
	{llm.ErrContextOverflow, "context_length_exceeded",
		"the request exceeds the model's maximum context length; shorten it"},
	{llm.ErrBadRequest, "bad_request", "the model's server refused the request; check its settings"},
	{llm.ErrUnsupported, "unsupported", "the model does not support a part of the request; use another"},
	{llm.ErrToolsUnsupported, "unsupported", "the model does not support tools; use another"},
	{llm.ErrRateLimit, "upstream_rate_limit", "the model's server limits the rate of calls; try again later"},
	{llm.ErrAuth, "upstream_auth", "the model's server refused the key; tell the operator"},
	{llm.ErrQuota, "upstream_quota", "the account is out of quota or credit; tell the operator"},
	{ErrBudget, "budget", "the budget ran out before there was a reply; ask for less at once"},
	{ErrUnverified, "unverified", "the answer did not pass verification"},
	{ErrNoAnswer, "no_answer",
		"the model gave no complete answer that could be accepted; reword the request, or raise its token limit"},
	{ErrStuck, "stuck", "the model went round in circles; reword the request"},
	{ErrUnsure, "unsure", "the answer is not sure enough"},
	{ErrPaused, "needs_approval", "a call to a tool needs an approval"},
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

// verifyFailure returns what Task.Verify itself said, given the error of [Run.Verify].
func verifyFailure(err error) string { return cmp.Or(errors.Unwrap(err), err).Error() }

// wasRefused reports whether err says that the budget did not allow a call, and not that time ran out.
func wasRefused(ctx context.Context, err error) bool {
	return errors.Is(err, ErrBudget) && ctx.Err() == nil
}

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
