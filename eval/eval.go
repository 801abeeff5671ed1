// Package eval measures which strategy pays on your own questions.
//
// An [Experiment] runs named strategies over labelled questions, and its [Report] has
// accuracy with intervals, what each strategy costs, how far its confidence can be
// trusted, and a recommendation:
//
//	questions, err := eval.Load("questions.csv", eval.ReadOptions{})
//	experiment := eval.Experiment{Engine: engine, Strategies: []string{"direct", "cot", "consistency"}}
//	report, err := experiment.Run(ctx, questions)
//	fmt.Println(report)
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// A Question is a task with its right answer.
type Question struct {
	// ID tells questions apart. Default: its position, counted from 1.
	ID   string
	Text string
	// Answer is the right one, and Also lists others that count as right.
	Answer string
	Also   []string

	// Format, Document and Tools are as in a [reasoning.Task].
	Format   reasoning.Format
	Document string
	Tools    []reasoning.Tool
}

func (q Question) task() reasoning.Task {
	return reasoning.Task{Question: q.Text, Format: q.Format, Document: q.Document, Tools: q.Tools}
}

// An Experiment compares strategies. Engine and Strategies are required.
type Experiment struct {
	Engine *reasoning.Engine
	// Strategies are names that the Engine knows.
	Strategies []string
	// Grade judges each run that has an answer, and is called concurrently. Its error
	// counts as the run's. Default: [Question.Accepts].
	Grade func(ctx context.Context, q Question, trace *reasoning.Trace) (right bool, err error)
	// Parallel is how many runs go on at once. Default 4.
	Parallel int

	// ResultsFile, if set, gets each result as it comes. A later Run with the same file
	// asks only what is missing or ended in an error. Results are used again only for
	// the same question, answer, model, Engine settings and Setup, and none is removed.
	// An experiment that was begun with older defaults goes on with them, unless
	// Engine.Defaults is set.
	ResultsFile string
	// Setup stands for what else the results depend on, such as your own strategies,
	// prompts and grader. Change it when they change.
	Setup string

	// OnResult is told of each result, one at a time. For a result from the file, the
	// trace is nil.
	OnResult func(Result, *reasoning.Trace)
}

// Run puts each question to each strategy. It stops early if ctx ends, or on an error
// that every further run would share, such as a bad key. Then the report of what was
// done comes with the error; it is never nil.
func (x Experiment) Run(ctx context.Context, questions []Question) (*Report, error) {
	r := &runner{Experiment: x}
	err := r.run(ctx, questions)
	done := slices.DeleteFunc(r.results, func(r Result) bool { return r.Outcome == "" })
	report := Summarize(done)
	if len(done) < len(r.results) {
		report.Recommendation = Recommendation{Best: report.Recommendation.Best, TooFew: true, Why: "The experiment is unfinished, so nothing is recommended."}
	}
	return report, err
}

// A runner is one Run of an Experiment.
type runner struct {
	Experiment
	strategies []reasoning.Strategy
	journal    *journal

	mu       sync.Mutex
	results  []Result // by question, and then by strategy
	failures int      // in a row
}

// maxFailures is how many runs in a row may fail before an experiment gives up.
const maxFailures = 25

func (r *runner) run(ctx context.Context, questions []Question) (err error) {
	if err := r.prepare(questions); err != nil {
		return err
	}
	if r.ResultsFile != "" {
		if r.journal, err = openJournal(r.ResultsFile); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, r.journal.close()) }()
		r.keepDefaultsOfFile(questions)
		if err := r.recall(); err != nil {
			return err
		}
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(r.Parallel, 4))
	var level reasoning.Level
	for i := 0; i < len(r.results) && running.Err() == nil; i++ {
		q := &questions[i/len(r.strategies)]
		if i%len(r.strategies) == 0 {
			level = ""
		}
		if r.results[i].Outcome == "" {
			if level == "" {
				class, _ := reasoning.RuleClassifier{}.Classify(ctx, nil, q.task()) // it never fails
				level = class.Level
			}
			r.results[i].Level = level
			group.Go(func() error { return r.ask(running, i, *q) })
		}
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}

