package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// A failure is an error as a client is told of it.
type failure struct {
	status     int
	kind       string // as OpenAI's "code"
	message    string
	retryAfter time.Duration
}

func (f *failure) Error() string { return f.message }

func (f *failure) code() string {
	if f.kind != "" {
		return f.kind
	}
	return strings.ReplaceAll(strings.ToLower(http.StatusText(f.status)), " ", "_")
}

func refuse(status int, format string, args ...any) error {
	return &failure{status: status, message: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, format, args...)
}

// statusClientLeft is for the log only, since nobody is there to read it.
const statusClientLeft = 499

// causes gives each kind of error its status; the first that fits counts. A bad key or
// an empty account is the gateway's trouble, and not its client's.
var causes = []struct {
	err    error
	status int
	kind   string
}{
	{errShutdown, http.StatusServiceUnavailable, "shutting_down"},
	{context.Canceled, statusClientLeft, "client_left"},
	{context.DeadlineExceeded, http.StatusGatewayTimeout, "timeout"},
	{llm.ErrUnknownModel, http.StatusNotFound, "model_not_found"},
	{llm.ErrContextOverflow, http.StatusBadRequest, "context_length_exceeded"},
	{llm.ErrBadRequest, http.StatusBadRequest, "bad_request"},
	{llm.ErrUnsupported, http.StatusBadRequest, "unsupported"},
	{llm.ErrToolsUnsupported, http.StatusBadRequest, "unsupported"},
	{llm.ErrRateLimit, http.StatusTooManyRequests, "upstream_rate_limit"},
	{llm.ErrAuth, http.StatusBadGateway, "upstream_auth"},
	{llm.ErrQuota, http.StatusBadGateway, "upstream_quota"},
	{reasoning.ErrBudget, http.StatusUnprocessableEntity, "budget"},
	{reasoning.ErrNoAnswer, http.StatusUnprocessableEntity, "no_answer"},
	{reasoning.ErrStuck, http.StatusUnprocessableEntity, "stuck"},
	{reasoning.ErrUnsure, http.StatusUnprocessableEntity, "unsure"},
	{reasoning.ErrPaused, http.StatusUnprocessableEntity, "needs_approval"},
}

func (x *exchange) failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if errors.Is(context.Cause(x.r.Context()), errShutdown) {
		err = errShutdown
	}
	f := &failure{status: http.StatusInternalServerError, message: err.Error()}
	upstream, isUpstream := errors.AsType[*llm.Error](err)
	if isUpstream {
		f.status, f.kind, f.retryAfter = http.StatusBadGateway, "upstream_failed", upstream.RetryAfter
	}
	for _, c := range causes {
		if errors.Is(err, c.err) {
			f.status, f.kind = c.status, c.kind
			break
		}
	}
	if isUpstream && x.ownKey && upstream.Status >= 400 {
		f.status, f.kind = upstream.Status, upstream.Code
	}
	return f
}
