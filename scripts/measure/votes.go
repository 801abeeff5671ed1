package main

import (
	"fmt"
	"io"
	"math"
	"os"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/stats"
)

// A rule is a way to vote, in a family that makes one line of the plot.
type rule struct {
	family, setting string
	vote            reasoning.SelfConsistency
}

const (
	fixed    = "Fixed"
	adaptive = "Adaptive-Consistency"
	early    = "UntilSettled"
	leading  = "Default"
)

func rules() []rule {
	var all []rule
	for _, k := range []int{40, 20, 10, 5, 3, 1} { // the first is the baseline
		all = append(all, rule{fixed, fmt.Sprint(k), reasoning.SelfConsistency{MaxSamples: k, Waves: reasoning.AllSamples}})
	}
	for _, threshold := range []float64{0.99, 0.95, 0.9, 0.8} {
		all = append(all, rule{adaptive, fmt.Sprint(threshold), reasoning.SelfConsistency{MaxSamples: 40, Waves: betaRule(threshold)}})
	}
	for _, gain := range []float64{0.0003, 0.005, 0.05} {
		all = append(all, rule{early, fmt.Sprint(gain), reasoning.SelfConsistency{MaxSamples: 40, Waves: reasoning.UntilSettled(gain)}})
	}
	for _, limit := range []int{40, 24, 16, 10, 5} {
		all = append(all, rule{leading, fmt.Sprint("with a cap of ", limit), reasoning.SelfConsistency{MaxSamples: limit, Waves: defaultRule}})
	}
	return append(all,
		rule{"PreferShort,", "the default", reasoning.SelfConsistency{MaxSamples: 40, Waves: defaultRule, PreferShort: true}},
		rule{"PreferShort,", "Fixed 40", reasoning.SelfConsistency{MaxSamples: 40, Waves: reasoning.AllSamples, PreferShort: true}})
}

func defaultRule(t reasoning.Tally, limit int) int {
	top := topCounts(t)
	return stats.DefaultLead.Next(t.Samples(), top[0], top[1], limit)
}

// topCounts returns the votes of the leader and the runner-up.
func topCounts(t reasoning.Tally) (top [2]int) {
	for i, v := range t.Votes[:min(2, len(t.Votes))] {
		top[i] = v.Count
	}
	return top
}

// betaRule is Adaptive-Consistency (Aggarwal et al. 2023). It draws one sample at a
// time, until Beta(a+1, b+1) puts threshold of its mass above one half, where a and
// b are the two highest counts.
func betaRule(threshold float64) reasoning.WaveRule {
	return func(t reasoning.Tally, _ int) int {
		top := topCounts(t)
		n := top[0] + top[1] + 1
		mass, term := 0.0, math.Pow(0.5, float64(n))
		for j := range top[0] + 1 {
			mass, term = mass+term, term*float64(n-j)/float64(j+1)
		}
		if mass >= threshold {
			return 0
		}
		return 1
	}
}

// A score is a mean over replays.
type score struct{ accuracy, calls, tokens, waves float64 }

func (s *score) add(t score, weight float64) {
	*s = score{s.accuracy + t.accuracy*weight, s.calls + t.calls*weight, s.tokens + t.tokens*weight, s.waves + t.waves*weight}
}

func (r rule) score(q question, orders int) (mean score) {
	if q.unanimous() {
		orders = min(orders, 2) // the order can change only the tokens
	}
	for order := range orders {
		counted, waves := r.vote, map[int]bool{}
		counted.Of = reasoning.Direct{}
		counted.Waves = func(t reasoning.Tally, limit int) int {
			n := r.vote.Waves(t, limit)
			if n > 0 && t.Samples() < limit {
				waves[t.Samples()] = true
			}
			return n
		}
		trace, right := q.replay(order, counted)
		s := score{calls: float64(trace.Usage.Calls), tokens: float64(trace.Usage.OutputTokens), waves: float64(len(waves))}
		if right {
			s.accuracy = 100
		}
		mean.add(s, 1/float64(orders))
	}
	return mean
}

// measureVotes weighs the three sets equally.
func measureVotes(w io.Writer, o options) error {
	var sets [][]question
	for _, name := range []string{"aime", "gpqa", "math"} {
		set, err := load[question](o.dir, "votes/"+name)
		if err != nil {
			return err
		}
		sets = append(sets, set)
	}
	header(w, "Rule", "Accuracy", "Against 40 fixed", "On the held-out half", "Calls", "Tokens", "Waves")
	all := rules()
	scores, held := make([]score, len(all)), make([]score, len(all))
	for i, r := range all {
		for _, set := range sets {
			each := inParallel(len(set), func(j int) score { return r.score(set[j], max(1, o.trials/len(set))) })
			var half score
			n := 0
			for j, s := range each {
				if scores[i].add(s, 1/float64(len(set)*len(sets))); heldOut(set[j].ID) {
					half.add(s, 1)
					n++
				}
			}
			held[i].add(half, 1/float64(max(1, n)*len(sets)))
		}
		s := scores[i]
		fmt.Fprintf(w, "| %s %s | %.2f%% | %+.2f | %+.2f | %.2f | %.0fk | %.2f |\n", r.family, r.setting, s.accuracy,
			s.accuracy-scores[0].accuracy, held[i].accuracy-held[0].accuracy, s.calls, s.tokens/1000, s.waves)
	}
	if o.plot == "" {
		return nil
	}
	return os.WriteFile(o.plot, plotRules(all, scores), 0o644)
}
