package reasoning

import (
	"context"
	"fmt"

	"github.com/reasoning/reasoning/internal/jsontext"
	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// This file is how a ReAct runs the model's calls, and notices that it is stuck.

const (
	maxRepeats  = 3 // of a call with the same result
	maxSetbacks = 3
	maxAtOnce   = 16 // read-only calls
)

// A callText is a call whatever the spacing and order of its JSON.
type callText struct{ name, arguments string }

// A repeat is a call and its result. That of a read-only tool counts only since the
// latest change, after which looking again is no repetition.
type repeat struct {
	callText
	result string
	since  int
}

// repetitions is what a loop remembers of the calls so far.
type repetitions struct {
	counts     map[repeat]int
	changes    int      // how many new side effects there have been
	lastEffect callText // the latest that succeeded
	lastResult string
}

// act runs a turn's calls, and adds them and their results to the conversation.
func (l *loop) act(ctx context.Context, turn llm.Message) error {
	if turn.Content != "" {
		l.run.Note(Step{Kind: StepThought, Text: turn.Content})
	}
	calls := turn.ToolCalls
	if left, _ := l.run.Remaining(ctx); left.MaxToolCalls >= 0 && len(calls) > max(1, left.MaxToolCalls) {
		return fmt.Errorf("%w: one reply has %d tool calls, and %d are left; raise Budget.MaxToolCalls",
			ErrBudget, len(calls), left.MaxToolCalls)
	}
	objection, err := l.critique(ctx, calls)
	if err != nil {
		return err
	}

	requests := make([]callText, len(calls))
	for i, call := range calls {
		requests[i] = callText{name: call.Name, arguments: jsontext.Canonical(call.Arguments)}
	}
	var results []ToolResult
	if objection != "" {
		results = l.refuseAll(calls, objection)
	} else if results, err = l.callAll(ctx, calls, requests); err != nil {
		return err
	}

	l.add(turn)
	l.latest = toolRound{calls: calls, results: results}
	var stuck error
	for i, result := range results {
		l.add(result.Message)
		if result.Failed {
			l.remarkCutCode(calls[i])
		}
		switch times := l.countRepeat(requests[i], result.Message.Content); {
		case times > maxRepeats:
			name := plain.Clip(calls[i].Name, 64)
			stuck = fmt.Errorf("%w: the model called %s four times with the same result", ErrStuck, name)
		case times > 1:
			l.remarkRepeated()
		}
	}
	l.showToolsAgain()
	if stuck == nil && objection == "" {
		stuck = l.assess(ctx)
	}
	if stuck == nil && l.setbacks > maxSetbacks {
		stuck = fmt.Errorf("%w: there were more than three setbacks", ErrStuck)
	}
	return stuck
}

func (l *loop) refuseAll(calls []llm.ToolCall, objection string) []ToolResult {
	notRun := l.words.Say("react.critique.not_run", prompt.Values{"objection": objection})
	text := l.words.Say("tool.error", prompt.Values{"error": notRun})
	results := make([]ToolResult, len(calls))
	for i, call := range calls {
		results[i].Message = llm.Message{Role: llm.RoleTool, ToolCallID: call.ID, Content: text}
	}
	return results
}

// countRepeat returns how often a call has now had this result.
func (l *loop) countRepeat(call callText, result string) int {
	key := repeat{callText: call, result: result}
	switch tool := l.tool(call.name); {
	case tool == nil:
		key.arguments = "" // a name that does not exist is the same mistake, whatever goes with it
	case l.Polling:
		return 1
	case tool.ReadOnly:
		key.since = l.changes
	}
	if l.counts == nil {
		l.counts = map[repeat]int{}
	}
	l.counts[key]++
	return l.counts[key]
}

// callAll runs calls in order, and each stretch of read-only ones at once.
func (l *loop) callAll(ctx context.Context, calls []llm.ToolCall, requests []callText) ([]ToolResult, error) {
	results := make([]ToolResult, len(calls))
	for at := 0; at < len(calls); {
		n := max(1, l.countReadOnly(calls[at:]))
		var err error
		if n == 1 {
			results[at], err = l.callOnce(ctx, calls[at], requests[at])
		} else {
			err = l.callAtOnce(ctx, calls[at:at+n], results[at:at+n])
		}
		if err != nil {
			return nil, err
		}
		at += n
	}
	return results, nil
}

// countReadOnly returns how many of the first calls may run at once.
func (l *loop) countReadOnly(calls []llm.ToolCall) int {
	for i, call := range calls {
		if tool := l.tool(call.Name); tool == nil || !tool.ReadOnly || i == maxAtOnce {
			return i
		}
	}
	return len(calls)
}

func (l *loop) callAtOnce(ctx context.Context, calls []llm.ToolCall, results []ToolResult) error {
	return l.run.Each(ctx, "tools", len(calls), func(ctx context.Context, run *Run, i int) (err error) {
		results[i], err = run.RunTool(ctx, l.task, calls[i])
		return err
	})
}

// callOnce does not repeat the latest side effect: small models make a call again
// when it has just succeeded, and nobody wants the same mail twice.
func (l *loop) callOnce(ctx context.Context, call llm.ToolCall, req callText) (ToolResult, error) {
	if tool := l.tool(call.Name); tool == nil || tool.ReadOnly {
		return l.run.RunTool(ctx, l.task, call)
	}
	if req == l.lastEffect && !l.Polling {
		l.run.Notef("%s has just run with these arguments, and is not run again", call.Name)
		return ToolResult{Message: llm.Message{Role: llm.RoleTool, ToolCallID: call.ID, Content: l.lastResult}}, nil
	}
	result, err := l.run.RunTool(ctx, l.task, call)
	if result.Failed {
		return result, err
	}
	l.lastEffect, l.lastResult = req, result.Message.Content
	if l.counts[repeat{callText: req, result: l.lastResult}] == 0 {
		l.changes++
	}
	return result, err
}

func (l *loop) tool(name string) *Tool {
	for i := range l.task.Tools {
		if l.task.Tools[i].Name == name {
			return &l.task.Tools[i]
		}
	}
	return nil
}
