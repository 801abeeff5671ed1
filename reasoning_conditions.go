package reasoning

import (
	"cmp"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// Conditions returns e's model and prompts, for a [Calibration] that was fitted on its runs.
func (e *Engine) Conditions() Conditions {
	return Conditions{Model: llm.ModelName(e.LLM), Prompts: prompt.Digest(e.Prompts, e.Instructions)}
}

// checkConditions refuses a task that would go to another model than the one that was
// measured, and reports whether its prompts are other ones.
func (e *Engine) checkConditions(measured Conditions, task *Task) (otherPrompts bool, err error) {
	using, _ := task.Strategy.(Using) // as for a request that names a model
	chosen := cmp.Or(using.Model, llm.ModelName(using.LLM))
	if chosen == "" || !measured.includes(chosen) {
		err = measured.checkModel(cmp.Or(chosen, llm.ModelName(e.LLM)))
	}
	return measured.Prompts != "" && measured.Prompts != prompt.Digest(e.Prompts, task.Instructions), err
}
