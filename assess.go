package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/reasoning/reasoning/internal/action"
	"github.com/reasoning/reasoning/internal/verdicts"
	"github.com/reasoning/reasoning/llm"
)

// This file has ReAct's optional checks, before and after tools run.

const (
	actionTemplate = `Task: {question}

Done so far:
{history}

Planned next: {action}

Is that a sensible next step? Say why in one sentence. Reply in JSON: {"critique": "…", "verdict": "correct" or "incorrect", "score": number from 0 to 10}`

	assessTemplate = `Task: {question}

Done so far:
{history}

Assess the last result in a few words. Score from 0 to 10 how sure you are that the task is on track. ` +
		`Reply in JSON with "worked" (a sentence), "failed" (a sentence), "score" and "next" (continue, retry or change).`
)

var assessSchema = json.RawMessage(`{"type":"object","properties":{"worked":{"type":"string"},"failed":{"type":"string"},` +
	`"score":{"type":"integer","enum":[0,1,2,3,4,5,6,7,8,9,10]},"next":{"type":"string","enum":["continue","retry","change"]}},` +
	`"required":["worked","failed","score","next"],"additionalProperties":false}`)

// critique returns why calls should not run, or "". No verdict is not a pass.
func (l *loop) critique(ctx context.Context, calls []llm.ToolCall) (objection string, err error) {
	if !l.Critique {
		return "", nil
	}
	prompt, err := fill(cmp.Or(l.CritiqueTemplate, actionTemplate), "{action}", describeCalls(calls), "{question}", l.task.Question, "{history}", l.history())
	if err != nil {
		return "", err
	}
	req := llm.Request{Label: "critique", Messages: l.task.Prompt("Tools:\n" + action.Describe(l.specs) + "\n\n" + prompt)}
	if l.CritiqueTemplate == "" {
		req.Schema = critiqueSchema
	}
	objection = "The check of it gave no verdict."
	_, err = askUntil(ctx, l.run.Generate, l.task, req, func(reply string) error {
		sound, critique, ok := verdicts.Verdict(reply)
		if !ok {
			return errNoVerdict
		}
		if objection = ""; !sound {
			objection = clip(cmp.Or(critique, "A check found it unwise."), 1000)
		}
		return nil
	})
	if objection != "" && err == nil {
		l.setbacks++
		l.run.Note(Step{Name: "objection", Text: objection})
	}
	return objection, err
}

var errNoVerdict = errors.New(`it has no verdict of "correct" or "incorrect"`)

func (l *loop) assess(ctx context.Context) error {
	if !l.Assess {
		return nil
	}
	prompt, err := fill(cmp.Or(l.AssessTemplate, assessTemplate), "{history}", l.history(), "{question}", l.task.Question)
	if err != nil {
		return err
	}
	var a struct {
		Worked, Failed, Next string
		Score                json.RawMessage
	}
	l.confidence = Confidence{}
	ok, err := askForJSON(ctx, l.run.Generate, l.task, llm.Request{Label: "assess", Messages: l.task.Prompt(prompt), Schema: assessSchema}, &a, func() error {
		if !slices.Contains([]string{"continue", "retry", "change"}, a.Next) {
			return errors.New(`"next" must be "continue", "retry" or "change"`)
		}
		return nil
	})
	if !ok {
		return err
	}
	if score, ok := verdicts.Score(string(a.Score)); ok {
		l.confidence = Confidence{Value: score, Basis: BasisJudge}
	}
	l.run.Note(Step{Name: "assessment", Text: fmt.Sprintf("%s. Worked: %s Failed: %s", a.Next, a.Worked, a.Failed), Confidence: l.confidence})
	if a.Next != "continue" {
		l.setbacks++
		l.advise(fmt.Sprintf("\n(That did not work: %s %s)", clip(a.Failed, 500), map[string]string{"retry": "Try it again.", "change": "Try another way."}[a.Next]))
	}
	return nil
}
