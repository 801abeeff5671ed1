package reasoning

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/llm"
)

// Conditions are the model and the prompts that something was measured with. What is
// empty is unknown, and is not checked. [Engine.Conditions] gives an Engine's.
type Conditions struct {
	Model string `json:"model,omitempty"`
	// OtherModels are those that the strategy called too, as a cascade or a judge does.
	OtherModels []string `json:"other_models,omitempty"`
	// Prompts is a hash of the instructions and of every prompt in effect, the library's and yours.
	Prompts string `json:"prompts,omitempty"`
}

// checkModel returns an error if model is not the one that was measured.
func (c Conditions) checkModel(model string) error {
	if sameModel(c.Model, model) {
		return nil
	}
	return &llm.Error{
		Kind:    llm.ErrBadRequest,
		Message: fmt.Sprintf("the calibration or threshold was measured with the model %q, and not %q", c.Model, model),
		Remedy:  "use that model, or measure again with this one",
	}
}

// includes reports whether model had any part in what was measured.
func (c Conditions) includes(model string) bool {
	isModel := func(other string) bool { return sameModel(other, model) }
	return isModel(c.Model) || slices.ContainsFunc(c.OtherModels, isModel)
}

// sameModel reports whether two names may be of one model. Ollama adds ":latest" to a name with no tag.
func sameModel(a, b string) bool {
	return a == "" || b == "" || strings.TrimSuffix(a, ":latest") == strings.TrimSuffix(b, ":latest")
}

// unmeasuredModel returns a model that has answered in steps, and that c does not include, or "".
func (c Conditions) unmeasuredModel(steps []Step) string {
	for i := range steps {
		switch step := &steps[i]; step.Kind {
		case StepCall:
			if step.Error == "" && !c.includes(step.Model) {
				return step.Model
			}
		case StepStrategy, StepBranch:
			if model := c.unmeasuredModel(step.Steps); model != "" {
				return model
			}
		}
	}
	return ""
}
