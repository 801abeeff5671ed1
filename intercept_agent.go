package reasoning

import (
	"context"
	"slices"

	"github.com/reasoning/reasoning/llm"
)

// This file gives a strategy to an agent that runs its own tools.

func isTurnOfAgent(req llm.Request) bool {
	hasTools := len(req.Tools) > 0 && req.ToolChoice != "none"
	endsInResult := len(req.Messages) > 0 && req.Messages[len(req.Messages)-1].Role == llm.RoleTool
	return hasTools || endsInResult
}

// respondAfterTools lets the model choose its calls, and has the strategy answer once it makes none.
func (e *Engine) respondAfterTools(
	ctx context.Context, req llm.Request, name, model, strategy string,
) (llm.Response, *Trace, error) {
	task, why := taskOf(askedAgain(req))
	if why != "" {
		resp, err := e.passOn(ctx, req, model, why)
		return resp, nil, err
	}
	if strategy == (Auto{}).Name() && e.routesToSameCall(ctx, task) {
		resp, err := e.passOn(ctx, req, model, "")
		return resp, nil, err
	}

	var spent llm.Usage
	if len(req.Tools) > 0 && req.ToolChoice != "none" {
		unstreamed := req
		unstreamed.OnDelta = nil
		first, err := e.passOn(ctx, unstreamed, model, "")
		if isFinal := len(first.Message.ToolCalls) == 0 && first.Finish != llm.FinishFiltered; err != nil || !isFinal {
			sendWhole(req.OnDelta, first.Message)
			return first, nil, err
		}
		spent = first.Usage
	}
	resp, trace, err := e.respondWith(ctx, req, task, name, strategy)
	resp.Usage = resp.Usage.Add(spent)
	return resp, trace, err
}

// askedAgain returns req without tools, and with the user's last message once more after their results.
func askedAgain(req llm.Request) llm.Request {
	req.Tools = nil
	if last := len(req.Messages) - 1; last >= 0 && req.Messages[last].Role == llm.RoleTool {
		for _, m := range slices.Backward(req.Messages) {
			if m.Role == llm.RoleUser {
				req.Messages = append(slices.Clip(req.Messages), m)
				break
			}
		}
	}
	return req
}

// routesToSameCall reports whether auto would only repeat the model's own call, and check nothing.
func (e *Engine) routesToSameCall(ctx context.Context, task Task) bool {
	class, _ := RuleClassifier{}.Classify(ctx, nil, task) // it never fails
	bare, _ := e.Strategy(Bare{}.Name())                  // it is built in
	policy := e.policyFor(ctx, bare, task)
	return class.FreeReply && e.Routes == nil && !policy.private && !policy.mayReject()
}

func sendWhole(onDelta func(llm.Delta), m llm.Message) {
	if whole := (llm.Delta{Content: m.Content, Thinking: m.Thinking}); onDelta != nil && whole != (llm.Delta{}) {
		onDelta(whole)
	}
}
