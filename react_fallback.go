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

func (l *loop) mayChangeProtocol() bool { return l.Protocol == "" && !l.inText }

// retryInText moves the loop to the text protocol if a reply gives up after such a call, or
// gives a number though the call has failed. It reports whether it did.
func (l *loop) retryInText(reply string) bool {
	last := len(l.turns) - 1
	if !l.mayChangeProtocol() || last < 0 || l.turns[last].Role != llm.RoleTool {
		return false
	}
	isMadeUp := l.lastCallFailed && strings.ContainsFunc(reply, unicode.IsDigit)
	if !isMadeUp && !answer.GivesUp(reply) {
		return false
	}
	parameter := l.skippedStep()
	hint := l.words.Say("react.skipped_step", prompt.Values{"parameter": parameter})
	if parameter == "" || hint == "" {
		return false
	}
	l.run.Notef("the model stops after a guess at %s, so the text protocol takes over", parameter)
	if l.changedLately {
		l.speak(ProtocolText)
		l.remark(hint)
	} else {
		l.forgetLatestRound() // a small model would copy its own mistake
		l.speak(ProtocolText)
	}
	return true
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

// skippedStep returns a parameter in the latest round for which the model had no value yet, or "".
func (l *loop) skippedStep() string {
	var told strings.Builder
	for _, m := range l.task.Prompt(l.task.Question) {
		told.WriteString(m.Content + "\n")
	}
	untried := l.untriedTools()
	var latest []llm.ToolCall
	var toldBeforeLatest string
	for _, m := range l.turns {
		if len(m.ToolCalls) > 0 {
			latest, toldBeforeLatest = m.ToolCalls, told.String()
		}
		if m.Role == llm.RoleTool {
			told.WriteString(m.Content + "\n")
		}
	}
	for _, call := range slices.Backward(latest[:min(len(latest), maxAtOnce)]) {
		if parameter := action.SkippedStep(call, l.task.Question, toldBeforeLatest, untried); parameter != "" {
			return parameter
		}
	}
	return ""
}
