// Command table rebuilds the comparison of docs/figures.md from the results that compare has
// kept. It needs no model and no questions.
//
//	table [-on STRATEGY] [-source PREFIX] [-without PREFIX] [-beside STRATEGY] [-plot FILE] [RESULTS]
//	table -confidence OUTCOMES
package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/scripts/internal/jsonl"
	"github.com/reasoning/reasoning/scripts/internal/outcomes"
)

// captions has the rows of the table, in order. Those with a dagger were measured with programs in Python.
var captions = []struct{ strategy, text string }{
	{"bare", "the bare call"},
	{"cot", "one chain of thought"},
	{"program", "one program"},
	{"program-python", "one program†"},
	{"react", "ReAct"},
	{"auto", "auto"},
	{"auto-arithmetic", "auto without a sandbox"},
	{"auto-one-call", "auto with a budget of one call"},
	{"careful", "auto with HighStakes†"},
	{"consistency", "a vote of up to 5 chains"},
	{"think", "thinking when needed†"},
	{"think-after-2", "the same, after 2 attempts†"},
	{"thinking", "always thinking"},
	{"dspy-plan", "DSPy, ChainOfThought with its default plan"},
	{"dspy-cot", "DSPy, ChainOfThought"},
	{"dspy-vote", "DSPy, majority of 5"},
	{"dspy-program", "DSPy, ProgramOfThought"},
	{"dspy-react", "DSPy, ReAct"},
	{"dspy-react-native", "DSPy, ReAct with native calls"},
	{"agent-reasoning-cot", "agent-reasoning, cot"},
	{"agent-reasoning-vote", "agent-reasoning, vote of 5"},
}

func main() {
	log.SetFlags(0)
	on := flag.String("on", "bare", "use the questions that this strategy was asked")
	source := flag.String("source", "", "and of those, only the IDs that start so, such as gsm8k")
	without := flag.String("without", "", "but not those that start so")
	beside := flag.String("beside", "bare", "give paired differences from this strategy")
	plotFile := flag.String("plot", "", "an SVG file for accuracy against tokens")
	confidence := flag.String("confidence", "", "print the tables of this file of outcomes, such as compare/labels.jsonl.gz")
	flag.Parse()
	if *confidence != "" {
		runs, err := jsonl.Read[outcomes.Run](*confidence)
		if err != nil {
			log.Fatal(err)
		}
		outcomes.NewTable(runs).WriteAll(os.Stdout)
		return
	}

	results, err := eval.LoadResults(cmp.Or(flag.Arg(0), "compare/results.jsonl"))
	if err != nil {
		log.Fatal(err)
	}
	results = slices.DeleteFunc(results, func(r eval.Result) bool { return !strings.HasPrefix(r.ID, *source) })
	if *without != "" {
		results = slices.DeleteFunc(results, func(r eval.Result) bool { return strings.HasPrefix(r.ID, *without) })
	}
	results = onQuestionsOf(*on, results)
	if !slices.ContainsFunc(results, func(r eval.Result) bool { return r.Strategy == *beside }) {
		log.Fatalf("%s and %s have no results for the same questions; check -on, -beside and -source", *on, *beside)
	}
	report := eval.Summarize(results)
	writeTable(os.Stdout, report, *beside)
	if *plotFile != "" {
		if err := writePlot(*plotFile, report); err != nil {
			log.Fatal(err)
		}
	}
}

// onQuestionsOf returns the results for the questions of one strategy, from those strategies
// that were asked them all.
func onQuestionsOf(strategy string, results []eval.Result) []eval.Result {
	asked := map[string]bool{}
	for _, r := range results {
		if r.Strategy == strategy {
			asked[r.ID] = true
		}
	}
	var shared []eval.Result
	counts := map[string]int{}
	for _, r := range results {
		if asked[r.ID] {
			shared = append(shared, r)
			counts[r.Strategy]++
		}
	}
	return slices.DeleteFunc(shared, func(r eval.Result) bool { return counts[r.Strategy] < len(asked) })
}

func writeTable(w io.Writer, report *eval.Report, beside string) {
	fmt.Fprintf(w, "| %d questions | Right | Points above `%s` | Calls | Tokens in + out | Waiting |\n", report.Questions, beside)
	fmt.Fprintln(w, "|---|---|---|---|---|---|")
	for _, caption := range captions {
		s := report.Summary(caption.strategy)
		if s.Questions == 0 {
			continue
		}
		mean := func(sum int) float64 { return float64(sum) / float64(s.Questions) }
		fmt.Fprintf(w, "| %s | %d, %.0f%% | %s | %.1f | %.0f + %.0f | %.1f s |\n",
			caption.text, s.Right, 100*s.Accuracy, gain(report, s.Strategy, beside),
			mean(s.Usage.Calls), mean(s.Usage.InputTokens), mean(s.Usage.OutputTokens), meanWait(report, s.Strategy))
	}
}

// gain describes how far one strategy is above another, with the paired interval.
func gain(report *eval.Report, strategy, over string) string {
	for _, d := range report.Differences {
		switch {
		case d.A == strategy && d.B == over:
			return inPoints(d.Difference, d.Interval.Low, d.Interval.High)
		case d.A == over && d.B == strategy:
			return inPoints(-d.Difference, -d.Interval.High, -d.Interval.Low)
		}
	}
	return ""
}

func inPoints(difference, low, high float64) string {
	text := fmt.Sprintf("%+.0f (%+.0f to %+.0f)", 100*difference, 100*low, 100*high)
	return strings.NewReplacer("+0", "0", "-0", "0", "-", "−").Replace(text)
}

func meanWait(report *eval.Report, strategy string) (seconds float64) {
	for _, r := range report.Results {
		if r.Strategy == strategy {
			seconds += r.Duration.Seconds()
		}
	}
	return seconds / float64(report.Summary(strategy).Questions)
}
