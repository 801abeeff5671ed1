package main

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/reasoning/reasoning/internal/classify"
)

type featurer func(classify.Request) []string

type row struct {
	features []string
	target   float64 // 1 or 0
	weight   float64
}

const (
	rounds    = 400
	penalty   = 1.0 // on the square of each weight
	rate      = 0.3
	minUses   = 3 // of a feature, so that the weights hold no request's own words
	minWeight = 0.03
)

// fit is a logistic regression with an L2 penalty, by AdaGrad on all rows at once. It tells the
// sources of at least one kind from those below it.
func fit(sources []source, atLeast kind, features featurer) map[string]float64 {
	rows, uses := rowsOf(sources, atLeast, features)
	weights, squares := map[string]float64{}, map[string]float64{}
	for range rounds {
		gradient := map[string]float64{}
		for _, r := range rows {
			logOdds := 0.0
			for _, feature := range r.features {
				logOdds += weights[feature]
			}
			residual := r.weight * (1/(1+math.Exp(-logOdds)) - r.target)
			for _, feature := range r.features {
				gradient[feature] += residual
			}
		}
		for feature, g := range gradient {
			if uses[feature] >= minUses {
				g += penalty * weights[feature]
				squares[feature] += g * g
				weights[feature] -= rate * g / math.Sqrt(squares[feature]+1e-9)
			}
		}
	}
	return weights
}

func rowsOf(sources []source, atLeast kind, features featurer) (rows []row, uses map[string]int) {
	uses = map[string]int{}
	for _, s := range sources {
		if s.weight == 0 {
			continue
		}
		for _, e := range s.half(true) {
			r := row{features: features(classify.Read(e.Request)), weight: s.weight}
			if s.kind >= atLeast {
				r.target = 1
			}
			for _, feature := range r.features {
				uses[feature]++
			}
			rows = append(rows, r)
		}
	}
	return rows, uses
}

func formatWeights(weights map[string]float64) []byte {
	var b bytes.Buffer
	for _, feature := range slices.Sorted(maps.Keys(weights)) {
		if math.Abs(weights[feature]) >= minWeight {
			fmt.Fprintf(&b, "%.2f\t%s\n", weights[feature], feature)
		}
	}
	return b.Bytes()
}
