// React lets the model use a calculator.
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
	engine := &reasoning.Engine{LLM: demo.Model("react")}
	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question: "What is 4817 * 3391?",
		Tools:    []reasoning.Tool{tools.Calculator()}, // a task with tools is routed to ReAct
	})
	fmt.Println(trace)
	if err != nil {
		log.Fatal(err)
	}
}
