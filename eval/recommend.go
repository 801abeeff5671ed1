package eval

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A Recommendation names the cheapest strategy that is not measurably worse than the
// most accurate one: in cost, or where that is unknown in tokens, or else in calls.
// If no strategy beats the bare call, it names that.
type Recommendation struct {
	// Strategy is empty if no strategy got anything right, or the experiment is unfinished.
	Strategy string `json:"strategy"`
	Best     string `json:"best"`
	// TooFew reports that there are under 30 questions, or that another strategy may
	// still be over 10 points better.
	TooFew bool `json:"too_few"`
	// Why says all this in words.
	Why string `json:"why"`
}

const (
	minQuestions = 30
	maxDoubt     = 0.10
)

// expense returns the best measure of spending that all the strategies have, and a
// function for a strategy's mean by it.
func (r *Report) expense() (string, func(Summary) float64) {
	var unpriced, unreported, cost float64
	for _, s := range r.Strategies {
		// A failed call has no tokens to report, and must not hide those of the rest.
		unreported = max(unreported, share(s.Usage.Unreported, s.Usage.Calls))
		unpriced, cost = unpriced+float64(s.Usage.Unpriced), cost+s.Usage.Cost
	}
	switch {
	case unreported > 0.5:
		return "calls", func(s Summary) float64 { return share(s.Usage.Calls, s.Questions) }
	case unpriced > 0 || cost == 0:
		return "tokens", func(s Summary) float64 { return share(s.Usage.InputTokens+s.Usage.OutputTokens, s.Questions) }
	}
	return "cost", func(s Summary) float64 { return s.Usage.Cost / float64(s.Questions) }
}

// lead returns the interval of how much more accurate a is than b.
func (r *Report) lead(a, b string) Interval {
	for _, d := range r.Differences {
		if d.A == a && d.B == b {
			return d.Interval
		} else if d.A == b && d.B == a {
			return d.reversed().Interval
		}
	}
	if a == b {
		return Interval{}
	}
	return Interval{-1, 1} // they share no question
}

// baselineIsUnbeaten reports whether the baseline got something right, and no strategy is
// measurably more accurate, or at least as accurate and cheaper.
func (r *Report) baselineIsUnbeaten(expense func(Summary) float64) bool {
	baseline := r.Summary(bareCall)
	beats := func(s Summary) bool {
		return r.lead(s.Strategy, bareCall).Low > 0 || s.Accuracy >= baseline.Accuracy && expense(s) < expense(baseline)
	}
	return baseline.Right > 0 && !slices.ContainsFunc(r.Strategies, beats)
}

func (r *Report) recommendByPreference() Recommendation {
	best := slices.MaxFunc(r.Preferences, func(a, b Difference) int { return cmp.Compare(a.Difference, b.Difference) })
	rec := Recommendation{Strategy: best.B, Best: best.B, TooFew: best.Questions < minQuestions}
	rec.Why = fmt.Sprintf("Use %s: the judge measurably prefers no other strategy.", best.B)
	if best.Interval.Low > 0 {
		rec.Strategy, rec.Best = best.A, best.A
		rec.Why = fmt.Sprintf("Use %s: the judge measurably prefers it to %s.", best.A, best.B)
	}
	if rec.TooFew {
		rec.Why += fmt.Sprintf(" There are too few questions to tell, though: use at least %d.", minQuestions)
	}
	return rec
}

func (r *Report) recommend() Recommendation {
	isGraded := func(s Summary) bool { return s.Compared < s.Questions }
	if len(r.Preferences) > 0 && !slices.ContainsFunc(r.Strategies, isGraded) {
		return r.recommendByPreference()
	}
	by, expense := r.expense()
	ranked := slices.SortedStableFunc(slices.Values(r.Strategies), func(a, b Summary) int {
		return cmp.Or(cmp.Compare(expense(a), expense(b)), cmp.Compare(b.Accuracy, a.Accuracy))
	})
	var best Summary
	for _, s := range ranked {
		if s.Accuracy > best.Accuracy {
			best = s
		}
	}
	if best.Right == 0 {
		return Recommendation{TooFew: r.Questions < minQuestions, Why: "No strategy got anything right, so none is recommended."}
	}
	pick := ranked[slices.IndexFunc(ranked, func(s Summary) bool { return s.Right > 0 && r.lead(best.Strategy, s.Strategy).Low <= 0 })]
	unbeaten := r.baselineIsUnbeaten(expense)
	if unbeaten {
		pick = r.Summary(bareCall)
	}
	rec := Recommendation{Strategy: pick.Strategy, Best: best.Strategy}
	switch {
	case len(ranked) == 1:
		rec.Why = fmt.Sprintf("Only %s was tried.", pick.Strategy)
	case unbeaten:
		rec.Why = fmt.Sprintf("Use %s: no strategy is measurably more accurate, or as accurate for less in %s.", bareCall, by)
	case best.Strategy == ranked[0].Strategy:
		rec.Why = fmt.Sprintf("Use %s: none is more accurate, and none is cheaper in %s.", pick.Strategy, by)
	case pick.Strategy == best.Strategy:
		rec.Why = fmt.Sprintf("Use %s: it is the most accurate, and each cheaper one is measurably worse.", pick.Strategy)
	default:
		rec.Why = fmt.Sprintf("Use %s: it is not measurably worse than %s, the most accurate, at %.0f%% of its %s.",
			pick.Strategy, best.Strategy, 100*expense(pick)/max(expense(best), math.SmallestNonzeroFloat64), by)
	}
	rival := slices.MaxFunc(ranked, func(a, b Summary) int {
		return cmp.Compare(r.lead(a.Strategy, pick.Strategy).High, r.lead(b.Strategy, pick.Strategy).High)
	})
	if lead := r.lead(rival.Strategy, pick.Strategy); lead.High > maxDoubt {
		tooWide := (lead.High - lead.Low) / maxDoubt
		needed := float64(pick.Questions+2) * tooWide * tooWide
		rec.TooFew = true
		rec.Why += fmt.Sprintf(" There are too few questions to tell, though: %s may be up to %.0f points better. About %.0f would settle it to 5 points either way.",
			rival.Strategy, 100*lead.High, max(50, 50*math.Ceil(needed/50)))
	} else if pick.Questions < minQuestions {
		rec.TooFew = true
		rec.Why += fmt.Sprintf(" There are too few questions to tell, though: use at least %d.", minQuestions)
	}
	if slices.ContainsFunc(ranked, func(s Summary) bool { return s.Errors > 0 }) {
		rec.Why += " Runs that ended in an error count against their strategies."
	}
	return rec
}
