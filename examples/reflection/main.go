// Reflection revises an answer until it passes a real check.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
)

func main() {
	engine := &reasoning.Engine{LLM: demo.Model("reflection")}
	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question: "Write a one-line slogan for a bakery.",
		Strategy: reasoning.Reflection{Of: reasoning.Direct{}, MaxRounds: 3},
		Verify: func(_ context.Context, r reasoning.Result) error {
			if !strings.Contains(strings.ToLower(r.Text), "sourdough") {
				return errors.New(`the slogan must contain the word "sourdough"`)
			}
			return nil
		},
	})
	fmt.Println(trace)
	if err != nil {
		log.Fatal(err)
	}
}
