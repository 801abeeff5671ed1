package stats

import (
	"maps"
	"slices"

	"github.com/reasoning/reasoning/internal/schema"
)

// A FieldVote counts the votes on each field of some JSON objects, and picks the object that agrees
// best with the rest. It never merges them: fields that each have a majority may not belong together.
type FieldVote struct {
	Roles *schema.Role

	samples []map[string]schema.Field
	weights []float64
	ballots map[string]*Ballot // by path
}

// leftOut stands for a field that a sample does not have. It agrees with null.
var leftOut = schema.Field{Key: (*schema.Role)(nil).Key("null")}

// Add takes a sample's answer.
func (v *FieldVote) Add(answer string, weight float64) {
	fields := v.Roles.Fields(answer)
	if v.ballots == nil {
		v.ballots = map[string]*Ballot{}
	}
	for path := range fields {
		if v.ballots[path] == nil {
			v.ballots[path] = &Ballot{Same: func(a, b Entry) bool { return a.Text == b.Text }}
			for sample := range v.samples {
				v.vote(path, sample)
			}
		}
	}
	v.samples, v.weights = append(v.samples, fields), append(v.weights, weight)
	for path := range v.ballots {
		v.vote(path, len(v.samples)-1)
	}
}

func (v *FieldVote) field(path string, sample int) schema.Field {
	if field, ok := v.samples[sample][path]; ok {
		return field
	}
	return leftOut
}

func (v *FieldVote) vote(path string, sample int) {
	field := v.field(path, sample)
	v.ballots[path].Add(Entry{Answer: field.JSON, Text: field.Key, Sample: sample, Weight: v.weights[sample]})
}

// A FieldCount is the outcome of a [FieldVote].
type FieldCount struct {
	// Winner is the sample whose fields have the most votes, counted in the order of Add.
	Winner int
	// Agreeing lists the samples that have the winner's value, for each field by its path.
	Agreeing map[string][]int
	// Weakest is the count of the field that was least agreed on, and WeakestPath the path of that field.
	// Fields that are past settling are the weakest only if all are.
	Weakest     Count
	WeakestPath string
}

// pastSettling is how many samples must all differ on a field before no more are drawn for its sake.
const pastSettling = 5

// Count counts the vote. It reports false if no sample has a field that is voted on.
func (v *FieldVote) Count(rules Rules) (outcome FieldCount, ok bool) {
	paths := slices.Sorted(maps.Keys(v.ballots))
	if len(paths) == 0 {
		return outcome, false
	}
	support := make([]float64, len(v.samples))
	for i, path := range paths {
		count := v.ballots[path].Count(rules)
		if i == 0 || isCloser(count, outcome.Weakest) {
			outcome.Weakest, outcome.WeakestPath = count, path
		}
		byKey := map[string]float64{}
		for _, group := range count.Ranked {
			byKey[group.First().Text] += rules.support(group)
		}
		for sample := range support {
			support[sample] += byKey[v.field(path, sample).Key]
		}
	}

	outcome.Winner = slices.Index(support, slices.Max(support))
	outcome.Agreeing = map[string][]int{}
	for _, path := range paths {
		for sample := range v.samples {
			if v.field(path, sample).Key == v.field(path, outcome.Winner).Key {
				outcome.Agreeing[path] = append(outcome.Agreeing[path], sample)
			}
		}
	}
	return outcome, true
}

func isCloser(count, other Count) bool {
	if count.isPastSettling() != other.isPastSettling() {
		return other.isPastSettling()
	}
	first, second := count.topTwo()
	otherFirst, otherSecond := other.topTwo()
	return first < otherFirst || first == otherFirst && second > otherSecond
}

func (c Count) isPastSettling() bool {
	first, _ := c.topTwo()
	return first == 1 && len(c.Ranked) >= pastSettling
}
