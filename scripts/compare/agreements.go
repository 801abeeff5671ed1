package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
)

// agreements counts, by strategy, the votes whose first two attempts agreed.
type agreements map[string]struct{ right, all int }

func (a agreements) add(r eval.Result, trace *reasoning.Trace) {
	wereTheOnlyTwo := len(trace.Votes) == 1 && trace.Votes[0].Count == 2 && trace.Abstentions+trace.Failures == 0
	if !wereTheOnlyTwo {
		return
	}
	count := a[r.Strategy]
	count.all++
	if r.Outcome == eval.OutcomeRight {
		count.right++
	}
	a[r.Strategy] = count
}

func (a agreements) print() {
	for _, name := range slices.Sorted(maps.Keys(a)) {
		fmt.Printf("%s: right on %d of the %d questions on which its first two attempts agree\n", name, a[name].right, a[name].all)
	}
}
