package reasoning

import (
	"context"
	"slices"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// replyTo solves the task of a request, and tells of it as the response of the named model.
func (e *Engine) replyTo(
	ctx context.Context, req *llm.Request, task *Task, name string, policy *replyPolicy,
) (llm.Response, *Trace, error) {
	n := &narrator{policy: policy, onDelta: req.OnDelta, hasStops: len(req.Stop) > 0, holdsText: true}
	var listen listener
	if req.OnDelta != nil {
		listen = func(ev Event) <-chan struct{} {
			n.listen(ctx, ev)
			return nil
		}
	}
	trace, err := e.solve(ctx, *task, listen)
	var lastCall Step
	for step := range trace.All() {
		if policy.note(&step); step.Kind == StepCall {
			policy.learnFrom(&step)
			lastCall = step
		}
	}

	isHeldBack := err != nil && !policy.allowsPartial(ctx, trace, &lastCall, err)
	text := trace.Text
	switch {
	case isHeldBack:
		text = ""
	case len(req.Schema) > 0 && trace.Answer != "":
		text = trace.Answer
	case trace.Stop == StopDontKnow && policy.hidesWorking() && !policy.verbatim && !answer.IsBrief(text):
		text = "I don't know." // with no answer to cut it at, the text has all of the working
	}
	resp := llm.Response{Usage: usageOf(trace)}
	nothingToSay := text == "" && trace.Stop != StopFiltered
	if err != nil && (ctx.Err() != nil || nothingToSay) {
		return resp, trace, policy.marked(err)
	}

	if isTold := listen != nil && policy.streamsWorking(); !isTold && !isHeldBack && !policy.hidesWorking() {
		n.retell(trace)
	}
	content, stopped := textutil.CutAtStop(text, req.Stop)
	resp.Message = n.end(content)
	resp.Finish = llm.FinishStop
	resp.Model = name
	resp.Warnings = warningsOf(trace)
	if resp.Message.Content != content && content != "" {
		resp.Warnings = append(resp.Warnings, "the content opens with words that turned out not to be the reply")
	}
	declines := trace.Stop == StopDontKnow || trace.Stop == StopQuestion // in a chat, these are whole replies
	switch {
	case err == nil, declines, stopped && trace.Stop == StopCutOff:
	case trace.Stop == StopFiltered:
		resp.Finish = llm.FinishFiltered
	default: // the text of err is for the program, which has it in the trace
		resp.Finish = llm.FinishLength
		resp.Warnings = append(resp.Warnings, "the reply is partial; the run stopped: "+string(trace.Stop))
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
		warnings = append(warnings, "the usage leaves out "+textutil.Count(u.Unreported, "call")+" that reported none")
	}
	return warnings
}
