package reasoning

import (
	"context"

	"github.com/reasoning/reasoning/llm"
)

// AttachImages adds images to the result of the tool call that ctx was made for. The model
// sees them with that result or, if it takes no images, is told that there are some. Outside
// a tool's Func it does nothing.
func AttachImages(ctx context.Context, images ...llm.Image) {
	run := RunFrom(ctx)
	if run == nil {
		return
	}
	run.session.mu.Lock()
	defer run.session.mu.Unlock()
	if step := run.node; step.Kind == StepTool && !step.done {
		step.Images = append(step.Images, images...)
	}
}
