package reasoning

import (
	"cmp"
	"context"
	"fmt"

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

// A repeat is a call and its result. That of a read-only tool counts only since the
// latest change, after which looking again is no repetition.
type repeat struct {
	callKey
	result string
	since  int
}

// repetitions is what a loop remembers of the calls so far.
type repetitions struct {
	counts  map[repeat]int
	changes int // how many new side effects there have been
	// justDone has the results of the side effects that succeeded in the latest round that had any.
	justDone map[callKey]string
}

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

// addRound adds a turn and its results to the conversation. Its error says that the loop is stuck.
func (l *loop) addRound(turn llm.Message, results []*ToolResult) (stuck error) {
	l.add(turn)
	l.latest = toolRound{calls: turn.ToolCalls, results: results}
	done, counted := map[callKey]string{}, map[callKey]bool{}
	for i, call := range turn.ToolCalls {
		result, key := results[i], l.keyOf(call)
		l.add(result.Message)
		if result.Failed {
			l.remarkCutCode(call)
		}
		content := result.Message.Content
		if earlier, isRepeat := l.justDone[key]; isRepeat && !l.Polling {
			content = earlier
		} else if l.hasSideEffect(call) && !result.Failed {
			done[key] = content
			if l.counts[repeat{callKey: key, result: content}] == 0 {
				l.changes++
			}
		}
		if counted[key] { // two coffees are no repetition
			continue
		}
		counted[key] = true
		switch times := l.countRepeat(key, content); {
		case times > maxRepeats:
			name := plain.Clip(call.Name, 64)
			stuck = fmt.Errorf("%w: the model called %s four times with the same result", ErrStuck, name)
		case times > 1:
			l.remarkRepeated()
		}
	}
	if len(done) > 0 {
		l.justDone = done
	}
	l.showToolsAgain()
	return stuck
}

func (l *loop) hasSideEffect(call llm.ToolCall) bool {
	tool := l.tool(call.Name)
	return tool != nil && !tool.ReadOnly
}

func (l *loop) keyOf(call llm.ToolCall) callKey {
	if l.hasSideEffect(call) {
		return l.tool(call.Name).keyOf(call.Arguments)
	}
	return keyOfCall(call.Name, call.Arguments)
}

func (l *loop) refuseAll(calls []llm.ToolCall, objection string) []*ToolResult {
	notRun := l.words.Say("react.critique.not_run", prompt.Values{"objection": objection})
	text := l.words.Say("tool.error", prompt.Values{"error": notRun})
	results := make([]*ToolResult, len(calls))
	for i, call := range calls {
		results[i] = resultOf(call, text)
	}
	return results
}

func resultOf(call llm.ToolCall, text string) *ToolResult {
	return &ToolResult{Message: llm.Message{Role: llm.RoleTool, ToolCallID: call.ID, Content: text}}
}

// countRepeat returns how often a call has now had this result.
func (l *loop) countRepeat(call callKey, result string) int {
	key := repeat{callKey: call, result: result}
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

// callAll runs the calls that have no result yet in order, and each stretch of read-only ones at once.
func (l *loop) callAll(ctx context.Context, calls []llm.ToolCall, results []*ToolResult) error {
	for at, n := 0, 0; at < len(calls); at += n {
		n = max(1, l.countReadOnly(calls[at:], results[at:]))
		var err error
		switch {
		case results[at] != nil:
		case n == 1:
			results[at], err = l.callOnce(ctx, calls[at])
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
func (l *loop) callOnce(ctx context.Context, call llm.ToolCall) (*ToolResult, error) {
	if len(l.justDone) > 0 && !l.Polling {
		if earlier, isRepeat := l.justDone[l.keyOf(call)]; isRepeat {
			l.run.Notef("%s has just run with these arguments, and is not run again", call.Name)
			return resultOf(call, l.words.Say("tool.repeat", prompt.Values{"name": call.Name, "result": earlier})), nil
		}
	}
	result, err := l.run.RunTool(ctx, l.task, call)
	return &result, err
}

func (l *loop) tool(name string) *Tool {
	for i := range l.task.Tools {
		if l.task.Tools[i].Name == name {
			return &l.task.Tools[i]
		}
	}
	return nil
}
