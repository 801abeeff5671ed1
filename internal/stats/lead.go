package stats

import "math"

// A Lead is the stopping rule that draws samples until one answer is far enough ahead.
type Lead struct {
	// Votes is the lead that settles a question. One fewer will do if none is against them.
	Votes int
	// Shrink lowers that near the limit, to Shrink times the root of the samples that are
	// left, which is about how far they can move a close vote.
	Shrink float64
}

// DefaultLead is the default rule. docs/figures.md says how it was chosen.
var DefaultLead = Lead{Votes: 4, Shrink: 0.6}

// Next returns how many more samples to draw, or 0 to stop: the fewest that could settle
// the vote. Of n samples so far, first went to the leader and second to the runner-up.
func (l Lead) Next(n, first, second, limit int) int {
	left, lead := limit-n, first-second
	if left <= lead {
		return 0
	}
	needed := max(1, l.Votes-1)
	if second > 0 {
		shrunk := int(math.Ceil(l.Shrink * math.Sqrt(float64(left))))
		needed = min(l.Votes, max(2, shrunk))
	}
	return min(left, max(0, needed-lead))
}
