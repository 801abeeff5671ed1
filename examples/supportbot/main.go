// Supportbot holds a chat with a shop's customer. It cites a handbook, searches
// a catalogue, looks up bills, and makes refunds once a person has approved them.
// bot_test.go tests it without a model.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
)

// customer has one turn on each line. The last asks for what the first has said.
const customer = `Hello. The door code for deliveries to my flat is 4471.
How long does shipping take?
What is the amount of invoice INV-377?
Do you sell a kettle?
Please refund invoice INV-204.
Does the warranty cover a kettle that I have dropped?
Last of all, which door code should the courier use?`

func main() {
	ctx := context.Background()
	b := newBot(demo.Model("supportbot"), newShop(), os.Stdout)
	var c chat
	for question := range strings.SplitSeq(customer, "\n") {
		fmt.Println("\n>", question)
		err := b.answer(ctx, &c, question)
		for err == nil && c.Paused != nil {
			decision := reasoning.DecisionDeny // this stands in for a colleague
			if strings.Contains(question, "Please refund") {
				decision = reasoning.DecisionAllow
			}
			fmt.Printf("(a colleague decides on %s: %s)\n", c.Paused.Pending[0].Name, decision)
			err = b.decide(ctx, &c, decision)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("\nRefunds made:", len(b.shop.refunds))
}
