// Tot searches a small tree of thoughts, and prints it with its scores.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
)

func main() {
	engine := &reasoning.Engine{LLM: demo.Model("tot")}
	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question: "Mia has 3 bags of 8 apples. She gives away 6 apples. How many apples does she have left?",
		Format:   reasoning.Number,
		Strategy: reasoning.TreeOfThought{Branches: 2, Depth: 2},
	})
	fmt.Println(trace)
	if err != nil {
		log.Fatal(err)
	}
}
