// Recursive finds a fact and makes a count in a document of 10 MB.
package main

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
)

// logbook has 200 faults, and one line about the vault.
func logbook() string {
	var b strings.Builder
	for n := 1; n <= 200_000; n++ {
		switch {
		case n == 123_456:
			b.WriteString("The vault code was changed to 7391 by the night shift.\n")
		case n%1000 == 0:
			fmt.Fprintf(&b, "Entry %06d: a fault was found in the third pump.\n", n)
		default:
			fmt.Fprintf(&b, "Entry %06d: all of the pumps ran as they should.\n", n)
		}
	}
	return b.String()
}

func main() {
	engine := &reasoning.Engine{LLM: demo.Model("recursive")}
	// A document this long is routed to Recursive anyway. A small model is better at the text
	// protocol than at native calls. For one that can write code, set the Interpreter too.
	strategy := reasoning.Recursive{Loop: reasoning.ReAct{Protocol: reasoning.ProtocolText}}
	for _, question := range []string{"What is the vault code?", `How many times does the word "fault" appear?`} {
		task := reasoning.Task{Question: question, Document: logbook(), Format: reasoning.Number, Strategy: strategy}
		trace, err := engine.Solve(context.Background(), task)
		fmt.Println(trace)
		if err != nil {
			log.Fatal(err)
		}
		largest := 0
		for step := range trace.All() {
			if step.Kind == reasoning.StepCall {
				largest = max(largest, step.Usage.InputTokens)
			}
		}
		fmt.Printf("The largest prompt had %d tokens.\n\n", largest)
	}
}
