package reasoning

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
)

// A ballot groups samples by their answers.
type ballot struct {
	same   func(a, b Result) bool
	groups []*group          // in order of appearance
	late   map[string]*group // those beyond maxGroups, by answer
}

type group struct {
	spellings []Result // one member for each way the answer was written, the first member first
	size      int
	weight    float64
	firstKind int  // of attempt, in a mix
	isUnlike  bool // it has another kind too
}

// addKind notes the kind of the member that was added last.
func (g *group) addKind(kind int) {
	if g.size == 1 {
		g.firstKind = kind
	}
	g.isUnlike = g.isUnlike || kind != g.firstKind
}

// These keep the work for a sample from growing with their number. Beyond maxGroups
// different answers, only those that are written alike are grouped.
const maxSpellings, maxGroups = 8, 64

// add puts r in the first group with every member of which it agrees. Sameness is
// not transitive: "5" agrees with both "5 m" and "5 km".
func (b *ballot) add(r Result, weight float64) *group {
	g := b.groupFor(r)
	g.size++
	g.weight += weight
	spelledAlike := func(other Result) bool { return other.Answer == r.Answer && other.Text == r.Text }
	if len(g.spellings) < maxSpellings && !slices.ContainsFunc(g.spellings, spelledAlike) {
		g.spellings = append(g.spellings, r)
	}
	return g
}

// groupFor returns the group that r belongs in, which may be new.
func (b *ballot) groupFor(r Result) *group {
	fits := func(g *group) bool {
		return !slices.ContainsFunc(g.spellings, func(other Result) bool { return !b.same(r, other) })
	}
	if at := slices.IndexFunc(b.groups[:min(len(b.groups), maxGroups)], fits); at >= 0 {
		return b.groups[at]
	}
	if g := b.late[r.Answer]; g != nil && fits(g) {
		return g
	}
	g := &group{}
	b.groups = append(b.groups, g)
	if len(b.groups) > maxGroups {
		if b.late == nil {
			b.late = map[string]*group{}
		}
		b.late[r.Answer] = g
	}
	return g
}

// countRules say how a ballot is counted.
type countRules struct {
	// lot decides a tie. It is the question, so that neither the answers nor which came first do.
	lot      string
	weighted bool
}

func (rules countRules) support(g *group) float64 {
	if rules.weighted {
		return g.weight
	}
	return float64(g.size)
}

// count returns the first member of the winning group, if there is one, and the votes.
func (b *ballot) count(rules countRules) (Result, Tally) {
	if len(b.groups) == 0 {
		return Result{}, Tally{}
	}
	groups := slices.Clone(b.groups)
	slices.SortStableFunc(groups, func(x, y *group) int { return cmp.Compare(rules.support(y), rules.support(x)) })
	tied := 1
	for tied < len(groups) && rules.support(groups[tied]) == rules.support(groups[0]) {
		tied++
	}
	if tied > 1 {
		h := fnv.New64a()
		fmt.Fprint(h, rules.lot)
		drawn := h.Sum64() >> 16 % uint64(tied)
		groups[0], groups[drawn] = groups[drawn], groups[0]
	}
	tally := Tally{Tie: tied > 1, Votes: make([]Vote, len(groups))}
	for i, g := range groups {
		tally.Votes[i] = Vote{Answer: g.spellings[0].Answer, Count: g.size}
	}
	return groups[0].spellings[0], tally
}
