package reasoning

import (
	"context"
	"reflect"
	"unsafe"
)

// A Strategy says how to think about a task. It must be safe for concurrent
// use, which a value that Solve does not modify is. [StrategyFunc] makes one of a function.
//
// A strategy that only chooses how another runs, as [Using] and [Auto] do, can have a method
//
//	Transparent() bool
//
// If that returns true, it gets no step in the trace and no segment in labels. A type
// that embeds such a strategy has a step all the same.
type Strategy interface {
	// Name is the strategy's segment in labels, and its name in the trace.
	Name() string
	// Solve works on task through run. The Result counts beside an error too, as
	// the best so far. To nest a strategy in a step of its own, call [Run.Solve] or
	// [Run.Delegate] and not this method.
	Solve(ctx context.Context, run *Run, task Task) (Result, error)
}

type transparent interface{ Transparent() bool }

func isTransparent(s Strategy) bool {
	wrapper, ok := s.(transparent)
	return ok && wrapper.Transparent() && !embedsTransparent(reflect.TypeOf(s))
}

func embedsTransparent(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return false
	}
	for field := range t.Fields() {
		if field.Anonymous && field.Type.Implements(reflect.TypeFor[transparent]()) {
			return true
		}
	}
	return false
}

// A Result is what a strategy came to. One of Answer and Text is enough: the Run
// fills in the other, and checks the answer against the task's Format.
type Result struct {
	// Answer is the short value that can be compared and voted on. A long free
	// reply has none here, and so gets no vote; in the Trace it stands in for one.
	Answer string
	// Text is the final reply for a person.
	Text string
	// Working is the written reasoning that led to the answer, if there is any.
	Working string
	// Citations are the IDs of the task's Passages that Text or Working cites. The Run
	// fills them in.
	Citations []string
	// Confidence is how sure the strategy is, if it has evidence.
	Confidence Confidence
	// Tally is the vote that the result came from, if any.
	Tally
	// Stop says why the strategy ended. Default: what follows from its error.
	Stop StopReason

	verdict *verdict // what Task.Verify said of it
}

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
	// Fields has the confidence of each field of a typed answer that was voted on, by its
	// path in the JSON, such as "ship.city". Free text is not voted on, and is not here.
	Fields map[string]Confidence `json:"fields,omitempty"`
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

// A verdict is what one Verify function said of one result.
type verdict struct {
	verifier              funcID
	answer, text, working string
	err                   error
}

func (v *verdict) isOn(result Result, verifier funcID) bool {
	return v != nil && v.verifier == verifier &&
		v.answer == result.Answer && v.text == result.Text && v.working == result.Working
}

// A funcID tells function values apart. Copies of one value have the same, and two
// closures that hold different variables never do.
type funcID unsafe.Pointer

// idOf returns the address of the closure that *f refers to. Package reflect gives only
// that of its code, which all closures of one literal share.
func idOf[F any](f *F) funcID { return *(*funcID)(unsafe.Pointer(f)) }
