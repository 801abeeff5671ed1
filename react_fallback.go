package reasoning

import (
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/internal/action"
	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// With native calls, a small model goes straight for the last tool of a chain, with an
// argument that it does not have, and gives up when that fails. In the text protocol it
// thinks before each call, and follows the example.

// A toolRound is the calls of one reply, and the result of each.
type toolRound struct {
	calls   []llm.ToolCall
	results []ToolResult
}

func (l *loop) mayChangeProtocol() bool { return l.Protocol == "" && !l.inText }

// retryInText moves the loop to the text protocol if a reply gives up after such a call, or
// gives a number though the last call has failed. It reports whether it did.
func (l *loop) retryInText(reply string) bool {
	last := len(l.turns) - 1
	if !l.mayChangeProtocol() || last < 0 || l.turns[last].Role != llm.RoleTool {
		return false
	}
	lastFailed := l.latest.results[len(l.latest.results)-1].Failed
	isMadeUp := lastFailed && strings.ContainsFunc(reply, unicode.IsDigit)
	if !isMadeUp && !answer.GivesUp(reply) {
		return false
	}
	parameter := l.skippedStep()
	hint := l.words.Say("react.skipped_step", prompt.Values{"parameter": parameter})
	if parameter == "" || hint == "" {
		return false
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

// mayHaveChangedSomething reports whether the latest round has tried a side effect, other than
// on a thing that does not exist. One that ends in an error, such as a timeout, may have happened.
func (l *loop) mayHaveChangedSomething() bool {
	for i, call := range l.latest.calls {
		result := l.latest.results[i]
		wasRefused := result.Failed && action.FoundNothing(result.Message.Content)
		if tool := l.tool(call.Name); tool != nil && !tool.ReadOnly && !wasRefused {
			return true
		}
	}
	return false
}

func (t *transcript) forgetLatestRound() {
	for isResult := true; isResult; {
		last := len(t.turns) - 1
		isResult = t.turns[last].Role == llm.RoleTool
		t.size -= turnSize(t.turns[last])
		t.turns = t.turns[:last]
		delete(t.remarks, last)
	}
	t.shrunk = [len(floors)]int{}
}

// skippedStep returns a parameter for which the model had no value yet, of a call in the
// latest round that has found nothing. If there is none, it returns "".
func (l *loop) skippedStep() string {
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
		if !action.FoundNothing(l.latest.results[i].Message.Content) {
			continue
		}
		if parameter := action.SkippedStep(call, l.task.Question, told.String(), untried); parameter != "" {
			return parameter
		}
	}
	return ""
}
