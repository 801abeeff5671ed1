package stats

import (
	"cmp"
	"fmt"
	"slices"
)

// An Outcome is the confidence of an answer, and whether that proved right.
type Outcome struct {
	Confidence float64
	Right      bool
}

// LowestThreshold returns the lowest confidence at which, with a chance of at least 1-risk, no more
// than maxError of the accepted answers are wrong. It makes exact binomial tests, from a strict
// threshold to looser ones, until one fails. The outcomes come from so many runs in all.
func LowestThreshold(outcomes []Outcome, runs int, maxError, risk float64) (minConfidence float64, err error) {
	thresholds := thresholdsOf(outcomes)
	fewest := FewestTrials(maxError, risk)
	if len(outcomes) < fewest {
		return 0, fmt.Errorf("reasoning: too few outcomes to guarantee %.4g%% errors: that needs at least %d, even if "+
			"all are right, and %d have a confidence that MinConfidence can accept; label more runs of a vote, "+
			"or allow more errors", 100*maxError, fewest, len(outcomes))
	}

	shareRisk(thresholds, maxError, risk)
	level := 0.0 // of the test at hand: what it is given, and what those that passed before it had
	for _, t := range thresholds {
		level += t.risk
		if level > 0 && t.pValue(maxError) <= level {
			minConfidence = t.confidence
		} else {
			level = 0
		}
	}
	if minConfidence == 0 {
		return 0, explainNoThreshold(thresholds, runs, maxError, risk)
	}
	return minConfidence, nil
}

// A threshold counts the outcomes of at least some confidence.
type threshold struct {
	confidence      float64
	accepted, wrong int
	risk            float64 // its own share
}

// pValue is the chance of so few errors if their true rate is maxError.
func (t threshold) pValue(maxError float64) float64 {
	return BinomialAtMost(t.wrong, t.accepted, maxError)
}

// thresholdsOf returns one for each distinct confidence, the strictest first.
func thresholdsOf(outcomes []Outcome) (thresholds []threshold) {
	sorted := slices.Clone(outcomes)
	slices.SortFunc(sorted, func(a, b Outcome) int { return cmp.Compare(b.Confidence, a.Confidence) })
	var t threshold
	for i, o := range sorted {
		t.confidence = o.Confidence
		t.accepted++
		if !o.Right {
			t.wrong++
		}
		if i == len(sorted)-1 || sorted[i+1].Confidence < t.confidence {
			thresholds = append(thresholds, t)
		}
	}
	return thresholds
}

// shareRisk chooses where the tests start, by the sizes of the thresholds and never by their
// errors. The strictest may hold too few outcomes to pass, and one unlucky error fails a small
// one, so they start again each time the size has grown fourfold. This is the fallback
// procedure of Wiens (2003).
func shareRisk(thresholds []threshold, maxError, risk float64) {
	fewest := FewestTrials(maxError, risk)
	var starts []*threshold
	for i := range thresholds {
		switch t := &thresholds[i]; {
		case t.accepted < fewest:
		case starts == nil || t.accepted <= 2*fewest:
			starts = []*threshold{t}
		case t.accepted >= 4*starts[len(starts)-1].accepted:
			starts = append(starts, t)
		}
	}
	first, later := starts[0], starts[1:]
	ifFlawless := BinomialAtMost(0, first.accepted, maxError)
	first.risk = max(risk/float64(len(starts)), ifFlawless)
	for _, t := range later {
		t.risk = (risk - first.risk) / float64(len(later))
	}
}

func explainNoThreshold(thresholds []threshold, outcomes int, maxError, risk float64) error {
	best := slices.MinFunc(thresholds, func(a, b threshold) int {
		return cmp.Compare(a.pValue(maxError), b.pValue(maxError))
	})
	seen := fmt.Sprintf("at a confidence of %.2f or more, %d of %d answers are wrong",
		best.confidence, best.wrong, best.accepted)
	const mostGrowth = 1000
	for growth := 2; growth <= mostGrowth; growth += max(1, growth/4) {
		if BinomialAtMost(growth*best.wrong, growth*best.accepted, maxError) <= risk/2 {
			return fmt.Errorf("reasoning: too few outcomes to guarantee %.4g%% errors: %s; at that rate, about %d runs "+
				"are needed in place of %d", 100*maxError, seen, growth*outcomes, outcomes)
		}
	}
	return fmt.Errorf("reasoning: the outcomes are too poor to guarantee %.4g%% errors: %s; "+
		"allow more errors, or use a better model or a vote that does not stop early", 100*maxError, seen)
}
