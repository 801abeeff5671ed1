package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/stats"
)

// This file is what reason eval holds its results to.

// minCompared is the fewest questions that a comparison may rest on, unless they are half of each run's.
const minCompared = 30

func (e *evalFlags) loadEarlier() (err error) {
	if e.against == "" {
		return nil
	}
	if info, err := os.Stat(e.against); err == nil && info.IsDir() {
		e.against = filepath.Join(e.against, reportName)
	}
	if e.earlier, err = eval.LoadReport(e.against); err == nil && !isWhole(e.earlier) {
		err = fmt.Errorf("%s is of a run that was unfinished or had errors, so it is no standard; finish that run first", e.against)
	}
	return usageError(err)
}

// isWhole reports whether every run of a report was graded. An error counts as a miss, and so would lower a gate.
func isWhole(report *eval.Report) bool {
	return !report.Unfinished && !slices.ContainsFunc(report.Strategies, func(s eval.Summary) bool { return s.Errors > 0 })
}

func (e *evalFlags) checkEarlier(s *session, chosen []string) error {
	if e.earlier == nil {
		return nil
	}
	missing := slices.DeleteFunc(slices.Clone(chosen), func(name string) bool { return e.earlier.Summary(name).Questions > 0 })
	names := strings.Join(missing, ", ")
	if len(missing) == len(chosen) {
		return usagef("%s has no results of %s to compare with; choose among its own with --strategy", e.against, names)
	}
	if len(missing) > 0 {
		s.warnf("%s has no results of %s, so only the other strategies are compared", e.against, names)
	}
	return nil
}

// checkPromise refuses one that no results could keep, before they are paid for.
func (e *evalFlags) checkPromise(questions []eval.Question, strategies []string) error {
	if e.maxError == 0 {
		return nil
	}
	if fewest := stats.FewestTrials(float64(e.maxError), float64(e.risk)); len(questions) < fewest {
		return usagef("there are too few questions to guarantee %v errors: that needs at least %d, even if all are right, and there are %d; "+
			"label more, or allow more errors", &e.maxError, fewest, len(questions))
	}
	format := questions[0].Format
	isChosen := format.Options() != nil || format == reasoning.YesNo || format.Schema() != nil
	mayHaveConfidence := func(name string) bool { return name != "auto" && name != "bare" && (name != "direct" || isChosen) }
	if !slices.ContainsFunc(strategies, mayHaveConfidence) {
		return usagef("--max-error needs a strategy with a confidence of its own; add --strategy fullvote")
	}
	return nil
}

// gate returns an error for each of the chosen strategies that falls short.
func (e *evalFlags) gate(s *session, report *eval.Report, chosen []string) error {
	var errs []error
	for _, name := range chosen {
		if got := report.Summary(name); got.Accuracy < float64(e.minAccuracy)-1e-9 {
			errs = append(errs, fmt.Errorf("%s has an accuracy of %.1f%%, and --min-accuracy is %v", name, 100*got.Accuracy, &e.minAccuracy))
		}
	}
	if e.earlier == nil {
		return errors.Join(errs...)
	}
	changes := slices.DeleteFunc(report.Since(e.earlier), func(d eval.Difference) bool { return !slices.Contains(chosen, d.A) })
	if len(changes) == 0 {
		errs = append(errs, fmt.Errorf("%s has none of these questions, so nothing was compared", e.against))
	}
	for _, d := range changes {
		s.result(e.asJSON, d.String())
		now, then := report.Summary(d.A), e.earlier.Summary(d.A)
		if most := max(now.Questions-now.Compared, then.Questions-then.Compared); d.Questions < minCompared && 2*d.Questions < most {
			errs = append(errs, fmt.Errorf("this run and %s share only %d of %d questions, which is too few to compare %s by; run both on all of them",
				e.against, d.Questions, most, d.A))
		}
		if d.Interval.High < 0 {
			errs = append(errs, fmt.Errorf("%s is measurably less accurate than in %s", d.A, e.against))
		}
	}
	return errors.Join(errs...)
}
