package builtin

import (
	"context"
	"errors"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// CheckPrompt returns what an Engine finds wrong with text as a replacement for the named
// prompt. It makes no call.
func CheckPrompt(name, text string) error {
	engine := reasoning.Engine{LLM: llm.Func(nil), Prompts: map[string]string{name: text}}
	_, err := engine.Solve(context.Background(), reasoning.Task{Question: "Is it right?", Strategy: NoCall})
	if mistake, ok := errors.AsType[prompt.Error](err); ok {
		return mistake
	}
	return err
}

// NoCall answers without a model, so that a run only checks its Engine's settings.
var NoCall = reasoning.StrategyFunc("check", func(context.Context, *reasoning.Run, reasoning.Task) (reasoning.Result, error) {
	return reasoning.Result{Text: "yes", Answer: "yes"}, nil
})
