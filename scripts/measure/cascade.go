package main

import (
	"fmt"
	"io"

	"github.com/reasoning/reasoning"
)

func measureCascade(w io.Writer, o options) error {
	set, err := load[question](o.dir, "votes/exam")
	if err != nil {
		return err
	}
	costly := map[string]question{}
	var cheap []question
	for _, q := range set {
		if q.Model == o.costly {
			costly[q.ID] = q
		}
	}
	for _, q := range set {
		if _, ok := costly[q.ID]; ok && q.Model == o.cheap {
			cheap = append(cheap, q)
		}
	}
	if len(cheap) == 0 {
		return fmt.Errorf("no question in votes/exam has samples of both %q and %q; name two of its models with -cheap and -costly", o.cheap, o.costly)
	}
	header(w, "Strategy", "Accuracy", "Escalated")
	row := func(name string, samples int, strategy func(second reasoning.Strategy) reasoning.Strategy) {
		escalated := make([]bool, max(1, o.trials/len(cheap))*len(cheap))
		right := inParallel(len(escalated), func(i int) bool {
			q, order := cheap[i%len(cheap)], i/len(cheap)
			trace, right := q.replay(order, strategy(reasoning.Using{LLM: costly[q.ID].model(order), Of: reasoning.Direct{}}))
			escalated[i] = trace.Usage.Calls > samples
			return right
		})
		fmt.Fprintf(w, "| %s | %.1f%% | %.0f%% |\n", name, 100*share(right), 100*share(escalated))
	}
	row(fmt.Sprintf("%q alone", o.cheap), 1, func(reasoning.Strategy) reasoning.Strategy { return reasoning.Direct{} })
	for _, samples := range []int{2, 3, 5, 10} {
		row(fmt.Sprintf("Cascade, %d samples", samples), samples, func(second reasoning.Strategy) reasoning.Strategy {
			return reasoning.Cascade{Stages: []reasoning.Strategy{reasoning.Direct{}, second}, Samples: samples}
		})
	}
	row(fmt.Sprintf("%q alone", o.costly), 0, func(second reasoning.Strategy) reasoning.Strategy { return second })
	return nil
}
