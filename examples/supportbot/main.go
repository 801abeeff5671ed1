// Supportbot searches a handbook, looks up bills, and makes refunds once a person
// has approved them. main_test.go tests it without a model.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
)

type bot struct {
	engine *reasoning.Engine
	shop   *shop
}

func (b bot) task(question string) reasoning.Task {
	return reasoning.Task{Question: question, Instructions: "You are the support agent of a shop.", Tools: b.shop.tools()}
}

// ask returns a reply or, if a person must decide first, a ticket to keep in a database.
func (b bot) ask(ctx context.Context, question string) (reply string, ticket []byte, err error) {
	return outcome(b.engine.Solve(ctx, b.task(question)))
}

// decide carries on from a ticket. It may run days later, in another process.
func (b bot) decide(ctx context.Context, ticket []byte, decision reasoning.Decision) (reply string, next []byte, err error) {
	var paused reasoning.Trace
	if err := json.Unmarshal(ticket, &paused); err != nil {
		return "", nil, err
	}
	task := b.task(paused.Question)
	task.Resume, task.Decisions = &paused, map[string]reasoning.Decision{}
	for _, request := range paused.Pending {
		task.Decisions[request.ID] = decision
	}
	return outcome(b.engine.Solve(ctx, task))
}

func outcome(trace *reasoning.Trace, err error) (reply string, ticket []byte, _ error) {
	switch {
	case errors.Is(err, reasoning.ErrPaused):
		ticket, err = json.Marshal(trace)
		return fmt.Sprintf("A colleague has to approve %s %s.", trace.Pending[0].Name, trace.Pending[0].Arguments), ticket, err
	case trace.Stop == reasoning.StopQuestion || trace.Stop == reasoning.StopDontKnow:
		return trace.Text, nil, nil // these are for the customer too
	}
	return trace.Text, nil, err
}

func main() {
	ctx, b := context.Background(), bot{&reasoning.Engine{LLM: demo.Model("supportbot")}, newShop()}
	for _, question := range []string{"How long does shipping take?", "What is the amount of invoice INV-377?", "Please refund invoice INV-204."} {
		fmt.Println(">", question)
		reply, ticket, err := b.ask(ctx, question)
		decision := reasoning.DecisionDeny // this stands in for the colleague
		if strings.Contains(question, "refund") {
			decision = reasoning.DecisionAllow
		}
		for ; ticket != nil && err == nil; reply, ticket, err = b.decide(ctx, ticket, decision) {
			fmt.Println(demo.Safe(reply), "Decision:", decision)
		}
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(demo.Safe(reply))
	}
	fmt.Println("Refunds made:", len(b.shop.refunds))
}
