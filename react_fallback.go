package reasoning

import (
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// With native calls, a small model goes straight for the last tool of a chain, with an
// argument that it does not have, and gives up when that fails. In the text protocol it
// thinks before each call, and follows the example. If it picks the wrong tool there too, it
// takes no advice, but picks another once that one is out of sight.

const maxRetreats = 4 // in the text protocol

// A toolRound is the calls of one reply, and the result of each.
type toolRound struct {
	calls   []llm.ToolCall
	results []*ToolResult
}

func (l *loop) mayChangeProtocol() bool { return l.Protocol == "" && !l.inText }

// retryAfterGuess gives the model another try if a reply gives up after such a call, or has a
// number though the last call has failed. It reports whether it did.
func (l *loop) retryAfterGuess(reply string) bool {
	last := len(l.turns) - 1
	if l.Protocol == ProtocolNative || last < 0 || l.turns[last].Role != llm.RoleTool || len(l.latest.calls) == 0 {
		return false
	}
	lastFailed := l.latest.results[len(l.latest.results)-1].Failed
	isMadeUp := lastFailed && strings.ContainsFunc(reply, unicode.IsDigit)
	if !isMadeUp && !answer.GivesUp(reply) {
		return false
	}
	tool, parameter := l.skippedStep()
	hint := l.prompts.Render("react.skipped_step", prompt.Values{"parameter": parameter})
	switch {
	case parameter == "" || hint == "":
		return false
	case l.inText:
		return l.retreatFrom(tool)
	}
	l.run.Notef("the model stops after a guess at %s, so the text protocol takes over", parameter)
	if l.mayHaveChangedSomething() {
		l.speak(ProtocolText)
		l.remark(hint)
	} else {
		l.forgetLatestRound() // a small model would copy its own mistake
		l.speak(ProtocolText)
	}
	return true
}

// retreatFrom takes back the latest round, and leaves a tool off the list until a call finds
// something. It reports whether it did. That drives the model to other tools, so all must be harmless.
func (l *loop) retreatFrom(tool string) bool {
	hasSideEffect := func(t Tool) bool { return !t.ReadOnly }
	canHide := l.TextTemplate == "" && l.tool(tool) != nil && !slices.Contains(l.hidden, tool)
	if !canHide || l.retreats == maxRetreats || slices.ContainsFunc(l.task.Tools, hasSideEffect) {
		return false
	}
	l.run.Notef("the model stops after a guess with %s, so it tries again without that tool", tool)
	l.retreats++
	l.hidden = append(l.hidden, tool)
	l.forgetLatestRound()
	l.speak(ProtocolText)
	return true
}

// showToolsAgain ends a retreat once a call has found something.
func (l *loop) showToolsAgain() {
	hasFound := func(r *ToolResult) bool { return !r.Failed && !toolcall.FoundNothing(r.Message.Content) }
	if len(l.hidden) > 0 && slices.ContainsFunc(l.latest.results, hasFound) {
		l.hidden = nil
		l.speak(ProtocolText)
	}
}

// mayHaveChangedSomething reports whether the latest round has tried a side effect, other than
// on a thing that does not exist. One that ends in an error, such as a timeout, may have happened.
func (l *loop) mayHaveChangedSomething() bool {
	for i, call := range l.latest.calls {
		result := l.latest.results[i]
		wasRefused := result.Failed && toolcall.FoundNothing(result.Message.Content)
		if tool := l.tool(call.Name); tool != nil && !tool.ReadOnly && !wasRefused {
			return true
		}
	}
	return false
}

func (l *loop) forgetLatestRound() {
	l.latest = toolRound{}
	for isResult := true; isResult; {
		last := len(l.turns) - 1
		isResult = l.turns[last].Role == llm.RoleTool
		l.size -= turnSize(l.turns[last])
		l.turns = l.turns[:last]
		delete(l.remarks, last)
	}
	l.shrunk = [len(floors)]int{}
}

// skippedStep returns a tool that has found nothing in the latest round, and its parameter for
// which the model had no value yet. Both are empty if there is none.
func (l *loop) skippedStep() (tool, parameter string) {
	var told strings.Builder
	for _, m := range l.task.Prompt(l.task.Question) {
		told.WriteString(m.Content + "\n")
	}
	for _, m := range l.turns[:len(l.turns)-len(l.latest.results)] {
		if m.Role == llm.RoleTool {
			told.WriteString(m.Content + "\n")
		}
	}
	untried := l.untriedTools()
	for i, call := range slices.Backward(l.latest.calls[:min(len(l.latest.calls), maxAtOnce)]) {
		if !toolcall.FoundNothing(l.latest.results[i].Message.Content) {
			continue
		}
		if parameter := toolcall.SkippedStep(call, l.task.Question, told.String(), untried); parameter != "" {
			return call.Name, parameter
		}
	}
	return "", ""
}
