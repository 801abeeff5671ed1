package reasoning

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/internal/vote"
)

// A Tally is the count of a vote.
type Tally struct {
	// Votes has the winner first, and the rest by their counts. In a vote field by
	// field, it is that of the field that was least agreed on.
	Votes []Vote `json:"votes,omitempty"`
	// Abstentions counts the samples that had no answer, or did not pass Verify,
	// and Failures those that ended in another error.
	Abstentions int `json:"abstentions,omitempty"`
	Failures    int `json:"failures,omitempty"`
	// Tie reports that the winner was drawn from several with the same count.
	Tie bool `json:"tie,omitempty"`
}

// A Vote is the support for one answer.
type Vote struct {
	Answer string `json:"answer"`
	Count  int    `json:"count"`
}

// Samples returns the number of samples, with or without a vote.
func (t Tally) Samples() int {
	n := t.Abstentions + t.Failures
	for _, v := range t.Votes {
		n += v.Count
	}
	return n
}

// top returns the two highest counts.
func (t Tally) top() (first, second int) {
	for _, v := range t.Votes {
		first, second = max(first, v.Count), max(second, min(first, v.Count))
	}
	return first, second
}

// summary returns text such as "42 ×4, 41 ×1, 2 abstained".
func (t Tally) summary() string {
	var parts []string
	for _, v := range t.Votes {
		parts = append(parts, fmt.Sprintf("%s ×%d", plain.Line(v.Answer, 40), v.Count))
	}
	if t.Abstentions > 0 {
		parts = append(parts, fmt.Sprint(t.Abstentions, " abstained"))
	}
	if t.Failures > 0 {
		parts = append(parts, fmt.Sprint(t.Failures, " failed"))
	}
	if t.Tie {
		parts = append(parts, "a tie")
	}
	return strings.Join(parts, ", ")
}

// A WaveRule is given the tally so far, which is empty at first, and the most
// samples that may be drawn. It returns how many to draw in the next wave, or 0.
type WaveRule func(t Tally, maxSamples int) int

// AllSamples is the [WaveRule] that turns early stopping off: one wave of all.
func AllSamples(t Tally, maxSamples int) int { return maxSamples - t.Samples() }

// UntilSettled returns the [WaveRule] that draws more samples only while each is
// expected to add at least minGain to the chance of a right answer. The default,
// for 0, is 0.001: it stops at 3–0, and goes on longer the closer the vote. A
// larger value is cheaper. The rule is derived in docs/voting.md.
func UntilSettled(minGain float64) WaveRule {
	if !(minGain > 0) {
		minGain = 0.001
	}
	minGain = min(minGain, 1)
	return func(t Tally, maxSamples int) int {
		first, second := t.top()
		if t.Samples() >= maxSamples {
			return 0
		}
		return vote.Next(t.Samples(), first, second, maxSamples, minGain)
	}
}

// VoteAccuracy predicts how often a vote of n samples is right, if each is right
// with probability p and is otherwise one of w equally likely wrong answers, and
// ties split evenly. Voting helps only if p is above (1-p)/w.
//
// It returns NaN unless p is from 0 to 1, w is at least 1 and n is from 1 to 1000.
func VoteAccuracy(p float64, w, n int) float64 {
	if !(p >= 0 && p <= 1) || w < 1 || n < 1 || n > 1000 {
		return math.NaN()
	}
	return vote.Accuracy(p, min(w, 1<<30), n)
}

// A ballot groups samples by their answers.
type ballot struct {
	same   func(a, b Result) bool
	groups []*group       // in order of appearance
	late   map[string]int // those beyond maxGroups, by answer
}

type group struct {
	members   []Result
	spellings []Result // one member for each way the answer was written
	weight    float64
}

// These keep the work for a sample from growing with their number. Beyond maxGroups
// different answers, only those that are written alike are grouped.
const maxSpellings, maxGroups = 8, 64

// add puts r in the first group with every member of which it agrees. Sameness is
// not transitive: "5" agrees with both "5 m" and "5 km".
func (b *ballot) add(r Result, weight float64) {
	fits := func(g *group) bool {
		return !slices.ContainsFunc(g.spellings, func(other Result) bool { return !b.same(r, other) })
	}
	i := slices.IndexFunc(b.groups[:min(len(b.groups), maxGroups)], fits)
	if late, ok := b.late[r.Answer]; i < 0 && ok && fits(b.groups[late]) {
		i = late
	}
	if i < 0 {
		if i, b.groups = len(b.groups), append(b.groups, &group{}); i == maxGroups {
			b.late = map[string]int{}
		}
		if i >= maxGroups {
			b.late[r.Answer] = i
		}
	}
	g := b.groups[i]
	g.members, g.weight = append(g.members, r), g.weight+weight
	if len(g.spellings) < maxSpellings && !slices.ContainsFunc(g.spellings, func(other Result) bool { return other.Answer == r.Answer && other.Text == r.Text }) {
		g.spellings = append(g.spellings, r)
	}
}

// count returns the winning group, or nil, and the votes. A tie goes to one of the
// tied by a lot that depends on the question, and not on the answers or on which
// came first.
func (b *ballot) count(question string) (*group, Tally) {
	if len(b.groups) == 0 {
		return nil, Tally{}
	}
	groups := slices.Clone(b.groups)
	slices.SortStableFunc(groups, func(x, y *group) int { return cmp.Compare(y.weight, x.weight) })
	tied := 1
	for tied < len(groups) && groups[tied].weight == groups[0].weight {
		tied++
	}
	if tied > 1 {
		h := fnv.New64a()
		fmt.Fprint(h, question)
		lot := h.Sum64() >> 16 % uint64(tied)
		groups[0], groups[lot] = groups[lot], groups[0]
	}
	t := Tally{Tie: tied > 1, Votes: make([]Vote, len(groups))}
	for i, g := range groups {
		t.Votes[i] = Vote{g.members[0].Answer, len(g.members)}
	}
	return groups[0], t
}

// agree reports whether two results give the same answer. A number's unit is not
// part of its Answer, but "$140 profit" and "$140 loss" are still not one vote.
func agree(a, b Result, f Format) bool {
	return SameAnswer(a.Answer, b.Answer, f) && (f != Number || a.Text == b.Text || !answer.Contradict(a.Text, b.Text))
}
