package reasoning

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// A fieldVote votes on each field of typed answers by itself, so that samples which
// are each wrong in a different field can add up to a right one.
type fieldVote struct {
	root     *fieldBallot
	byAnswer map[string]Result // the first sample with each
}

func newFieldVote() *fieldVote {
	return &fieldVote{root: newFieldBallot(), byAnswer: map[string]Result{}}
}

func (v *fieldVote) add(r Result, weight float64) {
	v.root.add(json.RawMessage(r.Answer), weight)
	if _, seen := v.byAnswer[r.Answer]; !seen {
		v.byAnswer[r.Answer] = r
	}
}

// count returns the winning fields as one result, and the tally of the closest of their
// votes. It reports false if they do not make a valid whole.
func (v *fieldVote) count(f Format, rules countRules) (Result, Tally, bool) {
	if len(v.byAnswer) == 0 {
		return Result{}, Tally{}, false
	}
	merged, weakest := v.root.count("", rules)
	value, ok := f.Check(string(merged))
	if sample, seen := v.byAnswer[value]; seen {
		return sample, weakest, ok
	}
	return Result{Answer: value, Text: value}, weakest, ok
}

// A fieldBallot is the vote on one place in a JSON value.
type fieldBallot struct {
	whole   ballot
	weights []float64
	fields  map[string]*fieldBallot // nil once a sample has something else than an object here
}

func newFieldBallot() *fieldBallot {
	return &fieldBallot{whole: ballot{same: sameJSON}, fields: map[string]*fieldBallot{}}
}

func sameJSON(a, b Result) bool {
	var x, y string
	if json.Unmarshal([]byte(a.Answer), &x) == nil && json.Unmarshal([]byte(b.Answer), &y) == nil {
		return strings.EqualFold(strings.TrimSpace(x), strings.TrimSpace(y)) // "3.10" is not "3.1" here
	}
	return a.Answer == b.Answer
}

// add takes a sample's value, which is nil for a field that it left out.
func (b *fieldBallot) add(value json.RawMessage, weight float64) {
	b.whole.add(Result{Answer: string(value)}, weight)
	var object map[string]json.RawMessage
	if b.fields == nil || json.Unmarshal(value, &object) != nil || object == nil {
		b.fields = nil
		return
	}
	for name := range object {
		if b.fields[name] == nil {
			b.fields[name] = newFieldBallot()
			for _, earlier := range b.weights {
				b.fields[name].add(nil, earlier)
			}
		}
	}
	for name, field := range b.fields {
		field.add(object[name], weight)
	}
	b.weights = append(b.weights, weight)
}

// count returns the winning value, and the tally of its closest vote, whose answers
// start with their path.
func (b *fieldBallot) count(path string, rules countRules) (json.RawMessage, Tally) {
	if len(b.fields) == 0 {
		return b.countWhole(path, rules)
	}
	winners := map[string]json.RawMessage{}
	var weakest Tally
	for _, name := range slices.Sorted(maps.Keys(b.fields)) {
		value, tally := b.fields[name].count(path+name+": ", rules)
		if value != nil {
			winners[name] = value
		}
		if weakest.Votes == nil || isCloser(tally, weakest) {
			weakest = tally
		}
	}
	merged, _ := json.Marshal(winners) // its parts are valid JSON
	return merged, weakest
}

func (b *fieldBallot) countWhole(path string, rules countRules) (json.RawMessage, Tally) {
	winner, tally := b.whole.count(rules)
	for i, v := range tally.Votes {
		tally.Votes[i].Answer = path + cmp.Or(v.Answer, "(left out)")
	}
	if winner.Answer == "" {
		return nil, tally
	}
	return json.RawMessage(winner.Answer), tally
}

func isCloser(t, other Tally) bool {
	first, second := topTwo(t)
	otherFirst, otherSecond := topTwo(other)
	return first < otherFirst || first == otherFirst && second > otherSecond
}
