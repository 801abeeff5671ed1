// Command fitrequests fits the weights with which internal/classify tells problems from other requests,
// and computable ones from the rest, and prints how the Engine routes the requests that it held out.
// docs/figures.md has the data and the results.
//
//	fitrequests [-fit] [-misses] FOLDER
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/classify"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/tools/js"
)

var (
	fitFlag = flag.Bool("fit", false, "write the weights in ../internal/classify anew; run again without it for the figures")
	tuning  = flag.Bool("tune", false, "route the half that is for fitting and tuning, and not the other")
	misses  = flag.Bool("misses", false, "list the requests that go the wrong way")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: fitrequests [-fit] [-tune] [-misses] FOLDER")
	}
	sources, err := loadSources(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	if !*fitFlag {
		report(sources)
		return
	}
	if err := fitAll(sources); err != nil {
		log.Fatal(err)
	}
}

func fitAll(sources []source) error {
	write := func(name string, weights map[string]float64) error {
		return os.WriteFile("../internal/classify/"+name+".tsv", formatWeights(weights), 0o600)
	}
	plain := slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return s.forPrograms })
	problem := fit(plain, inProse, classify.Request.Features)

	// A problem that is in both written files counts as computable.
	sources = slices.Clone(sources)
	for i, s := range sources {
		sources[i].examples = slices.DeleteFunc(slices.Clone(s.examples), func(e example) bool {
			return s.kind == inProse && strings.Contains(writtenComputable, e.Request+"\n")
		})
	}
	screen := fit(sources, inProse, classify.Request.FeaturesWithShape)
	problems := slices.DeleteFunc(sources, func(s source) bool { return s.kind == freeReply })
	computable := fit(problems, byProgram, classify.Request.FeaturesWithShape)
	return errors.Join(
		write("problem", problem), write("screen", screen), write("computable", computable), write("working", fitWorking(problems)))
}

// fitWorking tells the last sentences that ask to see the working from those of other problems.
func fitWorking(problems []source) map[string]float64 {
	sources := []source{
		{kind: inProse, weight: 12, examples: linesOf(asksForWorking)},
		{weight: 12, examples: linesOf(asksForAnswer)},
	}
	for _, s := range problems {
		s.kind = freeReply // which here is the lower class
		sources = append(sources, s)
	}
	return fit(sources, inProse, classify.Request.FeaturesOfClosing)
}

func report(sources []source) {
	fmt.Println("| Requests | Number | One call | Sent unchanged | Reply whole | To a reasoning strategy | To a program |")
	fmt.Println("|---|---|---|---|---|---|---|")
	var wrong []string
	for _, s := range sources {
		examples := s.half(*tuning)
		if len(examples) == 0 || !s.reported {
			continue
		}
		counts := make([]int, 5)
		for _, e := range examples {
			r := route(e)
			for i, holds := range []bool{r.oneCall, r.unchanged, r.whole, r.reasons, r.computes} {
				if holds {
					counts[i]++
				}
			}
			if r.reasons != (s.kind != freeReply) || r.computes != (s.kind == byProgram) || s.kind == freeReply && !r.whole {
				wrong = append(wrong, fmt.Sprintf("%s %d → %s: %.160q", s.name, e.line, r.strategy, e.Request))
			}
		}
		fmt.Printf("| %s | %d |", s.name, len(examples))
		for _, n := range counts {
			fmt.Printf(" %.1f%% |", 100*float64(n)/float64(len(examples)))
		}
		fmt.Println()
	}
	if *misses {
		fmt.Println(strings.Join(wrong, "\n"))
	}
}

type routed struct {
	strategy                                     string
	oneCall, unchanged, whole, reasons, computes bool
}

// route has an Engine with a sandbox solve a request, on a model that gives the good reply.
func route(e example) routed {
	reply := e.Reply
	if reply == "" {
		reply = "The answer is 1."
	}
	fake := llmtest.New(nil).Always("program", llmtest.Text("answer = 1")).Always("*", llmtest.Text(reply))
	trace, err := (&reasoning.Engine{LLM: fake, Sandbox: js.Sandbox{}}).Ask(context.Background(), e.Request)
	sent := fake.Requests()
	return routed{
		strategy:  trace.Strategy,
		oneCall:   len(sent) == 1,
		unchanged: len(sent) == 1 && len(sent[0].Messages) == 1 && sent[0].Messages[0].Content == e.Request,
		whole:     err == nil && trace.Text == strings.TrimSpace(reply),
		computes:  trace.Strategy == "program",
		reasons:   !slices.Contains([]string{"bare", "direct"}, trace.Strategy),
	}
}
