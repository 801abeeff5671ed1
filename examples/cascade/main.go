// Cascade guesses cheaply first, and reasons only if the guesses disagree.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
)

func main() {
	engine := &reasoning.Engine{LLM: demo.Model("cascade")}
	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question: "A crate holds 24 bottles. How many bottles are in 13 crates after 37 are taken out?",
		Format:   reasoning.Number,
		Strategy: reasoning.Cascade{Stages: []reasoning.Strategy{
			reasoning.Direct{},
			reasoning.CoT{}, // or a costlier model: reasoning.Using{Model: "…", Of: reasoning.CoT{}}
		}},
	})
	fmt.Println(trace)
	if err != nil {
		log.Fatal(err)
	}
}
