// Command compare measures the strategies on a real model, beside other libraries.
// docs/figures.md has the method and the results.
//
//	compare -tasks FOLDER -out FOLDER [flags] [SET...]
//
// The sets are baseline, words, chains and bfcl, and if they are named, those of trials in sets.go
// or one of confidence.go.
// Every reply is kept in the folder as it comes, so a second run asks the model only what is new.
package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/connect"
	"github.com/reasoning/reasoning/scripts/internal/kept"
)

var (
	tasks       = flag.String("tasks", "", "the folder of public questions; see docs/corpus.md")
	humanEval   = flag.String("humaneval", "", "the file of HumanEval, for the set code")
	effort      = flag.String("effort", "", "how long the model thinks, such as none")
	chainPrompt = flag.String("cot", "", "a prompt to try in place of the default chain of thought")
	maxReply    = flag.Int("max-reply-tokens", 0, "the most tokens in one reply")
	maxThinking = flag.Int("max-thinking-tokens", 4096, "the same, for a strategy that turns thinking on")
	arithmetic  = flag.Bool("arithmetic", false, "give the Engine no sandbox")
	oneCall     = flag.Bool("one-call", false, "give each question a budget of one call")
	out         = flag.String("out", "", "the folder for replies and traces")
	tune        = flag.Bool("tune", false, "use the questions for tuning, and not those for reporting")
	limit       = flag.Int("limit", 60, "the most questions of a set")
	parallel    = flag.Int("parallel", 8, "how many calls the server gets at a time")
	resultsFile = flag.String("results", "", "replay the set, and put its results in this file for ../table")
	toolToCall  = flag.String("call", "", "for peers.py: call this tool of the set freight with the JSON that follows")
	only        = flag.String("only", "", "run just these strategies")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if *toolToCall != "" {
		return callTool(ctx, *toolToCall, flag.Arg(0))
	}
	server, _ := connect.Server{}.FromEnvironment()
	if *tasks == "" || *out == "" || server.Model == "" {
		return errors.New("compare needs -tasks, -out, and a model in REASONING_MODEL")
	}
	if *parallel < 1 {
		return errors.New("-parallel must be 1 or more")
	}
	svampFile := filepath.Join(*tasks, "svamp.jsonl")
	svamp, err := eval.Load(svampFile, eval.ReadOptions{})
	if err != nil {
		return err
	}
	if len(svamp) < 1000 {
		return fmt.Errorf("%s has %d questions, and SVAMP has 1000", svampFile, len(svamp))
	}
	mixed, err := mixedQuestions(*tasks, *tune, *limit)
	if err != nil {
		return err
	}
	server.Timeout = -1 // in a full batch on two cores, a long reply takes half an hour
	model, err := openReplies(filepath.Join(*out, "replies.jsonl"), server.Client())
	if err != nil {
		return err
	}
	defer model.file.Close()
	all := sets(svamp, mixed, *tune)
	for _, name := range flag.Args() {
		if load, isTrial := trials[name]; isTrial {
			trial, err := load()
			if err != nil {
				return err
			}
			all = append(all, trial)
		}
		if load, isTrial := confidenceTrials[name]; isTrial {
			trial, err := load(engine(model))
			if err != nil {
				return err
			}
			return trial.measure(ctx)
		}
	}
	for _, s := range all {
		s.questions = s.questions[:max(0, min(*limit, len(s.questions)))]
		s.strategies = slices.DeleteFunc(s.strategies, func(name string) bool { return !isChosen(name) })
		if len(s.strategies) == 0 || !isNamed(s.name) {
			continue
		}
		if err := s.measure(ctx, model); err != nil {
			return err
		}
	}
	if isNamed("bfcl") {
		return measureBFCL(ctx, model)
	}
	return nil
}

func isNamed(set string) bool { return flag.NArg() == 0 || slices.Contains(flag.Args(), set) }

func isChosen(strategy string) bool {
	return *only == "" || slices.Contains(strings.Split(*only, ","), strategy)
}

func (s set) measure(ctx context.Context, model *replies) error {
	if err := s.writeQuestions(); err != nil {
		return err
	}
	var results []eval.Result
	var saveErr error
	agreed := agreements{}
	e := engine(model)
	maps.Copy(e.Strategies, s.own)
	experiment := eval.Experiment{Engine: e, Strategies: s.strategies, Grade: s.grade, Parallel: *parallel}
	experiment.OnResult = func(r eval.Result, trace *reasoning.Trace) {
		results = append(results, r)
		agreed.add(r, trace)
		saveErr = errors.Join(saveErr, trace.Save(filepath.Join(*out, "traces", s.name, r.Strategy+"-"+r.ID+".json")))
		log.Printf("%s %s %s: %s, %q for %q", s.name, r.Strategy, r.ID, r.Outcome, r.Answer, r.Expected)
	}
	if _, err := experiment.Run(ctx, s.questions); err != nil || saveErr != nil {
		return errors.Join(err, saveErr)
	}
	slices.SortStableFunc(results, func(a, b eval.Result) int {
		return slices.Index(s.strategies, a.Strategy) - slices.Index(s.strategies, b.Strategy)
	})
	report := eval.Summarize(results)
	var page bytes.Buffer
	if err := cmp.Or(report.WriteHTML(&page), os.WriteFile(filepath.Join(*out, s.name+".html"), page.Bytes(), 0o600)); err != nil {
		return err
	}
	fmt.Printf("== %s: %d questions\n\n%v\n\n", s.name, len(s.questions), report)
	if s.name == "baseline" {
		agreed.print()
	}
	if *resultsFile == "" {
		return nil
	}
	for i := range results {
		if *arithmetic {
			results[i].Strategy += "-arithmetic"
		}
		if *oneCall {
			results[i].Strategy += "-one-call"
		}
	}
	theirs, err := s.gradePeers(ctx)
	if err != nil {
		return err
	}
	return kept.Add(*resultsFile, append(results, theirs...))
}
