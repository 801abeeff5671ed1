package tune

import (
	"cmp"
	"context"
	"slices"

	"github.com/reasoning/reasoning/eval"
)

// tryStrategies measures the other strategies with the best prompts, and then the routes
// that an evaluation would fit to them all.
func (s *search) tryStrategies(ctx context.Context) error {
	byName := map[string][]eval.Result{s.best.strategy: s.best.results}
	all := slices.Clone(s.best.results)
	for _, name := range s.Strategies[1:] {
		if s.isPerfect() {
			return nil
		}
		c, err := s.try(ctx, "the strategy "+name, candidate{tuning: s.best.tuning, strategy: name, showsRows: s.best.showsRows})
		if err != nil {
			return err
		}
		if len(c.results) == len(s.splits.Validation) {
			byName[name] = c.results
			all = append(all, c.results...)
		}
	}
	// A guarantee is for one strategy, and Fit fails only if none of these is a candidate.
	if fit, _ := eval.Summarize(all).Fit(); fit != nil && len(fit.ByLevel) > 0 && s.MaxError == 0 {
		routed := candidate{tuning: s.best.tuning, strategy: "auto", showsRows: s.best.showsRows}
		routed.tuning.Fit = &eval.Fit{Strategy: fit.Strategy, ByLevel: fit.ByLevel, CoversTools: fit.CoversTools}
		for i, r := range s.best.results {
			routed.results = append(routed.results, byName[cmp.Or(fit.ByLevel[r.Level], fit.Strategy)][i])
		}
		s.keepIfBetter("a strategy for each level", routed)
	}
	return nil
}
