package reasoning

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/internal/textutil"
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

// meets returns an [ErrUnsure] unless c is evidence of at least least.
func (c Confidence) meets(least float64) error {
	c = c.checked()
	switch {
	case least <= 0:
		return nil
	case c.Basis == BasisNone || c.Basis == BasisStructure && !c.Calibrated:
		return fmt.Errorf("%w: one reply is too little evidence for MinConfidence; "+
			"use SelfConsistency, Task.Verify or a Calibration", ErrUnsure)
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
