package reasoning

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/internal/stats"
	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// Confidence says how sure an answer is, and on what evidence. Values of
// different bases measure different things, and must not be compared.
type Confidence struct {
	// Value is from 0 to 1. With [BasisNone] it is 0 and means nothing.
	Value float64 `json:"value"`
	Basis Basis   `json:"basis"`
	// Calibrated reports that a [Calibration] has made Value the chance of being
	// right. Raw is what it was before.
	Calibrated bool    `json:"calibrated,omitempty"`
	Raw        float64 `json:"raw,omitempty"`
	// Stale reports that the calibration or the threshold was measured with other prompts.
	// It has been applied, but Value is no known chance, and no error rate is guaranteed.
	Stale bool `json:"stale,omitempty"`
}

// A Basis is a kind of evidence.
type Basis string

// The kinds of evidence.
const (
	BasisNone        Basis = "none"
	BasisVotes       Basis = "votes"       // agreement between samples
	BasisProbability Basis = "probability" // the model's own, of the answer's tokens
	BasisMargin      Basis = "margin"      // a local classifier's lead over the next label
	BasisVerifier    Basis = "verifier"    // Task.Verify: 1 or 0
	BasisJudge       Basis = "judge"       // a model's or a function's score
	BasisStructure   Basis = "structure"   // the look of one chain of thought: weak
)

// checked returns c with a basis, and with a value that is in range or none.
func (c Confidence) checked() Confidence {
	if c.Basis == "" || c.Basis == BasisNone || math.IsNaN(c.Value) {
		return Confidence{Basis: BasisNone}
	}
	c.Value = max(0, min(1, c.Value))
	return c
}

// String returns text such as "0.80 from votes", or "unknown".
func (c Confidence) String() string {
	c = c.checked()
	if c.Basis == BasisNone {
		return "unknown"
	}
	if c.Stale {
		return fmt.Sprintf("%.2f from %s, by a measurement with other prompts: measure again", c.Value, c.Basis)
	}
	if c.Calibrated {
		return fmt.Sprintf("%.2f from %s, calibrated", c.Value, c.Basis)
	}
	return fmt.Sprintf("%.2f from %s", c.Value, c.Basis)
}

func (c Confidence) raw() float64 {
	if c.Calibrated || c.Stale {
		return c.Raw
	}
	return c.Value
}

// markedStale returns c without its claim to be calibrated.
func (c Confidence) markedStale() Confidence {
	return Confidence{Value: c.Value, Basis: c.Basis, Raw: c.raw(), Stale: true}.checked()
}

// isEvidence reports whether c says enough to be held to a threshold.
func (c Confidence) isEvidence() bool {
	return c.checked().Basis != BasisNone && (c.Basis != BasisStructure || c.Calibrated)
}

// meets returns an [ErrUnsure] unless c is evidence of at least least.
func (c Confidence) meets(least float64) error {
	c = c.checked()
	switch {
	case least <= 0:
		return nil
	case !c.isEvidence():
		return fmt.Errorf("%w: one reply is too little evidence for MinConfidence; "+
			"use SelfConsistency, Task.Verify or a Calibration; a choice or a typed answer needs none "+
			"of those if the server gives log probabilities", ErrUnsure)
	case c.Value < least:
		return fmt.Errorf("%w: the confidence is %v, and MinConfidence is %g", ErrUnsure, c, least)
	}
	return nil
}

// ChainConfidence judges one chain of thought by its structure, and names the
// flaws that it finds: no steps, no clear conclusion, hedging, circular or stray
// steps, wrong arithmetic, and numbers that are dropped or made up. This is weak
// evidence, since a tidy chain can be wrong; docs/confidence.md says how weak.
func ChainConfidence(question, text string) (c Confidence, flaws []string) {
	read := answer.Read(text, &anything)
	working := read.Working
	if !read.Announced {
		working = strings.TrimSpace(working + "\n" + read.Final)
	}
	score, found := reply.ScoreChain(reply.Chain{
		Question: textutil.Clip(question, prompt.MaxQuoted),
		Steps:    reply.SplitSteps(working),
		Final:    read.Final,
		Answer:   read.Answer,
	})
	return Confidence{Value: score, Basis: BasisStructure}, prompt.Renderer{}.RenderAll(found)
}

