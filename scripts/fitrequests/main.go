// Command fitrequests fits the weights with which internal/classify tells problems from
// other requests, and prints how the Engine routes the requests that it held out.
// docs/routing.md has the data and the results.
//
//	fitrequests [-fit] [-misses] FOLDER
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
)

var (
	fitFlag = flag.Bool("fit", false, "write ../internal/classify/weights.tsv anew; run again without it for the figures")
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
	if err := os.WriteFile("../internal/classify/weights.tsv", formatWeights(fit(sources)), 0o600); err != nil {
		log.Fatal(err)
	}
}

func report(sources []source) {
	fmt.Println("| Requests | Number | One call | Sent unchanged | Reply whole | To a reasoning strategy |")
	fmt.Println("|---|---|---|---|---|---|")
	var wrong []string
	for _, s := range sources {
		examples := s.half(*tuning)
		if len(examples) == 0 || !s.reported {
			continue
		}
		counts := make([]int, 4)
		for _, e := range examples {
			r := route(e)
			for i, holds := range []bool{r.oneCall, r.unchanged, r.whole, r.reasons} {
				if holds {
					counts[i]++
				}
			}
			if r.reasons != s.problems || !s.problems && !r.whole {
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
	strategy                           string
	oneCall, unchanged, whole, reasons bool
}

// route has an Engine with its defaults solve a request, on a model that gives the good reply.
func route(e example) routed {
	reply := e.Reply
	if reply == "" {
		reply = "The answer is 1."
	}
	fake := llmtest.New(nil).Always("*", llmtest.Text(reply))
	trace, err := (&reasoning.Engine{LLM: fake}).Ask(context.Background(), e.Request)
	sent := fake.Requests()
	return routed{
		strategy:  trace.Strategy,
		oneCall:   len(sent) == 1,
		unchanged: len(sent) == 1 && len(sent[0].Messages) == 1 && sent[0].Messages[0].Content == e.Request,
		whole:     err == nil && trace.Text == strings.TrimSpace(reply),
		reasons:   !slices.Contains([]string{"bare", "direct"}, trace.Strategy),
	}
}
