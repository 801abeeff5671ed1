package reasoning

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/action"
	"github.com/reasoning/reasoning/internal/arith"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// This file points out the mistakes of a tool loop that can be seen without a model.
// An empty prompt turns a hint off, as in version 1 of the defaults.

// withFirstUse adds to a question which tool takes the code in it. A small model that has
// once given the code to another does not take advice.
func (l *loop) withFirstUse(question string) string {
	use, isPlain := action.FirstUse(question, l.specs)
	if !isPlain {
		return question
	}
	if hint := l.words.Say("react.first_use", valuesOf(use)); hint != "" {
		return question + "\n" + hint
	}
	return question
}

// remarkCutCode tells the model if a call that has failed had only a part of a code.
func (l *loop) remarkCutCode(call llm.ToolCall) {
	use, isCut := action.CutCode(call, l.task.Question)
	if !isCut {
		return
	}
	if hint := l.words.Say("react.cut_code", valuesOf(use)); hint != "" {
		l.remark(hint)
	}
}

func valuesOf(use action.Use) prompt.Values {
	return prompt.Values{"code": use.Code, "parameter": use.Parameter, "tool": use.Tool}
}

// objectOnce sends back the first short reply that is plainly wrong, and reports whether it did.
func (l *loop) objectOnce(ctx context.Context, turn llm.Message, result Result) bool {
	const longest = 2000 // bytes
	if l.hasObjected || l.task.Reasks < 0 || len(result.Text) > longest || l.isTyped() {
		return false
	}
	objection := cmp.Or(l.objectToCode(result), l.objectToSlip(result))
	if objection == "" || l.writesText() {
		return false
	}
	if _, budgetLeft := l.run.Remaining(ctx); !budgetLeft {
		return false
	}
	l.hasObjected = true
	l.add(turn)
	l.add(llm.User(objection))
	return true
}

// objectToCode returns what to say if a reply takes a code in the latest result for the value that was wanted.
func (l *loop) objectToCode(result Result) string {
	if len(l.turns) == 0 || l.turns[len(l.turns)-1].Role != llm.RoleTool {
		return ""
	}
	use, isMistaken := action.MistakenForValue(result.Text, l.turns[len(l.turns)-1].Content, l.untriedTools())
	if !isMistaken {
		return ""
	}
	return l.words.Say("react.not_a_value", valuesOf(use))
}

// objectToSlip returns what to say if the answer is the result of a wrong calculation.
func (l *loop) objectToSlip(result Result) string {
	if !strings.Contains(result.Text, "=") {
		return ""
	}
	for _, equation := range arith.Equations(result.Text) {
		if equation.Wrong && SameAnswer(equation.Claimed.RatString(), result.Answer, Number) {
			return l.words.Say("react.slip", prompt.Values{"slip": l.words.Tell(equation.Slip())})
		}
	}
	return ""
}

func (t *transcript) untriedTools() []llm.ToolSpec {
	untried := slices.Clone(t.specs)
	for _, turn := range t.turns {
		for _, call := range turn.ToolCalls {
			untried = slices.DeleteFunc(untried, func(tool llm.ToolSpec) bool { return tool.Name == call.Name })
		}
	}
	return untried
}