// CheckArithmetic returns an error that names the wrong calculations in text, such
// as "12 + 30 + 7 = 94", or nil. It passes over code, algebra, and whatever could be
// rounding, a change of unit or a running total.
func CheckArithmetic(text string) error {
	slips := reply.Slips(text)
	if len(slips) == 0 {
		return nil
	}
	return errors.New(strings.Join(prompt.Renderer{}.RenderAll(slips), "; "))
}

// Graded is a run's confidence, and whether its answer proved right.
type Graded struct {
	Confidence Confidence `json:"confidence"`
	Right      bool       `json:"right"`
	// Field is a path in Trace.Fields, if this is the outcome of one field and not of the whole answer.
	Field string `json:"field,omitempty"`
}

// A Calibration turns raw confidence into the chance of being right, with a curve
// for each [Basis]. It holds only for the model, the strategy and the kind of
// question that it was fitted on. Set it as Engine.Calibration.
//
// One that has only Conditions changes no value, and ties the Engine's MinConfidence to them.
type Calibration struct {
	// Conditions are those of the runs that it was fitted on. An Engine refuses to use it
	// with another model, and with other prompts marks each [Confidence] Stale.
	Conditions Conditions

	curves curves
	fields map[string]curves // by path; "" has those of all fields together
}

type curves map[Basis][]stats.Point

// minOutcomes is the fewest outcomes that a curve is fitted to.
const minOutcomes = 20

// FitCalibration fits a rising curve for each basis that has at least 20 outcomes.
// A few hundred give a good one.
//
// The outcomes of fields get a curve for each field that has so many, and one for all fields together.
// A field takes its own, or else that one, or else the curve of whole answers.
func FitCalibration(outcomes []Graded) (*Calibration, error) {
	var whole []Graded
	byField := map[string][]Graded{}
	for _, o := range outcomes {
		if o.Field == "" {
			whole = append(whole, o)
		} else {
			byField[o.Field], byField[""] = append(byField[o.Field], o), append(byField[""], o)
		}
	}
	c := &Calibration{curves: fitCurves(whole)}
	if len(byField[""]) >= minOutcomes {
		c.fields = map[string]curves{}
		for path, outcomes := range byField {
			c.fields[path] = fitCurves(outcomes)
		}
		maps.DeleteFunc(c.fields, func(_ string, fitted curves) bool { return len(fitted) == 0 })
	}
	if len(c.curves)+len(c.fields) == 0 {
		return nil, fmt.Errorf("reasoning: a calibration needs %d outcomes with the same basis of confidence; "+
			"label more runs", minOutcomes)
	}
	return c, nil
}

func fitCurves(outcomes []Graded) curves {
	byBasis := map[Basis][]stats.Point{}
	for _, o := range outcomes {
		if c := o.Confidence.checked(); c.Basis != BasisNone {
			p := stats.Point{Score: c.raw(), Count: 1}
			if o.Right {
				p.Accuracy = 1
			}
			byBasis[c.Basis] = append(byBasis[c.Basis], p)
		}
	}
	fitted := curves{}
	for basis, points := range byBasis {
		if len(points) >= minOutcomes {
			fitted[basis] = stats.FitIsotonic(points)
		}
	}
	return fitted
}

// Apply returns conf calibrated, or as it is if c is nil or has no curve for its basis.
func (c *Calibration) Apply(conf Confidence) Confidence {
	if c == nil {
		return conf.checked()
	}
	return calibrated(conf, c.curves)
}

