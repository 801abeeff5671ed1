// Decompose answers the independent parts of a question at once.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
)

func main() {
	engine := &reasoning.Engine{LLM: demo.Model("decompose")}
	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question: "What is the capital of Japan, and who wrote Hamlet?",
		Strategy: reasoning.Decompose{},
	})
	fmt.Println(trace)
	if err != nil {
		log.Fatal(err)
	}
}
