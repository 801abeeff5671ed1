package reasoning

import (
	"fmt"
	"math"
)

// Confidence says how sure an answer is, and on what evidence. Values of
// different bases measure different things, and must not be compared.
type Confidence struct {
	// Value is from 0 to 1. With [BasisNone] it is 0 and means nothing.
	Value float64 `json:"value"`
	Basis Basis   `json:"basis"`
}

// A Basis is a kind of evidence.
type Basis string

// The kinds of evidence.
const (
	BasisNone      Basis = "none"
	BasisVotes     Basis = "votes"     // agreement between samples
	BasisVerifier  Basis = "verifier"  // Task.Verify: 1 or 0
	BasisJudge     Basis = "judge"     // a model's or a function's score
	BasisStructure Basis = "structure" // the look of one chain of thought: weak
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
	if c = c.checked(); c.Basis == BasisNone {
		return "unknown"
	}
	return fmt.Sprintf("%.2f from %s", c.Value, c.Basis)
}
