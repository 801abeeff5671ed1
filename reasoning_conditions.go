package reasoning

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// Conditions returns e's model and prompts, for a [Calibration] that was fitted on its runs.
func (e *Engine) Conditions() Conditions {
	return Conditions{Model: llm.ModelName(e.LLM), Prompts: e.hashPrompts(e.Instructions)}
}

// hashPrompts hashes the texts in effect, so a replacement that equals its default changes nothing.
func (e *Engine) hashPrompts(instructions string) string {
	texts := DefaultPrompts()
	maps.Copy(texts, e.Prompts)
	h := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if !prompt.Retired(name) {
			fmt.Fprintf(h, "%s %d %s", name, len(texts[name]), texts[name])
		}
	}
	fmt.Fprint(h, instructions)
	return fmt.Sprintf("%x", h.Sum(nil)[:8])
}

// checkConditions refuses a task that would go to another model than the one that was
// measured, and reports whether its prompts are other ones.
func (e *Engine) checkConditions(measured Conditions, task *Task) (otherPrompts bool, err error) {
	using, _ := task.Strategy.(Using) // as for a request that names a model
	chosen := cmp.Or(using.Model, llm.ModelName(using.LLM))
	if chosen == "" || !measured.includes(chosen) {
		err = measured.CheckModel(cmp.Or(chosen, llm.ModelName(e.LLM)))
	}
	return measured.Prompts != "" && measured.Prompts != e.hashPrompts(task.Instructions), err
}
