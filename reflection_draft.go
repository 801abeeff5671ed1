package reasoning

import (
	"errors"
	"fmt"
)

// A draft is a result with what was found of it.
type draft struct {
	Result
	round    int
	sound    bool
	feedback string // what to fix; "" if nothing is known
	proven   bool   // the feedback is a fact, and not an opinion
	failure  error  // from Verify
}

// beats reports whether d is known to be better than other. In doubt it is not,
// except that of two which fail Verify, the later has learned more.
func (d draft) beats(other draft) bool {
	switch {
	case d.proven || other.proven:
		return other.proven && (!d.proven || other.failure != nil)
	case d.sound != other.sound:
		return d.sound
	}
	bothScored := d.Confidence.Basis == BasisJudge && other.Confidence.Basis == BasisJudge
	return bothScored && d.Confidence.Value > other.Confidence.Value
}

// outcome returns d as the result of a loop that ended in err, which may be nil.
func (d draft) outcome(err error) (Result, error) {
	if err == nil || errors.Is(err, ErrNoAnswer) { // a revision without an answer spoils nothing
		return d.Result, d.failure
	}
	if d.failure == nil {
		return d.Result, err
	}
	d.Stop = stopFor(err)
	return d.Result, fmt.Errorf("%w; %w", err, d.failure)
}
