package reasoning

import (
	"fmt"
	"slices"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// This file is how a ReAct holds back a repeated side effect, and notices that it is stuck.

// A repeat is a tool and its result. That of a read-only tool counts only since the
// latest change, after which looking again is no repetition.
type repeat struct {
	name, result string
	since        int
}

// An argumentTally counts the arguments of a repeat. Most have only the first, which is then never read.
type argumentTally struct {
	first  string
	counts map[string]int // by their canonical form, from the second on
}

// repetitions is what a loop remembers of the calls so far.
type repetitions struct {
	counts  map[repeat]argumentTally
	changes int // how many new side effects there have been
	// justDone has the side effects that succeeded, or were held back, in the latest round that had a new one.
	justDone []*askedEffect
	asked    []*askedEffect // one for each call of the present round, and nil for a read-only one
}

// An askedEffect is a side effect that the model has asked for.
type askedEffect struct {
	toolArguments
	result string
	isDone bool
}

// beginRound works out which of a turn's calls are side effects, and which of those are repeats.
func (l *loop) beginRound(calls []llm.ToolCall) {
	l.asked = slices.Grow(l.asked[:0], len(calls))
	for _, call := range calls {
		var effect *askedEffect
		if l.hasSideEffect(call) {
			effect = &askedEffect{toolArguments: toolArguments{tool: l.tool(call.Name), written: call.Arguments}}
		}
		for _, done := range l.justDone {
			if effect != nil && !l.Polling && done.tool == effect.tool && done.sameAs(&effect.toolArguments) {
				effect = done
				break
			}
		}
		l.asked = append(l.asked, effect)
	}
}

// addRound adds a turn and its results to the conversation. Its error says that the loop is stuck.
func (l *loop) addRound(turn llm.Message, results []*ToolResult) (stuck error) {
	l.add(turn)
	l.latest = toolRound{calls: turn.ToolCalls, results: results}
	counted, hasNewEffect := map[callKey]bool{}, false
	for i, call := range turn.ToolCalls {
		result, effect := results[i], l.asked[i]
		l.add(result.Message)
		if result.Failed {
			l.remarkCutCode(call)
		}
		content := result.Message.Content
		if effect != nil && effect.isDone {
			call.Arguments, content = effect.written, effect.result
		}
		isNew := effect != nil && !effect.isDone && !result.Failed
		if isNew {
			effect.result, effect.isDone, hasNewEffect = content, true, true
		}
		if len(turn.ToolCalls) > 1 { // two coffees are no repetition
			key := keyOfCall(call.Name, call.Arguments)
			if counted[key] {
				continue
			}
			counted[key] = true
		}
		switch times := l.countRepeat(call, content); {
		case times == 1 && isNew:
			l.changes++
		case times > maxRepeats:
			name := textutil.Clip(call.Name, 64)
			stuck = fmt.Errorf("%w: the model called %s four times with the same result", ErrStuck, name)
		case times > 1:
			l.remarkRepeated()
		}
	}
	if hasNewEffect {
		isUndone := func(e *askedEffect) bool { return e == nil || !e.isDone }
		l.justDone, l.asked = slices.DeleteFunc(l.asked, isUndone), l.justDone
	}
	l.showToolsAgain()
	return stuck
}

// countRepeat returns how often a call has now had this result.
func (l *loop) countRepeat(call llm.ToolCall, result string) int {
	key := repeat{name: call.Name, result: result}
	switch tool := l.tool(call.Name); {
	case tool == nil:
		call.Arguments = "" // a name that does not exist is the same mistake, whatever goes with it
	case l.Polling:
		return 1
	case tool.ReadOnly:
		key.since = l.changes
	}
	if l.counts == nil {
		l.counts = map[repeat]argumentTally{}
	}
	tally, isSeen := l.counts[key]
	if !isSeen {
		l.counts[key] = argumentTally{first: call.Arguments}
		return 1
	}
	if tally.counts == nil {
		tally.counts = map[string]int{schema.Canonical(tally.first): 1}
		l.counts[key] = tally
	}
	arguments := schema.Canonical(call.Arguments)
	tally.counts[arguments]++
	return tally.counts[arguments]
}
