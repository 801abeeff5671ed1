// Streaming holds a chat of two turns. It prints the model's working as it is
// written, apart from the final reply.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
	"github.com/reasoning/reasoning/llm"
)

func main() {
	engine := &reasoning.Engine{LLM: demo.Model("streaming")}

	var history []llm.Message
	for _, question := range []string{
		"A train covers 180 km in 3 hours. What is its speed in km per hour?",
		"How many km does it cover in 5 hours at that speed?",
	} {
		fmt.Println(">", question)
		var last reasoning.EventKind
		for event, err := range engine.Stream(context.Background(), reasoning.Task{Question: question, History: history}) {
			if err != nil {
				log.Fatal(err)
			}
			switch event.Kind {
			case reasoning.EventDraft, reasoning.EventText:
				if event.Kind != last {
					fmt.Printf("\n[%s] ", event.Kind)
				}
				fmt.Print(demo.Safe(event.Text))
				last = event.Kind
			case reasoning.EventDone:
				fmt.Printf("\n(%v)\n\n", event.Trace.Usage)
				history = event.Trace.Messages
			}
		}
	}
}
