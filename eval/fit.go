package eval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/classify"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/internal/store"
)

// A Fit is the routes and the calibration that an experiment found. It holds for the
// model and the kind of question that it was fitted on.
type Fit struct {
	// Conditions are those of the results. The Calibration and the Promise are tied to them.
	Conditions reasoning.Conditions `json:"measured_with,omitzero"`
	// Questions is how many it was fitted on, or 0 if that is unknown.
	Questions int `json:"questions,omitempty"`
	// Strategy is the recommended one, and ByLevel has the exceptions to it.
	Strategy string                     `json:"strategy"`
	ByLevel  map[reasoning.Level]string `json:"by_level,omitempty"`
	// CoversTools reports that questions with tools were measured. If not, they keep their
	// default route, as long documents always do.
	CoversTools bool `json:"covers_tools,omitempty"`
	// Calibration is nil if too few answers came with a confidence.
	Calibration *reasoning.Calibration `json:"calibration,omitempty"`
	// Promise is set by [Report.FitWithin].
	Promise *Promise `json:"promise,omitempty"`
	// Answer is the format in which the questions of a Promise were asked, if they shared one.
	Answer AnswerFormat `json:"answer,omitzero"`
}

// Fit returns the recommendation as routes and a calibration. A level of question gets
// a strategy of its own only where it has enough questions to tell. The strategy "auto"
// is no candidate, since it is what follows the routes.
func (r *Report) Fit() (*Fit, error) {
	if r.Unfinished {
		return nil, errUnfinished
	}
	results, asked := r.Results, r.asked
	if r.Summary("auto").Questions > 0 {
		results = slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.Strategy == "auto" })
		r = Summarize(results)
	}
	fit := &Fit{Questions: r.Summary(r.Recommendation.Strategy).Questions, Strategy: r.Recommendation.Strategy, ByLevel: map[reasoning.Level]string{}}
	if fit.Strategy == "" {
		return nil, errors.New("eval: there is nothing to fit, since no strategy other than auto got a question right")
	}
	counts := map[reasoning.Level]int{}
	for i := range results {
		counts[results[i].Level]++
		fit.CoversTools = fit.CoversTools || results[i].HadTools
	}
	for level, n := range counts {
		if level == "" || n == len(results) {
			continue
		}
		group := make([]Result, 0, n)
		for i := range results {
			if results[i].Level == level {
				group = append(group, results[i])
			}
		}
		if rec := Summarize(group).Recommendation; !rec.TooFew && rec.Strategy != "" && rec.Strategy != fit.Strategy {
			fit.ByLevel[level] = rec.Strategy
		}
	}
	var outcomes []reasoning.Graded
	for i := range results {
		if r := &results[i]; r.hasConfidence() && r.Strategy == cmp.Or(fit.ByLevel[r.Level], fit.Strategy) {
			outcomes = append(outcomes, reasoning.Graded{Confidence: r.Confidence, Right: r.right()})
		}
	}
	fit.Calibration, _ = reasoning.FitCalibration(outcomes) // it fails only for too few
	fit.setConditions(results, asked)
	return fit, nil
}

var errUnfinished = errors.New("eval: nothing is fitted to an unfinished experiment; run it again to go on")

// setConditions ties f to the conditions of those results that its routes lead to.
func (f *Fit) setConditions(results []Result, asked asked) {
	f.Conditions = conditionsOf(results, func(r *Result) bool { return r.Strategy == cmp.Or(f.ByLevel[r.Level], f.Strategy) })
	f.Conditions.Prompts = cmp.Or(f.Conditions.Prompts, asked.prompts) // so that a later change is seen
	if f.Answer.Labels != nil && f.Conditions.Prompts == asked.prompts {
		f.Conditions.Prompts = asked.promptsWithAnswer
	}
	if f.Calibration != nil {
		f.Calibration.Conditions = f.Conditions
	}
}

// Apply sets e's Routes and Calibration, the MinConfidence and the Format of any Promise, and the
// Classifier that the routes were fitted with, which makes no call. Tasks that no experiment measures keep their default
// routes: those that are marked HighStakes, long documents, and requests for a text.
//
// If the questions had class labels, Apply adds those to e's Instructions. Set your own first, and
// give the experiment the same ones, or each Confidence is Stale.
//
// With a Calibration or a Promise, e refuses another model than that of f's Conditions.
func (f *Fit) Apply(e *reasoning.Engine) {
	var fitted []reasoning.Route
	for _, level := range slices.Sorted(maps.Keys(f.ByLevel)) {
		when := func(c reasoning.Class, t reasoning.Task) bool { return c.Level == level && f.Covers(c, t) }
		fitted = append(fitted, reasoning.Route{Name: "fitted for " + string(level), When: when, Strategy: f.ByLevel[level]})
	}
	fitted = append(fitted, reasoning.Route{Name: "fitted", When: f.Covers, Strategy: f.Strategy})
	e.Routes = slices.Concat(fitted, reasoning.DefaultRoutes())
	e.Classifier = reasoning.RuleClassifier{}
	e.Calibration = f.Calibration
	f.Answer.Apply(e)
	if f.Promise != nil {
		e.MinConfidence = f.Promise.MinConfidence
		e.Calibration = cmp.Or(e.Calibration, &reasoning.Calibration{Conditions: f.Conditions})
	}
}

// Covers reports whether a task is of a kind that the experiment measured.
func (f *Fit) Covers(c reasoning.Class, t reasoning.Task) bool {
	switch {
	case retrieve.IsLong(t.Document):
		return false
	case len(t.Tools) > 0:
		return f.CoversTools || !c.NeedsTools
	}
	isForText := c.FreeReply && classify.Read(t.Question).AsksForText()
	return !c.HighStakes && !isForText
}

var fitFormat = store.Format{Name: "reasoning-fit", Version: 1}

type fitFields Fit // without the methods

// MarshalJSON adds the members "format" and "version".
func (f Fit) MarshalJSON() ([]byte, error) { return fitFormat.Marshal(fitFields(f)) }

// UnmarshalJSON reads a fit of this release or an earlier one.
func (f *Fit) UnmarshalJSON(data []byte) error {
	if err := fitFormat.Unmarshal(data, (*fitFields)(f)); err != nil {
		return fmt.Errorf("eval: %w", err)
	}
	if f.Strategy == "" {
		return errors.New("eval: the fit names no strategy; fit it again")
	}
	return nil
}

// Save writes f to a JSON file, which it replaces in one step.
func (f *Fit) Save(path string) error { return store.Save(path, f) }

// LoadFit reads a file that [Fit.Save] wrote.
func LoadFit(path string) (*Fit, error) { return store.Load[Fit](path) }
