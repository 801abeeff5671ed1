package llmtest

import (
	"fmt"

	"github.com/reasoning/reasoning/internal/label"
)

// A rule is a list of replies for the labels that match a pattern.
type rule struct {
	pattern string
	replies []Reply
	always  bool

	next    int // the first position after all that were handed out
	used    int
	fanOuts map[string]*fanOut
}

// A fanOut is a set of parallel branches that draw on one list.
type fanOut struct {
	first string // the first label seen, and what follows its branch number
	tail  string
	base  int // the position of branch 0's reply
	seen  map[int]bool
}

func (r *rule) take(name string) (reply Reply, ok bool, err error) {
	if r.always {
		return r.replies[0], true, nil
	}
	if len(r.replies) == 0 {
		return Reply{}, false, nil
	}
	at, err := r.position(name)
	if err != nil || at >= len(r.replies) {
		return Reply{}, false, err
	}
	r.next = max(r.next, at+1)
	r.used++
	return r.replies[at], true, nil
}

// position depends on the label and on the calls that must have come before it,
// and never on which of two parallel calls arrived first.
func (r *rule) position(name string) (int, error) {
	forks := label.Forks(name, r.pattern)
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
	fan := r.fanOuts[fork.Group]
	if fan == nil || fan.seen[fork.Index] && fan.tail == fork.Tail { // new, or the task is run again
		fan = &fanOut{first: name, tail: fork.Tail, base: r.next, seen: map[int]bool{}}
		if r.fanOuts == nil {
			r.fanOuts = map[string]*fanOut{}
		}
		r.fanOuts[fork.Group] = fan
	}
	if fan.tail != fork.Tail && fan.base < len(r.replies) {
		return 0, fmt.Errorf("%w %q: it would share a list of replies with %q, and branches run in no fixed order; "+
			"script it with an On or Always of its own, ahead of that list", ErrUnscripted, name, fan.first)
	}
	fan.seen[fork.Index] = true
	return fan.base + fork.Index, nil
}
