package wire

import (
	"context"
	"errors"
	"net/url"
	"strconv"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/llm"
)

// Typed gives the error of another library's call its kind. It is the context's if that has
// ended, and else an *llm.Error without the secrets.
func Typed(ctx context.Context, err error, secrets ...string) error {
	e, isTyped := errors.AsType[*llm.Error](err)
	failed, isOfTransport := errors.AsType[*url.Error](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case isTyped:
	case errors.Is(err, context.DeadlineExceeded):
		e = &llm.Error{Kind: llm.ErrUnavailable, Message: "no complete reply in time", Retryable: true, Err: context.DeadlineExceeded}
	case isOfTransport: // its URL may hold a key
		e = &llm.Error{Kind: llm.ErrUnreachable, Message: failed.Err.Error(), Retryable: true, Err: failed.Err,
			Remedy: "check the client's base URL, and that the server is running"}
	default:
		e = Failure(statusIn(err.Error()), nil, []byte(err.Error()))
		e.Err = err
	}
	return Complete(e, secrets)
}

var saysStatus = lazy.Regexp(`(?i)(?:status(?: ?code)?|http|error|code)[:= "]+([45]\d\d)\b|": ([45]\d\d) [A-Z]`)

// statusIn returns the HTTP status that an error's text names, or 0.
func statusIn(text string) int {
	m := saysStatus().FindStringSubmatch(text)
	if m == nil {
		return 0
	}
	status, _ := strconv.Atoi(m[1] + m[2]) // it is three digits
	return status
}
