// Triage gives each support message a team and a calibrated probability, in one short call. It
// sends the doubtful ones to a person, so that at most 10% of the others go to the wrong team.
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
)

// labelled has a team and a message on each line. They are model-written and model-labelled.
//
//go:embed labelled.tsv
var labelled string

var inbox = []string{
	"You took the money for my order twice.",
	"The courier says it was delivered, but nothing is here.",
	"I can't sign in since I changed my phone.",
	"The blender came with a cracked jar. Can I swap it?",
	"Something is wrong with my last one, please call me.",
}

func main() {
	ctx := context.Background()
	engine := &reasoning.Engine{
		LLM:          demo.Model("triage"),
		Instructions: "Choose the team for a customer's message to a web shop: billing, delivery, returns, account, website.",
		Format:       reasoning.OneOf("billing", "delivery", "returns", "account", "website"),
	}
	if err := measure(ctx, engine); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Below %.2f, a person decides.\n", engine.MinConfidence)

	for _, message := range inbox {
		trace, err := engine.Ask(ctx, message)
		team := trace.Answer
		if errors.Is(err, reasoning.ErrUnsure) {
			team = "a person"
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%-8s  %.2f  %s\n", team, trace.Confidence.Value, message)
	}
}

// measure gives the engine a calibration and a threshold. A service does that once, and stores them.
func measure(ctx context.Context, engine *reasoning.Engine) error {
	var outcomes []reasoning.Graded
	for line := range strings.Lines(labelled) {
		team, message, _ := strings.Cut(strings.TrimSpace(line), "\t")
		trace, err := engine.Ask(ctx, message)
		if err != nil {
			return err
		}
		outcomes = append(outcomes, reasoning.Graded{Confidence: trace.Confidence, Right: trace.Answer == team})
	}

	// A guarantee must rest on other rows than the calibration does.
	toFit, toTest := outcomes[:len(outcomes)/3], outcomes[len(outcomes)/3:]
	calibration, err := reasoning.FitCalibration(toFit)
	if err != nil {
		return err
	}
	for i := range toTest {
		toTest[i].Confidence = calibration.Apply(toTest[i].Confidence)
	}
	calibration.Conditions = engine.Conditions()
	engine.Calibration = calibration
	engine.MinConfidence, err = reasoning.Guarantee(toTest, 0.1, 0.1)
	return err
}
