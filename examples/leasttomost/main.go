// Leasttomost answers a question by way of easier ones.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
)

func main() {
	engine := &reasoning.Engine{LLM: demo.Model("leasttomost")}
	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question: "Elsa has 5 apples. Anna has 2 more apples than Elsa. Olaf has twice as many as Anna. How many apples do the three have together?",
		Format:   reasoning.Number,
		Strategy: reasoning.LeastToMost{},
	})
	fmt.Println(trace)
	if err != nil {
		log.Fatal(err)
	}
}
