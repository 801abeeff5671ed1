package reasoning

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/schema"
)

// A fieldVote votes on each field of typed answers by itself, so that samples which
// are each wrong in a different field can add up to a right one. Free text is never
// written twice alike, so it comes from the sample that agrees best with the winners.
type fieldVote struct {
	root     *fieldBallot
	samples  []Result
	byAnswer map[string]Result // the first sample with each
}

func newFieldVote(f Format) *fieldVote {
	return &fieldVote{root: newFieldBallot("", schema.FreeTextOf(f.Schema())), byAnswer: map[string]Result{}}
}

func (v *fieldVote) add(r Result, weight float64) {
	v.root.add(json.RawMessage(r.Answer), weight)
	v.samples = append(v.samples, r)
	if _, seen := v.byAnswer[r.Answer]; !seen {
		v.byAnswer[r.Answer] = r
	}
}

// count returns the winning fields as one result, and the tally of the closest of their
// votes, out of so many samples. It reports false if they do not make a valid whole.
func (v *fieldVote) count(f Format, rules countRules, drawn int) (Result, Tally, bool) {
	if len(v.samples) == 0 {
		return Result{}, Tally{}, false
	}
	voted := v.root.appendVoted(nil, "", false)
	if len(voted) == 0 { // there is only free text, which then has to agree
		voted = v.root.appendVoted(nil, "", true)
	}
	var weakest Tally
	fields := map[string]Confidence{}
	winners := map[*fieldBallot]json.RawMessage{}
	agreement := make([]int, len(v.samples))
	for _, field := range voted {
		winner, tally := field.count(rules)
		winners[field.fieldBallot] = winner
		fields[field.path] = Confidence{Value: float64(tally.Votes[0].Count) / float64(drawn), Basis: BasisVotes}
		if weakest.Votes == nil || isCloser(tally, weakest) {
			weakest = tally
		}
		for i, value := range field.values {
			if sameJSON(Result{Answer: string(value)}, Result{Answer: string(winner)}) {
				agreement[i]++
			}
		}
	}
	if len(v.root.fields) > 0 && drawn > 1 {
		weakest.Fields = fields
	}

	closest := slices.Index(agreement, slices.Max(agreement))
	value, ok := f.Parse(string(v.root.merge(winners, closest)))
	if sample, seen := v.byAnswer[value]; seen {
		return sample, weakest, ok
	}
	return Result{Answer: value, Text: value, Citations: v.samples[closest].Citations}, weakest, ok
}

// A fieldBallot is the vote on one place in a JSON value.
type fieldBallot struct {
	whole   ballot
	values  []json.RawMessage // of each sample
	weights []float64
	prose   schema.FreeText
	isFree  bool                    // it holds free text
	name    string                  // in its object
	fields  map[string]*fieldBallot // nil once a sample has something else than an object here
}

func newFieldBallot(name string, prose schema.FreeText) *fieldBallot {
	return &fieldBallot{whole: ballot{same: sameJSON}, name: name, prose: prose, fields: map[string]*fieldBallot{}}
}

func sameJSON(a, b Result) bool {
	return a.Answer == b.Answer || schema.ComparisonKey(a.Answer) == schema.ComparisonKey(b.Answer)
}

// add takes a sample's value, which is nil for a field that it left out.
func (b *fieldBallot) add(value json.RawMessage, weight float64) {
	b.whole.add(Result{Answer: string(value)}, weight)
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

// count returns the winning value, and the tally, whose answers start with their path.
func (f votedField) count(rules countRules) (json.RawMessage, Tally) {
	winner, tally := f.whole.count(rules)
	prefix := ""
	if f.path != "" {
		prefix = strings.ReplaceAll(f.path, ".", ": ") + ": "
	}
	for i, v := range tally.Votes {
		tally.Votes[i].Answer = prefix + cmp.Or(v.Answer, "(left out)")
	}
	return json.RawMessage(winner.Answer), tally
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

func isCloser(t, other Tally) bool {
	first, second := topTwo(t)
	otherFirst, otherSecond := topTwo(other)
	return first < otherFirst || first == otherFirst && second > otherSecond
}
