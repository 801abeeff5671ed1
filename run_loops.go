package reasoning

import (
	"context"
	"errors"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// This file notices a model that repeats itself without end.

// These are the bytes of repetition after which a reply is taken to loop.
const (
	loopWhenGreedy = 2 << 10  // in thinking, and in working at temperature 0
	loopInAnyText  = 32 << 10 // a person may have asked for one line many times
)

// watchForLoop makes a call that streams end as soon as it loops, with a
// [textutil.Abandoned] as the cause of the context that it returns.
func watchForLoop(ctx context.Context, req *llm.Request, why purpose) (context.Context, context.CancelCauseFunc) {
	thinking := textutil.LoopWatch{Limit: loopWhenGreedy}
	content := textutil.LoopWatch{Limit: loopInAnyText}
	if greedy := req.Temperature != nil && *req.Temperature == 0; greedy && why != forText {
		content.Limit = loopWhenGreedy
	}
	ctx, cancel := context.WithCancelCause(ctx)
	passOn := req.OnDelta
	req.OnDelta = func(d llm.Delta) {
		if abandonedReply(ctx) != nil {
			return
		}
		passOn(d)
		thinkingLoops, contentLoops := thinking.Add(d.Thinking), content.Add(d.Content)
		if thinkingLoops || contentLoops {
			written := llm.Message{Content: content.String(), Thinking: thinking.String()}
			cancel(&textutil.LoopError{Reply: llm.Response{Message: written, Finish: llm.FinishLength}})
		}
	}
	return ctx, cancel
}

// abandonedReply returns what a call had written when it was given up as a loop, or nil.
func abandonedReply(ctx context.Context) *llm.Response {
	if abandoned, ok := errors.AsType[*textutil.LoopError](context.Cause(ctx)); ok {
		return &abandoned.Reply
	}
	return nil
}
