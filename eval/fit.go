package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/request"
	"github.com/reasoning/reasoning/internal/stored"
)

// A Fit is the routes and the calibration that an experiment found. It holds for the
// model and the kind of question that it was fitted on.
type Fit struct {
	// Strategy is the recommended one, and ByLevel has the exceptions to it.
	Strategy string                     `json:"strategy"`
	ByLevel  map[reasoning.Level]string `json:"by_level,omitempty"`
	// CoversTools reports that questions with tools were measured. If not, they keep their
	// default route, as long documents always do.
	CoversTools bool `json:"covers_tools,omitempty"`
	// Calibration is nil if too few answers came with a confidence.
	Calibration *reasoning.Calibration `json:"calibration,omitempty"`
}

// Fit returns the recommendation as routes and a calibration. A level of question gets
// a strategy of its own only where it has enough questions to tell. The strategy "auto"
// is no candidate, since it is what follows the routes.
func (r *Report) Fit() (*Fit, error) {
	results := r.Results
	if r.Summary("auto").Questions > 0 {
		results = slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.Strategy == "auto" })
		r = Summarize(results)
	}
	fit := &Fit{Strategy: r.Recommendation.Strategy, ByLevel: map[reasoning.Level]string{}}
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
	return fit, nil
}

// highStakesRoutes are the default routes for a task that is marked so, which no
// experiment measures.
var highStakesRoutes = []reasoning.Route{
	{
		Name:     "high stakes, with a short answer",
		Strategy: "consistency",
		When: func(c reasoning.Class, t reasoning.Task) bool {
			return c.HighStakes && c.ShortAnswer && len(t.Tools) == 0
		},
	},
	{
		Name:     "high stakes",
		Strategy: "revise",
		When:     func(c reasoning.Class, t reasoning.Task) bool { return c.HighStakes && len(t.Tools) == 0 },
	},
}

// textRoutes are the default routes for a request to write or translate, which no experiment grades.
var textRoutes = []reasoning.Route{
	{
		Name:     "a text that is checked",
		Strategy: "revise",
		When:     func(c reasoning.Class, t reasoning.Task) bool { return isForText(c, t) && t.Verify != nil },
	},
	{Name: "a text", Strategy: "bare", When: isForText},
}

func isForText(c reasoning.Class, t reasoning.Task) bool {
	return c.FreeReply && len(t.Tools) == 0 && request.Read(t.Question).AsksForText()
}

// Apply sets e's Routes and Calibration, and the Classifier that the routes were
// fitted with, which makes no call. A task that is marked HighStakes still gets a vote or
// a revision, and a request to write or translate a text keeps its default route.
func (f *Fit) Apply(e *reasoning.Engine) {
	e.Classifier, e.Calibration, e.Routes = reasoning.RuleClassifier{}, f.Calibration, nil
	for _, route := range reasoning.RoutesV1() {
		if route.Strategy == "recursive" || route.Strategy == "react" && !f.CoversTools {
			e.Routes = append(e.Routes, route)
		}
	}
	e.Routes = append(e.Routes, highStakesRoutes...)
	e.Routes = append(e.Routes, textRoutes...)
	for _, level := range slices.Sorted(maps.Keys(f.ByLevel)) {
		when := func(c reasoning.Class, _ reasoning.Task) bool { return c.Level == level }
		e.Routes = append(e.Routes, reasoning.Route{Name: "fitted for " + string(level), When: when, Strategy: f.ByLevel[level]})
	}
	e.Routes = append(e.Routes, reasoning.Route{Name: "fitted", Strategy: f.Strategy})
}

const (
	fitFormat  = "reasoning-fit"
	fitVersion = 1
)

type fitFields Fit // without the methods

// MarshalJSON adds the members "format" and "version".
func (f Fit) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Format  string `json:"format"`
		Version int    `json:"version"`
		fitFields
	}{fitFormat, fitVersion, fitFields(f)})
}

// UnmarshalJSON reads a fit of this release or an earlier one.
func (f *Fit) UnmarshalJSON(data []byte) error {
	if err := stored.Decode(data, fitFormat, fitVersion, (*fitFields)(f)); err != nil {
		return fmt.Errorf("eval: %w", err)
	}
	if f.Strategy == "" {
		return errors.New("eval: the fit names no strategy; fit it again")
	}
	return nil
}

// Save writes f to a JSON file, which it replaces in one step.
func (f *Fit) Save(path string) error { return stored.Save(path, f) }

// LoadFit reads a file that [Fit.Save] wrote.
func LoadFit(path string) (*Fit, error) { return stored.Load[Fit](path) }
