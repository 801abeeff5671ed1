package reasoning

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/reasoning/reasoning/internal/verdicts"
	"github.com/reasoning/reasoning/llm"
)

// Judged runs a strategy, and then has a model score its answer, for a confidence
// of [BasisJudge]. If the score cannot be read, the confidence is unknown. Models
// flatter their own work, so prefer another model as the judge, and calibrate.
type Judged struct {
	// Of is the strategy to run. Default: [CoT], or [ReAct] if the task has tools.
	Of Strategy
	// LLM and Model choose the judge. Default: the model in use.
	LLM   llm.LLM
	Model string
	// Template is the judge's prompt, with {reply} and {question}. It must ask for
	// a score: from 0 to 10, a fraction or a percentage.
	Template string
}

// Name returns "judged".
func (Judged) Name() string { return "judged" }

const judgeTemplate = `Question: {question}

Proposed solution:
{reply}

Check it in one or two sentences. Then score from 0 to 10 how likely its answer is right. Reply in JSON with "check" and "score".`

var scoreSchema = json.RawMessage(`{"type":"object","properties":{"check":{"type":"string"},"score":{"type":"integer","enum":[0,1,2,3,4,5,6,7,8,9,10]}},` +
	`"required":["check","score"],"additionalProperties":false}`)

// Solve implements [Strategy].
func (j Judged) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	result, err := run.Solve(ctx, cmp.Or(j.Of, worker(task, CoT{})), task)
	if err != nil || task.Verify != nil { // a real check beats an opinion
		return result, err
	}
	result.Confidence = Confidence{}
	prompt, err := fill(cmp.Or(j.Template, judgeTemplate), "{reply}", result.written(), "{question}", task.Question)
	if err != nil {
		return result, err
	}
	req := llm.Request{Label: "judge", Messages: task.Prompt(prompt)}
	if j.Template == "" {
		req.Schema = scoreSchema
	}
	resp, err := run.With(CallSettings{LLM: j.LLM, Model: j.Model}).Conclude(ctx, req)
	if err != nil {
		return result, err
	}
	result.Confidence = readScore(resp)
	return result, nil
}

// readScore returns a judge's score, or no confidence if it gave none.
func readScore(resp llm.Response) Confidence {
	if score, ok := verdicts.Score(resp.Message.Content); ok && resp.Finish == llm.FinishStop {
		return Confidence{Value: score, Basis: BasisJudge}
	}
	return Confidence{}
}
