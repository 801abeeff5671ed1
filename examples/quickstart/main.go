// Quickstart puts a question through the Engine, and prints the trace and the answer.
//
//	scripts/with-local-model go run ./examples/quickstart "What is 15% of 240?"
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
)

func main() {
	question := cmp.Or(strings.Join(os.Args[1:], " "),
		"A baker makes 7 trays of 12 rolls and sells 59 of them. How many rolls are left?")

	// In your program: openai.New(…) or ollama.New(…).
	engine := &reasoning.Engine{LLM: demo.Model("quickstart")}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	trace, err := engine.Ask(ctx, question)
	stop()

	fmt.Println(trace) // never nil: after an error it holds the work so far
	fmt.Printf("\n%s\n", demo.Safe(trace.Text))
	if err != nil {
		os.Exit(1) // the trace has said why
	}
}
