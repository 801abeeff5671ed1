package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reasoning/reasoning/internal/chat"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/llm"
)

// This file has ReAct's optional checks, before and after tools run.

// critique returns why calls should not run, or "". No verdict is not a pass.
func (l *loop) critique(ctx context.Context, calls []llm.ToolCall) (objection string, err error) {
	if !l.Critique {
		return "", nil
	}
	text := l.prompts.Render("react.critique", prompt.Values{
		"question": l.task.Question,
		"history":  l.history(),
		"action":   chat.DescribeCalls(calls),
	})
	req := llm.Request{Label: "critique", Messages: l.task.Prompt(l.listTools() + "\n\n" + text)}
	if l.CritiqueTemplate == "" {
		req.Schema = reply.VerdictSchema
	}
	var sound, readable bool
	var critique string
	err = l.run.WithoutThinking().AskUntil(ctx, l.task, req, func(text string) error {
		sound, critique, readable = reply.Verdict(text)
		if !readable {
			return prompt.NewFeedback("problem.no_verdict", nil)
		}
		return nil
	})
	switch {
	case errors.Is(err, ErrNoAnswer):
		objection = l.prompts.Render("react.critique.no_verdict", nil)
	case err != nil || sound:
		return "", err
	default:
		objection = l.prompts.Clip(cmp.Or(critique, l.prompts.Render("react.critique.rejected", nil)), 1000)
	}
	objection = cmp.Or(objection, "?") // a prompt that was replaced by nothing is no pass either
	l.setbacks++
	l.run.Note(Step{Name: "objection", Text: objection})
	return objection, nil
}

// assess has the model judge the latest round, and passes its advice on to the next.
func (l *loop) assess(ctx context.Context) error {
	if !l.Assess {
		return nil
	}
	l.confidence = Confidence{}
	text := l.prompts.Render("react.assess", prompt.Values{"question": l.task.Question, "history": l.history()})
	req := llm.Request{Label: "assess", Messages: l.task.Prompt(text), Schema: reply.AssessmentSchema}
	a, err := AskFor(ctx, l.run.WithoutThinking(), l.task, req, func(a reply.Assessment) error {
		if !slices.Contains([]string{"continue", "retry", "change"}, a.Next) {
			return prompt.NewFeedback("react.assess.bad_next", nil)
		}
		return nil
	})
	if errors.Is(err, ErrNoAnswer) {
		return nil
	}
	if err != nil {
		return err
	}

	if score, ok := reply.Score(string(a.Score)); ok {
		l.confidence = Confidence{Value: score, Basis: BasisJudge}
	}
	summary := fmt.Sprintf("%s. Worked: %s Failed: %s", a.Next, a.Worked, a.Failed)
	l.run.Note(Step{Name: "assessment", Text: summary, Confidence: l.confidence})
	if a.Next != "continue" {
		l.setbacks++
		l.remark(l.prompts.Render("react.assess."+a.Next, prompt.Values{"failed": l.prompts.Clip(a.Failed, 500)}))
	}
	return nil
}
