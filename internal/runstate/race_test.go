package runstate

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// finishingOrder runs three branches, of which the last is the quickest.
func finishingOrder(t *testing.T, resumed []int) (order []int) {
	synctest.Test(t, func(t *testing.T) {
		race := NewRace(t.Context(), "key", resumed, func(branch int) func(context.Context) {
			return func(context.Context) { time.Sleep(time.Duration(3-branch) * time.Second) }
		})
		defer race.End()
		race.Start(3)
		for branch, ok := race.Next(); ok; branch, ok = race.Next() {
			order = append(order, branch)
		}
	})
	return order
}

func TestARaceFollowsTheOrderThatItResumes(t *testing.T) {
	assert.Equal(t, []int{2, 1, 0}, finishingOrder(t, nil))
	assert.Equal(t, []int{0, 2, 1}, finishingOrder(t, []int{0}))
}

func TestAFunctionThatIgnoresItsContextIsAbandoned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call := &Invocation{Name: "slow", Func: func(context.Context, json.RawMessage) (string, error) {
			time.Sleep(time.Minute)
			return "done", nil
		}}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.False(t, call.Run(ctx))

		var abandoned Abandoned
		abandoned.Add(call)
		assert.Equal(t, "slow", abandoned.Wait(t.Context(), time.Second))
		assert.Empty(t, abandoned.Wait(t.Context(), time.Hour))
	})
}

func TestALateReaderGetsTheRestOfAQueueAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := NewQueue[int]()
		taken := queue.Put(1)
		queue.Put(2)
		queue.Close()
		first, _ := queue.Take(time.Second)
		<-taken
		assert.Equal(t, 1, first)

		time.Sleep(2 * time.Second)
		_, ok := queue.Take(time.Second)
		assert.False(t, ok)
		assert.Equal(t, []int{2}, queue.Rest())
	})
}
