package llmtest

import (
	"cmp"
	"fmt"

	"github.com/reasoning/reasoning/internal/runstate"
)

// A rule is a list of replies for the labels that match a pattern.
type rule struct {
	pattern string
	replies []Reply
	always  bool

	next    int // the first position after all that were handed out
	used    int
	taker   string // the branch that took a lone reply
	fanOuts map[string]*fanOut
}

// A fanOut is a set of parallel branches that draw on one list.
type fanOut struct {
	base    int            // the position of branch 0's reply
	first   map[int]string // the first label of each branch
	several bool           // branch 0 has made more than one call
}

// take returns the reply for a label. If startsAtOne, branch 0 beside it makes no call.
func (r *rule) take(name string, startsAtOne bool) (reply Reply, ok bool, err error) {
	if r.always {
		return r.replies[0], true, nil
	}
	if len(r.replies) == 0 {
		return Reply{}, false, nil
	}
	at, err := r.position(name, startsAtOne)
	if err != nil || at >= len(r.replies) {
		return Reply{}, false, err
	}
	r.next = max(r.next, at+1)
	r.used++
	return r.replies[at], true, nil
}

// position depends on the label and on the calls that must have come before it,
// and never on which of two parallel calls arrived first.
func (r *rule) position(name string, startsAtOne bool) (int, error) {
	forks := runstate.Forks(name, r.pattern)
	switch len(forks) {
	case 0:
		return r.next, nil
	case 1:
	default:
		if r.next >= len(r.replies) && r.fanOuts == nil {
			return r.next, nil // used up before these branches began
		}
		return 0, fmt.Errorf("%w %q: it is a branch of a branch, so one list cannot be put in order; "+
			"use Always, or name the outer branch, as in On(%q, …)", ErrUnscripted, name, forks[1].Group)
	}
	fork := forks[0]
	if len(r.replies) == 1 && r.pattern != "*" && !runstate.MatchLabel(r.pattern, fmt.Sprintf("%s[%d]", fork.Group, fork.Index)) {
		// One reply for something inside a branch, such as a worker, is for whichever has it.
		if r.used > 0 && runstate.CompareBranches(name, r.taker) != 0 {
			return 0, fmt.Errorf("%w %q: it and %q both match the one reply for %q, in no fixed order; name the branch", ErrUnscripted, name, r.taker, r.pattern)
		}
		r.taker = cmp.Or(r.taker, name)
		return r.next, nil
	}
	if startsAtOne {
		fork.Index--
	}
	fan := r.fanOuts[fork.Group]
	if fan == nil || fan.first[fork.Index] == name { // new, or the task is run again
		fan = &fanOut{base: r.next, first: map[int]string{}}
		if r.fanOuts == nil {
			r.fanOuts = map[string]*fanOut{}
		}
		r.fanOuts[fork.Group] = fan
	}
	_, again := fan.first[fork.Index]
	switch {
	case fan.base >= len(r.replies): // used up before these branches began
	case again && fork.Index == 0 && len(fan.first) == 1: // a lone branch is in order
		fan.several = true
		return r.next, nil
	case again || fan.several:
		return 0, fmt.Errorf("%w %q: its branches make several calls on one list of replies, and run in no fixed order; "+
			"give each call or each branch an On or Always of its own", ErrUnscripted, name)
	}
	fan.first[fork.Index] = name
	return fan.base + fork.Index, nil
}
