package runstate

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheReservedCallIsOnlyForItsOwner(t *testing.T) {
	outer := NewLedger(nil, Limits{Calls: 2}, true)
	inner := NewLedger(outer, Limits{}, false)
	require.NoError(t, inner.BeginCall(t.Context(), nil))

	assert.ErrorContains(t, inner.BeginCall(t.Context(), nil), "limit of 2 calls")
	assert.ErrorContains(t, inner.BeginCall(t.Context(), inner), "limit of 2 calls")
	require.NoError(t, inner.BeginCall(t.Context(), outer))
	assert.Error(t, inner.BeginCall(t.Context(), outer))
}

func TestWhatRemainsIsTheLeastOfAllLedgers(t *testing.T) {
	outer := NewLedger(nil, Limits{Tokens: 100, ToolCalls: 1}, false)
	inner := NewLedger(outer, Limits{Tokens: 500, Cost: 2}, false)
	inner.Charge(60, 0.5)
	require.NoError(t, inner.CountToolCall())
	assert.Error(t, outer.CountToolCall())

	left, canCall := inner.Remaining(nil)
	assert.Equal(t, Limits{Calls: -1, Tokens: 40, Parallel: -1, ToolCalls: 0, Cost: 1.5}, left)
	assert.True(t, canCall)

	inner.Charge(60, 0)
	_, canCall = outer.Remaining(nil)
	assert.False(t, canCall)
}

func TestACallThatGivesUpWaitingHoldsNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outer := NewLedger(nil, Limits{Parallel: 1}, false)
		inner := NewLedger(outer, Limits{Parallel: 1}, false)
		require.NoError(t, outer.BeginCall(t.Context(), nil))

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, inner.BeginCall(ctx, nil), context.DeadlineExceeded)

		outer.EndCall()
		assert.NoError(t, inner.BeginCall(t.Context(), nil))
	})
}
