// Package tune makes an Engine better at one task, or cheaper, from rows of that task.
//
// A [Tuner] tries examples, then instructions, then strategies, and keeps each change only
// if it wins on validation rows. It ends with a paired test on rows that it never saw:
//
//	splits, err := tune.Split(questions, tune.SplitOptions{})
//	report, err := tune.Tuner{Engine: engine, Dir: "tuning"}.Run(ctx, splits)
//	if report.Tuning != nil {
//		report.Tuning.Apply(engine)
//	}
//
// [Tuner.RunForCost] looks for a cheaper way to the same answers.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/llm"
)

// A Tuner searches for a [Tuning]. Only Engine is required, and it is not changed.
type Tuner struct {
	// Engine finds the nearest examples with its Embeddings, if it has any.
	Engine *reasoning.Engine
	// Strategies are the names to choose from, and the first is the one to begin with.
	// Default: direct and cot for class labels, and otherwise auto, direct, cot and consistency.
	Strategies []string
	// ExampleCounts are the numbers of nearest examples to try, in order, until one loses to that
	// before it. Default: 8, 16 and 32 for class labels, and otherwise 2, 4 and 8. Empty
	// and not nil: none.
	ExampleCounts []int
	// NoClassifier leaves out the local [Classifier], which is otherwise tried for class labels.
	NoClassifier bool
	// MaxRewrites is the most times that the instructions are rewritten. Default 8; negative: none.
	MaxRewrites int
	// PromptNames are prompts of the Engine, such as "cot", to rewrite in turn with the instructions.
	PromptNames []string
	// Rewriter and RewriterModel choose the model that reads failures and rewrites. A stronger
	// one does it better. Default: the Engine's.
	Rewriter      llm.LLM
	RewriterModel string

	// Grade and Judge are as in an [eval.Experiment]. A Judge must not be one of Pairs.
	Grade func(ctx context.Context, q eval.Question, trace *reasoning.Trace) (right bool, err error)
	Judge *eval.Judge

	// MaxError, if set, asks for an [eval.Promise] on the test rows. Unless one call has a
	// probability, the tuned strategy is then a vote. Risk is that of the guarantee. Default 0.1.
	MaxError, Risk float64

	Budget Budget
	// Parallel is how many runs go on at once. Default 4.
	Parallel int
	// Dir, if set, gets each result as it comes, so that another Run goes on from where
	// this one stopped. Setup is as in an [eval.Experiment].
	Dir, Setup string

	// OnProgress is called after each run, and OnTrial after each trial, one at a time.
	OnProgress func(trial string, done, total int)
	OnTrial    func(Trial)
}

// Run tunes on the rows for training and validation, and tests on the rest. The Report is
// never nil, and beside an error it has the trials so far.
func (t Tuner) Run(ctx context.Context, splits Splits) (*Report, error) {
	s := &search{Tuner: t, splits: splits, report: &Report{}}
	err := s.run(ctx)
	s.report.Usage = s.meter.total()
	return s.report, err
}

// A search is one Run of a Tuner.
type search struct {
	Tuner
	splits     Splits
	hasClasses bool
	meter      meter
	report     *Report

	untuned, best candidate
}

// A candidate is a tuning with its results on the validation rows.
type candidate struct {
	tuning    Tuning
	strategy  string
	results   []eval.Result
	showsRows bool // its examples are the training rows as they are
}

func (s *search) run(ctx context.Context) error {
	if err := s.prepare(); err != nil {
		return err
	}
	if err := s.checkEmbeddings(ctx); err != nil {
		return err
	}
	if err := s.measureUntuned(ctx); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{s.tryExamples, s.tryWorkedExamples, s.tryRewrites, s.tryStrategies} {
		if s.isPerfect() {
			break
		}
		err := step(ctx)
		if errors.Is(err, errSpent) {
			s.note(Trial{Name: "the search ends", Verdict: "the rest of the budget is for the test"})
			break
		}
		if err != nil {
			return err
		}
	}
	if err := s.tryClassifier(ctx); err != nil {
		return err
	}
	if countRight(s.best.results) <= countRight(s.untuned.results) {
		return nil
	}
	return s.test(ctx)
}

func (s *search) prepare() error {
	switch {
	case s.Engine == nil || s.Engine.LLM == nil:
		return errors.New("tune: a Tuner needs an Engine with an LLM")
	case s.Judge != nil && s.Judge.Pairs:
		return errors.New("tune: a Judge of Pairs gives no score to tune by; grade with a rubric or references")
	case !(s.MaxError >= 0 && s.MaxError < 1 && s.Risk >= 0 && s.Risk < 1):
		return errors.New("tune: MaxError and Risk must be between 0 and 1")
	case slices.ContainsFunc(s.ExampleCounts, func(n int) bool { return n < 1 }):
		return errors.New("tune: each of ExampleCounts must be 1 or more")
	}
	s.Risk = cmp.Or(s.Risk, 0.1)
	if err := cmp.Or(s.splits.check(), s.checkBudget(), s.checkPromise(), s.checkPrompts()); err != nil {
		return err
	}
	s.hasClasses = hasClasses(s.splits.all())
	s.setDefaults()
	for _, name := range s.Strategies {
		if _, err := s.Engine.Strategy(name); err != nil {
			return err
		}
	}
	s.Engine = s.meter.on(s.Engine)
	return nil
}

func (s *search) setDefaults() {
	strategies, examples := []string{"auto", "direct", "cot", "consistency"}, []int{2, 4, 8}
	if s.hasClasses {
		strategies, examples = []string{"direct", "cot"}, []int{8, 16, 32}
	}
	if len(s.Strategies) == 0 {
		s.Strategies = strategies
	}
	if s.ExampleCounts == nil {
		s.ExampleCounts = examples
	}
	s.MaxRewrites = cmp.Or(s.MaxRewrites, 8)
}

func (s *search) measureUntuned(ctx context.Context) error {
	s.untuned = candidate{tuning: startFrom(s.Engine, s.splits.all()), strategy: s.Strategies[0]}
	s.meter.limit = s.Budget
	name := "untuned, with " + s.untuned.strategy
	results, err := s.measure(ctx, name, s.untuned, s.splits.Validation)
	if errors.Is(err, errSpent) {
		return fmt.Errorf("%w before the first trial is over; raise it, or use fewer validation rows", errSpent)
	}
	if err != nil {
		return err
	}
	s.untuned.results = results
	s.best = s.untuned
	s.note(Trial{Name: name, Right: countRight(results), Questions: len(results)})
	if needed := s.meter.total().Add(s.costOfTest(s.best)); !s.Budget.covers(needed) {
		return fmt.Errorf("%w by the first trial and the test alone, which need about %s; raise it, or use fewer rows",
			errSpent, describeUsage(needed))
	}
	return nil
}

func (s *search) isPerfect() bool { return countRight(s.best.results) == len(s.splits.Validation) }
