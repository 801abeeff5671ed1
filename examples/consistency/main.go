// Consistency votes on an answer, and hands over to a person if the vote is close.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
)

func main() {
	engine := &reasoning.Engine{LLM: demo.Model("consistency")}
	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question:      "A shop sells pens at $3 each. Ann buys 4 and pays with $20. How much change does she get?",
		Format:        reasoning.Number,
		Strategy:      reasoning.SelfConsistency{MaxSamples: 10},
		MinConfidence: 0.7,
	})
	fmt.Println(trace)
	if errors.Is(err, reasoning.ErrUnsure) {
		fmt.Println("A person should look at this one.")
		return
	}
	if err != nil {
		log.Fatal(err)
	}
}
