package reasoning

import (
	"cmp"
	"context"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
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

// Solve implements [Strategy].
func (j Judged) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, j.solve)
}

func (j Judged) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	prompts, err := prompt.From(run).With(prompt.Override{Name: "judged", Template: j.Template})
	if err != nil {
		return Result{}, err
	}
	result, err := run.Solve(ctx, cmp.Or(j.Of, reActOr(task, CoT{})), task)
	if err != nil || task.Verify != nil { // a real check beats an opinion
		return result, err
	}

	text := prompts.Render("judged", prompt.Values{
		"question": task.Question,
		"reply":    prompts.Solution(result.Working, result.Text, result.Answer),
	})
	req := llm.Request{Label: "judge", Messages: task.Prompt(text)}
	if j.Template == "" {
		req.Schema = reply.ScoreSchema
	}
	resp, err := run.With(CallSettings{LLM: j.LLM, Model: j.Model}).WithoutThinking().Conclude(ctx, req)
	result.Confidence = Confidence{}
	if score, ok := reply.ScoreIn(resp); ok {
		result.Confidence = Confidence{Value: score, Basis: BasisJudge}
	}
	return result, err
}
