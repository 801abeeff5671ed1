// Refine rebuilds a reflection loop (Madaan et al. 2023) outside the library, from the
// same exported kit as the built-in strategies. The strategy is in refine.go.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
)

func main() {
	engine := &reasoning.Engine{LLM: demo.Model("refine")}
	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question: "A baker has 48 rolls and sells 19. She then bakes 12 more. How many rolls does she have?",
		Format:   reasoning.Number,
		Strategy: Refine,
	})
	fmt.Println(trace)
	if err != nil {
		log.Fatal(err)
	}
}
