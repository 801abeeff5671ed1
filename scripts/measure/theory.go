package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"

	"github.com/reasoning/reasoning"
)

// measureTheory sets VoteAccuracy beside votes through the Engine, on a model that
// is right with chance p and otherwise gives one of w wrong answers.
func measureTheory(out io.Writer, o options) error {
	header(out, "p", "W", "N=1", "N=3", "N=5", "N=15")
	for _, row := range []struct {
		p float64
		w int
	}{{0.6, 1}, {0.4, 1}, {0.4, 4}, {0.6, 4}} {
		fmt.Fprintf(out, "| %g | %d |", row.p, row.w)
		for _, n := range []int{1, 3, 5, 15} {
			right := inParallel(o.trials, func(trial int) bool {
				rng := rand.New(rand.NewPCG(uint64(trial), uint64(n)))
				q := question{ID: strconv.Itoa(trial), Gold: "0", Answers: make([]string, n)}
				for i := range q.Answers {
					if q.Answers[i] = q.Gold; rng.Float64() >= row.p {
						q.Answers[i] = strconv.Itoa(1 + rng.IntN(row.w))
					}
				}
				_, right := q.replay(0, reasoning.SelfConsistency{Of: reasoning.Direct{}, MaxSamples: n, Waves: reasoning.AllSamples})
				return right
			})
			fmt.Fprintf(out, " %.3f (%.3f) |", reasoning.VoteAccuracy(row.p, row.w, n), share(right))
		}
		fmt.Fprintln(out)
	}
	return nil
}

func share(flags []bool) float64 {
	n := 0
	for _, set := range flags {
		if set {
			n++
		}
	}
	return float64(n) / float64(max(1, len(flags)))
}
