package eval

import (
	"maps"
	"math"
	"slices"

	"github.com/reasoning/reasoning"
)

// Reliability says how far a strategy's confidence of one basis can be trusted.
type Reliability struct {
	Basis     reasoning.Basis `json:"basis"`
	Questions int             `json:"questions"`
	// CalibrationError is the mean gap between confidence and accuracy over Bins,
	// weighted by their sizes.
	CalibrationError float64 `json:"calibration_error"`
	// Bins are those of ten equal ranges of confidence that hold a question.
	Bins []Bin `json:"bins"`
	// Thresholds go from 0 to 1 in tenths, as far as any answer reaches.
	Thresholds []Threshold `json:"thresholds"`
}

// A Bin is the answers of about the same confidence.
type Bin struct {
	Confidence float64 `json:"confidence"` // their mean
	Accuracy   float64 `json:"accuracy"`
	Questions  int     `json:"questions"`
}

// A Threshold is what comes of keeping only the answers of at least some confidence.
type Threshold struct {
	MinConfidence float64 `json:"min_confidence"`
	// Coverage is the share of all the strategy's questions that is kept, and Accuracy
	// the share of those that is right.
	Coverage float64 `json:"coverage"`
	Accuracy float64 `json:"accuracy"`
}

// hasConfidence reports whether r is an answer that came with evidence.
func (r *Result) hasConfidence() bool {
	return (r.right() || r.Outcome == OutcomeWrong) && r.Confidence.Basis != "" && r.Confidence.Basis != reasoning.BasisNone
}

func reliabilities(results []*Result) []Reliability {
	byBasis := map[reasoning.Basis][]*Result{}
	for _, r := range results {
		if r.hasConfidence() {
			byBasis[r.Confidence.Basis] = append(byBasis[r.Confidence.Basis], r)
		}
	}
	out := []Reliability{}
	for _, basis := range slices.Sorted(maps.Keys(byBasis)) {
		out = append(out, reliability(basis, byBasis[basis], len(results)))
	}
	return out
}

func reliability(basis reasoning.Basis, results []*Result, asked int) Reliability {
	var tenths [11]struct { // the last is for a confidence of exactly 1
		n, right int
		sum      float64
	}
	for _, r := range results {
		t := &tenths[max(0, min(10, int(r.Confidence.Value*10+1e-9)))]
		if t.n, t.sum = t.n+1, t.sum+r.Confidence.Value; r.right() {
			t.right++
		}
	}
	rel := Reliability{Basis: basis, Questions: len(results)}
	for i, n, right := 10, 0, 0; i >= 0; i-- {
		if n, right = n+tenths[i].n, right+tenths[i].right; n > 0 {
			rel.Thresholds = append(rel.Thresholds, Threshold{float64(i) / 10, share(n, asked), share(right, n)})
		}
	}
	slices.Reverse(rel.Thresholds)
	top := &tenths[9]
	top.n, top.right, top.sum = top.n+tenths[10].n, top.right+tenths[10].right, top.sum+tenths[10].sum
	for _, t := range tenths[:10] {
		if t.n > 0 {
			bin := Bin{t.sum / float64(t.n), share(t.right, t.n), t.n}
			rel.Bins = append(rel.Bins, bin)
			rel.CalibrationError += share(t.n, len(results)) * math.Abs(bin.Confidence-bin.Accuracy)
		}
	}
	return rel
}
