package reasoning

import (
	"context"

	"github.com/reasoning/reasoning/internal/classify"
	"github.com/reasoning/reasoning/llm"
)

// Bare sends the request as it came, in one call, with no word added. It is the baseline
// that the other strategies have to beat, and right where the reply is the product, as in
// writing, code and chat. The whole reply is the Text, and streams as it is written.
//
// A Format only reads the reply: the model is not told of it, nor asked again. Tools are
// not offered, and no temperature is sent unless the Engine or a vote sets one.
type Bare struct{}

// Name returns "bare".
func (Bare) Name() string { return "bare" }

// Solve implements [Strategy].
func (b Bare) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, b.solve)
}

func (Bare) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	result, err := run.WithModelTemperature().Reply(ctx, task, llm.Request{Messages: task.Prompt(task.Question)})
	result.Working = ""
	if task.Format.IsZero() && isATurnInChat(result, task) && run.Class().FreeReply {
		return Result{Answer: result.Text, Text: result.Text}, nil
	}
	return result, err
}

// isATurnInChat reports whether what reads as no answer is a fair reply, since none was asked for.
func isATurnInChat(result Result, task Task) bool {
	if result.Stop == StopDontKnow {
		return len(task.Passages) == 0 && !classify.Read(task.Question).IsQuestion()
	}
	return result.Stop == StopQuestion
}
