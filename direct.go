package reasoning

import (
	"context"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// Direct asks the question as it is, in one call. It is the cheapest strategy,
// and right for lookups, chat, and models that think by themselves.
type Direct struct {
	// Template is the prompt, with {question}, and optionally {format} for the
	// sentence that asks for the task's Format.
	Template string
}

// Name returns "direct".
func (Direct) Name() string { return "direct" }

// Solve implements [Strategy].
func (d Direct) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, d.solve)
}

func (d Direct) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	prompts, err := prompt.From(run).With(prompt.Override{Name: "direct", Template: d.Template})
	if err != nil {
		return Result{}, err
	}
	values := prompt.Values{"question": task.Question, "format": ""}
	if !task.Format.IsZero() {
		values["format"] = run.Wording(task).AnswerOnly
		return run.Answer(ctx, task, llm.Request{Messages: task.Prompt(prompts.Render("direct", values))})
	}

	// Any reply will do, so it can stream as the final text.
	result, err := run.Reply(ctx, task, llm.Request{Messages: task.Prompt(prompts.Render("direct", values))})
	result.Working = ""
	return result, err
}
