package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reasoning/reasoning/internal/stop"
	"github.com/reasoning/reasoning/internal/stored"
	"github.com/reasoning/reasoning/internal/think"
	"github.com/reasoning/reasoning/llm"
)

// Generate makes one call to the model, as a step of r. Here req.Label is the
// name of the call within r, such as "critique", and may be empty. Thinking that
// the model wrote inline is moved out of the content.
//
// It fails with [ErrBudget], before calling, if the budget is spent. A reply that
// was cut off is not an error; [ReadReply] refuses to take an answer from one.
func (r *Run) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	return r.generate(ctx, req, false, false)
}

// Conclude is [Run.Generate] for the call that produces a strategy's final
// answer. In the outermost strategy it may spend the call that the budget keeps
// back.
func (r *Run) Conclude(ctx context.Context, req llm.Request) (llm.Response, error) {
	return r.generate(ctx, req, r.outermost, false)
}

// ConcludeVerbatim is [Run.Conclude] for a call whose content, trimmed, will be the result's
// Text whatever it says. In the outermost strategy it streams as [EventText]
// instead of as a draft.
func (r *Run) ConcludeVerbatim(ctx context.Context, req llm.Request) (llm.Response, error) {
	return r.generate(ctx, req, r.outermost, r.outermost)
}

func (r *Run) generate(ctx context.Context, req llm.Request, final, verbatim bool) (llm.Response, error) {
	model := r.settings.LLM
	if model == nil {
		model = r.session.engine.LLM
	}
	req.Model = cmp.Or(req.Model, r.settings.Model)
	name := cmp.Or(req.Model, llm.ModelName(model))
	price, priced := r.price(name, req.Model == "" && r.settings.LLM == nil)

	segment := r.unique(cmp.Or(req.Label, "call"))
	if req.Label == "" && segment == "call" && r.node.Label != "" {
		segment = ""
	}
	r.prepare(&req, r.label(segment))
	hash := r.session.job.hasher.Hash(req)
	flush := r.session.relay(&req, verbatim)
	if resp, ok := r.replay(&req, hash); ok {
		flush(resp.Message)
		return resp, ended(ctx)
	}
	release, err := r.admit(ctx, final, priced, name)
	if err != nil {
		return llm.Response{}, err
	}
	release = sync.OnceFunc(release)
	defer release()

	step := Step{Model: name, Hash: hash}
	if n := len(req.Messages); n > 0 {
		step.Input = clip(req.Messages[n-1].Content, maxInput)
	}
	call := r.open(StepCall, segment, step)
	// The model gets no Run in its context: an Engine behind it, as behind a
	// gateway, must not wait for the slot that this call holds.
	resp, err := r.session.engine.Observer.call(context.WithValue(ctx, runKey{}, nil), model, name, req)
	if err != nil {
		err = callError(ctx, req.Label, err)
		resp = llm.Response{Usage: resp.Usage}
	} else {
		resp = tidy(resp, req)
		flush(resp.Message)
	}
	if !priced && resp.Model != "" {
		price, priced = r.price(resp.Model, false)
	}
	usage := call.charge(req, resp, err, price, priced)
	release()
	call.close(err, func(s *Step) {
		s.Model, s.Finish, s.Warnings = cmp.Or(name, resp.Model), resp.Finish, resp.Warnings
		s.Text, s.Thinking, s.ToolCalls, s.Provider = resp.Message.Content, resp.Message.Thinking, resp.Message.ToolCalls, resp.Message.Provider
	})
	call.log(ctx, name, resp.Finish, usage, err)
	if err != nil {
		return resp, err
	}
	return resp, r.checkpoint(ctx)
}

// replay returns the reply that the trace being resumed has to req.
func (r *Run) replay(req *llm.Request, hash string) (llm.Response, bool) {
	s, ok := r.recallCall(req.Label, hash)
	if !ok {
		return llm.Response{}, false
	}
	msg := llm.Message{Role: llm.RoleAssistant, Content: s.Text, Thinking: s.Thinking, ToolCalls: s.ToolCalls, Provider: s.Provider}
	return tidy(llm.Response{Message: msg, Finish: s.Finish, Model: s.Model, Usage: llm.Usage{Reported: true}}, *req), true
}

// log tells of the call that r's step is.
func (r *Run) log(ctx context.Context, model string, finish llm.Finish, usage Usage, err error) {
	if logger := r.session.engine.Logger; logger != nil {
		logger.LogAttrs(ctx, slog.LevelDebug, "reasoning call", slog.String("label", r.node.Label), slog.String("model", model),
			slog.String("finish", string(finish)), slog.Bool("failed", err != nil),
			slog.Duration("duration", time.Since(r.node.began)), slog.Any("usage", usage))
	}
}

// maxInput is how much of a call's last message its step keeps, in bytes.
const maxInput = 8 << 10

// prepare gives req its label and r's settings.
func (r *Run) prepare(req *llm.Request, label string) {
	s := r.settings
	req.Label = label
	req.Effort, req.Temperature = cmp.Or(req.Effort, s.Effort), cmp.Or(req.Temperature, s.Temperature)
	req.MaxTokens = cmp.Or(req.MaxTokens, max(0, r.session.engine.MaxReplyTokens))
	if req.Seed == nil && s.Seed != nil {
		h := fnv.New64a()
		fmt.Fprint(h, *s.Seed, " ", req.Label)
		req.Seed = new(int64(h.Sum64() % (1<<31 - 1))) // some servers take only 32 bits
	}
}

func callError(ctx context.Context, label string, err error) error {
	if cause := ended(ctx); cause != nil {
		if err == ctx.Err() { //nolint:errorlint // only the bare error adds nothing
			return cause
		}
		err = fmt.Errorf("%w: %w", cause, err)
	}
	return fmt.Errorf("reasoning: call %s: %w", label, err)
}

// tidy makes the reply of any LLM look like that of the built-in adapters, and as
// it will when it is read back from a stored trace.
func tidy(resp llm.Response, req llm.Request) llm.Response {
	m := &resp.Message
	m.Role, m.Provider, m.ToolCalls = llm.RoleAssistant, stored.Compact(m.Provider), slices.Clone(m.ToolCalls)
	m.Content, m.Thinking = strings.ToValidUTF8(m.Content, "\uFFFD"), strings.ToValidUTF8(m.Thinking, "\uFFFD")
	for i := range m.ToolCalls {
		c := &m.ToolCalls[i]
		c.Arguments, c.Provider = strings.ToValidUTF8(c.Arguments, "\uFFFD"), stored.Compact(c.Provider)
	}
	if strings.Contains(m.Content, "think") && !json.Valid([]byte(m.Content)) {
		thinking, content := think.Split(m.Content)
		m.Thinking, m.Content = cmp.Or(m.Thinking, thinking), content
	}
	var stopped bool
	if m.Content, stopped = stop.Cut(m.Content, req.Stop); stopped && resp.Finish == llm.FinishLength {
		resp.Finish = llm.FinishStop
	}
	if resp.Finish = cmp.Or(resp.Finish, llm.FinishStop); len(m.ToolCalls) > 0 && resp.Finish == llm.FinishStop {
		resp.Finish = llm.FinishToolCalls
	}
	return resp
}

// clip shortens s to about limit bytes by leaving out its middle.
func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s",
		strings.ToValidUTF8(s[:limit/2], ""), len(s)-limit, strings.ToValidUTF8(s[len(s)-limit/2:], ""))
}
