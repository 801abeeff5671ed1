package reasoning

import (
	"context"
	"slices"

	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/llm"
)

// replyTo solves the task of a request, and tells of it as the response of the named model.
func (e *Engine) replyTo(ctx context.Context, req *llm.Request, task *Task, name string) (llm.Response, *Trace, error) {
	n := &narrator{onDelta: req.OnDelta, holdText: len(req.Stop) > 0}
	var listen listener
	if req.OnDelta != nil {
		listen = n.listen
	}
	trace, err := e.solve(ctx, *task, listen)
	if listen == nil {
		n.retell(trace)
	}
	text := trace.Text
	if len(req.Schema) > 0 && trace.Answer != "" {
		text = trace.Answer
	}
	nothingToSay := text == "" && n.content.Len() == 0 && trace.Stop != StopFiltered
	if err != nil && (ctx.Err() != nil || nothingToSay) {
		return llm.Response{Usage: usageOf(trace)}, trace, err
	}
	content, stopped := reply.CutAtStop(text, req.Stop)
	resp := llm.Response{
		Message:  n.end(content),
		Finish:   llm.FinishStop,
		Usage:    usageOf(trace),
		Model:    name,
		Warnings: warningsOf(trace),
	}
	if n.withdrawn > 0 && text != "" {
		resp.Warnings = append(resp.Warnings, "the content opens with words that turned out not to be the reply")
	}
	// In a chat, these are whole replies.
	declines := len(req.Schema) == 0 && (trace.Stop == StopDontKnow || trace.Stop == StopQuestion)
	switch {
	case err == nil, declines, stopped && trace.Stop == StopCutOff:
	case trace.Stop == StopFiltered:
		resp.Finish = llm.FinishFiltered
	default:
		resp.Finish = llm.FinishLength
		resp.Warnings = append(resp.Warnings, err.Error())
	}
	return resp, trace, nil
}

func usageOf(trace *Trace) llm.Usage {
	u := trace.Usage
	return llm.Usage{
		InputTokens:      u.InputTokens,
		OutputTokens:     u.OutputTokens,
		CachedTokens:     u.CachedTokens,
		CacheWriteTokens: u.CacheWriteTokens,
		ThinkingTokens:   u.ThinkingTokens,
		Reported:         u.Unreported < u.Calls,
	}
}

func warningsOf(trace *Trace) (warnings []string) {
	for step := range trace.All() {
		for _, w := range step.Warnings {
			if !slices.Contains(warnings, w) {
				warnings = append(warnings, w)
			}
		}
	}
	if u := trace.Usage; u.Unreported > 0 && u.Unreported < u.Calls {
		warnings = append(warnings, "the usage leaves out "+plain.Count(u.Unreported, "call")+" that reported none")
	}
	return warnings
}
