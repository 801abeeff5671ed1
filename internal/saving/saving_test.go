package saving

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestReplayBillsEveryStage(t *testing.T) {
	row := Row{
		{Answer: 1, Right: true, Cost: 12, OutputCost: 10, OutputTokens: 1000, Wait: 10 * time.Second},
		{Answer: 2, Confidence: 0.6, Cost: 1, Wait: time.Second},
		{Answer: 1, Right: true, Cost: 2, Wait: 2 * time.Second},
	}
	for name, c := range map[string]struct {
		plan    Plan
		isRight bool
		cost    float64
		wait    time.Duration
	}{
		"sure":      {Plan{First: []int{1}, MinConfidence: 0.6}, false, 1, time.Second},
		"unsure":    {Plan{First: []int{1}, MinConfidence: 0.7}, true, 13, 11 * time.Second},
		"disagreed": {Plan{First: []int{1, 2}}, true, 15, 12 * time.Second},
		"cut off":   {Plan{First: []int{Strong}, MaxTokens: 100, Then: 1}, false, 4, 2 * time.Second},
	} {
		o, _ := c.plan.Replay(row)
		assert.Equal(t, c.isRight, o.Right, name)
		assert.InDelta(t, c.cost, o.Cost, 1e-9, name)
		assert.Equal(t, c.wait, o.Wait, name)
	}
}

// rowsWhere has a cheap source that is wrong with the given chance, and a strong one that never is.
func rowsWhere(dice *rand.Rand, n int, wrong float64) []Row {
	rows := make([]Row, n)
	for i := range rows {
		rows[i] = Row{{Answer: 1, Right: true, Cost: 10}, {Answer: 1, Right: dice.Float64() >= wrong, Cost: 1}}
	}
	return rows
}

func TestAFewRowsWithNoLossAreNoProof(t *testing.T) {
	rule, dice := Rule{MaxLoss: 0.01, MinSaving: 0.5}, rand.New(rand.NewPCG(1, 0))
	best, _ := rule.Choose(rowsWhere(dice, 50, 0))
	assert.Nil(t, best)
	best, _ = rule.Choose(rowsWhere(dice, 100, 0))
	assert.NotNil(t, best)
}

func TestWithoutLabelsAPlanOverTheLimitSeldomPasses(t *testing.T) {
	rule, dice := Rule{MaxLoss: 0.05, MinSaving: 0.5, Unlabelled: true, Risk: 0.1}, rand.New(rand.NewPCG(1, 0))
	passes := func(wrong float64) (n int) {
		for range 200 {
			best, _ := rule.Choose(rowsWhere(dice, 300, wrong))
			n += count(best != nil)
		}
		return n
	}
	assert.LessOrEqual(t, passes(0.051), 20)
	assert.Greater(t, passes(0.01), 190)
}

func TestOnlyAClearLossRefutesAPlan(t *testing.T) {
	for _, rule := range []Rule{{MaxLoss: 0.01}, {MaxLoss: 0.01, Unlabelled: true}} {
		assert.False(t, rule.Refutes(Score{Rows: 200, Lost: 3}))
		assert.True(t, rule.Refutes(Score{Rows: 200, Lost: 12}))
	}
}
