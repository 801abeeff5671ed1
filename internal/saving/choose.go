package saving

import (
	"cmp"
	"slices"

	"github.com/reasoning/reasoning/internal/stats"
)

// A Rule says which plans are good enough.
type Rule struct {
	// MaxLoss is a share of the rows, and MinSaving one of the strong source's cost.
	MaxLoss, MinSaving float64
	// Unlabelled says that Right only means "as the strong source answers". MaxLoss then bounds how often a plan
	// differs, with a chance of at most Risk that it does so more often.
	Unlabelled bool
	Risk       float64
	// Budget is that of each run.
	Budget Spent
}

// A Candidate is a plan that was scored.
type Candidate struct {
	Score
	// Family is the same for plans that differ only in their threshold or limit.
	Family int
	IsSafe bool
}

// Choose scores every plan that fits the Budget, and returns them with the cheapest first. The best is the cheapest that is safe.
// It is nil if none is, or if that saves too little.
func (r Rule) Choose(rows []Row) (best *Candidate, all []Candidate) {
	families := familiesFor(rows)
	for family, plans := range families {
		for _, plan := range plans {
			if plan.fits(rows, r.Budget) {
				score := plan.Score(rows)
				all = append(all, Candidate{Score: score, Family: family, IsSafe: r.isSafe(score, len(families))})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Candidate) int { return cmp.Compare(a.Cost, b.Cost) })
	at := slices.IndexFunc(all, func(c Candidate) bool { return c.IsSafe })
	if at < 0 || all[at].Saving() < r.MinSaving {
		return nil, all
	}
	return &all[at], all
}

// isSafe wants a margin of a standard error, or without labels an exact test. Within a family, a looser plan differs
// wherever a stricter one does, so only the families share the risk.
func (r Rule) isSafe(s Score, families int) bool {
	if r.Unlabelled {
		return stats.BinomialAtMost(s.Lost, s.Rows, r.MaxLoss) <= r.Risk/float64(families)
	}
	return s.Loss()+s.LossError() <= r.MaxLoss
}

// FewestRows is how many it takes, without labels, for a plan that never differs to be safe among so many sources.
func (r Rule) FewestRows(sources int) int {
	cheap := sources - 1
	return stats.FewestTrials(r.MaxLoss, r.Risk/float64(max(1, cheap*(cheap+1)/2)))
}

// Closest returns the candidate that loses least of those that save enough, or nil.
func (r Rule) Closest(all []Candidate) (closest *Candidate) {
	for i, c := range all {
		if c.Saving() >= r.MinSaving && (closest == nil || c.Loss() < closest.Loss()) {
			closest = &all[i]
		}
	}
	return closest
}

// Refutes reports whether a score on other rows shows a loss that is over the limit, and no chance.
func (r Rule) Refutes(s Score) bool {
	const level, z = 0.05, 1.645
	if r.Unlabelled {
		return s.Lost > 0 && 1-stats.BinomialAtMost(s.Lost-1, s.Rows, r.MaxLoss) < level
	}
	return s.Loss() > r.MaxLoss && s.Loss() > z*s.LossError()
}

// familiesFor lists the plans. No three sources have to agree: the best of so many plans is best by luck.
func familiesFor(rows []Row) (families [][]Plan) {
	costs := make([]float64, len(rows[0]))
	for _, row := range rows {
		for source, o := range row {
			costs[source] += o.Cost
		}
	}
	var caps []float64
	if isOneCall(rows) {
		caps = quantiles(rows, 10, func(row Row) float64 { return float64(row[Strong].OutputTokens) })
	}
	for a := Strong + 1; a < len(costs); a++ {
		alone := []Plan{{First: []int{a}}}
		for _, least := range quantiles(rows, 100, func(row Row) float64 { return row[a].Confidence }) {
			alone = append(alone, Plan{First: []int{a}, MinConfidence: least})
		}
		families = append(families, alone)

		for b := a + 1; b < len(costs); b++ {
			if costs[a]+costs[b] < costs[Strong] {
				families = append(families, []Plan{{First: []int{a, b}}})
			}
		}

		var capped []Plan
		for _, tokens := range caps {
			capped = append(capped, Plan{First: []int{Strong}, MaxTokens: int(tokens), Then: a})
		}
		if capped != nil {
			families = append(families, capped)
		}
	}
	return families
}

// isOneCall reports whether the strong source nearly always makes one call. Only then can a limit on replies be replayed.
func isOneCall(rows []Row) bool {
	several := 0
	for _, row := range rows {
		several += count(row[Strong].Calls > 1)
	}
	return several <= len(rows)/20
}

// quantiles returns the distinct values that cut the rows into so many parts, but for the lowest.
func quantiles(rows []Row, parts int, value func(Row) float64) (cuts []float64) {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	slices.Sort(values)
	for part := range parts {
		cuts = append(cuts, values[part*len(values)/parts])
	}
	return slices.Compact(cuts)[1:]
}
