package reasoning

import (
	"errors"
	"fmt"

	"github.com/reasoning/reasoning/internal/stats"
	"github.com/reasoning/reasoning/internal/store"
)

// Graded is a run's confidence, and whether its answer proved right.
type Graded struct {
	Confidence Confidence `json:"confidence"`
	Right      bool       `json:"right"`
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

	curves map[Basis][]stats.Point
}

// minOutcomes is the fewest outcomes that a curve is fitted to.
const minOutcomes = 20

// FitCalibration fits a rising curve for each basis that has at least 20 outcomes.
// A few hundred give a good one.
func FitCalibration(outcomes []Graded) (*Calibration, error) {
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
	c := &Calibration{curves: map[Basis][]stats.Point{}}
	for basis, points := range byBasis {
		if len(points) >= minOutcomes {
			c.curves[basis] = stats.FitIsotonic(points)
		}
	}
	if len(c.curves) == 0 {
		return nil, fmt.Errorf("reasoning: a calibration needs %d outcomes with the same basis of confidence; "+
			"label more runs", minOutcomes)
	}
	return c, nil
}

// Apply returns conf calibrated, or as it is if c is nil or has no curve for its basis.
func (c *Calibration) Apply(conf Confidence) Confidence {
	conf = conf.checked()
	if c == nil || c.curves[conf.Basis] == nil {
		return conf
	}
	return Confidence{
		Value:      stats.CurveAt(c.curves[conf.Basis], conf.raw()),
		Basis:      conf.Basis,
		Calibrated: true,
		Raw:        conf.raw(),
	}
}

// conditionsFor returns those that a run with the given threshold is held to.
func (c *Calibration) conditionsFor(minConfidence float64) Conditions {
	if c == nil || len(c.curves) == 0 && minConfidence <= 0 {
		return Conditions{}
	}
	return c.Conditions
}

type calibrationFile struct {
	Conditions Conditions              `json:"measured_with,omitzero"`
	Curves     map[Basis][]stats.Point `json:"curves"`
}

var calibrationFormat = store.Format{Name: "reasoning-calibration", Version: 1}

// MarshalJSON writes c in a versioned format.
func (c Calibration) MarshalJSON() ([]byte, error) {
	return calibrationFormat.Marshal(calibrationFile{
		Conditions: c.Conditions,
		Curves:     c.curves,
	})
}

// UnmarshalJSON reads a calibration of this release or an earlier one.
func (c *Calibration) UnmarshalJSON(data []byte) error {
	var f calibrationFile
	if err := calibrationFormat.Unmarshal(data, &f); err != nil {
		return fmt.Errorf("reasoning: %w", err)
	}
	if len(f.Curves) == 0 && f.Conditions.Model+f.Conditions.Prompts == "" {
		return errors.New("reasoning: the calibration has no curves; fit it again")
	}
	for basis, curve := range f.Curves {
		if !rises(curve) {
			return fmt.Errorf("reasoning: the calibration for %q is not a rising curve within 0 and 1; "+
				"fit it again", basis)
		}
	}
	c.curves, c.Conditions = f.Curves, f.Conditions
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
