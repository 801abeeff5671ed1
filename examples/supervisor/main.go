// Supervisor splits a request between two workers.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
	"github.com/reasoning/reasoning/tools"
)

func main() {
	engine := &reasoning.Engine{LLM: demo.Model("supervisor")}
	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question: "What is 365 * 24, and what is the capital of Peru?",
		Strategy: reasoning.Supervisor{Workers: []reasoning.Worker{
			{Name: "mathematician", Description: "Does arithmetic.", Tools: []reasoning.Tool{tools.Calculator()}},
			{Name: "geographer", Description: "Knows countries and cities.", Strategy: reasoning.Direct{}},
		}},
	})
	fmt.Println(trace)
	if err != nil {
		log.Fatal(err)
	}
}
