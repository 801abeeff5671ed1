package main

import (
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/reasoning/reasoning"
)

// measureGuarantee draws labelled runs from replayed votes, finds a threshold on them, and
// holds that to all the replays.
func measureGuarantee(w io.Writer, o options) error {
	const orders, labelled, risk = 10, 300, 0.1
	fits := min(o.trials, 2000)
	header(w, "Votes", "Wrong in all", "Target", "Threshold", "Misses the target", "Finds none", "Answered")
	for _, c := range []struct {
		set      string
		maxError float64
		samples  int // 0 for the default vote
	}{{"gpqa", 0.2, 40}, {"gpqa", 0.2, 16}, {"gpqa", 0.2, 0}, {"aime", 0.1, 0}} {
		vote, size := reasoning.SelfConsistency{Of: reasoning.Direct{}}, "default"
		if c.samples > 0 {
			vote.MaxSamples, vote.Waves, size = c.samples, reasoning.AllSamples, fmt.Sprint(c.samples, " fixed")
		}
		set, err := load[question](o.dir, "votes/"+c.set)
		if err != nil {
			return err
		}
		all := inParallel(orders*len(set), func(i int) reasoning.Graded {
			trace, right := set[i/orders].replay(i%orders, vote)
			return reasoning.Graded{Confidence: trace.Confidence, Right: right}
		})
		for _, method := range []struct {
			name string
			find func([]reasoning.Graded) float64 // 0 for none
		}{
			{"read off the sample", func(sample []reasoning.Graded) float64 { return loosestWithin(sample, c.maxError) }},
			{"`Guarantee`", func(sample []reasoning.Graded) float64 {
				threshold, _ := reasoning.Guarantee(sample, c.maxError, risk)
				return threshold
			}},
		} {
			dice := rand.New(rand.NewPCG(1, 2))
			var missed, none, answered float64
			for range fits {
				sample := make([]reasoning.Graded, labelled)
				for i := range sample {
					sample[i] = all[dice.IntN(len(all))]
				}
				threshold := method.find(sample)
				if threshold == 0 {
					none++
					continue
				}
				kept, wrong := sharesAt(all, threshold)
				answered += kept
				if wrong > c.maxError {
					missed++
				}
			}
			_, wrongInAll := sharesAt(all, 0)
			each := 100 / float64(fits)
			fmt.Fprintf(w, "| %s | %.0f%% | %.0f%% | %s | %.1f%% | %.0f%% | %.0f%% |\n",
				c.set+", "+size, 100*wrongInAll, 100*c.maxError, method.name, each*missed, each*none, each*answered)
		}
	}
	return nil
}

// sharesAt returns the share of outcomes that reach a threshold, and the share of those that is wrong.
func sharesAt(outcomes []reasoning.Graded, threshold float64) (kept, wrong float64) {
	for _, o := range outcomes {
		if o.Confidence.Value >= threshold {
			kept++
			if !o.Right {
				wrong++
			}
		}
	}
	return kept / float64(len(outcomes)), wrong / max(1, kept)
}

func loosestWithin(sample []reasoning.Graded, maxError float64) (loosest float64) {
	tried := map[float64]bool{0: true}
	for _, o := range sample {
		threshold := o.Confidence.Value
		if tried[threshold] {
			continue
		}
		tried[threshold] = true
		if _, wrong := sharesAt(sample, threshold); wrong <= maxError && (loosest == 0 || threshold < loosest) {
			loosest = threshold
		}
	}
	return loosest
}
