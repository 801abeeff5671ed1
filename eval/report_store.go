package eval

import (
	"fmt"
	"math"
	"os"

	"github.com/reasoning/reasoning/internal/store"
)

// This file stores a report, and compares a later one with it.

var reportFormat = store.Format{Name: "reasoning-report", Version: 1}

type reportFields Report // without the methods

type reportFile struct {
	reportFields
	Outcomes []storedOutcome `json:"results,omitempty"`
}

// A storedOutcome is as much of a Result as a paired comparison needs.
type storedOutcome struct {
	ID       string  `json:"id"`
	Strategy string  `json:"strategy"`
	Outcome  Outcome `json:"outcome"`
	Scoring  Scoring `json:"scoring,omitempty"`
	Question string  `json:"question"`
	Expected string  `json:"expected"`
}

// MarshalJSON adds the members "format" and "version".
func (r Report) MarshalJSON() ([]byte, error) {
	return reportFormat.Marshal(reportFields(r))
}

// Save writes r to a JSON file, which it replaces in one step. The file has the outcome of
// each question too, for [Report.Since]. An Unfinished report does not replace one that is whole.
func (r *Report) Save(path string) error {
	if r.Unfinished {
		if earlier, err := LoadReport(path); err == nil && !earlier.Unfinished {
			return fmt.Errorf("eval: %s has a whole report, and this one is unfinished; finish the experiment, or name another file", path)
		}
	}
	file := reportFile{reportFields: reportFields(*r)}
	for i := range r.Results {
		result := &r.Results[i]
		file.Outcomes = append(file.Outcomes, storedOutcome{
			ID:       result.ID,
			Strategy: result.Strategy,
			Outcome:  result.Outcome,
			Scoring:  result.Scoring,
			Question: result.Question,
			Expected: result.Expected,
		})
	}
	return reportFormat.Save(path, file)
}

// LoadReport reads a file that [Report.Save] wrote, or a report's JSON.
func LoadReport(path string) (*Report, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file reportFile
	if err := reportFormat.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("eval: %s: %w", path, err)
	}
	report := Report(file.reportFields)
	report.Unfinished = report.Unfinished || report.Recommendation.Why == whyUnfinished // all that earlier releases said
	for _, o := range file.Outcomes {
		if err := o.Outcome.check(); err != nil {
			return nil, fmt.Errorf("eval: %s, question %s: %w; restore the file or write it again", path, o.ID, err)
		}
		report.Results = append(report.Results, Result{
			ID:       o.ID,
			Strategy: o.Strategy,
			Outcome:  o.Outcome,
			Scoring:  o.Scoring,
			Question: o.Question,
			Expected: o.Expected,
		})
	}
	return &report, nil
}

// Since compares each strategy, as A, with itself in an earlier report. It is measurably
// worse if the Interval lies below 0.
//
// The comparison is paired, on the questions that both have. If the earlier report has no
// Results, it is of the two accuracies, with Newcombe's interval, which is wider.
// Nothing is compared if either report is Unfinished.
func (r *Report) Since(earlier *Report) []Difference {
	if r.Unfinished || earlier.Unfinished {
		return nil
	}
	var all []Difference
	for _, now := range r.Strategies {
		then := earlier.Summary(now.Strategy)
		d := Difference{A: now.Strategy, B: "earlier"}
		switch {
		case then.Questions == then.Compared:
		case len(earlier.Results) == 0:
			d.Questions = now.Questions - now.Compared
			d.Difference, d.Interval = unpaired(now, then)
		default:
			d.countChanges(r.Results, earlier.Results)
			d = d.measured()
		}
		if d.Questions > 0 {
			all = append(all, d)
		}
	}
	return all
}

// countChanges pairs results by their questions and not by their IDs, which a new row shifts.
func (d *Difference) countChanges(now, then []Result) {
	type asked struct{ question, expected string }
	wasRight := map[asked][]bool{}
	for i := range then {
		if r := &then[i]; r.Strategy == d.A && r.Scoring != ScoringPair {
			key := asked{r.Question, r.Expected}
			wasRight[key] = append(wasRight[key], r.right())
		}
	}
	for i := range now {
		r := &now[i]
		key := asked{r.Question, r.Expected}
		if before := wasRight[key]; r.Strategy == d.A && len(before) > 0 {
			d.count(r.right(), before[0])
			wasRight[key] = before[1:]
		}
	}
}

func unpaired(a, b Summary) (float64, Interval) {
	difference := a.Accuracy - b.Accuracy
	return difference, Interval{
		Low:  difference - math.Hypot(a.Accuracy-a.Interval.Low, b.Interval.High-b.Accuracy),
		High: difference + math.Hypot(a.Interval.High-a.Accuracy, b.Accuracy-b.Interval.Low),
	}
}
