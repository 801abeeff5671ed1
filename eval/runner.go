package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// A runner is one Run of an Experiment.
type runner struct {
	Experiment
	questions   []Question
	strategies  []reasoning.Strategy
	hasClasses  bool // all the questions are a choice among the same labels
	journal     *journal
	bench       *bench // nil without a Judge
	definitions []definition

	notes []string
	// storedKeys has, by today's key, the one under which an earlier release stored a question.
	storedKeys map[string]string

	mu       sync.Mutex
	results  []Result // by question, and then by strategy
	failures int      // in a row
}

// maxFailures is how many runs in a row may fail before an experiment gives up.
const maxFailures = 25

func (r *runner) run(ctx context.Context) (err error) {
	if err := r.prepare(); err != nil {
		return err
	}
	if r.ResultsFile != "" {
		if r.journal, err = openJournal(r.ResultsFile); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, r.journal.close()) }()
		if err := r.recall(); err != nil {
			return err
		}
	}
	r.Engine = watched(r.Engine)
	if err := r.askMissing(ctx); err != nil || r.bench == nil {
		return err
	}
	return r.forEach(ctx, len(r.questions), func(ctx context.Context, i int) error {
		if err := cmp.Or(r.compareReplies(ctx, i), r.bench.checkLabels(ctx, &r.questions[i])); err != nil {
			return fmt.Errorf("eval: stopped at question %s: %w", r.resultsOf(i)[0].ID, err)
		}
		return nil
	})
}

