package llm

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// The kinds of failure, to test for with [errors.Is]. Use [errors.As] with
// [*Error] for the details.
var (
	ErrAuth             = errors.New("not authorized")
	ErrQuota            = errors.New("out of quota or credit")
	ErrRateLimit        = errors.New("rate limited")
	ErrContextOverflow  = errors.New("the request does not fit the model's context")
	ErrUnknownModel     = errors.New("unknown model")
	ErrUnreachable      = errors.New("server unreachable")
	ErrUnavailable      = errors.New("server failed") // a 5xx, a timeout or a broken reply
	ErrBadRequest       = errors.New("request refused")
	ErrUnsupported      = errors.New("not supported by this model or server")
	ErrToolsUnsupported = errors.New("the model has no native tool calls")
	ErrReplyTooLarge    = errors.New("reply too large")
)

// An Error is a failed call. The adapters remove API keys from its text.
type Error struct {
	// Kind is one of this package's Err variables.
	Kind error
	// Status is the HTTP status, or 0 if there was none.
	Status int
	// Code and Message are the server's own, or Message describes the failure.
	Code    string
	Message string
	// Param is the request field that the server objects to, if it names one.
	Param string
	// Remedy says what to do.
	Remedy string
	// Retryable reports whether the same request may succeed later, and
	// RetryAfter how long the server asked to wait.
	Retryable  bool
	RetryAfter time.Duration
	// Unclear reports that no status or code settles whether the request or the server is at
	// fault. [WithFallback] then tries the next model, and does not rest this one.
	Unclear bool
	// Err is the underlying error, if any.
	Err error
}

// Error returns the kind, the server's words and the remedy.
func (e *Error) Error() string {
	var b strings.Builder
	b.WriteString("llm: ")
	if e.Kind != nil {
		b.WriteString(e.Kind.Error())
	} else {
		b.WriteString("call failed")
	}
	if e.Status != 0 {
		b.WriteString(" (HTTP " + strconv.Itoa(e.Status) + ")")
	}
	if e.Message != "" {
		b.WriteString(": " + strings.TrimSuffix(e.Message, "."))
	}
	if e.Remedy != "" {
		b.WriteString("; " + e.Remedy)
	}
	return b.String()
}

// Is reports whether target is e's Kind.
func (e *Error) Is(target error) bool { return e.Kind != nil && errors.Is(e.Kind, target) }

// Unwrap returns the underlying error.
func (e *Error) Unwrap() error { return e.Err }
