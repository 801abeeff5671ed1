package gateway

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/llm"
)

// respond has the Engine answer req. If chunkOf is not nil, the reply streams meanwhile.
func (x *exchange) respond(req llm.Request, chunkOf func(llm.Delta) any) (err error) {
	x.model = cmp.Or(req.Model, llm.ModelName(x.h.Engine.LLM))
	ctx := runstate.RequireStrategy(x.r.Context())
	if err := cmp.Or(x.h.hold(&req), x.checkContent(&req)); err != nil {
		return err
	}
	if !x.inProcess && !x.h.ShowWorking {
		ctx = runstate.ForClient(ctx)
	}
	// A run has this limit of its own, and what is left of the run is worth sending.
	if timeout := cmp.Or(x.h.Engine.Budget.Timeout, 30*time.Minute); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout+timeout/10)
		defer cancel()
	}
	if chunkOf != nil {
		err = x.stream(ctx, req, chunkOf)
	} else {
		x.resp, x.trace, err = x.h.Engine.Respond(ctx, req)
	}
	if x.resp.Finish == llm.FinishLength || x.resp.Finish == llm.FinishFiltered {
		x.resp.Message.ToolCalls = nil // clients would run them, though they may be cut off
	}
	return err
}

// askForTrace notes whether the request asks for the trace, by its member or by its header.
func (x *exchange) askForTrace(inBody bool) error {
	inHeader, _ := strconv.ParseBool(x.r.Header.Get("X-Reasoning-Trace"))
	x.withTrace = inBody || inHeader
	if x.withTrace && !x.h.AllowTrace {
		return &failure{status: http.StatusForbidden, kind: "trace_not_allowed",
			message: "a trace holds what is the server's; leave out trace and X-Reasoning-Trace, or have the operator set --allow-trace (Handler.AllowTrace)"}
	}
	return nil
}

// An account is the member "reasoning" of a reply.
type account struct {
	Strategy   string                `json:"strategy,omitempty"`
	Answer     string                `json:"answer,omitempty"`
	Confidence *reasoning.Confidence `json:"confidence,omitempty"`
	Stop       reasoning.StopReason  `json:"stop,omitempty"`
	Usage      *reasoning.Usage      `json:"usage,omitempty"`
	Warnings   []string              `json:"warnings,omitempty"`
	Trace      *reasoning.Trace      `json:"trace,omitempty"`
}

// account returns what there is to say beside the reply, or nil, and sets headers to match.
func (x *exchange) account() *account {
	t, a := x.trace, &account{Warnings: append(x.warnings, x.resp.Warnings...)}
	if t == nil && a.Warnings == nil {
		return nil
	} else if t == nil {
		return a
	}
	a.Strategy, a.Confidence, a.Stop, a.Usage = t.Strategy, &t.Confidence, t.Stop, &t.Usage
	if x.resp.Message.Content != "" { // or it was held back
		a.Answer = t.Answer
	}
	if x.withTrace {
		a.Trace = t
	}
	if !x.streams {
		x.w.Header().Set("X-Reasoning-Strategy", t.Strategy)
		x.w.Header().Set("X-Reasoning-Confidence", t.Confidence.String())
	}
	return a
}