// prepare checks the experiment, and lays out its results without their outcomes.
func (r *runner) prepare(questions []Question) error {
	if r.Engine == nil || r.Engine.LLM == nil || len(r.Strategies) == 0 || len(questions) == 0 || r.Parallel < 0 {
		return errors.New("eval: an Experiment needs an Engine with an LLM, Strategies, questions, and a Parallel that is not negative")
	}
	for i, name := range r.Strategies {
		s, err := r.Engine.Strategy(name)
		if err != nil {
			return err
		}
		if slices.Contains(r.Strategies[:i], name) {
			return fmt.Errorf("eval: strategy %q is listed twice; remove one", name)
		}
		r.strategies = append(r.strategies, s)
	}
	setup := r.setupAt(r.defaultsVersion())
	results, seen := make([]Result, 0, len(questions)*len(r.strategies)), make(map[string]bool, len(questions))
	for i, q := range questions {
		id := cmp.Or(q.ID, strconv.Itoa(i+1))
		switch {
		case seen[id]:
			return fmt.Errorf("eval: two questions have the ID %q; give each its own", id)
		case strings.TrimSpace(q.Text) == "" || q.Answer == "" && r.Grade == nil:
			return fmt.Errorf("eval: question %s needs a Text, and an Answer unless there is a Grade function", id)
		}
		seen[id] = true
		key := q.key(setup)
		for _, name := range r.Strategies {
			results = append(results, Result{
				ID:       id,
				Strategy: name,
				Model:    llm.ModelName(r.Engine.LLM),
				Key:      key,
				Question: q.Text,
				Expected: q.Answer,
				HadTools: len(q.Tools)+len(r.Engine.Tools) > 0,
			})
		}
	}
	r.results = results
	return nil
}

// recall takes results from the file. They go by their keys, so that adding a row to
// the questions, which renumbers the rest, costs one row.
func (r *runner) recall() error {
	open := map[string][]int{} // the first result of each question with this key
	for i := 0; i < len(r.results); i += len(r.strategies) {
		open[r.results[i].Key] = append(open[r.results[i].Key], i)
	}
	used := map[[2]string]int{} // only for the keys of questions that repeat
	return r.journal.read(func(old Result) {
		firsts, column := open[old.Key], slices.Index(r.Strategies, old.Strategy)
		n := used[[2]string{old.Key, old.Strategy}]
		if old.Outcome == OutcomeError || column < 0 || n >= len(firsts) || r.results[firsts[n]+column].Outcome != "" {
			return
		}
		if len(firsts) > 1 {
			used[[2]string{old.Key, old.Strategy}]++
		}
		slot := &r.results[firsts[n]+column]
		old.ID, old.Strategy, old.Key, old.Question, old.Expected = slot.ID, slot.Strategy, slot.Key, slot.Question, slot.Expected
		old.Model = slot.Model // the key covers it
		*slot = old
		if r.OnResult != nil {
			r.OnResult(old, nil)
		}
	})
}

func (r *runner) ask(ctx context.Context, i int, q Question) error {
	result, task := r.results[i], q.task()
	q.ID, task.Strategy = result.ID, r.strategies[i%len(r.strategies)]
	trace, err := r.Engine.Solve(ctx, task)
	if err = result.fill(ctx, r.Grade, q, trace, err); err != nil && ctx.Err() != nil {
		return nil // interrupted, which says nothing about the strategy
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.results[i] = result
	if r.journal != nil {
		if err := r.journal.add(result); err != nil {
			return err
		}
	}
	if r.OnResult != nil {
		r.OnResult(result, trace)
	}
	if r.failures++; err == nil {
		r.failures = 0
	}
	if r.failures >= maxFailures {
		return fmt.Errorf("eval: stopped after %d failures in a row: %w", maxFailures, err)
	}
	for _, shared := range []error{llm.ErrAuth, llm.ErrQuota, llm.ErrUnknownModel, llm.ErrUnreachable} {
		if errors.Is(err, shared) {
			return fmt.Errorf("eval: stopped at question %s: %w", result.ID, err)
		}
	}
	return nil
}
