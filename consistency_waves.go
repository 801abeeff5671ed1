package reasoning

import (
	"math"

	"github.com/reasoning/reasoning/internal/stats"
)

// A WaveRule is given the tally so far, which is empty at first, and the most
// samples that may be drawn. It returns how many to draw in the next wave, or 0.
type WaveRule func(t Tally, maxSamples int) int

// AllSamples is the [WaveRule] that turns early stopping off: one wave of all.
func AllSamples(t Tally, maxSamples int) int { return maxSamples - t.Samples() }

// untilAhead is the default [WaveRule].
func untilAhead(t Tally, maxSamples int) int {
	first, second := topTwo(t)
	return stats.DefaultLead.Next(t.Samples(), first, second, maxSamples)
}

// UntilSettled returns the [WaveRule] that draws more samples only while each is
// expected to add at least minGain to the chance of a right answer. Zero means 0.001,
// which stops at 3–0, and goes on longer
// the closer the vote. A larger value is cheaper. The rule is derived in docs/voting.md.
func UntilSettled(minGain float64) WaveRule {
	if !(minGain > 0) {
		minGain = 0.001
	}
	minGain = min(minGain, 1)
	return func(t Tally, maxSamples int) int {
		first, second := topTwo(t)
		if t.Samples() >= maxSamples {
			return 0
		}
		return stats.NextWave(t.Samples(), first, second, maxSamples, minGain)
	}
}

// VoteAccuracy predicts how often a vote of n samples is right, if each is right
// with probability p and is otherwise one of w equally likely wrong answers, and
// ties split evenly. Voting helps only if p is above (1-p)/w.
//
// It returns NaN unless p is from 0 to 1, w is at least 1 and n is from 1 to 1000.
func VoteAccuracy(p float64, w, n int) float64 {
	if !(p >= 0 && p <= 1) || w < 1 || n < 1 || n > 1000 {
		return math.NaN()
	}
	return stats.VoteAccuracy(p, min(w, 1<<30), n)
}

// topTwo returns the two highest counts.
func topTwo(t Tally) (first, second int) {
	for _, v := range t.Votes {
		second = max(second, min(first, v.Count))
		first = max(first, v.Count)
	}
	return first, second
}