// ApplyToField is [Calibration.Apply] for the field of a typed answer that has the given path.
func (c *Calibration) ApplyToField(path string, conf Confidence) Confidence {
	if c == nil {
		return conf.checked()
	}
	return calibrated(conf, c.fields[path], c.fields[""], c.curves)
}

// applyToRecord calibrates an answer, and its fields in a new map. With no curve for whole answers,
// a record is as sure as its least sure field.
func (c *Calibration) applyToRecord(
	whole Confidence, fields map[string]Confidence,
) (Confidence, map[string]Confidence) {
	whole, fields = c.Apply(whole), maps.Clone(fields)
	hasOwnCurve := whole.Calibrated
	for _, path := range slices.Sorted(maps.Keys(fields)) {
		field := c.ApplyToField(path, fields[path])
		if !hasOwnCurve && field.Calibrated && (!whole.Calibrated || field.Value < whole.Value) {
			whole = field
		}
		fields[path] = field
	}
	return whole, fields
}

// calibrated applies the first curve for the basis of conf.
func calibrated(conf Confidence, choices ...curves) Confidence {
	conf = conf.checked()
	for _, byBasis := range choices {
		if curve := byBasis[conf.Basis]; curve != nil {
			raw := conf.raw()
			return Confidence{Value: stats.CurveAt(curve, raw), Basis: conf.Basis, Calibrated: true, Raw: raw}
		}
	}
	return conf
}

// covers reports whether a threshold that goes with c was measured on a basis, or on none in particular.
func (c *Calibration) covers(basis Basis) bool {
	switch {
	case c == nil:
		return true
	case c.Conditions.Basis != "":
		return c.Conditions.Basis == basis
	case basis == BasisProbability: // a calibration that does not name it may be older than it is
		return c.curves[basis] != nil || len(c.curves) == 0
	}
	return true
}

// conditionsFor returns those that a run with the given threshold is held to.
func (c *Calibration) conditionsFor(minConfidence float64) Conditions {
	if c == nil || len(c.curves)+len(c.fields) == 0 && minConfidence <= 0 {
		return Conditions{}
	}
	return c.Conditions
}

type calibrationFile struct {
	Conditions Conditions        `json:"measured_with,omitzero"`
	Curves     curves            `json:"curves"`
	Fields     map[string]curves `json:"fields,omitempty"`
}

var calibrationFormat = store.Format{Name: "reasoning-calibration", Version: 1}

// MarshalJSON writes c in a versioned format.
func (c Calibration) MarshalJSON() ([]byte, error) {
	return calibrationFormat.Marshal(calibrationFile{
		Conditions: c.Conditions,
		Curves:     c.curves,
		Fields:     c.fields,
	})
}

// UnmarshalJSON reads a calibration of this release or an earlier one.
func (c *Calibration) UnmarshalJSON(data []byte) error {
	var f calibrationFile
	if err := calibrationFormat.Unmarshal(data, &f); err != nil {
		return fmt.Errorf("reasoning: %w", err)
	}
	if len(f.Curves)+len(f.Fields) == 0 && f.Conditions.Model+f.Conditions.Prompts == "" {
		return errors.New("reasoning: the calibration has no curves; fit it again")
	}
	for _, byBasis := range append(slices.Collect(maps.Values(f.Fields)), f.Curves) {
		for basis, curve := range byBasis {
			if !rises(curve) {
				return fmt.Errorf("reasoning: the calibration for %q is not a rising curve within 0 and 1; "+
					"fit it again", basis)
			}
		}
	}
	c.curves, c.fields, c.Conditions = f.Curves, f.Fields, f.Conditions
	return nil
}

// rises reports whether curve has points, all within 0 and 1, and never falls.
func rises(curve []stats.Point) bool {
	last := stats.Point{Score: -1}
	for _, p := range curve {
		inRange := p.Score >= 0 && p.Score <= 1 && p.Accuracy <= 1
		if !inRange || p.Score <= last.Score || p.Accuracy < last.Accuracy {
			return false
		}
		last = p
	}
	return len(curve) > 0
}

