package similar

import (
	"maps"
	"math"
	"slices"
)

// A class is the entries of an Index that share a Class.
type class struct {
	members []int
	length  float64 // of the sum of their vectors, each of length 1
}

type classes []class

// classesOf groups the entries of x, which have those features.
func classesOf(x *Index, features [][]string) classes {
	membersOf := map[string][]int{}
	for i, entry := range x.entries {
		if entry.Class != "" {
			membersOf[entry.Class] = append(membersOf[entry.Class], i)
		}
	}
	var all classes
	for _, members := range membersOf {
		sum := map[string]float64{}
		for _, i := range members {
			for _, feature := range features[i] {
				sum[feature] += 1 / x.lengths[i]
			}
		}
		square := 0.0
		// In a fixed order, since rounding could otherwise change a prompt from run to run.
		for _, feature := range slices.Sorted(maps.Keys(sum)) {
			square += x.weight(feature) * sum[feature] * sum[feature]
		}
		all = append(all, class{members: members, length: math.Sqrt(square)})
	}
	return all
}

// addTo adds to the score of each text that of its class.
func (all classes) addTo(scores []float64) {
	for _, c := range all {
		total := 0.0
		for _, i := range c.members {
			total += scores[i]
		}
		if total == 0 {
			continue
		}
		for _, i := range c.members {
			scores[i] += total / c.length
		}
	}
}
