package reasoning

import (
	"cmp"
	"context"
	"fmt"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// This file is how a ReAct runs the model's calls.

const (
	maxRepeats  = 3 // of a call with the same result
	maxSetbacks = 3
	maxAtOnce   = 16 // read-only calls
)

// act runs a turn's calls, and adds them and their results to the conversation.
func (l *loop) act(ctx context.Context, turn llm.Message) error {
	calls := turn.ToolCalls
	l.noteThought(turn)
	if left, _ := l.run.Remaining(ctx); left.MaxToolCalls >= 0 && len(calls) > max(1, left.MaxToolCalls) {
		return fmt.Errorf("%w: one reply has %d tool calls, and %d are left; raise Budget.MaxToolCalls",
			ErrBudget, len(calls), left.MaxToolCalls)
	}
	objection, err := l.critique(ctx, calls)
	if err != nil {
		return err
	}
	l.beginRound(calls)
	results := make([]*ToolResult, len(calls))
	if objection != "" {
		results = l.refuseAll(calls, objection)
	} else if err = l.callAll(ctx, calls, results); err != nil {
		return err
	}

	stuck := l.addRound(turn, results)
	if stuck == nil && objection == "" {
		stuck = l.assess(ctx)
	}
	if stuck == nil && l.setbacks > maxSetbacks {
		stuck = fmt.Errorf("%w: there were more than three setbacks", ErrStuck)
	}
	return stuck
}

// resume takes the loop through the rounds that a resumed run had come through.
func (l *loop) resume(ctx context.Context) error {
	if name := l.run.Name(); name != l.Name() && name != (Recursive{}).Name() {
		return nil // the step is another strategy's, and may hold more than this loop
	}
	rounds, err := l.run.ResumeRounds(ctx, l.task)
	var stuck error
	for _, round := range rounds {
		if round.InText && l.mayChangeProtocol() {
			l.speak(ProtocolText)
		}
		l.noteThought(round.Turn)
		l.beginRound(round.Turn.ToolCalls)
		if err := l.callAll(ctx, round.Turn.ToolCalls, round.Results); err != nil {
			return err
		}
		stuck = l.addRound(round.Turn, round.Results)
	}
	if err != nil || stuck != nil || len(rounds) == 0 {
		return cmp.Or(err, stuck)
	}
	return l.assess(ctx)
}

func (l *loop) noteThought(turn llm.Message) {
	if turn.Content != "" {
		l.run.Note(Step{Kind: StepThought, Text: turn.Content})
	}
}

func (l *loop) hasSideEffect(call llm.ToolCall) bool {
	tool := l.tool(call.Name)
	return tool != nil && !tool.ReadOnly
}

func (l *loop) refuseAll(calls []llm.ToolCall, objection string) []*ToolResult {
	notRun := l.prompts.Render("react.critique.not_run", prompt.Values{"objection": objection})
	text := l.prompts.Render("tool.error", prompt.Values{"error": notRun})
	results := make([]*ToolResult, len(calls))
	for i, call := range calls {
		results[i] = resultOf(call, text)
		l.asked[i] = nil
	}
	return results
}

func resultOf(call llm.ToolCall, text string) *ToolResult {
	return &ToolResult{Message: llm.Message{Role: llm.RoleTool, ToolCallID: call.ID, Content: text}}
}

// callAll runs the calls that have no result yet in order, and each stretch of read-only ones at once.
func (l *loop) callAll(ctx context.Context, calls []llm.ToolCall, results []*ToolResult) error {
	for at, n := 0, 0; at < len(calls); at += n {
		n = max(1, l.countReadOnly(calls[at:], results[at:]))
		var err error
		switch {
		case results[at] != nil:
		case n == 1:
			results[at], err = l.callOnce(ctx, calls[at], l.asked[at])
		default:
			err = l.callAtOnce(ctx, calls[at:at+n], results[at:at+n])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// countReadOnly returns how many of the first calls may run at once.
func (l *loop) countReadOnly(calls []llm.ToolCall, results []*ToolResult) int {
	for i, call := range calls {
		if tool := l.tool(call.Name); tool == nil || !tool.ReadOnly || results[i] != nil || i == maxAtOnce {
			return i
		}
	}
	return len(calls)
}

func (l *loop) callAtOnce(ctx context.Context, calls []llm.ToolCall, results []*ToolResult) error {
	return l.run.Each(ctx, "tools", len(calls), func(ctx context.Context, run *Run, i int) error {
		result, err := run.RunTool(ctx, l.task, calls[i])
		results[i] = &result
		return err
	})
}

// callOnce does not repeat a side effect of the latest round: small models make a call again
// when it has just succeeded, and nobody wants the same mail twice.
func (l *loop) callOnce(ctx context.Context, call llm.ToolCall, effect *askedEffect) (*ToolResult, error) {
	if effect != nil && effect.isDone {
		l.run.Notef("%s has just run with these arguments, and is not run again", call.Name)
		told := l.prompts.Render("tool.repeat", prompt.Values{"name": call.Name, "result": effect.result})
		return resultOf(call, told), nil
	}
	result, err := l.run.RunTool(ctx, l.task, call)
	return &result, err
}

func (l *loop) tool(name string) *Tool { return toolNamed(l.task.Tools, name) }
