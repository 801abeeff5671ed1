// Typed gets an answer as a Go value.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
)

type order struct {
	Item     string `json:"item"`
	Quantity int    `json:"quantity"`
	City     string `json:"city" jsonschema:"where to deliver"`
}

func main() {
	engine := &reasoning.Engine{LLM: demo.Model("typed")}
	got, trace, err := reasoning.SolveAs[order](context.Background(), engine, reasoning.Task{
		Question: "Read this order: please send 12 chairs to our office in Lisbon.",
		Strategy: reasoning.CoT{},
	})
	fmt.Println(trace)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d × %q to %q\n", got.Quantity, got.Item, got.City)
}
