package gateway

import (
	"cmp"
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

// statuses are by the code of a [reasoning.Error]. A bad key or an empty account is the gateway's
// trouble, and not its client's. Any other code is of a run that has no reply to give.
var statuses = map[string]int{
	"client_left":             statusClientLeft,
	"timeout":                 http.StatusGatewayTimeout,
	"model_not_found":         http.StatusNotFound,
	"context_length_exceeded": http.StatusBadRequest,
	"bad_request":             http.StatusBadRequest,
	"unsupported":             http.StatusBadRequest,
	"upstream_rate_limit":     http.StatusTooManyRequests,
	"upstream_auth":           http.StatusBadGateway,
	"upstream_quota":          http.StatusBadGateway,
	"upstream_failed":         http.StatusBadGateway,
	"internal_server_error":   http.StatusInternalServerError,
}

func (x *exchange) failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if errors.Is(context.Cause(x.r.Context()), errShutdown) {
		return &failure{status: http.StatusServiceUnavailable, kind: "shutting_down", message: errShutdown.Error()}
	}
	public := reasoning.ErrorOf(err)
	f := &failure{status: cmp.Or(statuses[public.Code], http.StatusUnprocessableEntity), kind: public.Code, message: public.Message}
	if x.inProcess || x.h.ShowWorking || isForClient(err, f.status) {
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
func isForClient(err error, status int) bool {
	if _, isPrivate := errors.AsType[runstate.PrivateError](err); isPrivate {
		return false
	}
	upstream, isUpstream := errors.AsType[*llm.Error](err)
	if !isUpstream {
		return status == http.StatusUnprocessableEntity || status == http.StatusBadRequest
	}
	isRedirect := upstream.Status >= http.StatusMultipleChoices && upstream.Status < http.StatusBadRequest
	return !isRedirect && (status == http.StatusBadRequest || status == http.StatusNotFound)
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
