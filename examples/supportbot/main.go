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

// customer has one turn on each line. The last asks for what the second has said.
const customer = `Hello, I have a few questions today.
Before I forget: the door code for deliveries to my flat is 4471.
How long does shipping take?
Is shipping free?
What is the amount of invoice INV-377?
And of invoice INV-204?
Which of the two is higher?
Do you sell a kettle?
What does it cost again?
How long is the warranty?
Does the warranty cover a kettle that I have dropped?
Search the catalogue for a lamp, please.
What do the lamp and the kettle cost together?
Can I return goods that I do not like?
Who pays for a return?
Please refund invoice INV-204.
How soon does the money from a refund arrive?
Thank you, that was quick.
Which ways of payment do you take?
Do you sell a toaster?
Do you sell a blanket?
Is gift wrapping possible?
Write one line for a birthday card to go with the blanket.
Now say that in French.
What are your opening hours?
What is the amount of invoice INV-512?
Can I cancel an order?
Do you sell a mug?
How much did you pay back to me today?
Last of all, which door code should the courier use?`

func main() {
	ctx := context.Background()
	b := newBot(demo.Model("supportbot"), newShop(), os.Stdout)
	var c reasoning.Conversation
	for question := range strings.SplitSeq(customer, "\n") {
		fmt.Println("\n>", question)
		err := b.answer(ctx, &c, question)
		for err == nil && c.Open != nil {
			decision := reasoning.DecisionDeny // this stands in for a colleague
			if strings.Contains(question, "Please refund") {
				decision = reasoning.DecisionAllow
			}
			fmt.Printf("(a colleague decides on %s: %s)\n", c.Open.Pending[0].Name, decision)
			err = b.decide(ctx, &c, decision)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("\nRefunds made:", len(b.shop.refunds))
}
