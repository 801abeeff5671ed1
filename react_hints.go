package reasoning

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// This file points out the mistakes of a tool loop that can be seen without a model.
// An empty prompt turns a hint off.

// withFirstUse adds to a question which tool takes the code in it. A small model that has
// once given the code to another does not take advice.
func (l *loop) withFirstUse(question string) string {
	use, isPlain := toolcall.FirstUse(question, l.specs)
	if !isPlain {
		return question
	}
	if hint := l.prompts.Render("react.first_use", valuesOf(use)); hint != "" {
		return question + "\n" + hint
	}
	return question
}

// remarkCutCode tells the model if a call that has failed had only a part of a code.
func (l *loop) remarkCutCode(call llm.ToolCall) {
	use, isCut := toolcall.CutCode(call, l.task.Question)
	if !isCut {
		return
	}
	if hint := l.prompts.Render("react.cut_code", valuesOf(use)); hint != "" {
		l.remark(hint)
	}
}

func valuesOf(use toolcall.Use) prompt.Values {
	return prompt.Values{"code": use.Code, "parameter": use.Parameter, "tool": use.Tool}
}

// object sends back a short reply that is plainly wrong, and reports whether it did. It says nothing twice.
func (l *loop) object(ctx context.Context, turn llm.Message, result Result) bool {
	const most, longest = 2, 2000 // objections, and bytes
	if len(l.objections) == most || l.task.Reasks < 0 || len(result.Text) > longest || l.isTyped() {
		return false
	}
	objection := cmp.Or(l.objectToReading(result), l.objectToSlip(result))
	if objection == "" || slices.Contains(l.objections, objection) || l.writesText() {
		return false
	}
	if _, budgetLeft := l.run.Remaining(ctx); !budgetLeft {
		return false
	}
	l.objections = append(l.objections, objection)
	l.add(turn)
	l.add(llm.User(objection))
	return true
}

// objectToReading returns what to say if a reply takes a number in the latest result for the answer too soon.
func (l *loop) objectToReading(result Result) string {
	if len(l.turns) == 0 || l.turns[len(l.turns)-1].Role != llm.RoleTool {
		return ""
	}
	latest := l.turns[len(l.turns)-1].Content
	if use, isMistaken := toolcall.MistakenForValue(result.Text, latest, l.untriedTools()); isMistaken {
		return l.prompts.Render("react.not_a_value", valuesOf(use))
	}
	if count := toolcall.UnusedCount(l.task.Question, result.Text, latest, l.history); count != "" {
		return l.prompts.Render("react.unused_count", prompt.Values{"count": count})
	}
	return ""
}

// objectToSlip returns what to say if the answer is the result of a wrong calculation.
func (l *loop) objectToSlip(result Result) string {
	if !strings.Contains(result.Text, "=") {
		return ""
	}
	for _, equation := range reply.Equations(result.Text) {
		if equation.Wrong && SameAnswer(equation.Claimed.RatString(), result.Answer, Number) {
			return l.prompts.Render("react.slip", prompt.Values{"slip": l.prompts.RenderError(equation.Slip())})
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
