// Testing is a small agent that sorts support tickets. The point is in
// main_test.go, which tests it without a model.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
)

// team returns the team that should handle a ticket. When the model has no
// answer a person decides, but a model that cannot be reached is an error.
func team(ctx context.Context, engine *reasoning.Engine, ticket string) (string, error) {
	trace, err := engine.Solve(ctx, reasoning.Task{
		Question: fmt.Sprintf("A customer writes: %q\nWhich team should handle this?", ticket),
		Format:   reasoning.OneOf("billing", "shipping", "technical"),
		Strategy: reasoning.Direct{},
	})
	if errors.Is(err, reasoning.ErrNoAnswer) {
		return "human", nil
	}
	return trace.Answer, err
}

func main() {
	engine := &reasoning.Engine{LLM: demo.Model("testing")}
	for _, ticket := range []string{"I was charged twice this month.", "When will my package be delivered?"} {
		name, err := team(context.Background(), engine, ticket)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%-35s → %s\n", ticket, name)
	}
}
