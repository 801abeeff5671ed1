// Custom adds a strategy of its own, step-back prompting (Zheng et al. 2023):
// recall the general rule first, then reason with it.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
	"github.com/reasoning/reasoning/llm"
)

// StepBack asks for the rule behind a question, and hands both to another strategy.
type StepBack struct{ Then reasoning.Strategy }

// Name is the strategy's name in labels and traces.
func (StepBack) Name() string { return "stepback" }

// Solve gets budgets, labels, streaming and the trace by going through run.
func (s StepBack) Solve(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
	resp, err := run.Generate(ctx, llm.Request{
		Label:    "rule",
		Messages: task.Prompt(task.Question + "\n\nDo not solve this yet. In one sentence, what general formula applies?"),
	})
	if err != nil {
		return reasoning.Result{}, err
	}
	if resp.Finish == llm.FinishStop { // half a rule is worse than none
		task.Notes = resp.Message.Content
	}
	return run.Solve(ctx, s.Then, task)
}

func main() {
	engine := &reasoning.Engine{LLM: demo.Model("custom")}
	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question: "A triangle has a base of 14 cm and a height of 9 cm. What is its area in square cm?",
		Format:   reasoning.Number,
		Strategy: StepBack{Then: reasoning.CoT{}},
	})
	fmt.Println(trace)
	if err != nil {
		log.Fatal(err)
	}
}
