package runstate

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAReplayGetsTheOrdersInTurnAndThenTheLastAgain(t *testing.T) {
	var recorded OrderStore
	for _, order := range [][]int{{2, 0}, {1}} {
		log := NewOrderLog(t.Context(), "vote")
		RaceBranchOf(log.InBranch(t.Context(), 0)).Record(&recorded)
		log.Store(order)
	}

	var opened OrderStore
	opened.Add(recorded.All())
	for _, want := range [][]int{{2, 0}, {1}, {1}} {
		log := NewOrderLog(t.Context(), "vote")
		RaceBranchOf(log.InBranch(t.Context(), 0)).Replay(&opened)
		log.Store([]int{9})
		assert.Equal(t, want, log.Recorded())
	}
	assert.Equal(t, recorded.All(), opened.All(), "a replay changes nothing")
}

func TestABranchWasCancelledIfOneAroundItWas(t *testing.T) {
	var store OrderStore
	store.Add(map[string][][]int{"outer": {{0}}})
	outer := NewOrderLog(t.Context(), "outer")
	for number, want := range []bool{false, true} {
		ctx := outer.InBranch(t.Context(), number)
		inner := RaceBranchOf(NewOrderLog(ctx, "inner").InBranch(ctx, 0))
		inner.Replay(&store)
		assert.Equal(t, want, inner.WasCancelled())
	}
}
