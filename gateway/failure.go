package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/llm"
)

// A failure is an error as a client is told of it.
type failure struct {
	status     int
	kind       string // as OpenAI's "code"
	message    string
	retryAfter time.Duration
	forLog     string // what the operator needs of a text that the client does not get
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

// A cause is a kind of error.
type cause struct {
	err    error
	status int
	kind   string
	// summary is for a client that may not see the error's own text.
	summary string
}

// causes has the first that fits first. A bad key or an empty account is the gateway's
// trouble, and not its client's.
var causes = []cause{
	{errShutdown, http.StatusServiceUnavailable, "shutting_down", errShutdown.Error()},
	{context.Canceled, statusClientLeft, "client_left", "the request was cancelled"},
	{context.DeadlineExceeded, http.StatusGatewayTimeout, "timeout", "the time for a reply ran out"},
	{llm.ErrUnknownModel, http.StatusNotFound, "model_not_found", "the model was not found; use one from the gateway's list"},
	{llm.ErrContextOverflow, http.StatusBadRequest, "context_length_exceeded", "the request exceeds the model's maximum context length; shorten it"},
	{llm.ErrBadRequest, http.StatusBadRequest, "bad_request", "the model's server refused the request; check its settings"},
	{llm.ErrUnsupported, http.StatusBadRequest, "unsupported", "the model does not support a part of the request; use another"},
	{llm.ErrToolsUnsupported, http.StatusBadRequest, "unsupported", "the model does not support tools; use another"},
	{llm.ErrRateLimit, http.StatusTooManyRequests, "upstream_rate_limit", "the model's server limits the gateway's rate; try again later"},
	{llm.ErrAuth, http.StatusBadGateway, "upstream_auth", "the model's server refused the gateway's key; tell its operator"},
	{llm.ErrQuota, http.StatusBadGateway, "upstream_quota", "the gateway is out of quota or credit; tell its operator"},
	{reasoning.ErrBudget, http.StatusUnprocessableEntity, "budget", "the budget ran out before there was a reply; ask for less at once"},
	{reasoning.ErrUnverified, http.StatusUnprocessableEntity, "unverified", "the answer did not pass verification, so it is held back"},
	{reasoning.ErrNoAnswer, http.StatusUnprocessableEntity, "no_answer", "the model gave no complete answer that could be accepted; reword the request, or raise its token limit"},
	{reasoning.ErrStuck, http.StatusUnprocessableEntity, "stuck", "the model went round in circles; reword the request"},
	{reasoning.ErrUnsure, http.StatusUnprocessableEntity, "unsure", "the answer is not sure enough, so it is held back"},
	{reasoning.ErrPaused, http.StatusUnprocessableEntity, "needs_approval", "a tool needs an approval, which a client cannot give"},
}

var (
	upstreamFailed = cause{status: http.StatusBadGateway, kind: "upstream_failed", summary: "the model's server failed; try again later"}
	runFailed      = cause{status: http.StatusInternalServerError, summary: "the run failed; tell the gateway's operator"}
)

func causeOf(err error) cause {
	for _, c := range causes {
		if errors.Is(err, c.err) {
			return c
		}
	}
	if _, isUpstream := errors.AsType[*llm.Error](err); isUpstream {
		return upstreamFailed
	}
	return runFailed
}

func (x *exchange) failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if errors.Is(context.Cause(x.r.Context()), errShutdown) {
		err = errShutdown
	}
	c := causeOf(err)
	f := &failure{status: c.status, kind: c.kind, message: c.summary}
	if x.inProcess || x.h.ShowWorking || isForClient(err, c) {
		f.message = err.Error()
	}
	if upstream, ok := errors.AsType[*llm.Error](err); ok {
		f.retryAfter, f.forLog = upstream.RetryAfter, withoutPrompt(upstream)
		if x.inProcess && upstream.Status >= http.StatusBadRequest {
			f.status, f.kind = upstream.Status, upstream.Code
		}
	}
	return f
}

// isForClient reports whether err is about the client's own request. Any other text may name the
// operator's addresses or account, and that of a private run may quote what the model was shown.
func isForClient(err error, c cause) bool {
	if _, isPrivate := errors.AsType[runstate.PrivateError](err); isPrivate {
		return false
	}
	upstream, isUpstream := errors.AsType[*llm.Error](err)
	if !isUpstream {
		return c.status == http.StatusUnprocessableEntity || c.status == http.StatusBadRequest
	}
	isRedirect := upstream.Status >= http.StatusMultipleChoices && upstream.Status < http.StatusBadRequest
	return !isRedirect && (c.status == http.StatusBadRequest || c.status == http.StatusNotFound)
}

// withoutPrompt describes e. It has the server's words only if those cannot quote a request.
func withoutPrompt(e *llm.Error) string {
	for _, kind := range []error{llm.ErrAuth, llm.ErrQuota, llm.ErrRateLimit, llm.ErrUnreachable} {
		if errors.Is(e, kind) {
			return e.Error()
		}
	}
	return (&llm.Error{Kind: e.Kind, Status: e.Status, Remedy: e.Remedy}).Error()
}
