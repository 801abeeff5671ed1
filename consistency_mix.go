package reasoning

import (
	"reflect"
	"slices"
)

// A rotation says which strategy each sample of a vote is an attempt of.
type rotation struct {
	members []Strategy
	kinds   []int // of each member: the place of the first that is equal to it
	isMix   bool

	turns    int          // so far
	at       int          // the member that is next
	tried    map[int]bool // by kind
	setAside map[int]bool
}

// A turn is one sample's place in a rotation.
type turn struct {
	strategy     Strategy
	number, kind int
	isFirstOfMix bool // no attempt of its kind comes before it, and there are other kinds
}

func newRotation(mix []Strategy, otherwise Strategy) *rotation {
	r := &rotation{members: mix, tried: map[int]bool{}, setAside: map[int]bool{}}
	if len(mix) == 0 {
		r.members = []Strategy{otherwise}
	}
	for i, member := range r.members {
		canCompare := member == nil || reflect.ValueOf(member).Comparable()
		kind := slices.IndexFunc(r.members[:i], func(earlier Strategy) bool { return canCompare && earlier == member })
		if kind < 0 {
			kind = i
		}
		r.kinds = append(r.kinds, kind)
		r.isMix = r.isMix || kind > 0
	}
	return r
}

func (r *rotation) next() turn {
	for r.setAside[r.kinds[r.at]] {
		r.at = (r.at + 1) % len(r.members)
	}
	kind := r.kinds[r.at]
	t := turn{strategy: r.members[r.at], number: r.turns, kind: kind, isFirstOfMix: r.isMix && !r.tried[kind]}
	r.tried[kind] = true
	r.turns++
	r.at = (r.at + 1) % len(r.members)
	return t
}

// areUnlike reports whether two kinds or more still apply.
func (r *rotation) areUnlike() bool {
	kinds := 0
	for i, kind := range r.kinds {
		if kind == i && !r.setAside[kind] {
			kinds++
		}
	}
	return kinds > 1
}

// doesNotApply reports whether a sample shows that its kind is of no use for the task, and
// if so draws no more of it. The last kind stays.
func (r *rotation) doesNotApply(s sample) bool {
	if s.Stop != StopNoAnswer {
		return false
	}
	if s.isFirstOfMix && r.areUnlike() {
		r.setAside[s.kind] = true
	}
	return r.setAside[s.kind]
}