// Save writes c to a JSON file, which it replaces in one step.
func (c *Calibration) Save(path string) error { return store.Save(path, c) }

// LoadCalibration reads a file that [Calibration.Save] wrote.
func LoadCalibration(path string) (*Calibration, error) { return store.Load[Calibration](path) }

// Conditions are the model and the prompts that something was measured with. What is
// empty is unknown, and is not checked. [Engine.Conditions] gives an Engine's.
type Conditions struct {
	Model string `json:"model,omitempty"`
	// OtherModels are those that the strategy called too, as a cascade or a judge does.
	OtherModels []string `json:"other_models,omitempty"`
	// Prompts is a hash of the instructions and of every prompt in effect, the library's and yours.
	Prompts string `json:"prompts,omitempty"`
	// Basis is the evidence that a threshold was found for. A confidence of another does not meet it.
	Basis Basis `json:"basis,omitempty"`
}

// checkModel returns an error if model is not the one that was measured.
func (c Conditions) checkModel(model string) error {
	if sameModel(c.Model, model) {
		return nil
	}
	return &llm.Error{
		Kind:    llm.ErrBadRequest,
		Message: fmt.Sprintf("the calibration or threshold was measured with the model %q, and not %q", c.Model, model),
		Remedy:  "use that model, or measure again with this one",
	}
}

// includes reports whether model had any part in what was measured.
func (c Conditions) includes(model string) bool {
	isModel := func(other string) bool { return sameModel(other, model) }
	return isModel(c.Model) || slices.ContainsFunc(c.OtherModels, isModel)
}

// sameModel reports whether two names may be of one model. An empty one is unknown.
func sameModel(a, b string) bool {
	return a == "" || b == "" || textutil.SameModel(a, b)
}

// unmeasuredModel returns a model that has answered in steps, and that c does not include, or "".
func (c Conditions) unmeasuredModel(steps []Step) string {
	for i := range steps {
		switch step := &steps[i]; step.Kind {
		case StepCall:
			if step.Error == "" && !c.includes(step.Model) {
				return step.Model
			}
		case StepStrategy, StepBranch:
			if model := c.unmeasuredModel(step.Steps); model != "" {
				return model
			}
		}
	}
	return ""
}

// Guarantee finds the lowest MinConfidence at which, with a chance of at least 1-risk, no
// more than maxError of the accepted answers are wrong. The error says so if the outcomes
// are too few, or too poor, for any.
//
// The guarantee holds for the same model and settings, on questions that are drawn like those
// of the outcomes. These must be independent, and must not have helped to fit a
// calibration, a route or a prompt. The method is Learn then Test (Angelopoulos et al.
// 2021): exact binomial tests, from a strict threshold to looser ones, until one fails.
func Guarantee(outcomes []Graded, maxError, risk float64) (minConfidence float64, err error) {
	if !(maxError > 0 && maxError < 1 && risk > 0 && risk < 1) {
		return 0, fmt.Errorf("reasoning: Guarantee has the maxError %g and the risk %g; "+
			"use values between 0 and 1, such as 0.05 and 0.1", maxError, risk)
	}

	var usable []stats.Outcome
	var scale Confidence
	for _, o := range outcomes {
		c := o.Confidence.checked()
		if c.Value == 0 || c.meets(c.Value) != nil { // no MinConfidence accepts it
			continue
		}
		if usable != nil && !onOneScale(c, scale) {
			return 0, errors.New("reasoning: the outcomes have confidences of several bases, which cannot " +
				"share a threshold; calibrate them on other runs, or give those of one basis")
		}
		usable, scale = append(usable, stats.Outcome{Confidence: c.Value, Right: o.Right}), c
	}
	return stats.LowestThreshold(usable, len(outcomes), maxError, risk)
}

func onOneScale(a, b Confidence) bool {
	return a.Calibrated == b.Calibrated && (a.Calibrated || a.Basis == b.Basis)
}
