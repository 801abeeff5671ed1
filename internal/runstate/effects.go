package runstate

import (
	"slices"

	"github.com/reasoning/reasoning/internal/schema"
)

// An Effect is a call to a tool that changes something.
type Effect struct {
	Name, Description string
	// Func tells apart tools of one name.
	Func      FuncID
	Arguments schema.Arguments
	// In is the step that makes the call, and Turn the turn of the model's in that step.
	In   *Place
	Turn int
	// Replayed marks a call that had ended in an earlier run.
	Replayed bool

	// Denial is what the model was told if a person refused the call, and Result what it gave otherwise.
	Denial error
	Result string
}

// mayRetry reports whether e, which has the same name and arguments, may be a second try at an
// earlier call. It may if it has the same function, or if the same strategies have made a tool like
// that one anew. A parallel branch would have made its call in any case.
func (e *Effect) mayRetry(earlier *Effect) bool {
	// A branch that is replayed takes no time, so there it tells nothing that another came after it.
	if own, other := branchesOf(e.In, earlier.In); own != nil && (earlier.Replayed || !own.waitedFor(other)) {
		return false
	}
	madeAnew := e.Description == earlier.Description && e.In.hasSameNames(earlier.In)
	return madeAnew || e.Func == earlier.Func
}

// Effects remembers the side effects that must not be made again. The zero value is empty.
// The lock that guards the places guards it too.
type Effects struct {
	decided map[placedTool][]*Effect // those that were approved and succeeded, or were denied
	inDoubt map[string][]*Effect     // those that began and have no known result, by their names
}

type placedTool struct {
	name string
	in   *Place
}

// IsEmpty reports whether there is nothing to remember so far.
func (es *Effects) IsEmpty() bool { return es.decided == nil && es.inDoubt == nil }

// AddDecided remembers a call that a person has denied, or that was allowed and has succeeded.
func (es *Effects) AddDecided(e *Effect) {
	if es.decided == nil {
		es.decided = map[placedTool][]*Effect{}
	}
	tool := placedTool{e.Name, e.In}
	es.decided[tool] = append(es.decided[tool], e)
}

// AddInDoubt remembers a call that began, and has no known result.
func (es *Effects) AddInDoubt(e *Effect) {
	if es.inDoubt == nil {
		es.inDoubt = map[string][]*Effect{}
	}
	es.inDoubt[e.Name] = append(es.inDoubt[e.Name], e)
}

// IsInDoubt reports whether e may be a second try at a call that has no known result.
func (es *Effects) IsInDoubt(e *Effect) bool {
	return slices.ContainsFunc(es.inDoubt[e.Name], func(earlier *Effect) bool {
		return e.Arguments.Equal(&earlier.Arguments) && e.mayRetry(earlier)
	})
}

// Decided returns the latest call of the same step that e repeats, or nil. A success does not count
// if repeats are allowed, nor within one turn: two equal calls in one reply are both meant.
func (es *Effects) Decided(e *Effect, allowRepeats bool) *Effect {
	for _, earlier := range slices.Backward(es.decided[placedTool{e.Name, e.In}]) {
		counts := earlier.Denial != nil || !allowRepeats && earlier.Turn != e.Turn
		if counts && e.Func == earlier.Func && e.Arguments.Equal(&earlier.Arguments) {
			return earlier
		}
	}
	return nil
}
