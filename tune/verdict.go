package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/stats"
)

// This file is the test at the end, on rows that nothing was chosen by.

// The names of the two sides in Report.Test.
const (
	untuned = "untuned"
	tuned   = "tuned"
)

// voteSamples is the size of the vote that a guarantee takes its confidence from, if one call has no
// probability. With fewer, too many wrong answers are unanimous.
const voteSamples = 8

// needsVote reports whether a guarantee is asked for that c's own confidence cannot carry.
func (s *search) needsVote(c candidate) bool {
	hasProbability := func(r eval.Result) bool { return valueOf(r.Confidence) > 0 }
	return s.MaxError > 0 && (c.strategy == "auto" || !slices.ContainsFunc(c.results, hasProbability))
}

func (s *search) samplesOf(c candidate) int {
	if s.needsVote(c) {
		return voteSamples
	}
	return 1
}

func (s *search) checkPromise() error {
	if s.MaxError == 0 {
		return nil
	}
	if fewest := stats.FewestTrials(s.MaxError, s.Risk); len(s.splits.Test) < fewest {
		return fmt.Errorf("tune: a guarantee of %.4g%% errors needs at least %d test rows, even if all are right, and there are %d; "+
			"give more, or allow more errors", 100*s.MaxError, fewest, len(s.splits.Test))
	}
	return nil
}

// final returns the best candidate as it would be used, with routes to its strategy.
func (s *search) final() Tuning {
	t := s.best.tuning
	hadTools := slices.ContainsFunc(s.best.results, func(r eval.Result) bool { return r.HadTools })
	switch {
	case s.needsVote(s.best):
		t.Vote = &Vote{Of: s.best.strategy, Samples: voteSamples}
		if t.Vote.Of == "auto" || t.Vote.Of == "consistency" {
			t.Vote.Of = ""
		}
		t.Fit = &eval.Fit{Strategy: tuned, CoversTools: hadTools}
	case s.best.strategy != "auto":
		t.Fit = &eval.Fit{Strategy: s.best.strategy, CoversTools: hadTools}
	}
	if s.MaxError > 0 { // any MinConfidence changes the default routes, so the test has one too
		t.Fit.Promise = &eval.Promise{MinConfidence: math.SmallestNonzeroFloat64}
		if t.Classifier != nil {
			t.Fit.Conditions.Basis = reasoning.BasisMargin
		} else if t.Vote == nil {
			t.Fit.Conditions.Basis = reasoning.BasisProbability
		}
	}
	t.finish(slices.Concat(s.splits.Train, s.splits.Validation))
	return t
}

func (s *search) test(ctx context.Context) error {
	s.meter.reserve(reasoning.Usage{})
	tuning := s.final()
	before, err := s.testAs(ctx, untuned, s.untuned)
	if err != nil {
		return err
	}
	after, err := s.testAs(ctx, tuned, candidate{tuning: tuning, strategy: "auto"})
	if err != nil {
		return err
	}
	s.report.Test = eval.Summarize(slices.Concat(before, after))
	gain := s.report.Test.Differences[0]
	if gain.A != tuned || gain.Interval.Low <= 0 {
		return nil
	}

	if s.MaxError > 0 {
		fit, err := eval.Summarize(after).FitWithin(s.MaxError, s.Risk)
		tuning.Fit.Promise = nil
		if err == nil {
			fit.Strategy = tuning.Fit.Strategy
			tuning.Fit = fit
		}
		s.report.PromiseErr = err
	}
	if tuning.Fit == nil || tuning.Fit.Promise == nil { // a guarantee holds only for the examples that were tested
		if err := s.addHeldOutRows(ctx, &tuning); err != nil {
			return err
		}
	}
	tuning.Gain = gain
	s.report.Tuning = &tuning
	return nil
}

func (s *search) testAs(ctx context.Context, side string, c candidate) ([]eval.Result, error) {
	results, err := s.measure(ctx, "the test, "+side, c, s.splits.Test)
	if errors.Is(err, errSpent) {
		return nil, fmt.Errorf("%w in the test; raise it, and run again to go on", err)
	}
	for i := range results {
		results[i].Strategy = side
	}
	return results, err
}

// addHeldOutRows puts the rows that have served to choose and to test to the use of the training rows:
// as examples, or in the classifier.
func (s *search) addHeldOutRows(ctx context.Context, t *Tuning) error {
	if !s.best.showsRows && t.Classifier == nil {
		return nil
	}
	rows := s.splits.Validation
	if !s.splits.KeepTest {
		rows = slices.Concat(rows, s.splits.Test)
		t.finish(s.splits.Test)
	}
	if t.Classifier == nil {
		t.Examples = slices.Concat(t.Examples, examplesOf(rows))
		return nil
	}
	refitted, err := s.fitTo(ctx, examplesOf(slices.Concat(s.splits.Train, rows)))
	t.Classifier = cmp.Or(refitted, t.Classifier)
	return err
}
