package main

import (
	"context"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// loopBytes is how much repetition ends a reply, as it does in the Engine's greedy calls that stream.
const loopBytes = 2 << 10

// generateUntilLoop cuts a reply off once it only repeats itself. A greedy model would go
// on to the token limit, and slow down the whole batch.
func generateUntilLoop(ctx context.Context, model llm.LLM, req llm.Request) (llm.Response, error) {
	watched, cancel := context.WithCancel(ctx)
	defer cancel()
	watch := textutil.LoopWatch{Limit: loopBytes}
	tokens, loops := 0, false
	req.OnDelta = func(d llm.Delta) {
		if loops {
			return
		}
		tokens++ // the local servers send one at a time
		if loops = watch.Add(d.Content); loops {
			cancel()
		}
	}
	resp, err := model.Generate(watched, req)
	if !loops {
		return resp, err
	}

	req.OnDelta, req.MaxTokens = nil, 1 // a stream that is cut does not count the prompt
	resp, err = model.Generate(ctx, req)
	resp.Message, resp.Finish = llm.Assistant(watch.String()), llm.FinishLength
	resp.Usage.OutputTokens = tokens
	return resp, err
}