// forEach calls f for each i below n, Parallel at a time, until one fails.
func (r *runner) forEach(ctx context.Context, n int, f func(ctx context.Context, i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(r.Parallel, 4))
	for i := 0; i < n && running.Err() == nil; i++ {
		group.Go(func() error { return f(running, i) })
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}

func (r *runner) resultsOf(question int) []Result {
	return r.results[question*len(r.strategies):][:len(r.strategies)]
}

// prepare checks the experiment, and lays out its results without their outcomes.
func (r *runner) prepare() error {
	if r.Engine == nil || r.Engine.LLM == nil || len(r.Strategies) == 0 || len(r.questions) == 0 || r.Parallel < 0 {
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
	if r.Judge != nil && r.Grade == nil {
		r.bench = newBench(*r.Judge, r.Engine)
		if r.Judge.Pairs && len(r.strategies) < 2 {
			return errors.New("eval: a Judge of Pairs needs two strategies or more")
		}
	}
	r.hasClasses = prompt.ShareClasses(len(r.questions), func(i int) []string { return r.questions[i].Format.Options() })

	for _, name := range r.Strategies {
		r.definitions = append(r.definitions, r.definitionOf(name))
	}
	setup, conditions := r.setupKey(), r.Engine.Conditions()
	results := make([]Result, 0, len(r.questions)*len(r.strategies))
	seen := make(map[string]bool, len(r.questions))
	for i := range r.questions {
		q := &r.questions[i]
		id := cmp.Or(q.ID, strconv.Itoa(i+1))
		switch {
		case seen[id]:
			return fmt.Errorf("eval: two questions have the ID %q; give each its own", id)
		case q.isBlank() || !q.hasKey() && r.Grade == nil && !r.isJudged(q):
			return fmt.Errorf("eval: question %s needs a Text, and an Answer unless there is a Grade function or a Judge", id)
		}
		seen[id] = true
		result := Result{
			ID:       id,
			Model:    conditions.Model,
			Prompts:  conditions.Prompts,
			Key:      q.key(setup),
			Question: q.Text,
			Expected: cmp.Or(q.Answer, describeCalls(q.Calls)),
			HadTools: len(q.Tools)+len(r.Engine.Tools) > 0,
			Scoring:  r.scoringOf(q),
		}
		for column, name := range r.Strategies {
			result.Strategy, result.Definition = name, r.definitions[column].hash
			results = append(results, result)
		}
	}
	r.results = results
	return nil
}

func (r *runner) isJudged(q *Question) bool { return r.bench != nil && q.isOpen() }

func (r *runner) scoringOf(q *Question) Scoring {
	switch {
	case r.isJudged(q) && r.Judge.Pairs:
		return ScoringPair
	case q.Format.Schema() != nil && isObject(q.Answer):
		return ScoringFields
	case r.hasClasses:
		return ScoringClass
	}
	return ""
}

func (r *runner) askMissing(ctx context.Context) error {
	var missing []int
	for i := range r.results {
		if r.results[i].Outcome == "" {
			missing = append(missing, i)
		}
	}
	return r.forEach(ctx, len(missing), func(ctx context.Context, i int) error { return r.ask(ctx, missing[i]) })
}

func (r *runner) ask(ctx context.Context, i int) error {
	result, q := r.results[i], r.questions[i/len(r.strategies)]
	q.ID = result.ID
	task := q.Task()
	class, _ := reasoning.RuleClassifier{}.Classify(ctx, nil, task) // it never fails
	result.Level = class.Level
	task.Strategy = r.strategies[i%len(r.strategies)]
	if r.hasClasses {
		instructions := cmp.Or(task.Instructions, r.Engine.Instructions)
		task.Instructions = prompt.WithClasses(r.Engine.Prompts, instructions, task.Question, task.Format.Options())
	}

	var watch outageWatch
	trace, err := r.Engine.Solve(watch.in(ctx), task)
	result.describe(trace, r.KeepReplies || result.Scoring == ScoringPair)
	if err = watch.failure(ctx, &q, trace, err); err == nil {
		result.Outcome, err = r.grade(ctx, q, trace)
	}
	if err != nil && ctx.Err() != nil {
		return nil //nolint:nilerr // it was interrupted, which says nothing about the strategy
	}
	if err != nil {
		result.Outcome, result.Error = OutcomeError, err.Error()
	}
	return r.record(i, result, trace, err)
}

func (r *runner) grade(ctx context.Context, q Question, trace *reasoning.Trace) (Outcome, error) {
	var right bool
	var err error
	switch checksCalls := q.Calls != nil && r.Grade == nil; {
	case checksCalls && !madeCalls(trace, q.Calls):
	case checksCalls && q.Answer == "" && !r.isJudged(&q):
		right = true
	case r.scoringOf(&q) == ScoringPair:
		return OutcomeReplied, nil
	case r.isJudged(&q) && trace.Text != "": // to say that it does not know may be right
		right, err = r.bench.grade(ctx, &q, trace.Text)
	case trace.Answer == "":
		return OutcomeNoAnswer, nil
	case r.Grade != nil:
		right, err = r.Grade(ctx, q, trace)
	case q.Pattern != nil:
		right = q.Pattern.MatchString(trace.Text)
	default:
		right = q.Accepts(trace.Answer) || q.isWrittenOutIn(trace)
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("eval: the grader failed: %w", err)
	case right:
		return OutcomeRight, nil
	}
	return OutcomeWrong, nil
}

// record keeps a result. Its error ends the experiment.
func (r *runner) record(i int, result Result, trace *reasoning.Trace, failure error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.results[i] = result
	if err := r.journal.add(entry{Result: &result}); err != nil {
		return err
	}
	if r.OnResult != nil {
		r.OnResult(result, trace)
	}
	if failure == nil {
		r.failures = 0
		return nil
	}
	r.failures++
	if r.failures >= maxFailures {
		return fmt.Errorf("eval: stopped after %d failures in a row: %w", maxFailures, failure)
	}
	if isOneOf(failure, llm.ErrAuth, llm.ErrQuota, llm.ErrUnknownModel, llm.ErrUnreachable) {
		return fmt.Errorf("eval: stopped at question %s: %w", result.ID, failure)
	}
	return nil
}

// compareReplies sets each strategy's reply to a question beside that of the baseline.
func (r *runner) compareReplies(ctx context.Context, question int) (err error) {
	results := r.resultsOf(question)
	rival := &results[max(0, slices.Index(r.Strategies, bareCall))]
	if rival.Scoring != ScoringPair || rival.Outcome == OutcomeError {
		return nil
	}
	for i := range results {
		if own := &results[i]; own != rival && own.Outcome != OutcomeError && err == nil {
			own.Rival = rival.Strategy
			own.Preference, err = r.bench.compare(ctx, &r.questions[question], own.Text, rival.Text)
		}
	}
	return err
}
