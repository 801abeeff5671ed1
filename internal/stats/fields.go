package stats

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/schema"
)

// A FieldVote votes on each field of JSON answers by itself, so that samples which
// are each wrong in a different field can add up to a right one. Free text is never
// written twice alike, so it comes from the sample that agrees best with the winners.
type FieldVote struct{ root *fieldBallot }

// NewFieldVote returns a vote on values of a JSON Schema.
func NewFieldVote(of json.RawMessage) *FieldVote {
	return &FieldVote{root: newFieldBallot("", schema.FreeTextOf(of))}
}

// Add takes a sample's answer.
func (v *FieldVote) Add(answer string, weight float64) { v.root.add(json.RawMessage(answer), weight) }

// A FieldCount is the outcome of a [FieldVote].
type FieldCount struct {
	// Merged is the value that has the winner of each field.
	Merged string
	// Closest is the sample that agrees best with it, counted in the order of Add.
	Closest int
	// Votes has the winner's votes for each field, by its path. It is nil if the value has no fields.
	Votes map[string]int
	// Weakest is the count of the field that was least agreed on, and WeakestPath the path of that field.
	Weakest     Count
	WeakestPath string
}

// Count counts the vote, which must have a sample.
func (v *FieldVote) Count(rules Rules) FieldCount {
	voted := v.root.appendVoted(nil, "", false)
	if len(voted) == 0 { // there is only free text, which then has to agree
		voted = v.root.appendVoted(nil, "", true)
	}

	outcome := FieldCount{Votes: map[string]int{}}
	winners := map[*fieldBallot]json.RawMessage{}
	agreement := make([]int, len(v.root.values))
	for i, field := range voted {
		count := field.whole.Count(rules)
		winner := count.Ranked[0]
		winners[field.fieldBallot] = json.RawMessage(winner.First().Answer)
		outcome.Votes[field.path] = winner.Size
		if i == 0 || isCloser(count, outcome.Weakest) {
			outcome.Weakest, outcome.WeakestPath = count, field.path
		}
		for sample, value := range field.values {
			if sameJSON(Entry{Answer: string(value)}, winner.First()) {
				agreement[sample]++
			}
		}
	}
	if len(v.root.fields) == 0 {
		outcome.Votes = nil
	}
	outcome.Closest = slices.Index(agreement, slices.Max(agreement))
	outcome.Merged = string(v.root.merge(winners, outcome.Closest))
	return outcome
}

// A fieldBallot is the vote on one place in a JSON value.
type fieldBallot struct {
	whole   Ballot
	values  []json.RawMessage // of each sample
	weights []float64
	prose   schema.FreeText
	isFree  bool                    // it holds free text
	name    string                  // in its object
	fields  map[string]*fieldBallot // nil once a sample has something else than an object here
}

func newFieldBallot(name string, prose schema.FreeText) *fieldBallot {
	return &fieldBallot{whole: Ballot{Same: sameJSON}, name: name, prose: prose, fields: map[string]*fieldBallot{}}
}

func sameJSON(a, b Entry) bool {
	return a.Answer == b.Answer || schema.ComparisonKey(a.Answer) == schema.ComparisonKey(b.Answer)
}

// add takes a sample's value, which is nil for a field that it left out.
func (b *fieldBallot) add(value json.RawMessage, weight float64) {
	b.whole.Add(Entry{Answer: string(value), Weight: weight})
	b.isFree = b.isFree || b.prose.Is(b.name, value)
	var object map[string]json.RawMessage
	if json.Unmarshal(value, &object) != nil || object == nil {
		b.fields = nil
	}
	for name := range object {
		if b.fields != nil && b.fields[name] == nil {
			b.fields[name] = newFieldBallot(name, b.prose)
			for _, earlier := range b.weights {
				b.fields[name].add(nil, earlier)
			}
		}
	}
	for name, field := range b.fields {
		field.add(object[name], weight)
	}
	b.values = append(b.values, value)
	b.weights = append(b.weights, weight)
}

// A votedField is a place that has no others within it, and is counted.
type votedField struct {
	*fieldBallot
	path string
}

func (b *fieldBallot) appendVoted(voted []votedField, path string, withFree bool) []votedField {
	if len(b.fields) == 0 && (withFree || !b.isFree) {
		return append(voted, votedField{b, path})
	}
	for _, name := range slices.Sorted(maps.Keys(b.fields)) {
		voted = b.fields[name].appendVoted(voted, strings.TrimPrefix(path+"."+name, "."), withFree)
	}
	return voted
}

// merge returns the value that has the winners, and all else from one sample.
func (b *fieldBallot) merge(winners map[*fieldBallot]json.RawMessage, sample int) json.RawMessage {
	if winner, voted := winners[b]; voted {
		return winner
	}
	if len(b.fields) == 0 {
		return b.values[sample]
	}
	members := map[string]json.RawMessage{}
	for name, field := range b.fields {
		if value := field.merge(winners, sample); len(value) > 0 {
			members[name] = value
		}
	}
	merged, _ := json.Marshal(members) // its parts are valid JSON
	return merged
}

func isCloser(count, other Count) bool {
	first, second := count.topTwo()
	otherFirst, otherSecond := other.topTwo()
	return first < otherFirst || first == otherFirst && second > otherSecond
}
