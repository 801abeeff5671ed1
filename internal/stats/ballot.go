package stats

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
)

// An Entry is one sample's vote.
type Entry struct {
	Answer, Text string
	// Sample finds the whole sample in the caller's own list.
	Sample int
	// Kind is the strategy that made it, in a vote that mixes several.
	Kind   int
	Weight float64
}

// A Group is the entries that agree on an answer.
type Group struct {
	Size int
	// IsMixed reports that it has entries of two kinds or more.
	IsMixed bool

	spellings []Entry // one for each way the answer was written, the first entry first
	weight    float64
}

// First returns the group's first entry.
func (g *Group) First() Entry { return g.spellings[0] }

// A Ballot groups entries by their answers.
type Ballot struct {
	// Same reports whether two entries agree.
	Same func(a, b Entry) bool

	groups []*Group          // in order of appearance
	late   map[string]*Group // those beyond maxGroups, by answer
}

// These keep the work for a sample from growing with their number. Beyond maxGroups
// different answers, only those that are written alike are grouped.
const maxSpellings, maxGroups = 8, 64

// Add puts e in the first group with every member of which it agrees. Agreement is
// not transitive: "5" agrees with both "5 m" and "5 km".
func (b *Ballot) Add(e Entry) {
	g := b.groupFor(e)
	g.Size++
	g.weight += e.Weight
	spelledAlike := func(other Entry) bool { return other.Answer == e.Answer && other.Text == e.Text }
	if len(g.spellings) < maxSpellings && !slices.ContainsFunc(g.spellings, spelledAlike) {
		g.spellings = append(g.spellings, e)
	}
	g.IsMixed = g.IsMixed || e.Kind != g.First().Kind
}

// groupFor returns the group that e belongs in, which may be new.
func (b *Ballot) groupFor(e Entry) *Group {
	fits := func(g *Group) bool {
		return !slices.ContainsFunc(g.spellings, func(other Entry) bool { return !b.Same(e, other) })
	}
	if at := slices.IndexFunc(b.groups[:min(len(b.groups), maxGroups)], fits); at >= 0 {
		return b.groups[at]
	}
	if g := b.late[e.Answer]; g != nil && fits(g) {
		return g
	}
	g := &Group{}
	b.groups = append(b.groups, g)
	if len(b.groups) > maxGroups {
		if b.late == nil {
			b.late = map[string]*Group{}
		}
		b.late[e.Answer] = g
	}
	return g
}

// Groups returns the groups in order of appearance.
func (b *Ballot) Groups() []*Group { return b.groups }

// Rules say how a ballot is counted.
type Rules struct {
	// TieSeed draws the winner of a tie, so that neither the answers nor their order decide.
	TieSeed string
	// Weighted ranks groups by the weights of their entries, and not by their sizes.
	Weighted bool
}

func (r Rules) support(g *Group) float64 {
	if r.Weighted {
		return g.weight
	}
	return float64(g.Size)
}

// A Count is the outcome of a ballot.
type Count struct {
	// Ranked has the winner first.
	Ranked []*Group
	// Tie reports that the winner was drawn from several.
	Tie bool
}

// Count ranks the groups.
func (b *Ballot) Count(rules Rules) Count {
	ranked := slices.Clone(b.groups)
	slices.SortStableFunc(ranked, func(x, y *Group) int { return cmp.Compare(rules.support(y), rules.support(x)) })

	tied := 1
	for tied < len(ranked) && rules.support(ranked[tied]) == rules.support(ranked[0]) {
		tied++
	}
	if tied > 1 {
		h := fnv.New64a()
		fmt.Fprint(h, rules.TieSeed)
		drawn := h.Sum64() >> 16 % uint64(tied)
		ranked[0], ranked[drawn] = ranked[drawn], ranked[0]
	}
	return Count{Ranked: ranked, Tie: tied > 1}
}

// topTwo returns the sizes of the two largest groups.
func (c Count) topTwo() (first, second int) {
	return TopTwo(c.Ranked, func(g *Group) int { return g.Size })
}

// TopTwo returns the two highest counts among some items.
func TopTwo[T any](items []T, count func(T) int) (first, second int) {
	for _, item := range items {
		second = max(second, min(first, count(item)))
		first = max(first, count(item))
	}
	return first, second
}
